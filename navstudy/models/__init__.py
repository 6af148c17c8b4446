from navstudy.models.accounts import SignInLink
from navstudy.models.catalogue import Metric, RegisteredModel
from navstudy.models.decisions import Decision
from navstudy.models.events import Event
from navstudy.models.jobs import Job
from navstudy.models.participants import Participant
from navstudy.models.payments import Bonus, Credential, LedgerEntry, Payment
from navstudy.models.prolific import ProlificStudy
from navstudy.models.responses import Response
from navstudy.models.reviews import Acceptance, Settlement
from navstudy.models.scenes import Scene, SceneDraft
from navstudy.models.studies import Condition, Stimulus, Study
from navstudy.models.tasks import Task, TaskSet, TaskSetUse, Verdict
from navstudy.models.trials import Trial

__all__ = [
    "Acceptance",
    "Bonus",
    "Condition",
    "Credential",
    "Decision",
    "Event",
    "Job",
    "LedgerEntry",
    "Metric",
    "Participant",
    "Payment",
    "ProlificStudy",
    "RegisteredModel",
    "Response",
    "Scene",
    "SceneDraft",
    "Settlement",
    "SignInLink",
    "Stimulus",
    "Study",
    "Task",
    "TaskSet",
    "TaskSetUse",
    "Trial",
    "Verdict",
]
