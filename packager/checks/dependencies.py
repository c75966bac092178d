"""Rules on imported libraries: is each one present, where the loader looks, and of the right version?"""

import re
from collections import defaultdict
from collections.abc import Iterator

from packager.core.file_names import file_name, folder_of
from packager.core.finding import Finding, Severity
from packager.core.platforms import Platform
from packager.core.rule_ids import RuleId
from packager.core.text import listed
from packager.linking.known_libraries import find_runtime
from packager.linking.loader import Import, PlacedBinary
from packager.linking.package_view import PackageView

_PLUG_IN = re.compile(r"(?:^|/)(?:plug-?ins|qml)/|plugin[^/]*$", re.IGNORECASE)


def unmet_dependencies(view: PackageView) -> Iterator[Finding]:
    unmet: dict[PlacedBinary, list[Import]] = defaultdict(list)
    for each in _imports_to_check(view):
        if each.outcome == "outside" and not find_runtime(each.need.name):
            unmet[each.importer].append(each)
    declared = view.format.dependencies(view.metadata) if unmet else []
    for importer, imports in unmet.items():
        supplier = _likely_supplier(importer, imports, declared)
        yield from (_unmet_finding(view, each, supplier) for each in imports)


def required_runtimes(view: PackageView) -> Iterator[Finding]:
    """One note for each well-known runtime on each platform, however many binaries need it."""
    needed: dict[tuple[Platform, str], list[Import]] = defaultdict(list)
    for each in _imports_to_check(view):
        if not each.is_lacking or not (runtime := find_runtime(each.need.name)) or runtime.debug:
            continue
        if runtime.scarce:
            message = f"imports {each.need.name}, so it loads only for users who have installed {runtime.name}"
            yield Finding(RuleId.UNMET_DEPENDENCY, "warning", each.importer.path, message, external=each.need.name)
        else:
            needed[each.importer.binary.platform, runtime.name].append(each)
    for (platform, name), imports in needed.items():
        message = f"users of {platform} must have {name}, for {listed(each.need.name for each in imports)}"
        yield Finding.note(RuleId.UNMET_DEPENDENCY, imports[0].importer.path, message)


def unreachable_dependencies(view: PackageView) -> Iterator[Finding]:
    for each in _imports_to_check(view):
        importer, provider = each.importer, each.provider
        if not provider or each.is_lacking or not view.is_extracted(importer.path):
            continue
        if not view.is_extracted(provider.path):
            why = "but the JAR's loader never takes that file out; link it statically, or have users install it"
        elif each.outcome == "unreachable":
            advice = _advice_for_reaching(each, provider)
            why = f"where the loader does not look, so it loads only if that is loaded first; {advice}"
        else:
            continue
        message = f"imports {each.need.name}, which is at {provider.path}, {why}"
        yield Finding.warning(RuleId.UNREACHABLE_DEPENDENCY, importer.path, message)


def mismatched_providers(view: PackageView) -> Iterator[Finding]:
    for each in _imports_to_check(view):
        if not (provider := each.provider):
            continue
        need, binary, path = each.need, provider.binary, each.importer.path
        advice = "take both from one build"
        if each.outcome == "other-version" and not find_runtime(need.name):
            known_as = f"calls itself {binary.soname}" if binary.soname else "has no SONAME"
            message = f"imports {need.name}, but {provider.path} {known_as}, so it will not load; {advice}"
            severity: Severity = "error" if need.binding == "plain" else "warning"
            yield Finding(RuleId.VERSION_MISMATCH, severity, path, message, external=need.name)
        elif missing := _missing_symbol_versions(each, provider):
            has = f"has {listed(binary.defined_versions[::-1])}" if binary.defined_versions else "has no versions"
            outcome = "will not load" if binary.defined_versions else "may not load"
            message = f"needs {listed(missing)} of {provider.path}, which {has}, so it {outcome}; {advice}"
            yield Finding(RuleId.VERSION_MISMATCH, "error" if binary.defined_versions else "warning", path, message)


def debug_runtimes(view: PackageView) -> Iterator[Finding]:
    names: dict[str, list[str]] = defaultdict(list)
    for each in view.imports:
        if (runtime := find_runtime(each.need.name)) and runtime.debug:
            names[each.importer.path].append(each.need.name)
    for path, imported in names.items():
        message = f"imports {listed(imported)}, which only machines with Visual Studio have; build with /MD, not /MDd"
        yield Finding.error(RuleId.DEBUG_RUNTIME, path, message)


def _imports_to_check(view: PackageView) -> Iterator[Import]:
    """All imports except system libraries, and those named in `--external` that the loader does not find."""
    others = (each for each in view.imports if each.outcome != "system")
    return (each for each in others if each.outcome == "found" or not view.policy.is_external(each.need.name))


def _missing_symbol_versions(each: Import, provider: PlacedBinary) -> list[str]:
    if each.is_lacking or each.importer.binary.platform.os == "linux-musl":  # musl ignores symbol versions.
        return []
    return [version for version in each.need.versions if version not in provider.binary.defined_versions]


def _unmet_finding(view: PackageView, each: Import, supplier: str | None) -> Finding:
    importer, need = each.importer, each.need
    lacking = f"imports {need.name}, which is neither in the package nor part of {importer.binary.platform}"
    if reason := _reason_it_may_load(view, each, supplier):
        return Finding(RuleId.UNMET_DEPENDENCY, "warning", importer.path, f"{lacking}; {reason}", external=need.name)
    message = f"{lacking}, so it will not load for users who lack that; add it with --bundle-from"
    return Finding(RuleId.UNMET_DEPENDENCY, "error", importer.path, message, external=need.name)


def _reason_it_may_load(view: PackageView, each: Import, supplier: str | None) -> str | None:
    """Why the package may work despite an unmet import, which makes the finding only a warning."""
    if supplier:
        return f"it loads only if the package's dependency {supplier} brings that"
    if each.need.binding != "plain":
        return f"as a {each.need.binding} import it fails only when it is used; add it with --bundle-from"
    if _PLUG_IN.search(each.importer.path):
        return "this plug-in loads only for users who have that; add it with --bundle-from"
    if view.loader and view.loader.has_aliases:
        stem = file_name(each.need.name).rpartition("_")[0]
        if stem and any(file_name(entry.path).startswith(f"{stem}.") for entry in view.code):
            return f"it loads only if the JAR's loader gives {stem} that name"
    return None


def _likely_supplier(importer: PlacedBinary, imports: list[Import], declared: list[str]) -> str | None:
    """The declared dependency that probably provides these imports, going by its name.

    The name must appear in an import or a search folder, as `torch` does in `libtorch_cpu.so`.
    """
    clues = [*(file_name(each.need.name).removeprefix("lib") for each in imports), *importer.search_folders]
    own_words = {"dll", "dylib", "lib", "libs", *_words(importer.folder)}
    words = {word for clue in clues for word in _words(clue)} - own_words
    return next((name for name in declared if any(word.startswith(tuple(_words(name))) for word in words)), None)


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]{3,}", text.lower())


def _advice_for_reaching(each: Import, provider: PlacedBinary) -> str:
    importer, wanted = each.importer, file_name(each.need.name)
    if importer.binary.format == "pe":
        return "put the two in one folder"
    if file_name(provider.path) != wanted:
        return f"name that file {wanted}"
    own_folder = "@loader_path" if importer.binary.format == "macho" else "$ORIGIN"
    rpath = f"link with -Wl,-rpath,'{own_folder}{_relative_suffix(importer.folder, folder_of(provider.installed))}'"
    is_searched = each.need.name == (f"@rpath/{wanted}" if importer.binary.format == "macho" else wanted)
    if is_searched:
        return rpath
    return f"import it as {'@rpath/' if importer.binary.format == 'macho' else ''}{wanted}, and {rpath}"


def _relative_suffix(start: str, end: str) -> str:
    """The path from one folder of the package to another, to append to `$ORIGIN`: `/../lib`."""
    ups, downs = (list(filter(None, folder.split("/"))) for folder in (start, end))
    while ups and downs and ups[0] == downs[0]:
        del ups[0], downs[0]
    return "".join(f"/{name}" for name in [*[".."] * len(ups), *downs])
