"""`bad-archive` for a JAR that was changed after it was signed.

Only digests are compared. Verifying the signer is left to `jarsigner -verify`.
"""

import base64
import hashlib
from collections.abc import Iterator, Mapping

from packager.core.errors import PkgError
from packager.core.finding import Finding
from packager.core.regex import Regex
from packager.core.rule_ids import RuleId
from packager.core.text import listed
from packager.ecosystems.java.metadata.manifest import MANIFEST_PATH, JarManifest, is_signature_file, read_as_java_does
from packager.linking.package_view import PackageView
from packager.model.blob import Blob

_ALGORITHMS = {"SHA1": "sha1", "SHA-1": "sha1", "SHA-256": "sha256", "SHA-384": "sha384", "SHA-512": "sha512"}
_END_OF_SECTION = Regex(rb"(?<=\r\n\r\n)|(?<=\n\n)")
_BROKEN = "was changed after the JAR was signed, so Java throws a SecurityException; sign the JAR last"


def broken_signature(view: PackageView) -> Iterator[Finding]:
    signatures = [each for each in view.metadata if is_signature_file(each.path) and each.path.upper().endswith(".SF")]
    if not signatures or MANIFEST_PATH not in view.files:
        return
    blob = view.files[MANIFEST_PATH].blob
    try:
        manifest = read_as_java_does(blob.content)
        if not all(_covers(read_as_java_does(signature.blob.content), blob) for signature in signatures):
            yield Finding.error(RuleId.BAD_ARCHIVE, MANIFEST_PATH, _BROKEN)
    except PkgError as error:
        message = f"cannot be verified: {error.message}; sign it again"
        yield Finding.error(RuleId.BAD_ARCHIVE, signatures[0].path, message)
    else:
        yield from _check_entry_digests(view, manifest)


def _covers(signature: JarManifest, manifest: Blob) -> bool:
    """Whether a `.SF` file matches the manifest.

    As in Java, either the digest of the whole manifest matches or, if sections were added since, that of each signed
    section.
    """
    if _digest_matches(signature.main, "-Digest-Manifest", manifest.content):
        return True
    main, *sections = _END_OF_SECTION.compiled.split(manifest.content)
    by_name = {name: text for text in sections for name in read_as_java_does(b"\n" + text).sections}
    return _digest_matches(signature.main, "-Digest-Manifest-Main-Attributes", main) is not False and all(
        _digest_matches(digests, "-Digest", by_name.get(name, b"")) is not False
        for name, digests in signature.sections.items()
    )


def _digest_matches(attributes: Mapping[str, str], suffix: str, content: bytes) -> bool | None:
    """Whether the digest attribute that ends in `suffix` matches `content`. None if there is no such attribute."""
    for name, algorithm in _ALGORITHMS.items():
        if stated := attributes.get(name + suffix):
            return stated.strip() == base64.b64encode(hashlib.new(algorithm, content).digest()).decode()
    return None


def _check_entry_digests(view: PackageView, manifest: JarManifest) -> Iterator[Finding]:
    unsigned = []
    unverified = False
    for path, entry in view.files.items():
        attributes: Mapping[str, str] = manifest.sections.get(path, {})
        if stated := attributes.get("SHA-256-Digest"):
            if stated.strip() != base64.b64encode(bytes.fromhex(entry.blob.sha256)).decode():
                yield Finding.error(RuleId.BAD_ARCHIVE, path, _BROKEN)
        elif any(name.lower().endswith("-digest") for name in attributes):
            unverified = True
        elif path != MANIFEST_PATH and not is_signature_file(path):
            unsigned.append(path)
    if unsigned:
        message = f"the signature does not cover {listed(unsigned)}, so strict verifiers refuse the JAR; sign it last"
        yield Finding.warning(RuleId.BAD_ARCHIVE, unsigned[0], message)
    if unverified:
        message = "its entries are not signed with SHA-256, so pkg did not compare them; `jarsigner -verify` does"
        yield Finding.note(RuleId.BAD_ARCHIVE, MANIFEST_PATH, message)
