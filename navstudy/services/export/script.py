from pathlib import Path

import orjson

from navstudy.kinds import kind_of
from navstudy.models.config import StudyConfig
from navstudy.services.studies.analysis_plans import primary_measure, usual_baseline


def r_script(config: StudyConfig) -> str:
    primary = primary_measure(config)
    measures = [primary.key, *(m.key for m in kind_of(config).measures(config) if m != primary)]
    conditions = dict.fromkeys([usual_baseline(config), *(condition.name for condition in config.conditions)])
    settings = f"measures <- {_vector(measures)}\nconditions <- {_vector(list(conditions))}  # the baseline first"
    return Path(__file__).with_name("analysis.R").read_text(encoding="utf-8").replace("# SETTINGS", settings)


def _vector(texts: list[str]) -> str:
    """R reads JSON's strings, and \\U escapes mean the same in any locale."""
    listed = orjson.dumps(texts).decode()[1:-1]
    return f"c({''.join(letter if letter.isascii() else f'{chr(92)}U{ord(letter):08x}' for letter in listed)})"
