"""Plan NuGet packages: native libraries under `runtimes/<rid>/native/`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote

from packager.core.errors import UsageError
from packager.core.file_names import matches
from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.core.rule_ids import RuleId
from packager.ecosystems.dotnet.format import NUPKG
from packager.ecosystems.dotnet.options import NugetSpec
from packager.ecosystems.dotnet.parts import NuspecFields, package_parts
from packager.ecosystems.dotnet.props import props_files
from packager.ecosystems.shared.prebuilt import Build, sort_builds
from packager.model.entry import Entry, below, distinct
from packager.model.layout import Layout, NugetLayout
from packager.model.manifest import Coordinates
from packager.model.plan import Plan
from packager.model.plan_inputs import PlanInputs
from packager.model.tree import Tree

_ID = re.compile(r"\w+(?:[.-]\w+)*", re.ASCII)
_LONGEST_ID = 100


def lay_out(spec: NugetSpec, inputs: PlanInputs) -> list[Plan]:
    if not spec.name:
        raise UsageError("a NuGet package needs an id", hint="pass --name, such as --name Contoso.Engine.Native")
    builds, findings = sort_builds(inputs.trees, inputs.layout)
    nuspec = NuspecFields(
        id=_valid_id(".".join(filter(None, [spec.name, spec.variant]))),
        version=inputs.version(),
        authors=(spec.authors or "").strip() or spec.name,
        description=(spec.description or "").strip() or f"The native libraries of {spec.name}.",
        project_url=spec.project_url,
    )
    if spec.per_platform:
        parts = [
            _plan_libraries(spec, replace(nuspec, id=_valid_id(f"{nuspec.id}.{platform}")), {platform: build}, inputs)
            for platform, build in builds.items()
        ]
        meta = replace(nuspec, dependencies=tuple(f"{nuspec.id}.{platform}" for platform in builds))
        documents, notes = _documents(builds, inputs.extras)
        whole = replace(_plan_package(meta, documents), findings=notes)
        plans = [*(replace(part, belongs_to=whole.name) for part in parts), whole]
    else:
        plans = [_plan_libraries(spec, nuspec, builds, inputs)]
    return [replace(plans[0], findings=(*plans[0].findings, *findings)), *plans[1:]]


def _plan_libraries(
    spec: NugetSpec, nuspec: NuspecFields, builds: Mapping[Platform, Build], inputs: PlanInputs
) -> Plan:
    wanted = inputs.layout.nuget if inputs.layout else NugetLayout()
    if spec.headers is not None:
        wanted = NugetLayout(
            headers=spec.headers, import_libraries=spec.headers, framework_folder=wanted.framework_folder
        )
    entries: list[Entry] = []
    for platform, build in builds.items():
        linkable = build.import_libraries if wanted.import_libraries else []
        entries += below(f"runtimes/{platform}/native", [*_libraries(build, inputs.layout), *linkable])
    headers, findings = _agreed({platform: build.headers for platform, build in builds.items() if wanted.headers})
    documents, notes = _documents(builds, inputs.extras)
    entries += below("build/native/include", headers)
    entries += props_files(nuspec.id, tuple(builds), wanted)
    plan = _plan_package(nuspec, [*entries, *documents])
    return replace(plan, platforms=tuple(builds), layout=inputs.layout, findings=(*findings, *notes))


def _plan_package(nuspec: NuspecFields, entries: Sequence[Entry]) -> Plan:
    # NuGet reads each name as a URI, in which `libstdc++` would lose its pluses.
    encoded = [entry.at(quote(entry.path)) for entry in distinct(entries)]
    parts = package_parts(nuspec, [entry.path for entry in encoded])
    tree = Tree(name=f"{nuspec.id}.{nuspec.version}.nupkg", container="zip", format=NUPKG, entries=(*parts, *encoded))
    return Plan(tree=tree, kind=NUPKG.name, coordinates=Coordinates(nuspec.id, nuspec.version))


def _libraries(build: Build, layout: Layout | None) -> Iterator[Entry]:
    """P/Invoke looks for `libx.so`, and another library for the name in its import table.

    A package has no links, so a library that both look for by different names is there twice.
    """
    libraries = build.libraries
    versions = Counter(library.unversioned for library in libraries)
    entry_points = layout.required if layout else ()
    for library in libraries:
        only_imported = versions[library.unversioned] > 1 or (entry_points and not matches(library.name, entry_points))
        invoked = [] if library.imported_as and only_imported else [library.unversioned]
        yield from (library.entry.at(name) for name in [*invoked, *library.imported_as])


def _agreed(files: Mapping[Platform, Sequence[Entry]]) -> tuple[list[Entry], tuple[Finding, ...]]:
    """One copy of files that every platform brings, often with its own line ends.

    Where systems differ, Windows is taken first: only Visual C++ reads a package's headers.
    """
    systems: dict[str, str] = {}
    taken: list[Entry] = []
    for platform in sorted(files, key=lambda platform: (platform.os != "win", platform)):
        taken += [entry for entry in files[platform] if systems.setdefault(entry.path, platform.os) == platform.os]
    kept = {(entry.path, entry.blob.sha256) for entry in taken}
    differing = sorted(
        {each.path for own in files.values() for each in own if (each.path, each.blob.sha256) not in kept}
    )
    if not differing:
        return taken, ()
    others = f", as do {len(differing) - 1} more" if differing[1:] else ""
    message = f"differs between systems{others}; the package has the copy for {systems[differing[0]]}"
    return taken, (Finding.note(RuleId.CONFLICT, differing[0], message),)


def _documents(builds: Mapping[Platform, Build], extras: Sequence[Entry]) -> tuple[list[Entry], tuple[Finding, ...]]:
    """The user's own files, and the builds' licences that those do not replace."""
    given = {entry.path.lower() for entry in extras}
    licences, notes = _agreed(
        {
            platform: [each for each in build.licences if each.path.lower() not in given]
            for platform, build in builds.items()
        }
    )
    return [*extras, *licences], notes


def _valid_id(package: str) -> str:
    if not _ID.fullmatch(package) or len(package) > _LONGEST_ID:
        hint = f"use at most {_LONGEST_ID} ASCII letters, digits and _, with single . or - between them"
        raise UsageError(f"`{package}` cannot be a NuGet package's id", hint=hint)
    return package
