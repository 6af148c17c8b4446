"""A recurrent listener that attends over the instruction's words, after Fried et al.'s follower.

It errs differently from the pointer listener, which suits it to judging that one's choices.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

from speaker.listeners.layers import Linear, Recurrence
from speaker.listeners.network import ListenerConfig, Listeners, Tensors
from speaker.listeners.text import Texts, word_units
from speaker.listeners.walkers import View, chosen


class AttentionListeners(Listeners):
    units = staticmethod(word_units)

    def __init__(self, config: ListenerConfig) -> None:
        super().__init__(config)
        members, width = self.generators, config.width
        self.keys = Linear(members, 2 * width + 3, width, 0.5)
        self.query = Linear(members, 2 * width, width + 2, 0.5)
        self.intent = Linear(members, 3 * width + 3, width, 1.4)
        self.wanted = Linear(members, width, width + 2, 0.3)
        self.given = Linear(members, 2 * width, 2 * width)
        self.recurrence = Recurrence(members, width)

    def read(self, texts: Texts) -> tuple[Tensors, Tensor]:
        words = self.reader(texts)
        number = torch.arange(texts.real.shape[1]).expand_as(texts.real)
        left = texts.real.sum(1, keepdim=True) - number
        places = torch.stack([2 * number / (number + left), (number / 12).tanh(), (left / 12).tanh()], -1)
        words = torch.cat([words, places.expand(len(words), -1, -1, -1)], -1)
        memory = words, self.keys(words).transpose(2, 3), places[:, None, :, 0], ~texts.real[:, None] * -1e4
        # The state is the recurrent one, and then how far through the text attention was last: from 0 to 2.
        return memory, words.new_zeros(*words.shape[:2], 1, self.config.width + 1)

    def consider(self, memory: Tensors, state: Tensor, view: View) -> tuple[Tensor, Tensors]:
        words, keys, places, padding = memory
        options = self.option(view.features).relu()
        hidden, reached = state.expand(*options.shape[:3], -1).split([self.config.width, 1], -1)
        query, stride, focus = self.query(torch.cat([hidden, options[..., 0, :]], -1)).split([keys.shape[2], 1, 1], -1)
        nearness = -3 * focus.exp() * (places - reached - 0.3 * (1 + stride)) ** 2
        attention = (query @ keys + nearness + padding).softmax(-1)  # (..., words)
        intent = self.intent(torch.cat([hidden, attention @ words], -1)).relu()
        wanted, trust = self.wanted(intent).split([self.config.width, 2], -1)
        named = view.named if view.recalled is None else view.named + view.recalled
        named = named if view.around is None else named + view.around[..., 0, :]
        seen = 4 * (named * attention[..., None, :]).sum(-1)
        scores = (options * wanted[..., None, :]).sum(-1) + seen * trust[..., :1]
        scores = scores + pad(seen[..., :1] * trust[..., 1:], (0, seen.shape[-1] - 1))
        return (scores + view.barred).log_softmax(-1), (options, intent, hidden, (attention * places).sum(-1, True))

    def advance(self, memory: Tensors, considered: Tensors, choice: Tensor) -> Tensor:
        options, intent, hidden, reached = considered
        given = self.given(torch.cat([chosen(options, choice), intent], -1))
        return torch.cat([self.recurrence(given, hidden), reached], -1)
