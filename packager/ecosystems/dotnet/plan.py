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
    if spec.replace and any(tree.format is NUPKG for tree in inputs.trees):
        from packager.ecosystems.dotnet.replacing import lay_out_finished

        return lay_out_finished(spec, inputs)
    if not spec.name:
        raise UsageError("a NuGet package needs an id", hint="pass --name, such as --name Contoso.Engine.Native")
    builds, findings = sort_builds(inputs.trees, inputs.layout)
    nuspec = NuspecFields(
        id=_check_id(".".join(filter(None, [spec.name, spec.variant]))),
        version=inputs.version(),
        authors=(spec.authors or "").strip() or spec.name,
        description=(spec.description or "").strip() or f"The native libraries of {spec.name}.",
        project_url=spec.project_url,
    )
    if spec.per_platform:
        parts = [
            _plan_libraries(spec, replace(nuspec, id=_check_id(f"{nuspec.id}.{platform}")), {platform: build}, inputs)
            for platform, build in builds.items()
        ]
        meta_nuspec = replace(nuspec, dependencies=tuple(f"{nuspec.id}.{platform}" for platform in builds))
        documents, notes = _collect_documents(builds, inputs.extras)
        meta_package = replace(_plan_package(meta_nuspec, documents), findings=notes)
        plans = [*(replace(part, belongs_to=meta_package.name) for part in parts), meta_package]
    else:
        plans = [_plan_libraries(spec, nuspec, builds, inputs)]
    return [replace(plans[0], findings=(*plans[0].findings, *findings)), *plans[1:]]


def _plan_libraries(
    spec: NugetSpec, nuspec: NuspecFields, builds: Mapping[Platform, Build], inputs: PlanInputs
) -> Plan:
    nuget_layout = inputs.layout.nuget if inputs.layout else NugetLayout()
    if spec.headers is not None:
        nuget_layout = NugetLayout(
            headers=spec.headers, import_libraries=spec.headers, framework_folder=nuget_layout.framework_folder
        )
    entries: list[Entry] = []
    symbols: list[Entry] = []
    for platform, build in builds.items():
        import_libraries = build.import_libraries if nuget_layout.import_libraries else []
        entries += below(f"runtimes/{platform}/native", [*_library_entries(build, inputs.layout), *import_libraries])
        symbols += below(f"runtimes/{platform}/native", build.symbols if spec.strip else ())
    headers_by_platform = {platform: build.headers for platform, build in builds.items() if nuget_layout.headers}
    headers, findings = _merge_platform_copies(headers_by_platform)
    documents, notes = _collect_documents(builds, inputs.extras)
    entries += below("build/native/include", headers)
    entries += props_files(nuspec.id, tuple(builds), nuget_layout)
    plan = replace(_plan_package(nuspec, [*entries, *documents]), symbols=distinct(symbols))
    return replace(plan, platforms=tuple(builds), layout=inputs.layout, findings=(*findings, *notes))


def _plan_package(nuspec: NuspecFields, entries: Sequence[Entry]) -> Plan:
    # NuGet decodes each name as a URI, so unencoded, `libstdc++` would lose its plus signs.
    encoded = [entry.at(quote(entry.path)) for entry in distinct(entries)]
    parts = package_parts(nuspec, [entry.path for entry in encoded])
    tree = Tree(name=f"{nuspec.id}.{nuspec.version}.nupkg", container="zip", format=NUPKG, entries=(*parts, *encoded))
    return Plan(tree=tree, kind=NUPKG.name, coordinates=Coordinates(nuspec.id, nuspec.version))


def _library_entries(build: Build, layout: Layout | None) -> Iterator[Entry]:
    """Each library under the names that it is loaded by: `libx.so` for P/Invoke, and any that other libraries import.

    A NuGet package cannot hold symlinks, so a library that needs two names is stored twice.
    """
    libraries = build.libraries
    versions = Counter(library.unversioned for library in libraries)
    entry_points = layout.required if layout else ()
    for library in libraries:
        only_imported = versions[library.unversioned] > 1 or (entry_points and not matches(library.name, entry_points))
        pinvoke_names = [] if library.imported_as and only_imported else [library.unversioned]
        yield from (library.entry.at(name) for name in [*pinvoke_names, *library.imported_as])


def _merge_platform_copies(files: Mapping[Platform, Sequence[Entry]]) -> tuple[list[Entry], tuple[Finding, ...]]:
    """Reduce files that every platform has, such as headers, to one copy, with a note if the systems' copies differ.

    They often differ in their line endings. The Windows copy is preferred, because only Visual C++ reads a package's
    headers.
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


def _collect_documents(
    builds: Mapping[Platform, Build], extras: Sequence[Entry]
) -> tuple[list[Entry], tuple[Finding, ...]]:
    """The files from `--add`, and each licence file of the builds that none of those replaces."""
    given = {entry.path.lower() for entry in extras}
    licences, notes = _merge_platform_copies(
        {
            platform: [each for each in build.licences if each.path.lower() not in given]
            for platform, build in builds.items()
        }
    )
    return [*extras, *licences], notes


def _check_id(package: str) -> str:
    if not _ID.fullmatch(package) or len(package) > _LONGEST_ID:
        hint = f"use at most {_LONGEST_ID} ASCII letters, digits and _, with single . or - between them"
        raise UsageError(f"`{package}` cannot be a NuGet package's id", hint=hint)
    return package
