"""`bad-signature`: does each binary's signature fit its content, and is it signed where the system demands that?"""

from collections.abc import Iterator

from packager.binaries.facts import Binary
from packager.checks.served import load_failure, served_binaries
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.linking.package_view import PackageView

_CODESIGN = "run `codesign --force --sign -` on it after the last edit, or use --sign-with"
_SIGN_AGAIN = "sign it after the last edit, or use --sign-with"


def bad_signatures(view: PackageView) -> Iterator[Finding]:
    for placed in served_binaries(view, _has_fault):
        message, cause = _describe(placed.binary)
        is_certain = placed.binary.needs_signature
        finding = load_failure(view, placed, RuleId.BAD_SIGNATURE, message, is_certain=is_certain, cause=cause)
        yield finding.mendable("--repair") if placed.binary.signed_ad_hoc else finding
    for path, entry in view.files.items():
        for binary in entry.blob.binaries:
            if binary.role in ("managed", "resources") and _has_fault(binary):
                message, cause = _describe(binary)
                yield Finding.warning(RuleId.BAD_SIGNATURE, path, message, cause=cause)


def _has_fault(binary: Binary) -> bool:
    return bool(binary.signature_fault) or (binary.needs_signature and not binary.signed)


def _describe(binary: Binary) -> tuple[str, str]:
    """The message, and the cause by which findings are merged."""
    kind = f"code signature for {binary.platform.arch}" if binary.format == "macho" else "Authenticode signature"
    fault = f"does not match its {kind} ({binary.signature_fault})" if binary.signed else f"has no {kind}"
    if binary.format == "pe" and binary.needs_signature:
        effect = f"Windows will not load it, since it was linked with /INTEGRITYCHECK; {_SIGN_AGAIN}"
    elif binary.format == "pe":
        effect = f"Windows will not load it where a policy demands signed code; {_SIGN_AGAIN}"
    elif binary.needs_signature:
        effect = f"macOS will not run it; {_CODESIGN}"
    else:
        effect = f"a program with the hardened runtime may be killed when it loads it; {_CODESIGN}"
    return f"{fault}, so {effect}", f"{'stale' if binary.signed else 'absent'}: {effect}"
