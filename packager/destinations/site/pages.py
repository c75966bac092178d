"""Generate a site's pages: the list of releases, the simple index for pip, and `latest.json` for scripts."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from string import Template
from urllib.parse import quote

from packager.core.file_names import folder_of
from packager.core.resources import package_folder
from packager.core.text import count, human_size
from packager.destinations.site.entry import SiteEntry
from packager.destinations.site.install_section import ADDRESS_SCRIPT, ADDRESS_SCRIPT_POLICY, render_install_section
from packager.destinations.site.listed_file import ListedFile
from packager.destinations.site.maven.versions import choose_versions
from packager.destinations.site.paths import FRONT_PAGE, SIMPLE, latest_path
from packager.destinations.wheels import project_of
from packager.publish.versions import highest_rank, is_outranked

_GENERATOR = re.compile(rb'<meta name="generator" content="pkg">|"generator": "pkg"')


def render_pages(entries: Iterable[SiteEntry], root: str) -> dict[str, bytes]:
    """Each page by its path. Links are relative, but `latest.json` and the lines to paste follow `root`, if given."""
    # Sort by build time, so that an old build that is published late does not become the latest.
    public = [entry for entry in entries if entry.is_listed]
    public.sort(key=lambda entry: (entry.built, entry.published, entry.tag), reverse=True)
    projects = _wheel_links(public)
    made = {f"{SIMPLE}/{name}/{FRONT_PAGE}": _simple_page(name, links) for name, links in projects.items()}
    if projects:
        links = [f'<a href="{quote(name)}/">{escape(name)}</a>' for name in projects]
        made[f"{SIMPLE}/{FRONT_PAGE}"] = _simple_page("Simple index", links)
    components: dict[str, list[SiteEntry]] = defaultdict(list)
    for entry in public:
        components[entry.tag_prefix].append(entry)
    latest = {prefix: found for prefix in sorted(components) if (found := _choose_latest(components[prefix], prefix))}
    served = choose_versions(public)
    featured = (entry for prefix, entries in components.items() for entry in _choose_featured(entries, prefix))
    lines = {entry.tag: render_install_section(entry, served, root) for entry in featured}
    made[FRONT_PAGE] = _front_page(public, latest, list(projects), lines, needs_script=not root and any(lines.values()))
    made |= {latest_path(prefix): _latest(entry, root) for prefix, entry in latest.items()}
    return {path: text.encode() for path, text in made.items()}


def is_own_page(content: bytes) -> bool:
    return _GENERATOR.search(content) is not None


def _choose_latest(public: Sequence[SiteEntry], prefix: str) -> SiteEntry | None:
    """The newest build, leaving out full releases below the highest version. `public` begins with the newest."""
    allowed = [entry for entry in public if entry.latest is not False]
    highest = highest_rank((entry.tag for entry in allowed if not entry.prerelease), prefix)
    candidates = [
        each for each in allowed if each.latest or each.prerelease or not is_outranked(each.tag, highest, prefix)
    ]
    # `--latest true` puts a release ahead of everything that was built before its publication.
    return max(
        candidates, key=lambda each: each.published if each.latest and each.published else each.built, default=None
    )


def _choose_featured(public: Sequence[SiteEntry], prefix: str) -> list[SiteEntry]:
    """The releases of one component that get lines to paste: the latest, the latest full one and the rolling ones."""
    full = [entry for entry in public if not entry.prerelease]
    latest = (_choose_latest(public, prefix) or public[0], _choose_latest(full, prefix))
    return [entry for entry in public if entry.rolling or any(entry is each for each in latest)]


def _link(entry: SiteEntry, file: ListedFile) -> str:
    return quote(f"{entry.tag}/{file.name}")


def _wheel_links(public: Sequence[SiteEntry]) -> dict[str, list[str]]:
    """The links to each project's wheels. If several releases have a wheel of one name, the newest is linked."""
    projects: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in public:
        for file in entry.files:
            if project := project_of(file.name):
                python = f' data-requires-python="{escape(file.requires_python)}"' if file.requires_python else ""
                target = f"../../{_link(entry, file)}#sha256={escape(file.sha256)}"
                projects[project].setdefault(file.name, f'<a href="{target}"{python}>{escape(file.name)}</a>')
    return {name: list(projects[name].values()) for name in sorted(projects)}


def _simple_page(title: str, links: Iterable[str]) -> str:
    head = f'<meta charset="utf-8"><meta name="generator" content="pkg"><title>{escape(title)}</title>'
    body = "".join(f"{link}<br>\n" for link in links)
    return f'<!DOCTYPE html>\n<html lang="en">\n<head>{head}</head>\n<body>\n{body}</body>\n</html>\n'


def _front_page(
    public: Sequence[SiteEntry],
    latest: Mapping[str, SiteEntry],
    projects: Sequence[str],
    lines: Mapping[str, str],
    *,
    needs_script: bool,
) -> str:
    links = [f'<a href="{quote(path)}">{escape(path)}</a>' for path in map(latest_path, latest)]
    links += [f'<a href="{SIMPLE}/{quote(name)}/{FRONT_PAGE}">wheels of {escape(name)}</a>' for name in projects]
    template = (package_folder(__package__) / "page.html.template").read_text(encoding="utf-8")
    return Template(template).substitute(
        summary=" · ".join([count(len(public), "release"), *links]),
        releases="\n".join(
            _section(entry, lines.get(entry.tag, ""), latest=entry is latest.get(entry.tag_prefix)) for entry in public
        ),
        script=ADDRESS_SCRIPT * needs_script,
        script_policy=ADDRESS_SCRIPT_POLICY * needs_script,
    )


def _section(entry: SiteEntry, lines: str, *, latest: bool) -> str:
    badges = ["latest"] * latest + ["prerelease"] * entry.prerelease
    commit = f" · commit <code>{escape(entry.commit[:12])}</code>" if entry.commit else ""
    rows = "\n".join(_row(entry, file) for file in entry.files)
    # The anchor is inside `<details>`, because a browser then expands the section when following a link to it.
    return f"""<details{" open" * latest}>
<summary><h2>{escape(entry.title)}</h2>{"".join(f' <span class="{badge}">{badge}</span>' for badge in badges)}
<small><code>{escape(entry.tag)}</code> · {entry.built:%Y-%m-%d %H:%M} UTC{commit}</small></summary>
<table id="{escape(entry.tag)}">
<tr><th>File</th><th>Platforms</th><th>Size</th><th>SHA-256</th></tr>
{rows}
</table>
{lines}</details>"""


def _row(entry: SiteEntry, file: ListedFile) -> str:
    cells = [
        f'<a href="{_link(entry, file)}">{escape(file.name)}</a>',
        " ".join(f"<span>{escape(platform)}</span>" for platform in file.platforms),
        human_size(file.size),
        f"<code>{escape(file.sha256)}</code>",
    ]
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def _latest(entry: SiteEntry, root: str) -> str:
    above = quote(f"{folder_of(entry.tag_prefix)}/")
    assets = [
        {
            "name": file.name,
            "url": root + _link(entry, file) if root else _link(entry, file).removeprefix(above),
            "size": file.size,
            "sha256": file.sha256,
            "platforms": file.platforms,
        }
        for file in entry.files
    ]
    document = {
        "generator": "pkg",
        "tag": entry.tag,
        "title": entry.title,
        "commit": entry.commit,
        "time": f"{entry.built:%Y-%m-%dT%H:%M:%SZ}",
        "prerelease": entry.prerelease,
        "assets": assets,
    }
    return json.dumps(document, indent=2) + "\n"
