from functools import partial

from navstudy.services.export.selection import Selection, Table
from navstudy.services.pay import ledger


def pay_tables(selection: Selection) -> list[Table]:
    """Only where people have been paid or credited from here."""
    return [ledger_table(selection)] if not selection.simulated and selection.study.ledger.exists() else []


def ledger_table(selection: Selection) -> Table:
    identity = {"external_id": "Their id on the recruitment platform"} if selection.identified else {}
    rows = partial(ledger.rows, selection.study, identified=selection.identified)
    return Table(
        "ledger", "What was approved and paid, in order. Rows are only added.", ledger.COLUMNS | identity, rows
    )
