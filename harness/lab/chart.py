"""Draws cycles against actor count as plain SVG, with the frame's budget marked."""

from collections.abc import Iterator, Mapping

Series = Mapping[int, float]
"""Cycles by number of actors."""

_PANEL_WIDTH, _HEIGHT = 400, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 295, 40, 290
_COLOURS = ("#c2410c", "#6d28d9", "#047857")
_CYCLES_PER_GRID_LINE, _ACTORS_PER_TICK = 5000, 8


def chart(panels: Mapping[str, Mapping[str, Series]], budget: int) -> str:
    """Draws titled panels side by side on one scale, each with up to three named series."""
    every = [series for panel in panels.values() for series in panel.values()]
    actors = max(max(series) for series in every)
    most = max(budget, *(max(series.values()) for series in every))
    cycles = (int(most) // _CYCLES_PER_GRID_LINE + 1) * _CYCLES_PER_GRID_LINE
    width = _PANEL_WIDTH * len(panels)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{_HEIGHT}" '
        f'viewBox="0 0 {width} {_HEIGHT}" font-family="sans-serif" font-size="13">',
        f'<rect width="{width}" height="{_HEIGHT}" fill="white"/>',
    ]
    for index, (title, panel) in enumerate(panels.items()):
        lines.append(f'<g transform="translate({index * _PANEL_WIDTH} 0)">')
        lines += [*_panel(title, panel, actors, cycles, budget), "</g>"]
    return "\n".join([*lines, "</svg>", ""])


def _panel(
    title: str, panel: Mapping[str, Series], actors: int, cycles: int, budget: int
) -> Iterator[str]:
    def x(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * value / actors, 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / cycles, 1)

    middle = (_LEFT + _RIGHT) / 2
    yield _text(middle, _TOP - 16, title, "middle")
    yield _text(middle, _BOTTOM + 38, "actors", "middle")
    for value in range(0, actors + 1, _ACTORS_PER_TICK):
        yield _text(x(value), _BOTTOM + 18, str(value), "middle")
    for value in range(0, cycles + 1, _CYCLES_PER_GRID_LINE):
        yield f'<path d="M{_LEFT} {y(value)}H{_RIGHT}" stroke="#ddd"/>'
        yield _text(_LEFT - 6, y(value) + 4, f"{value:,}", "end")
    yield f'<path d="M{_LEFT} {y(budget)}H{_RIGHT}" stroke="black" stroke-dasharray="6 4"/>'
    yield _text(_LEFT + 4, y(budget) + 16, f"one frame: {budget:,} cycles")
    for (name, series), colour in zip(panel.items(), _COLOURS, strict=False):
        points = " ".join(f"{x(count)},{y(spent)}" for count, spent in series.items())
        yield f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        yield _text(_RIGHT + 6, y(series[max(series)]) + 4, name, colour=colour)


def _text(x: float, y: float, words: str, anchor: str = "start", colour: str = "black") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'
