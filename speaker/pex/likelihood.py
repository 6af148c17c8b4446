"""The log probability of continuations of prompts, for scoring and for training alike."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from speaker.pex.model import LanguageModel
from speaker.pex.tree import Tree

PASS_TOKENS = {"cpu": 512}  # beyond this, a processor loses more on attention than it gains on larger products
ACCELERATOR_PASS_TOKENS = 2048


class Continuation(NamedTuple):
    prompt: tuple[int, ...]
    tokens: tuple[int, ...]

    @property
    def read(self) -> tuple[int, ...]:
        """The model predicts the last token and never reads it."""
        return (self.prompt + self.tokens)[:-1]


def log_likelihoods(model: LanguageModel, continuations: Sequence[Continuation]) -> Tensor:
    """log M(tokens | prompt) for each, in float32. Neighbours in the list that begin alike share their beginning."""
    longest = max(len(continuation.read) for continuation in continuations)
    budget = max(PASS_TOKENS.get(model.device.type, ACCELERATOR_PASS_TOKENS), min(2 * longest, model.context))
    passes = _as_trees if model.reads_trees(longest) else _as_padded_rows
    with model.exact_logits():
        chances = torch.cat(list(passes(model, continuations, budget)))
    return torch.stack([part.sum() for part in chances.split([len(c.tokens) for c in continuations])])


def _as_trees(model: LanguageModel, continuations: Sequence[Continuation], budget: int) -> Iterator[Tensor]:
    tree, nodes, targets = Tree(), list[int](), list[int]()
    for continuation in continuations:
        missing = tree.missing(continuation.read)
        # A branch that is mostly there already may overrun, since a new tree would have to read all of it again.
        if len(tree) + missing > budget * (2 if 2 * missing < len(continuation.read) else 1) and nodes:
            yield _read_tree(model, tree, nodes, targets)
            tree, nodes, targets = Tree(), [], []
        nodes += tree.add(continuation.read)[len(continuation.prompt) - 1 :]
        targets += continuation.tokens
    yield _read_tree(model, tree, nodes, targets)


def _read_tree(model: LanguageModel, tree: Tree, nodes: list[int], targets: list[int]) -> Tensor:
    kept, rows = torch.tensor(nodes, device=model.device).unique(return_inverse=True)
    logits = model.network(**tree.inputs(model.dtype, model.device), logits_to_keep=kept, use_cache=False).logits[0]
    return logits.float().log_softmax(-1)[rows, targets]


def _as_padded_rows(model: LanguageModel, continuations: Sequence[Continuation], budget: int) -> Iterator[Tensor]:
    """Padding goes on the right, where a causal model cannot see it, so it needs no mask and no padding token."""
    size = max(1, budget // max(len(continuation.read) for continuation in continuations))
    for first in range(0, len(continuations), size):
        batch = continuations[first : first + size]
        rows = pad_sequence([torch.tensor(continuation.read) for continuation in batch], batch_first=True)
        outputs = model.network(input_ids=rows.to(model.device), use_cache=False).logits
        for logits, (prompt, tokens) in zip(outputs, batch, strict=True):
            chances = logits[len(prompt) - 1 :][: len(tokens)].float().log_softmax(-1)
            yield chances[range(len(tokens)), list(tokens)]
