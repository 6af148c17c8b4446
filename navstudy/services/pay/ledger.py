"""The ledger: what was approved and paid to each person, when, and in which currency."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.utils.crypto import salted_hmac

from navstudy.models import LedgerEntry, Participant, Study

Action = LedgerEntry.Action
ERASED, NO_RECORD = "erased", "no record here"
COLUMNS = {
    "at": "When it was recorded here, UTC",
    "participant": f"Their pseudonym; or “{ERASED}”; or “{NO_RECORD}” for a submission that never consented here",
    "action": "; ".join(Action.values),
    "amount": "In whole units of the currency, without the platform's fees",
    "currency": "As it was at the time",
    "spent": "1 on the one row of each sum that was paid, so that adding these rows counts all money once",
    "note": "The payment that it was part of, and why",
    "by": "The researcher who did it; empty for what the platform reported",
}


def payee_of(study: Study, external_id: str) -> str:
    """Recognises a person's id on the platform without holding it, so it can outlive their erasure.

    It is keyed with the home's secret, and differs from study to study.
    """
    return salted_hmac(f"payee {study.id}", external_id, algorithm="sha256").hexdigest()


def entry(person: Participant, action: Action, **fields: Any) -> LedgerEntry:
    """Not yet saved."""
    payee = payee_of(person.study, person.external_id)
    return LedgerEntry(study=person.study, participant=person, payee=payee, action=action, **fields)


def payees(study: Study, *actions: Action) -> set[str]:
    return set(study.ledger.filter(action__in=actions).values_list("payee", flat=True))


def rows(study: Study, *, identified: bool = False) -> Iterator[dict[str, Any]]:
    erased = payees(study, Action.ERASED) | {""}
    for row in study.ledger.select_related("participant", "user"):
        person = row.participant
        yield {
            "at": row.at,
            "participant": person.pseudonym if person else ERASED if row.payee in erased else NO_RECORD,
            "action": row.action,
            "amount": None if row.cents is None else row.cents / 100,
            "currency": row.currency,
            "spent": row.action in LedgerEntry.SPENDING and row.cents is not None,
            "note": row.note,
            "by": row.user.username if row.user else None,
            **({"external_id": person.external_id if person else None} if identified else {}),
        }


def totals(study: Study) -> list[dict[str, Any]]:
    """Cents of rewards and of bonuses, for each currency."""
    sums: dict[str, Counter[str]] = {}
    spent = study.ledger.filter(action__in=LedgerEntry.SPENDING, cents__isnull=False)
    for currency, action, cents in spent.values_list("currency", "action", "cents"):
        sums.setdefault(currency, Counter())["rewards" if action == Action.APPROVED else "bonuses"] += cents or 0
    return [{"currency": name, "rewards": of["rewards"], "bonuses": of["bonuses"]} for name, of in sorted(sums.items())]
