"""Decide whether findings fail the command, and suggest the options that would accept them."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from packager.core.errors import PkgError
from packager.core.file_names import file_name
from packager.core.finding import Finding
from packager.core.rule_ids import RuleId
from packager.core.stamp import without_stamp
from packager.core.text import count, listed
from packager.model.policy import Policy, parse_allowances, parse_library_globs

SEVERITIES = ("error", "warning", "note")
_MOST_PATHS_TO_PASTE = 3
_ON_CONFLICT = "leave out the input that is not of this build; if it is a fix for the others, give it to --replace"


def failing(findings: Iterable[Finding], policy: Policy) -> list[Finding]:
    """The errors, and with `--strict` the warnings too."""
    return [each for each in findings if each.severity == "error" or (policy.strict and each.severity == "warning")]


def refuse_on(findings: Sequence[Finding], policy: Policy) -> None:
    """Raise if any finding fails. The hint has the options that mend the findings, and those that accept them."""
    if failed := failing(findings, policy):
        strictly = " (--strict)" if any(each.severity == "warning" for each in failed) else ""
        # Allowing a conflict ships whichever copy comes first, which is seldom what the user intends.
        options = accepting_options([each for each in failed if each.rule != RuleId.CONFLICT])
        hint = f"if that is intended, add {options}" if options else _ON_CONFLICT
        if mending := sorted({option for each in failed for option in each.mended_by}):
            mended = "that" if all(each.mended_by for each in failed) else "a part of that"
            hint = f"packaging with {listed(mending)} mends {mended}; {hint}"
        raise PkgError(f"the checks found {tally(failed)}{strictly}", hint=hint, findings=findings)


def tally(findings: Iterable[Finding]) -> str:
    """`2 errors, 1 warning`."""
    totals: Counter[str] = Counter(finding.severity for finding in findings)
    return ", ".join(count(totals[severity], severity) for severity in SEVERITIES if totals[severity])


def accepting_options(findings: Sequence[Finding]) -> str:
    """The narrowest options that accept these findings and are still short enough to paste."""
    return shlex.join(_accepting_words(findings))


def _accepting_words(findings: Sequence[Finding]) -> Iterator[str]:
    external_libraries: set[str] = set()
    by_rule: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        library = file_name(finding.external or "")
        if finding.external and Policy(external=parse_library_globs([library])).is_external(finding.external):
            external_libraries.add(library)
        else:
            by_rule[finding.rule].append(finding)
    for library in sorted(external_libraries):
        yield from ("--external", library)
    for rule, own in sorted(by_rule.items()):
        narrow = tuple(sorted({f"{rule}:{without_stamp(path)}" for finding in own for path in finding.paths}))
        is_usable = len(narrow) <= _MOST_PATHS_TO_PASTE and all(map(str.isprintable, narrow))
        unmerged = (replace(finding, path=path) for finding in own for path in finding.paths)
        accepts_all = is_usable and not Policy(allow=parse_allowances(narrow)).without_allowed(unmerged)
        for allowance in narrow if accepts_all else [rule]:
            yield from ("--allow", allowance)
