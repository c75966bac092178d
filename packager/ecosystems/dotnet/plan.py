"""Plan NuGet packages: native libraries under `runtimes/<rid>/native/` and assemblies under `lib/`, over any base."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote
from xml.etree.ElementTree import Element

from packager.core.errors import PkgError, UsageError
from packager.core.finding import Finding
from packager.core.platforms import Platform
from packager.core.rule_ids import RuleId
from packager.ecosystems.dotnet import describe, own_msbuild
from packager.ecosystems.dotnet.assemblies import add_assemblies, frameworks_in, is_assembly, without_assemblies
from packager.ecosystems.dotnet.base import Base, split_off_base
from packager.ecosystems.dotnet.documents import collect_licences, merge_platform_copies
from packager.ecosystems.dotnet.format import NUPKG
from packager.ecosystems.dotnet.metadata.ids import checked_id, is_part
from packager.ecosystems.dotnet.natives import add_libraries, native_folder, platforms_in
from packager.ecosystems.dotnet.nuspec_builder import NuspecBuilder
from packager.ecosystems.dotnet.options import NugetSpec
from packager.ecosystems.dotnet.parts import package_parts
from packager.ecosystems.dotnet.props import props_files
from packager.ecosystems.dotnet.splitting import require_no_other_part, split_by_platform
from packager.ecosystems.shared.prebuilt import Build, is_licence, sort_builds
from packager.model.entry import Entry, below, distinct
from packager.model.layout import NugetLayout
from packager.model.manifest import Coordinates
from packager.model.plan import Plan
from packager.model.plan_inputs import PlanInputs
from packager.model.tree import Tree

_HEADERS = "build/native/include"
_ONLY_FOR_THE_WHOLE = ("references", "frameworkAssemblies", "frameworkReferences", "contentFiles", "packageTypes")
"""The fields of a nuspec that are about files which stay in the meta-package."""

_Builds = Mapping[Platform, Build]


def lay_out(spec: NugetSpec, inputs: PlanInputs) -> list[Plan]:
    if spec.replace and not spec.base and any(tree.format is NUPKG for tree in inputs.trees):
        from packager.ecosystems.dotnet.replacing import lay_out_finished

        return lay_out_finished(spec, inputs)
    if not (spec.name or spec.base):
        raise UsageError("a NuGet package needs an id", hint="pass --name, such as --name Contoso.Engine.Native")
    base, inputs = split_off_base(spec, inputs)
    builds, takes_assemblies, findings = _sort_inputs(spec, inputs)
    nuget_layout = _nuget_layout(spec, inputs, base)
    generated = own_msbuild.generated_props(base, nuget_layout.framework_folder)
    files = [each for each in base.files if each.path not in generated]
    if takes_assemblies:
        files, about_assemblies = add_assemblies(files, inputs.trees)
        findings += about_assemblies
    nuspec = describe.identified(base, spec, inputs, has_libraries=bool(builds or platforms_in(files)))
    planner = _Planner(spec, inputs, base, nuget_layout, bool(generated), takes_assemblies)
    plans = planner.split(nuspec, files, builds) if spec.per_platform else [planner.whole(nuspec, files, builds)]
    findings += [*base.findings, *describe.dependencies_left_behind(base, spec, nuspec)]
    return [replace(plans[0], findings=(*plans[0].findings, *findings)), *plans[1:]]


def _sort_inputs(spec: NugetSpec, inputs: PlanInputs) -> tuple[_Builds, bool, list[Finding]]:
    """The native libraries by platform, whether managed assemblies are taken too, and the findings."""
    assemblies = [entry for tree in inputs.trees for entry in tree.entries if is_assembly(entry)]
    has_native_code = any(tree.binary_platforms for tree in inputs.trees)
    takes_assemblies = spec.managed or bool(assemblies and not has_native_code)
    trees = without_assemblies(inputs.trees) if takes_assemblies else inputs.trees
    if takes_assemblies and not has_native_code:
        # A licence may be an input by itself. But a file that is only named like a library must be reported.
        trees = [tree for tree in trees if not all(is_licence(entry.path) for entry in tree.entries)]
    builds, findings = sort_builds(trees, inputs.layout) if trees else ({}, [])
    if assemblies and not takes_assemblies:
        message = "is a managed assembly; --managed puts those into lib/"
        findings.append(Finding.note(RuleId.STRAY_FILE, assemblies[0].path, message))
    return builds, takes_assemblies, findings


def _nuget_layout(spec: NugetSpec, inputs: PlanInputs, base: Base) -> NugetLayout:
    named = inputs.layout.nuget if inputs.layout else NugetLayout()
    if spec.headers is not None:
        return NugetLayout(headers=spec.headers, import_libraries=spec.headers, framework_folder=named.framework_folder)
    paths = [each.path.lower() for each in base.files]
    return NugetLayout(
        headers=named.headers or any(path.startswith(f"{_HEADERS}/") for path in paths),
        import_libraries=named.import_libraries or any(NUPKG.platform_folder(p) and p.endswith(".lib") for p in paths),
        framework_folder=named.framework_folder,
    )


@dataclass(frozen=True, slots=True)
class _Planner:
    spec: NugetSpec
    inputs: PlanInputs
    base: Base
    nuget_layout: NugetLayout
    had_generated_props: bool
    takes_assemblies: bool

    def whole(self, nuspec: NuspecBuilder, files: Sequence[Entry], builds: _Builds) -> Plan:
        require_no_other_part(self.base, builds, ())
        files = [*files, *own_msbuild.under_new_id(files, self.base.name, nuspec.text("id"))]
        return self._with_libraries(nuspec, files, builds)

    def split(self, nuspec: NuspecBuilder, files: Sequence[Entry], builds: _Builds) -> list[Plan]:
        by_platform, common = split_by_platform(files)
        ids = {each: checked_id(f"{nuspec.text('id')}.{each}") for each in sorted({*builds, *by_platform})}
        if not ids:
            raise UsageError("--per-platform splits native libraries, and there are none", hint="leave it out")
        require_no_other_part(self.base, ids, ids.values())
        # The props that `pkg` writes look for the headers in their own package.
        headers = [each for each in common if self.had_generated_props and each.path.startswith(f"{_HEADERS}/")]
        shared = [*headers, *(each for each in common if each.path in nuspec.documents.values())]
        parts = [
            self._with_libraries(
                self._nuspec_of_part(nuspec, name),
                [*by_platform.get(platform, ()), *shared],
                {platform: builds[platform]} if platform in builds else {},
            )
            for platform, name in ids.items()
        ]
        header_paths = {each.path for each in headers}
        common = [each for each in common if each.path not in header_paths]
        common += list(own_msbuild.under_new_id(common, self.base.name, nuspec.text("id")))
        exact = f"[{nuspec.text('version')}]"
        on_parts = [Element("dependency", id=name, version=exact, include="All") for name in ids.values()]
        meta_package = replace(self._package(nuspec, common, builds, on_parts), platforms=platforms_in(common))
        return [*(replace(part, belongs_to=meta_package.name) for part in parts), meta_package]

    def _nuspec_of_part(self, whole: NuspecBuilder, name: str) -> NuspecBuilder:
        """A part has the dependencies too, since users may reference it alone."""
        nuspec = whole.copy()
        nuspec.set("id", name)
        for tag in _ONLY_FOR_THE_WHOLE:
            nuspec.remove(tag)
        nuspec.remove_dependencies(lambda each: is_part(each, of=self.base.name))
        return nuspec

    def _with_libraries(self, nuspec: NuspecBuilder, old: Sequence[Entry], builds: _Builds) -> Plan:
        layout, nuget_layout, name = self.inputs.layout, self.nuget_layout, nuspec.text("id")
        files, findings = add_libraries(old, builds, layout, import_libraries=nuget_layout.import_libraries)
        headers, notes = merge_platform_copies({each: builds[each].headers for each in builds if nuget_layout.headers})
        files = _overlaid(files, below(_HEADERS, headers))
        platforms = tuple(sorted({*builds, *platforms_in(old)}))
        if own_msbuild.imported_files(files, name):
            findings += own_msbuild.uncopied_dlls(files, self.base)
        elif builds or self.had_generated_props or self.spec.per_platform:
            placed = (each for each in platforms if any(f.path.startswith(native_folder(each) + "/") for f in files))
            files += props_files(name, placed, nuget_layout)
        plan = self._package(nuspec, files, builds)
        symbols = (below(native_folder(platform), build.symbols) for platform, build in builds.items())
        return replace(
            plan,
            platforms=platforms,
            layout=layout,
            symbols=distinct(each for own in symbols for each in own if self.spec.strip),
            findings=(*findings, *notes, *plan.findings),
        )

    def _package(
        self, nuspec: NuspecBuilder, files: Sequence[Entry], builds: _Builds, on_parts: Iterable[Element] = ()
    ) -> Plan:
        """Add the documents, and complete the nuspec."""
        extras = self.inputs.extras
        licences, notes = collect_licences(builds, self.inputs.trees, [*extras, *files])
        entries = distinct([*files, *extras, *licences])
        # NuGet decodes each name as a URI, so unencoded, `libstdc++` would lose its plus signs.
        encoded = [entry.at(quote(entry.path)) for entry in entries]
        describe.describe(nuspec, self.spec, self.inputs, [each.path for each in (*extras, *licences)])
        self._add_dependencies(nuspec, entries, list(on_parts))
        self._require_contents(nuspec, entries)
        name, version = nuspec.text("id"), nuspec.text("version")
        parts = package_parts(nuspec, [entry.path for entry in encoded])
        tree = Tree(name=f"{name}.{version}.nupkg", container="zip", format=NUPKG, entries=(*parts, *encoded))
        return Plan(tree=tree, kind=NUPKG.name, coordinates=Coordinates(name, version), findings=notes)

    def _add_dependencies(self, nuspec: NuspecBuilder, entries: Sequence[Entry], on_parts: Sequence[Element]) -> None:
        given = list(describe.given_dependencies(self.spec, nuspec.text("version")))
        if on_parts or given or self.takes_assemblies:
            frameworks = frameworks_in(entries) if given or self.takes_assemblies or self.base.origin else ()
            has_scripts = any(each.path.lower().startswith("build") for each in entries)
            nuspec.depend_on(
                [*on_parts, *given], frameworks, serves_others=bool(on_parts or has_scripts or not frameworks)
            )
        describe.require_usable_dependencies(nuspec)

    def _require_contents(self, nuspec: NuspecBuilder, entries: Sequence[Entry]) -> None:
        paths, origin = {each.path for each in entries}, self.base.origin
        for tag, path in nuspec.documents.items():
            if path not in paths:
                message = f"{origin} names {path} in <{tag}>, but the package would not have that file"
                raise PkgError(message, hint=f"add it with --add FILE={path}")
        if not (paths - set(nuspec.documents.values()) or nuspec.dependencies):
            hint = "give libraries or assemblies as inputs, or list them in <files>"
            raise PkgError(f"{origin} has neither files nor dependencies, so there is nothing to package", hint=hint)


def _overlaid(files: Iterable[Entry], new: Sequence[Entry]) -> list[Entry]:
    paths = {each.path.lower() for each in new}
    return [*(each for each in files if each.path.lower() not in paths), *new]
