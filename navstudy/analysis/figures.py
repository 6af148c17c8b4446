"""The figures of an analysis."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from navstudy.analysis.drawing import ACCENT, INK, MUTED, WASH, Box, Dot, Figure, Line, Shape, Text
from navstudy.analysis.plots import Axis
from navstudy.analysis.results import Analysis
from navstudy.analysis.tables import SIMULATED, contrast_name, difference_label
from navstudy.statistics.measures import Measure

LEFT, RIGHT, ROW = 178, 478, 44  # of a plot of intervals
LABEL_LENGTH = 24
MOST_ROUTES = 300
# Okabe and Ito's, which people with the common colour blindnesses can tell apart.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000", "#f0e442"]

Interval = tuple[str, str, float | None, float | None, float | None]  # a label, the written value, the value, its ends


def figures(analysis: Analysis) -> dict[str, Figure]:
    """By name, without those that would be empty."""
    made = [means_figure(analysis, analysis.measure), flow_figure(analysis)]
    made += [contrasts_figure(analysis)] if analysis.contrasts_in(analysis.measure.key) else []
    made += [routes_figure(analysis)] if analysis.routes else []
    return {figure.name: figure for figure in made}


def means_figure(analysis: Analysis, measure: Measure) -> Figure:
    estimates = [(condition.name, condition.estimates[measure.key]) for condition in analysis.conditions]
    largest = max((value for _, e in estimates for value in (e.mean, e.high) if value is not None), default=1)
    axis = Axis.covering(measure.low, measure.high if math.isfinite(measure.high) else largest, LEFT, RIGHT)
    rows = [(name, measure.write(e.mean), e.mean, e.low, e.high) for name, e in estimates]
    caption = f"{measure.about} Dots are means, and bars 95% intervals."
    shapes = _intervals(rows, axis, measure.factor, measure.label)
    return _marked(analysis, Figure("means", measure.name, caption, ROW * len(rows) + 44, shapes))


def contrasts_figure(analysis: Analysis) -> Figure:
    measure, contrasts = analysis.measure, analysis.contrasts_in(analysis.measure.key)
    margins = [sign * one.margin for one in analysis.equivalence[:1] for sign in (-1, 1)]
    ends = [0, *margins, *(end for c in contrasts for end in (c.difference, c.low, c.high) if end is not None)]
    axis, bottom = Axis.covering(min(ends), max(ends), LEFT, RIGHT), ROW * len(contrasts)
    rows = [
        (contrast_name(c), measure.write(c.difference, signed=True), c.difference, c.low, c.high) for c in contrasts
    ]
    guides = [Line(axis(0), 0, axis(0), bottom, INK), *(Line(axis(m), 0, axis(m), bottom, COLOURS[1]) for m in margins)]
    caption = "Differences with 95% intervals." + " Orange lines mark the smallest effect that matters." * bool(margins)
    shapes = _intervals(rows, axis, measure.factor, f"{measure.name}: {difference_label(measure).lower()}", guides)
    return _marked(analysis, Figure("contrasts", "Differences", caption, bottom + 44, shapes))


def _intervals(
    rows: Sequence[Interval], axis: Axis, factor: int, title: str, guides: Sequence[Shape] = ()
) -> list[Shape]:
    bottom = ROW * len(rows)
    shapes: list[Shape] = [Text((LEFT + RIGHT) / 2, bottom + 38, title, "middle", MUTED, 12)]
    for x, label in axis.marks(factor):
        shapes += [Line(x, 0, x, bottom), Text(x, bottom + 18, label, "middle", MUTED, 12)]
    shapes += guides
    for number, (name, written, value, low, high) in enumerate(rows):
        y, lines = ROW * number + ROW / 2, _lines(name)
        shapes += [Text(0, y + 4 + 15 * line - 7.5 * (len(lines) - 1), text) for line, text in enumerate(lines)]
        if low is not None and high is not None:
            shapes.append(Line(axis(low), y, axis(high), y, WASH, 6))
        if value is not None:
            shapes.append(Dot(axis(value), y, 6))
        shapes.append(Text(538, y + 4, written, "end", bold=True))
    return shapes


def _lines(name: str) -> list[str]:
    """At most two."""
    ours, minus, theirs = name.partition(" − ")
    parts = [ours, f"− {theirs}"] if minus and len(name) > LABEL_LENGTH else textwrap.wrap(name, LABEL_LENGTH)
    return [_cut(part) for part in (parts if len(parts) <= 2 else [parts[0], " ".join(parts[1:])])]


def _cut(text: str) -> str:
    """A long name keeps its end, which is often all that tells it from the next."""
    return text if len(text) <= LABEL_LENGTH else f"{text[: LABEL_LENGTH - 9]}…{text[-8:]}"


def routes_figure(analysis: Analysis) -> Figure:
    measure, step = analysis.measure, math.ceil(len(analysis.routes) / MOST_ROUTES)
    routes, conditions = analysis.routes[::step], analysis.conditions[: len(COLOURS)]
    largest = max(mean for route in routes for mean in route.means if mean is not None)
    axis = Axis.covering(measure.low, measure.high if math.isfinite(measure.high) else largest, 220, 26)
    shapes: list[Shape] = [Text(0, 12, measure.label, colour=MUTED, size=12)]
    for y, label in axis.marks(measure.factor):
        shapes += [Line(44, y, 536, y), Text(38, y + 4, label, "end", MUTED, 12)]
    width = 492 / len(routes)
    for place, route in enumerate(routes):
        middle, reach = round(44 + width * (place + 0.5), 1), round(0.4 * width, 1)
        if route.mean is not None:
            shapes.append(Line(middle - reach, axis(route.mean), middle + reach, axis(route.mean), INK, 1.5))
        for number, mean in enumerate(route.means[: len(COLOURS)]):
            x = round(middle + 0.7 * width * ((number + 0.5) / len(conditions) - 0.5), 1)
            shapes += [] if mean is None else [Dot(x, axis(mean), 3.5 if len(routes) < 50 else 2, COLOURS[number])]
    shapes.append(Text(290, 242, f"Routes, {analysis.route_order}", "middle", MUTED, 12))
    for number, condition in enumerate(conditions):
        x, y = 50 + 168 * (number % 3), 264 + 18 * (number // 3)
        shapes += [Dot(x, y - 4, 4, COLOURS[number]), Text(x + 9, y, _cut(condition.name), size=12)]
    caption = "Each dot is one condition's mean on a route" + ", and each dash the route's mean" * analysis.pooled + "."
    caption += f" One route in {step} is drawn." * (step > 1)
    caption += f" The first {len(COLOURS)} conditions are drawn." * (len(conditions) < len(analysis.conditions))
    return _marked(analysis, Figure("routes", f"{measure.name} by route", caption, y + 8, shapes))


def flow_figure(analysis: Analysis) -> Figure:
    """As in CONSORT: the stages run down the left, and those who drop out between them stand to the right."""
    flow, shapes, y = analysis.flow, list[Shape](), 1.0
    stages: list[tuple[str, int, dict[str, int] | None]] = [
        ("Consented", flow.consented, flow.no_results),
        ("Gave results", flow.consented - sum(flow.no_results.values()), flow.excluded),
        ("Analysed", flow.analysed, None),
    ]
    if flow.arrived is not None:
        stages.insert(0, ("Saw the consent page", flow.arrived, {"Did not go on": flow.arrived - flow.consented}))
    for name, count, lost in stages:
        shapes += [Box(1, y, 190, 34), Text(12, y + 22, name), Text(181, y + 22, f"{count:,}", "end", bold=True)]
        y += 34
        if lost is not None:
            y = _arrow(shapes, y, lost)
    for condition in analysis.conditions if len(analysis.conditions) > 1 else []:
        y += 18
        size = f"{condition.participants:,} people, {condition.n:,} trials"
        shapes += [Text(12, y + 2, _cut(condition.name), size=12), Text(215, y + 2, size, colour=MUTED, size=12)]
    caption = "Participants, from arriving to being analysed."
    return _marked(analysis, Figure("flow", "Flow of participants", caption, y + 8, shapes))


def _arrow(shapes: list[Shape], y: float, lost: dict[str, int]) -> float:
    """Adds an arrow down from `y`, with a box beside it for those who were lost, and gives where it ends."""
    lines = [
        (line, "" if place else f"{count:,}")
        for cause, count in lost.items()
        if count
        for place, line in enumerate(textwrap.wrap(cause, 44))
    ]
    end = y + (17 * len(lines) + 30 if lines else 24)
    shapes += [Line(96, y, 96, end, MUTED), Line(92, end - 6, 96, end, MUTED), Line(100, end - 6, 96, end, MUTED)]
    if lines:
        shapes += [Line(96, (y + end) / 2, 215, (y + end) / 2, MUTED), Box(215, y + 8, 324, end - y - 16)]
    for place, (line, count) in enumerate(lines):
        at = y + 28 + 17 * place
        shapes += [Text(225, at, line, size=12), Text(529, at, count, "end", size=12, bold=True)]
    return end


def _marked(analysis: Analysis, figure: Figure) -> Figure:
    if not analysis.simulated:
        return figure
    mark = Text(0, figure.height + 14, SIMULATED, colour=ACCENT, size=12, bold=True)
    return replace(figure, height=figure.height + 20, shapes=[*figure.shapes, mark])
