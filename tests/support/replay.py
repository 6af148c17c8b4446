import pytest

from navstudy.models import Trial
from navstudy.services.trials.replay import replay

GIVEN = {"id", "participant", "stimulus", "number"}


def assert_replays(trials):
    """Every field of each trial, but those that say whose it is, is what its events give. Gives how many were begun."""
    derived = [field for field in Trial._meta.concrete_fields if field.name not in GIVEN]
    for trial in trials:
        replayed = {field.name: field.get_default() for field in derived} | replay(trial)
        for name, value in replayed.items():
            assert getattr(trial, name) == (pytest.approx(value) if isinstance(value, float) else value), name
    return sum(bool(trial.progress) for trial in trials)
