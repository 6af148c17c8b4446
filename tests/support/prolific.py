"""Prolific's API as its documentation describes it, in memory. tests.support.platforms serves it on loopback."""

import re
import time
from decimal import Decimal
from urllib.parse import urlencode

STUDY_ID = "prolificstudy1"
STARTED = "2026-07-01T12:00:00Z"
FILTERS = [
    {
        "filter_id": "current-country-of-residence",
        "type": "select",
        "choices": {"0": "United Kingdom", "1": "United States"} | {str(n): f"Country {n}" for n in range(2, 15)},
    },
    {"filter_id": "fluent-languages", "type": "select", "choices": {"19": "English", "30": "Hindi"}},
    {"filter_id": "approval_rate", "type": "range", "min": 0, "max": 100},
]
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("AWAITING REVIEW", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "STOP"): "COMPLETED",
}
ROUTES = {}


class Refusal(Exception):
    def __init__(self, detail, status=400):
        self.status, self.body = (
            status,
            {"error": {"status": status, "title": "Error", "error_code": 1, "detail": detail}},
        )


def route(method, path, status=200):
    def register(function):
        ROUTES[method, path] = function, status
        return function

    return register


def find_route(method, path):
    """Its name in Prolific's description, and the id in it."""
    for known, template in sorted(ROUTES, key=lambda key: "{" in key[1]):
        if known == method and (found := re.fullmatch(re.sub(r"\{\w+\}", r"([\\w-]+)", f"/api/v1/{template}"), path)):
            return template, found.groups()
    raise Refusal("Not found.", 404)


def with_fees(cents):
    return cents + cents // 3


class Prolific:
    def __init__(self, url):
        self.root, self.page_size, self.balance, self.currency = f"{url}/api/v1", 2, 100_000, "USD"
        self.projects = [{"id": "project1", "title": "Navigation", "type": "PRIVATE"}]
        self.studies, self.submissions, self.prepared = {}, {}, {}
        self.paid = []  # (submission, cents)
        self.published = 0
        self.delayed = None  # as a list, it holds the approvals and bonuses that have been accepted and not yet done
        self.approves_time_outs = True
        self.make_by_hand(STUDY_ID, "elsewhere")

    def make_by_hand(self, study_id, slug, **fields):
        self.studies[study_id] = {
            "id": study_id,
            "name": "Made by hand",
            "description": "",
            "external_study_url": f"https://study.example/s/{slug}/?PROLIFIC_PID=x",
            "prolific_id_option": "url_parameters",
            "total_available_places": 5,
            "estimated_completion_time": 10,
            "reward": 150,
            "status": "ACTIVE",
        } | fields

    def submit(self, name, status="ACTIVE"):
        row = {"id": f"session{name}", "participant_id": f"pid{name}", "started_at": STARTED, "has_siblings": False}
        self.submissions[row["id"]] = row | {"status": status}

    def catch_up(self):
        delayed, self.delayed = self.delayed, None
        for change in delayed:
            change()

    def _soon(self, change):
        change() if self.delayed is None else self.delayed.append(change)

    def _page(self, rows, path, query):
        page = int(query.get("page", 1))
        shown = rows[(page - 1) * self.page_size : page * self.page_size]
        if page > 1 and not shown:
            raise Refusal("Invalid page.", 404)
        following = f"{self.root}/{path}?{urlencode(query | {'page': page + 1})}"
        return {"results": shown, "_links": {"next": {"href": following if len(shown) == self.page_size else None}}}

    def _study(self, study_id):
        if study_id not in self.studies:
            raise Refusal("Not found.", 404)
        return self.studies[study_id]

    def _detail(self, submission_id):
        row = self.submissions[submission_id]
        return {key: row[key] for key in ("id", "status", "started_at")} | {"study_id": STUDY_ID}

    def _reserve(self, cents):
        if cents > self.balance:
            raise Refusal("Insufficient funds.")
        self.balance -= cents

    @route("GET", "workspaces/")
    def workspaces(self, query):
        return {"results": [{"id": "workspace1", "title": "The lab"}]}

    @route("GET", "workspaces/{workspace_id}/projects/")
    def list_projects(self, query, workspace):
        return {"results": self.projects}

    @route("POST", "workspaces/{workspace_id}/projects/", 201)
    def create_project(self, body, workspace):
        self.projects.append({"id": f"project{len(self.projects) + 1}", "title": body["title"], "type": "PRIVATE"})
        return self.projects[-1]

    @route("GET", "workspaces/{workspace_id}/balance/")
    def read_balance(self, query, workspace):
        return {"currency_code": self.currency, "available_balance": self.balance, "total_balance": self.balance}

    @route("GET", "reward-recommendations/")
    def fair_pay(self, query):
        return [{"currency": query["currency"], "min_reward_per_hour": 800, "recommended_reward_per_hour": 1200}]

    @route("GET", "filters/")
    def filters(self, query):
        kinds = {"select": "ChoiceID", "range": "integer"}
        return {"results": [row | {"data_type": kinds[row["type"]]} for row in FILTERS]}

    @route("POST", "eligibility-count/")
    def eligible(self, body):
        return {"count": 120_000 // (1 + len(body["filters"]))}

    @route("POST", "study-cost-calculator/")
    def estimate(self, body):
        return {"total_cost": float(with_fees(body["reward"] * body["total_available_places"]))}

    @route("GET", "studies/")
    def list_studies(self, query):
        return {"results": list(self.studies.values())}

    @route("GET", "projects/{project_id}/studies/")
    def project_studies(self, query, project):
        rows = [study for study in self.studies.values() if study.get("project") == project]
        return self._page(rows, f"projects/{project}/studies/", query)

    @route("POST", "studies/", 201)
    def create_study(self, body):
        minutes = body["estimated_completion_time"]
        if body["maximum_allowed_time"] < 2 + 2 * minutes + 2 * minutes**0.5:
            raise Refusal({"maximum_allowed_time": ["Too short."]})
        if len({code["code"] for code in body["completion_codes"]}) < len(body["completion_codes"]):
            raise Refusal({"completion_codes": ["Codes must be unique."]})
        study_id = f"draft{time.monotonic_ns()}"
        self.studies[study_id] = body | {"id": study_id, "status": "UNPUBLISHED"}
        return self.studies[study_id]

    @route("GET", "studies/{id}/")
    def read_study(self, query, study_id):
        return self._study(study_id)

    @route("PATCH", "studies/{id}/")
    def change_study(self, body, study_id):
        study = self._study(study_id)
        if study["status"] != "UNPUBLISHED":
            more = body.get("total_available_places", 0) - study["total_available_places"]
            if set(body) != {"total_available_places"} or more < 0:
                raise Refusal("A published study can only get more places.")
            self._reserve(with_fees(more * study["reward"]))
            if more and study["status"] != "PAUSED":
                study["status"] = "ACTIVE"
        study.update(body)
        return study

    @route("DELETE", "studies/{id}/")
    def delete_study(self, body, study_id):
        if self._study(study_id)["status"] != "UNPUBLISHED":
            raise Refusal("Only drafts can be deleted.")
        del self.studies[study_id]
        return {}

    @route("GET", "studies/{id}/cost/")
    def cost(self, query, study_id):
        study = self._study(study_id)
        rewards = study["reward"] * study["total_available_places"]
        amounts = {"rewards": rewards, "fees": rewards // 3, "tax": 0}
        return {"rewards": {name: {"amount": cents, "currency": self.currency} for name, cents in amounts.items()}}

    @route("POST", "studies/{id}/transition/")
    def transition(self, body, study_id):
        study = self._study(study_id)
        if (study["status"], body["action"]) not in TRANSITIONS:
            raise Refusal(f"Cannot {body['action']} a study that is {study['status']}.")
        if body["action"] == "PUBLISH":
            self._reserve(with_fees(study["reward"] * study["total_available_places"]))
            self.published += 1
        study["status"] = TRANSITIONS[study["status"], body["action"]]
        return study

    @route("GET", "submissions/")
    def list_submissions(self, query):
        someone_elses = self._study(query["study"])["name"] == "Another study"
        return self._page([] if someone_elses else list(self.submissions.values()), "submissions/", query)

    @route("GET", "submissions/{id}/")
    def read_submission(self, query, submission):
        return self._detail(submission) | {"bonus_payments": [cents for to, cents in self.paid if to == submission]}

    @route("POST", "submissions/{id}/transition/")
    def decide(self, body, submission):
        row = self.submissions[submission]
        if row["status"] == "TIMED-OUT" and not self.approves_time_outs:
            raise Refusal("A timed-out submission cannot be approved.")
        if body["action"] == "REJECT" and len(body["message"]) < 100:
            raise Refusal({"message": ["Must have at least 100 characters."]})
        row["status"] = {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[body["action"]]
        return self._detail(submission)

    @route("POST", "submissions/{id}/request-return/")
    def request_return(self, body, submission):
        self.submissions[submission]["return_requested"] = STARTED
        return self._detail(submission)

    @route("POST", "submissions/bulk-approve/")
    def approve(self, body):
        for submission in body["submission_ids"]:
            self._soon(lambda row=self.submissions[submission]: row.update(status="APPROVED"))
        return "The request to bulk approve has been made successfully."

    @route("POST", "submissions/bonus-payments/", 201)
    def prepare_bonuses(self, body):
        lines = [line.split(",") for line in body["csv_bonuses"].splitlines()]
        bonuses = [(who, int(100 * Decimal(amount))) for who, amount in lines]
        if len(bonuses) > 200 or not all(cents and who in self.submissions for who, cents in bonuses):
            raise Refusal({"csv_bonuses": ["Not a submission of this study."]})
        self.prepared[name := f"payment{len(self.prepared)}"] = bonuses
        amount = sum(cents for _, cents in bonuses)
        return {"id": name, "amount": amount, "fees": amount // 3, "total_amount": float(with_fees(amount))}

    @route("POST", "bulk-bonus-payments/{id}/pay/", 202)
    def pay(self, body, payment):
        self._soon(lambda: self.paid.extend(self.prepared[payment]))
        return "The request to bulk pay has been accepted."
