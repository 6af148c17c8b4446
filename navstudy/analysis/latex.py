"""The tables of conditions and contrasts, for a paper."""

from navstudy.analysis.results import Analysis
from navstudy.analysis.tables import INTERVALS, SIMULATED, leading_tables, means_tables
from navstudy.analysis.tex import escape
from navstudy.statistics.tables import Table


def as_latex(analysis: Analysis) -> str:
    floats = [_float(analysis, "", means_tables(analysis), f"{analysis.study.config.title}. {INTERVALS}")]
    for number, table in enumerate([*leading_tables(analysis), *analysis.findings.tables], 1):
        if table.rows:
            floats.append(_float(analysis, f"-{number}", [table], f"{table.title}. {table.note}"))
    return "% Needs \\usepackage{booktabs}.\n" + "\n".join(floats)


def _float(analysis: Analysis, suffix: str, tables: list[Table], caption: str) -> str:
    caption = " ".join(caption.split())
    lines = [
        r"\begin{table*}",
        r"\centering\small",
        "\n\\par\\medskip\n".join(map(_tabular, tables)),
        rf"\caption{{{escape(f'{SIMULATED}. {caption}' if analysis.simulated else caption)}}}",
        rf"\label{{tab:{analysis.study.slug}{'-simulated' if analysis.simulated else ''}{suffix}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _tabular(table: Table) -> str:
    lines = [rf"\begin{{tabular}}{{l{'c' * (len(table.head) - 1)}}}", r"\toprule"]
    lines += [_row([escape(label) for label in table.head]), r"\midrule"]
    for name, cells in table.rows:
        lines.append(_row([escape(name), *(escape(cell.text) for cell in cells)]))
        details = [escape(cell.detail).replace("{[}", "[") for cell in cells]  # none of them begins a row
        if any(details):
            lines.append(_row(["", *(detail and rf"{{\scriptsize {detail}}}" for detail in details)]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
