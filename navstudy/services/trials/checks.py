"""Check tasks, which show whether someone is following the instructions."""

from navstudy.models import Participant, Stimulus
from navstudy.models.config import StudyConfig

CHECKS_TO_FAIL = 2  # Prolific allows a rejection only after this many


def failed_checks(participant: Participant) -> int:
    return participant.trials.filter(stimulus__role=Stimulus.Role.CHECK, passed=False).count()


def is_ended_by_checks(participant: Participant, config: StudyConfig) -> bool:
    """One slip is forgiven, unless there is only one check."""
    enough = min(CHECKS_TO_FAIL, config.checks_per_participant)
    return config.end_on_failed_check and failed_checks(participant) >= enough
