"""The table of conditions, for a paper."""

from navstudy.analysis.results import Analysis
from navstudy.analysis.tables import INTERVALS, SIMULATED, means_tables
from navstudy.statistics.tables import Table

ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        # After the end of a row, these two would be read as arguments of the line break.
        "[": "{[}",
        "*": "{*}",
    }
)


def escape(text: str) -> str:
    return text.translate(ESCAPES)


def as_latex(analysis: Analysis) -> str:
    caption = f"{analysis.study.config.title}. {INTERVALS}"
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table*}",
        r"\centering\small",
        "\n\\par\\medskip\n".join(map(_tabular, means_tables(analysis))),
        rf"\caption{{{escape(f'{SIMULATED}. {caption}' if analysis.simulated else caption)}}}",
        rf"\label{{tab:{analysis.study.slug}{'-simulated' if analysis.simulated else ''}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _tabular(table: Table) -> str:
    lines = [rf"\begin{{tabular}}{{l{'c' * (len(table.head) - 1)}}}", r"\toprule"]
    lines += [_row([escape(label) for label in table.head]), r"\midrule"]
    for name, cells in table.rows:
        lines.append(_row([escape(name), *(escape(cell.text) for cell in cells)]))
        if any(cell.detail for cell in cells):  # only numbers and brackets, which need no escaping
            lines.append(_row(["", *(cell.detail and rf"{{\scriptsize {cell.detail}}}" for cell in cells)]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
