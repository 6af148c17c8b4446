"""A listener that works through the instruction's actions in order, unsure of which one it has reached.

Its state is a distribution over the actions. Each step scores every pair of an option and an action; the option
taken then updates the distribution by Bayes' rule, and may finish the action. The sum over alignments is exact,
which learns from far fewer instructions than attention does.
"""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from speaker.listeners.layers import Linear
from speaker.listeners.network import ListenerConfig, Listeners, Tensors
from speaker.listeners.text import Texts, action_units
from speaker.listeners.walkers import View, chosen

MATCHES = 6  # for what is seen, and as many for what is recalled
FAR_MATCHES = 5
NEVER = -40.0  # a log-probability; finite, so that gradients stay so


class PointerListeners(Listeners):
    units = staticmethod(action_units)

    def __init__(self, config: ListenerConfig) -> None:
        super().__init__(config)
        self.matches = MATCHES * (1 + config.mentions) + FAR_MATCHES * config.vistas
        self.mix = Linear(self.generators, 2 * config.width, config.width, 1.4)
        # Each action weighs an option three times: to take it, to be finished by it, and to be passed over after it.
        self.heads = Linear(self.generators, config.width, 3 * (config.width + self.matches), 0.2)

    def read(self, texts: Texts) -> tuple[Tensors, Tensor]:
        width = self.config.width
        heads = self.heads(self.mix(self.reader(texts)).relu())  # (members, instructions, units, ·)
        take, leave, take_match, leave_match = heads.split([width, 2 * width, self.matches, 2 * self.matches], -1)
        members, count, units = heads.shape[:3]
        memory = (
            take.transpose(2, 3).contiguous(),  # (members, instructions, width, units)
            take_match.permute(3, 0, 1, 2).contiguous()[:, :, :, None, None],
            leave.reshape(members, count, 2 * units, width).transpose(2, 3).contiguous(),
            leave_match.reshape(members, count, 1, units, 2, self.matches).contiguous(),
            ~texts.real[:, None] * NEVER,  # (instructions, 1, units)
            pad(~texts.real[:, 1:], (0, 1), value=True)[:, None, :, None] * NEVER,  # the last unit is never left
        )
        return memory, (memory[4] - torch.arange(units)).expand(members, -1, -1, -1)

    def consider(self, memory: Tensors, state: Tensor, view: View) -> tuple[Tensor, Tensors]:
        take, take_match = memory[:2]
        options = self.option(view.features).relu()  # (..., options, width)
        joint = (options.flatten(2, 3) @ take).unflatten(2, options.shape[2:4])  # (..., options, units)
        matches = _matches(view.named) + ([] if view.recalled is None else _matches(view.recalled))
        if view.around is not None:
            ahead, left, right = view.around.unbind(-2)
            matches += [
                ahead,
                left,
                right,
                pad(ahead[..., 1:], (0, 1)),
                pad(ahead[..., 2:], (0, 2))[..., : ahead.shape[-1]],
            ]
        for match, weight in zip(matches, take_match, strict=True):
            joint = torch.addcmul(joint, match, weight)
        joint = joint + state[..., None, :]
        return (joint.logsumexp(-1) + view.barred).log_softmax(-1), (joint, options, *matches)

    def advance(self, memory: Tensors, considered: Tensors, choice: Tensor) -> Tensor:
        leave, leave_match, padding, last = memory[2:]
        joint, option, *matches = (chosen(values, choice) for values in considered)
        belief = joint.log_softmax(-1)  # (..., units)
        odds = (option @ leave).unflatten(-1, (-1, 2)) + last
        odds = odds + (leave_match * torch.stack(matches, -1)[..., None, :]).sum(-1)
        (finish, skip), (stay, land) = logsigmoid(odds).unbind(-1), logsigmoid(-odds).unbind(-1)
        # What arrives at unit k left some earlier unit j, and skipped all those between.
        skipped = skip.cumsum(-1)
        onward = (belief + finish - skipped).logcumsumexp(-1) + skipped
        arriving = pad(onward[..., :-1], (1, 0), value=NEVER)
        return torch.logaddexp(belief + stay, arriving + land).clamp(min=NEVER / 2) + padding


def _matches(named: Tensor) -> list[Tensor]:
    """Whether the landmarks of an action and of those around it are at an option: each (..., options, units)."""
    moves = (torch.arange(named.shape[-2]) > 0)[:, None]
    here = named[..., :1, :]
    there, stopping = named * moves, named * ~moves
    following, preceding = pad(there[..., 1:], (0, 1)), pad(named[..., :-1], (1, 0))
    return [there, stopping, there * here, following, preceding * moves, preceding * ~moves]
