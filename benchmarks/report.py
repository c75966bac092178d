"""The results as a Markdown table and as a chart."""

from collections.abc import Iterator, Mapping
from html import escape

from benchmarks.measuring import Cost

Results = Mapping[str, Mapping[str, Cost]]

HEADER = "| Work | Tool | Seconds | Times pkg's | CPU seconds | Peak MiB | Output MB |\n|---|---|--:|--:|--:|--:|--:|"
_LABELS, _BARS, _ROW = 250, 440, 19


def rows(work: str, costs: Mapping[str, Cost]) -> Iterator[str]:
    for tool, cost in costs.items():
        size = f"{cost.size / 1e6:.2f}" if cost.size else ""
        figures = f"{cost.seconds:.2f} | {cost.seconds / costs['pkg'].seconds:.2f} | {cost.cpu_seconds:.2f}"
        yield f"| {work if tool == 'pkg' else ''} | {tool} | {figures} | {cost.mebibytes:.0f} | {size} |"


def chart(results: Results) -> str:
    """Wall time on one scale, for the work that another tool does too."""
    groups = {
        work: {tool: cost.seconds for tool, cost in costs.items() if not tool.startswith(("floor", "pkg,", "empty"))}
        for work, costs in results.items()
    }
    groups = {work: times for work, times in groups.items() if len(times) > 1}
    scale = _BARS / max(seconds for times in groups.values() for seconds in times.values())
    shapes = []
    y = 8
    for work, times in groups.items():
        y += _ROW + 6
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{escape(work)}</text>')
        for tool, seconds in times.items():
            y += _ROW
            colour, width = "#1f6feb" if tool == "pkg" else "#afb8c1", round(seconds * scale)
            shapes.append(f'<text x="{_LABELS - 8}" y="{y}" text-anchor="end">{escape(tool.replace("`", ""))}</text>')
            shapes.append(f'<rect x="{_LABELS}" y="{y - 12}" width="{width}" height="15" fill="{colour}"/>')
            shapes.append(f'<text x="{_LABELS + width + 6}" y="{y}">{seconds:.2f} s</text>')
    size = f'width="{_LABELS + _BARS + 70}" height="{y + 16}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
