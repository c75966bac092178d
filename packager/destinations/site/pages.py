"""Generate a site's pages: the list of releases, the simple index for pip, and `latest.json` for scripts."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template
from urllib.parse import quote

from packager.core.file_names import folder_of
from packager.core.text import count, human_size
from packager.destinations.site.entry import ListedFile, SiteEntry
from packager.destinations.site.paths import FRONT_PAGE, SIMPLE, latest_path
from packager.destinations.wheels import project_of
from packager.publish.versions import highest_rank, is_outranked

_GENERATOR = re.compile(rb'<meta name="generator" content="pkg">|"generator": "pkg"')


def render_pages(entries: Iterable[SiteEntry], root: str) -> dict[str, bytes]:
    """Each page by its path. Links are relative so that the site can move, but those in `latest.json` follow `root`."""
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
    made[FRONT_PAGE] = _front_page(public, latest, list(projects))
    made |= {latest_path(prefix): _latest(entry, root) for prefix, entry in latest.items()}
    return {path: text.encode() for path, text in made.items()}


def is_own_page(content: bytes) -> bool:
    return _GENERATOR.search(content) is not None


def _choose_latest(public: Sequence[SiteEntry], prefix: str) -> SiteEntry | None:
    """The newest build, leaving out full releases below the highest version. `public` begins with the newest."""
    allowed = [entry for entry in public if entry.latest is not False]
    highest = highest_rank(entry.tag.removeprefix(prefix) for entry in allowed if not entry.prerelease)
    candidates = [
        each
        for each in allowed
        if each.latest or each.prerelease or not is_outranked(each.tag.removeprefix(prefix), highest)
    ]
    # `--latest true` puts a release ahead of everything that was built before its publication.
    return max(
        candidates, key=lambda each: each.published if each.latest and each.published else each.built, default=None
    )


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


def _front_page(public: Sequence[SiteEntry], latest: Mapping[str, SiteEntry], projects: Sequence[str]) -> str:
    links = [f'<a href="{quote(path)}">{escape(path)}</a>' for path in map(latest_path, latest)]
    links += [f'<a href="{SIMPLE}/{quote(name)}/{FRONT_PAGE}">wheels of {escape(name)}</a>' for name in projects]
    template = files("packager.destinations.site").joinpath("page.html.template").read_text(encoding="utf-8")
    return Template(template).substitute(
        summary=" · ".join([count(len(public), "release"), *links]),
        releases="\n".join(_section(entry, latest=entry is latest.get(entry.tag_prefix)) for entry in public),
    )


def _section(entry: SiteEntry, *, latest: bool) -> str:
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
</details>"""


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
