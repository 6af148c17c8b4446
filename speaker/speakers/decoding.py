"""Greedy and nucleus decoding."""

import re
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Generator, Tensor

from navmodels.threads import one_thread
from speaker.speakers.network import LONGEST, Speaker
from speaker.vocabulary import END, START

NUCLEUS = 0.95
LOOP = 5  # no run of this many words is said twice, which keeps a decoder from going round in circles


def candidates(speaker: Speaker, route: Tensor, count: int, generator: Generator) -> list[str]:
    """The greedy instruction for a route's features, then `count` - 1 nucleus samples."""
    said: list[list[int]] = [[START] for _ in range(count)]
    followed: list[dict[tuple[int, ...], list[int]]] = [defaultdict(list) for _ in range(count)]
    with one_thread(), torch.inference_mode():
        encoded, state = speaker.encode([route] * count)
        for at in range(LONGEST):
            logits, state = speaker.decode(encoded, state, torch.tensor([words[-1:] for words in said]))
            logits = logits[:, 0]
            logits[:, : END if at else END + 1] = -1e9  # the special tokens; nor may an instruction be empty
            runs = [after[tuple(words[1 - LOOP :])] for words, after in zip(said, followed, strict=True)]
            for row, run in enumerate(runs):
                if run:
                    logits[row, run] = -1e8
            choices = [int(logits[0].argmax()), *nucleus(logits[1:], generator).tolist()]
            for words, run, choice in zip(said, runs, choices, strict=True):
                if words[-1] != END:
                    words.append(choice)
                    run.append(choice)
            if all(words[-1] == END for words in said):
                break
    return [_written([speaker.vocabulary.tokens[word] for word in words if word > END]) for words in said]


def nucleus(logits: Tensor, generator: Generator, mass: float = NUCLEUS) -> Tensor:
    """For each row, a draw from the fewest likeliest tokens that together have this probability."""
    chances, order = logits.softmax(-1).sort(descending=True)
    chances = chances * (chances.cumsum(-1) - chances < mass)
    running = chances.cumsum(-1)
    drawn = (running < torch.rand(len(logits), 1, generator=generator) * running[:, -1:]).sum(-1, keepdim=True)
    return order.gather(1, drawn)[:, 0]


def _written(words: Sequence[str]) -> str:
    text = re.sub(r" ([.,])[ .,]*(?= |$)", r"\1", " ".join(words)).strip(" ,.") + "."
    return re.sub(r"(?:^|(?<=\. ))\w|\btv\b", lambda letters: letters[0].upper(), text)
