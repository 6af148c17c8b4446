"""Samples one-sentence explanations. Each prompt is read once, however many samples it has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from speaker.pex.model import LanguageModel
from speaker.pex.sentences import ends_sentence
from speaker.pex.tree import Tree

TOP_K = 50
SHORTEST = 6  # tokens before which a sample cannot end
_CACHE_NAMES = ("cache", "past_key_values")  # in newer and older releases of transformers


@dataclass
class _Draft:
    prompt: tuple[int, ...]
    temperature: float
    tokens: list[int] = field(default_factory=list)
    node: int = 0  # in a tree, of the latest token


def sample(
    model: LanguageModel,
    prompts: Sequence[tuple[int, ...]],
    temperatures: Sequence[float],
    limit: int,
    seed: int,
    barred: Sequence[int] = (),
) -> list[list[str]]:
    """For each prompt, one sample of at most `limit` tokens at each of the temperatures, which may repeat."""
    groups = [[_Draft(prompt, temperature) for temperature in temperatures] for prompt in prompts]
    writer = _Writer(model, limit, seed, barred)
    if model.reads_trees(max(map(len, prompts)) + limit):
        writer.as_tree([draft for group in groups for draft in group])
    else:
        for group in groups:
            writer.as_rows(group)
    return [[" ".join(writer.text(draft).split()) for draft in group] for group in groups]


def tokens_matching(model: LanguageModel, pattern: re.Pattern[str]) -> list[int]:
    spell = model.tokenizer.convert_tokens_to_string
    return [number for token, number in model.tokenizer.get_vocab().items() if pattern.search(spell([token]))]


class _Writer:
    def __init__(self, model: LanguageModel, limit: int, seed: int, barred: Sequence[int]) -> None:
        self.barred = list(barred)
        self.model, self.limit, self.random = model, limit, torch.Generator().manual_seed(seed)
        declared = model.network.generation_config.eos_token_id
        ends = [*model.tokenizer.all_special_ids, *(declared if isinstance(declared, list) else [declared])]
        self.ends = sorted({token for token in ends if token is not None and token < len(model.tokenizer)})

    def text(self, draft: _Draft) -> str:
        return self.model.tokenizer.decode(draft.tokens, skip_special_tokens=True).rstrip("\ufffd")

    @torch.no_grad()
    def as_tree(self, drafts: list[_Draft]) -> None:
        model, tree, cache, read = self.model, Tree(), dict[str, object](), 0
        for draft in drafts:
            draft.node = tree.add(draft.prompt)[-1]
        while drafts:
            wanted = torch.tensor([draft.node - read for draft in drafts], device=model.device)
            inputs = tree.inputs(model.dtype, model.device, read)
            output = model.network(**inputs, **cache, logits_to_keep=wanted, use_cache=True)
            cache = {name: value for name, value in output.items() if name in _CACHE_NAMES}
            read = len(tree)
            drafts = self._extend(drafts, output.logits[0])
            for draft in drafts:
                draft.node = tree.grow(draft.node, draft.tokens[-1])

    @torch.no_grad()
    def as_rows(self, drafts: list[_Draft]) -> None:
        """For any model at all. One prompt's drafts are equally long, so they need no padding."""
        while drafts:
            rows = torch.tensor([[*draft.prompt, *draft.tokens] for draft in drafts], device=self.model.device)
            drafts = self._extend(
                drafts, self.model.network(input_ids=rows, use_cache=False, logits_to_keep=1).logits[:, -1]
            )

    def _extend(self, drafts: list[_Draft], logits: Tensor) -> list[_Draft]:
        """Adds a token to each draft, and returns those that go on."""
        logits[:, self.barred] = -torch.inf
        if len(drafts[0].tokens) < SHORTEST:
            logits[:, self.ends] = -torch.inf
        best, tokens = (part.cpu() for part in logits.topk(TOP_K))
        chances = (best.float() / torch.tensor([[draft.temperature] for draft in drafts])).softmax(-1)
        for draft, token in zip(drafts, tokens.gather(1, chances.multinomial(1, generator=self.random)), strict=True):
            draft.tokens.append(int(token))
        return [draft for draft in drafts if not self._is_finished(draft)]

    def _is_finished(self, draft: _Draft) -> bool:
        if len(draft.tokens) >= self.limit or draft.tokens[-1] in self.ends:
            return True
        return len(draft.tokens) > SHORTEST and ends_sentence(self.text(draft))
