"""A run's settings. Each is a flag of the command, and belongs to the first step whose result it changes."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from navcore.errors import InputError
from speaker.pex import DEFAULT_MODEL, PRECISIONS
from speaker.pex.question import Question

STEPS = {
    "finetune": "Split the texts, and teach the model the task.",
    "sample": "Sample explanations of the model's predictions, and score them.",
    "train": "Pair the best explanations against the worst, and train with DPO, in rounds.",
    "evaluate": "Score explanations of held-out texts from before and after DPO.",
    "simulate": "Train students on labels alone, on the original explanations and on the optimised ones.",
}

# What a folder's run was made with, if its settings.json is older than the setting.
UNRECORDED: dict[str, Any] = {
    "opening": "",
    "analysis_texts": 0,
    "temperature": 1.0,
    "spare_samples": 0,
    "dpo_rounds": 1,
    "writers": 1,
}


def _setting(step: str, default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"step": step, "help": meaning})


@dataclass(frozen=True)
class Settings:
    labels: str = _setting("finetune", "", "the two labels, as A,B")
    question: str = _setting("finetune", "", "what is asked about each text")
    model: str = _setting("finetune", DEFAULT_MODEL, "a causal language model: a name on huggingface.co, or a folder")
    precision: str = _setting("finetune", "auto", f"one of {', '.join(PRECISIONS)}")
    text_column: str = _setting("finetune", "text", "the column of texts")
    label_column: str = _setting("finetune", "label", "the column of labels")
    group_column: str = _setting("finetune", "", "texts that share this column's value stay on one side of the split")
    seed: int = _setting("finetune", 0, "for the split, the training and the samples")
    text_tokens: int = _setting("finetune", 48, "texts are cut to this length")
    rank: int = _setting("finetune", 8, "of every LoRA adapter")
    opening: str = _setting("finetune", "The writer says that", "the words that every explanation begins with")
    analysis_texts: int = _setting("finetune", 192, "the most texts whose explanations teach how to weigh an analysis")
    finetune_texts: int = _setting("finetune", 960, "the most texts to learn the task from")
    finetune_epochs: int = _setting("finetune", 1, "passes over those texts")
    finetune_rate: float = _setting("finetune", 5e-4, "the peak learning rate")
    sample_texts: int = _setting("sample", 300, "the most training texts to explain")
    dpo_rounds: int = _setting("sample", 3, "they share those texts; each samples from what the last one trained")
    samples: int = _setting("sample", 12, "explanations of each text")
    temperature: float = _setting("sample", 0.7, "of explanations; for DPO, every other one is 1.2 times as hot")
    explanation_tokens: int = _setting("sample", 28, "explanations are cut to this length")
    spare_samples: int = _setting("sample", 2, "drawn besides, to replace broken ones; 0 also allows label words")
    mask: str = _setting("sample", "", "words to mask besides the labels, such as their synonyms, as A,B,C")
    writers: int = _setting("train", 2, "2 trains one for each label, and 1 trains one for both")
    beta: float = _setting("train", 0.1, "DPO's β")
    dpo_epochs: int = _setting("train", 1, "passes over a round's pairs")
    dpo_rate: float = _setting("train", 1e-3, "the peak learning rate")
    held_out: str = _setting("evaluate", "test", "the split to report on: dev while choosing settings, then test")
    held_out_texts: int = _setting("evaluate", 120, "the most held-out texts to use")
    held_out_samples: int = _setting("evaluate", 3, "explanations of each, before and after DPO")
    shots: int = _setting("simulate", 10, "the examples that a student learns from")
    students: int = _setting("simulate", 5, "students of each kind, each with its own seed and examples")
    student_epochs: int = _setting("simulate", 4, "passes over those examples")
    student_rate: float = _setting("simulate", 1e-3, "the peak learning rate")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            least = {"samples": 2, "shots": 2, "students": 2, "seed": 0, "analysis_texts": 0, "spare_samples": 0}.get(
                setting.name, 1
            )
            if setting.type is int and not least <= value < 2**31:
                raise InputError(f"{flag(setting.name)} should be a whole number from {least} up, not {value}")
            if setting.type is float and not 0 < value < math.inf:
                raise InputError(f"{flag(setting.name)} should be above 0, not {value}")
        for name, choices in (("held_out", ("dev", "test")), ("precision", PRECISIONS), ("writers", (1, 2))):
            if getattr(self, name) not in choices:
                listed = ", ".join(map(str, choices))
                raise InputError(f"{flag(name)} should be one of {listed}, not {getattr(self, name)}")

    @property
    def asked(self) -> Question:
        return Question.parse(self.question, self.labels)

    @property
    def masked_words(self) -> list[str]:
        return [*self.asked.labels, *self.mask.split(",")]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
