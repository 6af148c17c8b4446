from navstudy.models.accounts import SignInLink
from navstudy.models.events import Event
from navstudy.models.jobs import Job
from navstudy.models.participants import Participant
from navstudy.models.scenes import Scene
from navstudy.models.studies import Condition, Stimulus, Study
from navstudy.models.tasks import Task, TaskSet
from navstudy.models.trials import Trial

__all__ = [
    "Condition",
    "Event",
    "Job",
    "Participant",
    "Scene",
    "SignInLink",
    "Stimulus",
    "Study",
    "Task",
    "TaskSet",
    "Trial",
]
