"""`--replace` for NuGet packages: what it does differently, and the plans for finished packages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from packager.core.errors import UsageError
from packager.core.file_names import file_name
from packager.core.text import listed
from packager.ecosystems.dotnet.base import lost_signature
from packager.ecosystems.dotnet.format import NUPKG
from packager.ecosystems.dotnet.metadata.msbuild import MSBUILD_PATH
from packager.ecosystems.dotnet.metadata.nuspec import SIGNATURE_PATH
from packager.ecosystems.dotnet.options import NugetSpec
from packager.ecosystems.dotnet.parts import ANY_CONTENT
from packager.ecosystems.dotnet.promote import promote
from packager.ecosystems.shared.promotion import NightlyFile, Promotion
from packager.model.entry import Entry, distinct
from packager.model.manifest import Artifact
from packager.model.plan import Plan
from packager.model.plan_inputs import PlanInputs
from packager.model.tree import Tree
from packager.transforms.replacing.conventions import Conventions

_CONTENT_TYPES = "[Content_Types].xml"
_ABOUT_THE_PACKAGE = re.compile(r"\[Content_Types\]\.xml|\.signature\.p7s|[^/]+\.nuspec|(?:_rels|package)/.+")


@dataclass(frozen=True)
class NugetConventions(Conventions):
    def describes_package(self, package: Tree, path: str) -> bool:
        return bool(_ABOUT_THE_PACKAGE.fullmatch(path) or MSBUILD_PATH.match(path))

    def stored_path(self, package: Tree, path: str) -> str:
        return quote(NUPKG.unpacked_path(path)) if package.format is NUPKG else path

    def product(self, tree: Tree) -> str:
        return tree.name if tree.format is NUPKG else ""


def lay_out_finished(spec: NugetSpec, inputs: PlanInputs) -> list[Plan]:
    """Give each finished package the new version, as promoting does. All else that its nuspec says stays."""
    if others := [tree.origin for tree in inputs.trees if tree.format is not NUPKG and tree.binary_platforms]:
        hint = "give fixed libraries to --replace; to add a platform, name the package with --base"
        raise UsageError("finished NuGet packages cannot be merged with other inputs", details=others, hint=hint)
    files = [NightlyFile(_record_of(tree), tree) for tree in inputs.trees if tree.format is NUPKG]
    plans = []
    for promoted in promote(files, Promotion(None, inputs.stamp()), is_hotfix=True):
        entries = distinct([*promoted.plan.tree.entries, *(each.at(quote(each.path)) for each in inputs.extras)])
        plan = promoted.plan.with_entries(
            _with_content_types(each, entries) for each in entries if each.path != SIGNATURE_PATH
        )
        findings = lost_signature(promoted.nightly.tree, spec)
        plans.append(replace(plan, layout=inputs.layout, findings=tuple(findings)))
    _require_same_metadata(spec, plans)
    return _with_meta_packages(plans)


def _record_of(tree: Tree) -> Artifact:
    platforms = tuple(map(str, tree.binary_platforms))
    return Artifact(name=tree.name, kind=NUPKG.name, platforms=platforms, size=0, sha256="")


def _with_content_types(entry: Entry, entries: Sequence[Entry]) -> Entry:
    """Name a type for each file that has none. Tools that follow the Open Packaging Conventions skip such a file."""
    if entry.path != _CONTENT_TYPES:
        return entry
    known, added = entry.blob.content.lower(), set()
    for path in (each.path for each in entries if each is not entry and each.path != SIGNATURE_PATH):
        _, dot, extension = file_name(path).rpartition(".")
        tag, attribute = ("Default", f'Extension="{extension.lower()}"') if dot else ("Override", f'PartName="/{path}"')
        if attribute.lower().encode() not in known and f'partname="/{path}"'.lower().encode() not in known:
            added.add(f'<{tag} {attribute} ContentType="{ANY_CONTENT}" />')
    return entry.with_content(entry.blob.content.replace(b"</Types>", "".join([*sorted(added), "</Types>"]).encode()))


def _require_same_metadata(spec: NugetSpec, plans: Sequence[Plan]) -> None:
    ids = [plan.coordinates.name for plan in plans if plan.coordinates]
    named = ".".join(filter(None, [spec.name, spec.variant])).lower()
    given = {
        "--name": named and not any(f"{each}.".lower().startswith(f"{named}.") for each in ids),
        "--description": spec.description,
        "--authors": spec.authors,
        "--project-url": spec.project_url,
        "--dependency": spec.dependencies,
        "--tags": spec.tags,
        "--license": spec.license,
        "--license-url": spec.license_url,
        "--repository-url": spec.repository_url,
        "--managed": spec.managed,
    }
    if options := [option for option, is_given in given.items() if is_given]:
        message = f"with --replace, {listed(ids)} keeps its own id and metadata"
        raise UsageError(message, hint=f"leave out {listed(options)}, or name one package with --base")


def _with_meta_packages(plans: Sequence[Plan]) -> list[Plan]:
    """Record the parts of a package that `--per-platform` made, so that they are tested and pushed with it."""
    owners = {
        part.lower(): plan.name
        for plan in plans
        if plan.coordinates and not plan.platforms
        for part in NUPKG.dependencies(plan.tree.entries)
        if part.lower().startswith(f"{plan.coordinates.name.lower()}.")
    }
    return [
        replace(plan, belongs_to=owners.get(plan.coordinates.name.lower()))
        if plan.coordinates and plan.platforms
        else plan
        for plan in plans
    ]
