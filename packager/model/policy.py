"""What the user declares about a package, as typed in options or in `pkg.toml`."""

import re

from packager.core.errors import UsageError, nearest
from packager.core.file_names import library_name, matches
from packager.core.finding import Finding
from packager.core.platforms import Platform, parse_platforms
from packager.core.rule_ids import RULES
from packager.core.text import split_list, unquoted
from packager.core.toml_files import Table
from packager.model.gpu_targets import GpuTarget, parse_gpu_targets

Version = tuple[int, ...]

_SIZE = re.compile(r"(?P<number>\d{1,15}(?:\.\d{1,9})?)\s*(?:(?P<power>[kmgt])(?P<binary>i)?)?b?", re.IGNORECASE)


class Policy(Table, frozen=True, kw_only=True):
    require: tuple[str, ...] = ()
    external: tuple[str, ...] = ()
    glibc: str | None = None
    macos: str | None = None
    cuda: str | int | None = None
    cudnn: str | int | None = None
    cuda_archs: str | None = None
    max_size: str | int | None = None
    allow: tuple[str, ...] = ()
    strict: bool = False

    def validate(self) -> None:
        """Refuse every value that cannot be read, so that a typo shows before any work is done."""
        readers = [self.platforms, self.oldest_glibc, self.oldest_macos, self.cuda_version, self.cudnn_version]
        problems = []
        for read in [*readers, self.gpu_targets, self.size_limit, self.allowances]:
            try:
                read()
            except UsageError as problem:
                problems.append(problem)
        if len(problems) > 1:
            raise UsageError("the checks' options are wrong", details=[f"{p.message}: {p.hint}" for p in problems])
        if problems:
            raise problems[0]

    def platforms(self) -> tuple[Platform, ...]:
        return parse_platforms(self.require)

    def oldest_glibc(self) -> Version | None:
        return _version("--glibc", self.glibc, r"2[._]\d{1,2}", "2.28")

    def oldest_macos(self) -> Version | None:
        return _version("--macos", self.macos, r"[1-9]\d(?:[._]\d{1,2}){0,2}", "13.0")

    def cuda_version(self) -> Version | None:
        return _version("--cuda", self.cuda, r"\d{1,2}(?:\.\d{1,4}){0,3}", "12")

    def cudnn_version(self) -> Version | None:
        return _version("--cudnn", self.cudnn, r"1?\d(?:\.\d{1,4}){0,3}", "9")

    def gpu_targets(self) -> tuple[GpuTarget, ...]:
        return parse_gpu_targets(self.cuda_archs or "")

    def size_limit(self) -> int | None:
        if not (text := _typed(self.max_size)):
            return None
        if not (size := _SIZE.fullmatch(text)):
            raise UsageError(f"`{text}` in --max-size is not a size", hint="write it like 250MB, 1.5GB or 2GiB")
        power = " kmgt".index((size["power"] or " ").lower())
        return round(float(size["number"]) * float(1024 if size["binary"] else 1000) ** power)

    def allowances(self) -> list[tuple[str, str]]:
        """Each allowed rule with its glob, which is empty where the rule is allowed everywhere."""
        allowed = []
        for rules, _, glob in (text.partition(":") for text in self.allow):
            for word in split_list(rules) or [rules] * bool(glob):
                if (rule := word.lower().replace("_", "-")) not in RULES:
                    raise UsageError(f"`{word}` in --allow is not a rule", hint=nearest(rule, RULES))
                allowed.append((rule, glob.strip()))
        return allowed

    def without_allowed(self, findings: list[Finding]) -> list[Finding]:
        """A glob may name the file, the package or the imported library."""
        allowances = self.allowances()

        def is_allowed(finding: Finding) -> bool:
            globs = [glob for rule, glob in allowances if rule == finding.rule]
            names = filter(None, [finding.path, finding.package, finding.external])
            return "" in globs or any(matches(name, globs) for name in names)

        return [finding for finding in findings if not is_allowed(finding)]

    def is_external(self, library: str) -> bool:
        """Whether users bring this import. `libssl.so.3` may also be named `libssl.so`, `libssl` or `ssl`."""
        globs = [glob for text in self.external for glob in re.split("[,;]", text) if glob.strip()]
        named = library_name(library)
        names = [library, named.unversioned, named.prefix + named.name, named.name] if named else [library]
        return any(matches(name.lstrip("/"), [glob.strip().lstrip("/") for glob in globs]) for name in names)


def _typed(value: str | int | None) -> str:
    return "" if value is None else unquoted(str(value))


def _version(option: str, value: str | int | None, shape: str, example: str) -> Version | None:
    if not (text := _typed(value)):
        return None
    if not (match := re.fullmatch(rf"(?:v|{option[2:]}[-_ ]?)?({shape})(?:\.x)?", text, re.IGNORECASE)):
        raise UsageError(f"`{text}` is not a version for {option}", hint=f"write it like {example}")
    return tuple(map(int, re.split("[._]", match[1])))
