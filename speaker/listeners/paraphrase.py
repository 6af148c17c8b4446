"""Lets listeners understand a word that they were not trained on, as the known word that means most nearly the same."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import torch
from torch import Tensor

from navcore.errors import InputError
from speaker.audiences import GIBBERISH

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ALIKE = 0.62  # the least cosine between two wordings of one thing


@lru_cache(maxsize=1 << 14)
def nearest(wording: str, known: tuple[str, ...]) -> str:
    """The wording itself, if it is known or nothing known is like it."""
    if wording in known or not wording.replace(" ", "").isalpha() or not wording.isascii() or GIBBERISH in wording:
        return wording
    likeness = _known(known) @ _embed([wording])[0]
    return known[int(likeness.argmax())] if likeness.max() >= ALIKE else wording


@lru_cache(maxsize=8)
def _known(wordings: tuple[str, ...]) -> Tensor:
    return _embed(wordings)


@torch.inference_mode()
def _embed(wordings: Sequence[str]) -> Tensor:
    tokenizer, model = _encoder()
    tokens = tokenizer(list(wordings), padding=True, truncation=True, max_length=16, return_tensors="pt")
    states = model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
    return torch.nn.functional.normalize(states.sum(1), dim=-1)


@cache
def _encoder() -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer  # takes seconds, which texts of known words never pay
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        return AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()
    except OSError:
        raise InputError(f"the listeners' text encoder ({ENCODER}, 90 MB) could not be downloaded") from None
