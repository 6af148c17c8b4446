"""The closer looks at one measure, as tables of text. All of them are exploratory."""

from collections.abc import Sequence

from navstudy.analysis.details import Part, Split
from navstudy.analysis.results import Analysis
from navstudy.analysis.tables import contrast_name, difference_cell, difference_label, written_p
from navstudy.statistics.estimates import Contrast
from navstudy.statistics.measures import Measure
from navstudy.statistics.tables import Cell, Table, counted, mean_cell

MOST_ROUTES = 100


def routes_table(analysis: Analysis) -> Table:
    measure, routes, note = analysis.measure, analysis.routes, f"{analysis.route_order.capitalize()}."
    first = 0 if analysis.pooled else 1  # the first column is over all conditions
    if len(routes) > MOST_ROUTES:
        note = f"The {MOST_ROUTES // 2} lowest and highest of {len(routes):,} routes. The JSON has them all."
        routes = routes[: MOST_ROUTES // 2] + routes[-MOST_ROUTES // 2 :]
    rows = [
        (
            f"{route.path_id} ({route.scene})",
            [
                Cell(measure.write(mean), f"n = {n}" if n else "")
                for mean, n in zip([route.mean, *route.means], [sum(route.n), *route.n], strict=True)
            ][first:],
        )
        for route in routes
    ]
    columns = ["All", *(condition.name for condition in analysis.conditions)][first:]
    return Table(f"By route: {measure.label}", note, ["Route", *columns], rows)


def exclusions_table(analysis: Analysis) -> Table:
    note = "If these disagree, the result rests on who was left out. Those who returned their submission are in none."
    if len(analysis.exclusions) == 1:
        note = "Nobody with results was excluded, and everyone analysed completed the study."
    return _parts_table("With and without exclusions", note, analysis.measure, analysis.exclusions)


def order_tables(analysis: Analysis) -> list[Table]:
    order, measure = analysis.order, analysis.measure
    if order is None:
        return []
    note = "Over all conditions."
    if order.change and order.change.p is not None:
        change = difference_cell(measure, order.change)
        note += f" Later routes less earlier ones: {change.text} {change.detail}, p {written_p(order.change.p)}."
    places = [(f"Route {n}", [mean_cell(measure, found)]) for n, found in enumerate(order.positions, 1)]
    carried = "Nothing can carry over to a first route. A contrast that changes with order suggests that something did."
    return [
        *([Table("By place in the order", note, ["Place", measure.label], places)] if places else []),
        _parts_table("Contrasts by order", carried, measure, [order.first_only, *order.halves.parts]),
        _interactions_table(measure, order.halves),
    ]


def split_tables(analysis: Analysis) -> list[Table]:
    split, measure = analysis.split, analysis.measure
    if split is None:
        return []
    note = "Significance in one group and not in another is no evidence that they differ; the interaction tests that."
    if split.left_out:
        note += f" Left out for lack of a value: {counted(split.left_out, 'trial')}."
    return [_parts_table(f"Split by {split.by}", note, measure, split.parts), _interactions_table(measure, split)]


def _parts_table(title: str, note: str, measure: Measure, parts: Sequence[Part]) -> Table:
    rows: dict[str, list[list[Cell]]] = {}
    for part in parts:
        for one in part.contrasts:
            cells = [Cell(part.name), Cell(f"{part.participants:,}"), difference_cell(measure, one)]
            rows.setdefault(contrast_name(one), []).append([*cells, Cell(written_p(one.p))])
    head = ["Contrast", "Among", "People", difference_label(measure), "p"]
    return Table(f"{title}: {measure.name}", note, head, [(name, row) for name, own in rows.items() for row in own])


def _interactions_table(measure: Measure, split: Split) -> Table:
    def cells(gap: Contrast) -> list[Cell]:
        verdict = "Cannot be tested" if gap.p is None else "Differs" if gap.significant else "Not significant"
        numbers = [difference_cell(measure, gap), Cell(written_p(gap.p_adjusted))]
        return [Cell(contrast_name(gap)), *numbers, Cell(verdict, marked=gap.significant)]

    rows = [(contrast_name(one), cells(gap)) for one in split.interactions for gap in one.gaps]
    note = "How much larger the contrast is in one group than in the other. p is adjusted over the groups, by Holm."
    head = ["Contrast", "Groups", difference_label(measure), "p", "Result"]
    return Table(f"Interaction with {split.by}", note, head, rows)
