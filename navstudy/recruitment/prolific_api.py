"""Prolific's API. No call is ever retried here: paying again pays again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from navcore.errors import InputError

TIMEOUT_SECONDS = 20
MAX_APPROVALS = 1000
MAX_BONUSES = 200


class NotDone(InputError):
    """Prolific certainly did nothing."""


class Unanswered(InputError):
    """Prolific may or may not have acted."""


@dataclass(frozen=True)
class Submission:
    id: str
    participant_id: str
    status: str


def bonus_lines(bonuses: Sequence[tuple[str, int]]) -> str:
    """Prolific's CSV: no header, and amounts in whole currency units."""
    return "\n".join(f"{submission},{cents // 100}.{cents % 100:02}" for submission, cents in bonuses)


class ProlificApi:
    def __init__(self, token: str, study_id: str) -> None:
        self._token, self._study_id = token, study_id
        self._root = f"{settings.PROLIFIC_API_URL}/api/v1"

    def submissions(self) -> Iterator[Submission]:
        url: str | None = f"{self._root}/studies/{self._study_id}/submissions/"
        read: set[str] = set()
        while url and url not in read:
            if not url.startswith(f"{self._root}/"):
                raise NotDone("Prolific's list of submissions continues at another address, which gets no token.")
            page = self._call("GET", url, absent_is_empty=bool(read))
            read.add(url)
            for row in page.get("results") or []:
                yield Submission(
                    str(row.get("id")), str(row.get("participant_id")), str(row.get("status"))[:50].upper()
                )
            url = ((page.get("_links") or {}).get("next") or {}).get("href") or page.get("next")

    def approve(self, submission_ids: Sequence[str]) -> None:
        for first in range(0, len(submission_ids), MAX_APPROVALS):
            body = {"submission_ids": submission_ids[first : first + MAX_APPROVALS]}
            self._call("POST", f"{self._root}/submissions/bulk-approve/", body)

    def prepare_bonuses(self, bonuses: Sequence[tuple[str, int]]) -> tuple[str, int]:
        """Pays nothing. Gives the payment's id, and what it will cost in cents."""
        body = {"study_id": self._study_id, "csv_bonuses": bonus_lines(bonuses)}
        reply = self._call("POST", f"{self._root}/submissions/bonus-payments/", body)
        total = reply.get("total_amount", reply.get("amount"))
        if not re.fullmatch(r"[\w-]{1,64}", str(reply.get("id") or "")) or not isinstance(total, int | float):
            raise NotDone("Prolific did not say what the bonuses would cost, so none was prepared.")
        return str(reply["id"]), round(total)

    def pay(self, payment_id: str) -> None:
        self._call("POST", f"{self._root}/bulk-bonus-payments/{payment_id}/pay/")

    def _call(self, method: str, url: str, body: Any = None, *, absent_is_empty: bool = False) -> dict[str, Any]:
        import httpx

        headers = {"Authorization": f"Token {self._token}"}
        try:
            response = httpx.request(method, url, json=body, headers=headers, timeout=TIMEOUT_SECONDS)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise NotDone("Prolific could not be reached.") from None
        except httpx.HTTPError as error:
            raise Unanswered(f"Prolific did not answer ({type(error).__name__}).") from None
        if response.status_code == 404 and absent_is_empty:
            return {}
        if response.is_client_error and response.status_code != 408:
            raise NotDone(f"Prolific refused ({response.status_code}): {response.text.replace(self._token, '…')[:300]}")
        if not response.is_success:
            raise Unanswered(f"Prolific failed ({response.status_code}).")
        try:
            content = response.json()
        except ValueError:
            content = None
        return content if isinstance(content, dict) else {}
