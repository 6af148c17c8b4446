"""An instruction as a row of units. A unit is a bag of tokens, and may name a landmark."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from navmodels.language.actions import find_actions
from navmodels.language.phrases import find_phrases
from speaker.vocabulary import END, PAD, SPECIAL, Vocabulary, find_words

LONGEST = 1_200  # characters; a listener reads no further
BAG_SIZE = 10


class Unit(NamedTuple):
    tokens: list[str]
    landmark: str = ""


def action_units(instruction: str) -> list[Unit]:
    """One unit for each action, such as "walk past the couch": its meanings, then its words."""
    text = instruction[:LONGEST]
    actions = find_actions(text)
    units = [Unit([f"={meaning}" for meaning in action.meaning if meaning], action.meaning[1]) for action in actions]
    units = units or [Unit([])]
    starts = [action.phrases[0].start for action in actions[1:]]
    for word in find_words(text):
        units[bisect_right(starts, word.start())].tokens.append(word[0])
    return [*units, Unit([SPECIAL[END]])]


def word_units(instruction: str) -> list[Unit]:
    """One unit for each word."""
    text = instruction[:LONGEST]
    named = {phrase.end: phrase.meaning for phrase in find_phrases(text) if phrase.kind != "direction"}
    return [*(Unit([word[0]], named.get(word.end(), "")) for word in find_words(text)), Unit([SPECIAL[END]])]


def encode(units: Sequence[Unit], vocabulary: Vocabulary, columns: dict[str, int]) -> NDArray[np.int32]:
    """(units, 1 + BAG_SIZE): the landmark's column of presence, then the tokens."""
    rows = np.full((len(units), 1 + BAG_SIZE), PAD, np.int32)
    for row, unit in zip(rows, units, strict=True):
        tokens = vocabulary.encode(unit.tokens[:BAG_SIZE])
        row[: 1 + len(tokens)] = [columns.get(unit.landmark, len(columns)), *tokens]
    return rows


class Texts(NamedTuple):
    tokens: Tensor  # (instructions, units, bag)
    landmarks: Tensor  # (instructions, units)
    real: Tensor  # (instructions, units): false for padding

    @classmethod
    def of(cls, encoded: Sequence[NDArray[np.int32]], no_landmark: int) -> Texts:
        lengths = torch.tensor([len(rows) for rows in encoded])
        table = np.full((len(encoded), int(lengths.max()), 1 + BAG_SIZE), PAD, np.int64)
        table[..., 0] = no_landmark
        for padded, rows in zip(table, encoded, strict=True):
            padded[: len(rows)] = rows
        whole = torch.from_numpy(table)
        return cls(whole[..., 1:], whole[..., 0], torch.arange(table.shape[1]) < lengths[:, None])
