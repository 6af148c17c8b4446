"""Prolific's API. No call is ever retried here: paying again pays again. Money is in cents or pence."""

import json
import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlencode

from django.conf import settings
from pydantic import BaseModel, BeforeValidator, StringConstraints, TypeAdapter, ValidationError

from navcore.errors import InputError

if TYPE_CHECKING:
    import httpx

TIMEOUT_SECONDS = 20.0
MAX_APPROVALS = 1000
MAX_BONUSES = 200
PAGE_SIZE = 100
REFUSALS = {
    401: "Prolific did not accept the API token. Enter it again under Settings.",
    429: "Prolific is busy with other requests. Try again in a minute.",
}

Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Status = Annotated[str, StringConstraints(to_upper=True, pattern=r"^[A-Za-z _-]{1,50}$")]
Currency = Annotated[str, StringConstraints(pattern=r"^[A-Z]{3}$")]
Whole = Annotated[int, BeforeValidator(lambda value: round(value) if isinstance(value, float) else value)]


class ProlificError(InputError):
    """A call gave no usable answer."""


class NotDone(ProlificError):
    """Prolific certainly did nothing."""


class NotFound(NotDone):
    """There is no such thing, or the token may not see it."""


class Unanswered(ProlificError):
    """Prolific may or may not have acted."""


class Titled(BaseModel):
    """A workspace or a project."""

    id: Id
    title: str


class Balance(BaseModel):
    currency_code: Currency
    available_balance: Whole


class FairPay(BaseModel):
    min_reward_per_hour: Whole
    recommended_reward_per_hour: Whole


class Filter(BaseModel):
    filter_id: str = ""
    choices: dict[str, Any] | None = None


class ListedStudy(BaseModel):
    id: Id
    name: str
    internal_name: str | None = None
    status: Status = ""


class RemoteStudy(ListedStudy):
    status: Status
    external_study_url: str
    total_available_places: Whole
    reward: Whole
    estimated_completion_time: float


class Amount(BaseModel):
    amount: Whole = 0
    currency: Currency | None = None


class Cost(BaseModel):
    rewards: Amount
    fees: Amount = Amount()
    tax: Amount = Amount()

    @property
    def total(self) -> int:
        return self.rewards.amount + self.fees.amount + self.tax.amount


class Submission(BaseModel):
    id: Id
    participant_id: Id
    status: Status
    return_requested: str | None = None


class _Costs(BaseModel):
    rewards: Cost


class _Estimate(BaseModel):
    total_cost: Whole


class _Count(BaseModel):
    count: Whole


class _SubmissionDetail(BaseModel):
    status: Status
    bonus_payments: list[Whole] | None = None


class _BulkBonus(BaseModel):
    id: Id
    total_amount: Whole


class _Page(BaseModel, extra="allow"):
    results: list[Any]


def bonus_lines(bonuses: Sequence[tuple[str, int]]) -> str:
    """Prolific's CSV: no header, and amounts in whole currency units."""
    return "\n".join(f"{submission},{cents // 100}.{cents % 100:02}" for submission, cents in bonuses)


@cache
def http() -> httpx.Client:
    """One client for all calls, because making one loads every certificate authority."""
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx

    return httpx.Client(cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])))  # researchers share no cookies


class ProlificApi:
    def __init__(self, token: str, study_id: str = "", *, seconds: float | None = None) -> None:
        """`seconds` bounds all of this object's calls together."""
        self._token, self.study_id = token, study_id
        self._root = f"{settings.PROLIFIC_API_URL}/api/v1"
        self._deadline = None if seconds is None else time.monotonic() + seconds

    def workspaces(self) -> list[Titled]:
        return list(self._list(Titled, "workspaces/", limit=1000))

    def projects(self, workspace: str) -> list[Titled]:
        return list(self._list(Titled, f"workspaces/{workspace}/projects/"))

    def create_project(self, workspace: str, title: str) -> Titled:
        return self._call(Titled, "POST", f"workspaces/{workspace}/projects/", {"title": title})

    def balance(self, workspace: str) -> Balance:
        return self._call(Balance, "GET", f"workspaces/{workspace}/balance/")

    def fair_pay(self, workspace: str, currency: str) -> FairPay | None:
        query = urlencode({"workspace_id": workspace, "currency": currency})
        return next(iter(self._call(list[FairPay], "GET", f"reward-recommendations/?{query}")), None)

    def filters(self, workspace: str) -> list[Filter]:
        return list(self._list(Filter, "filters/", workspace_id=workspace))

    def eligible(self, workspace: str, filters: list[dict[str, Any]]) -> int:
        return self._call(_Count, "POST", "eligibility-count/", {"filters": filters, "workspace_id": workspace}).count

    def estimate(self, reward: int, places: int) -> int:
        body = {"reward": reward, "total_available_places": places}
        return self._call(_Estimate, "POST", "study-cost-calculator/", body).total_cost

    def studies(self, project: str | None = None) -> list[ListedStudy]:
        """Those of one project, or all that the token can see."""
        if project:
            return list(self._list(ListedStudy, f"projects/{project}/studies/", page_size=PAGE_SIZE))
        return list(self._list(ListedStudy, "studies/"))

    def create_study(self, fields: dict[str, Any]) -> RemoteStudy:
        return self._call(RemoteStudy, "POST", "studies/", fields)

    def study(self) -> RemoteStudy:
        try:
            return self._call(RemoteStudy, "GET", f"studies/{self.study_id}/")
        except NotFound:
            raise NotFound(f"Prolific has no study {self.study_id} that this token can see.") from None

    def change_study(self, fields: dict[str, Any]) -> RemoteStudy:
        return self._call(RemoteStudy, "PATCH", f"studies/{self.study_id}/", fields)

    def delete_draft(self) -> None:
        self._call(dict[str, Any], "DELETE", f"studies/{self.study_id}/")

    def cost(self) -> Cost:
        """Of the rewards, if every place is filled."""
        return self._call(_Costs, "GET", f"studies/{self.study_id}/cost/?is_projected=true").rewards

    def transition(self, action: str) -> RemoteStudy:
        return self._call(RemoteStudy, "POST", f"studies/{self.study_id}/transition/", {"action": action})

    def submissions(self) -> list[Submission]:
        query: dict[str, Any] = {"study": self.study_id, "ordering": "started_at", "page_size": PAGE_SIZE}
        return list(self._list(Submission, "submissions/", **query))

    def bonuses_paid(self, submission: str) -> list[int]:
        return self._call(_SubmissionDetail, "GET", f"submissions/{submission}/").bonus_payments or []

    def approve(self, submissions: Sequence[str]) -> None:
        """At most MAX_APPROVALS that await review. Prolific approves them a little later."""
        self._call(object, "POST", "submissions/bulk-approve/", {"submission_ids": submissions})

    def approve_timed_out(self, submission: str) -> str:
        return self._decide(submission, {"action": "APPROVE"})

    def reject_for_failed_checks(self, submission: str, message: str) -> str:
        return self._decide(submission, {"action": "REJECT", "rejection_category": "FAILED_CHECK", "message": message})

    def request_return(self, submission: str, reason: str) -> None:
        body = {"request_return_reasons": [reason]}
        self._call(dict[str, Any], "POST", f"submissions/{submission}/request-return/", body)

    def prepare_bonuses(self, bonuses: Sequence[tuple[str, int]]) -> tuple[str, int]:
        """Pays nothing. Gives the payment's id, and what it will cost."""
        body = {"study_id": self.study_id, "csv_bonuses": bonus_lines(bonuses)}
        reply = self._call(_BulkBonus, "POST", "submissions/bonus-payments/", body)
        return reply.id, reply.total_amount

    def pay(self, payment_id: str) -> None:
        """Prolific pays over the next minutes."""
        self._call(object, "POST", f"bulk-bonus-payments/{payment_id}/pay/")

    def _decide(self, submission: str, body: dict[str, str]) -> str:
        return self._call(_SubmissionDetail, "POST", f"submissions/{submission}/transition/", body).status

    def _list[T](self, shape: type[T], path: str, **query: Any) -> Iterator[T]:
        """Pages are followed by their links. Prolific's description has no links, so a full page is followed too."""
        address: str | None = f"{path}?{urlencode(query)}" if query else path
        read: list[list[Any]] = []
        while address:
            try:
                page = self._call(_Page, "GET", address)
            except NotFound:
                if read:
                    return  # past the end
                raise
            if not page.results or page.results in read[-1:]:
                return
            read.append(page.results)
            yield from _checked(list[shape], page.results)  # type: ignore[valid-type]
            links = (page.model_extra or {}).get("_links")
            if isinstance(links, dict):
                address = self._within_api(_checked(dict[str, Any], links.get("next") or {}).get("href"))
            elif len(page.results) == query.get("page_size"):
                address = f"{path}?{urlencode(query | {'page': len(read) + 1})}"
            else:
                address = None

    def _within_api(self, url: object) -> str | None:
        if url and not str(url).startswith(f"{self._root}/"):
            raise NotDone("Prolific's list continues at another address, which gets no token.")
        return str(url).removeprefix(f"{self._root}/") if url else None

    def _call[T](self, shape: type[T], method: str, path: str, body: Any = None) -> T:
        import httpx

        deadline = min(time.monotonic() + TIMEOUT_SECONDS, self._deadline or float("inf"))
        if (seconds := deadline - time.monotonic()) <= 0:
            raise NotDone("Prolific is too slow to answer.")
        headers, content = {"Authorization": f"Token {self._token}"}, bytearray()
        try:
            with http().stream(method, f"{self._root}/{path}", json=body, headers=headers, timeout=seconds) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("the answer came too slowly")
        except httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout:
            raise NotDone("Prolific could not be reached.") from None
        except httpx.HTTPError:
            raise Unanswered("Prolific did not answer.") from None
        status = response.status_code
        try:
            reply = json.loads(content or "{}")
        except ValueError:
            reply = None
        if response.is_client_error and status != 408:
            reason = " ".join(_sentences(reply)).replace(self._token, "…")[:300].rstrip(".") or "it gave no reason"
            raise (NotFound if status == 404 else NotDone)(REFUSALS.get(status, f"Prolific refused: {reason}."))
        if not response.is_success:
            raise Unanswered(f"Prolific failed with error {status}.")
        if reply is None:
            raise Unanswered("Prolific answered with a web page in place of data. It may be under maintenance.")
        return _checked(shape, reply)


def _checked[T](shape: type[T], reply: object) -> T:
    try:
        return _adapter(shape).validate_python(reply)  # type: ignore[arg-type]
    except ValidationError, OverflowError:
        raise Unanswered("Prolific's answer was not in the form that it documents.") from None


_adapter = cache(TypeAdapter)


def _sentences(error: object) -> Iterator[str]:
    """The words of an error, whose detail may be a text, a list, or a list for each field."""
    if isinstance(error, dict):
        if inner := next((error[key] for key in ("error", "detail", "message", "title") if error.get(key)), None):
            yield from _sentences(inner)
            return
        for field, value in error.items():
            if words := " ".join(_sentences(value)):
                yield words if field == "non_field_errors" else f"{field.replace('_', ' ').capitalize()}: {words}"
    elif isinstance(error, list):
        for item in error:
            yield from _sentences(item)
    elif isinstance(error, str):
        yield error
