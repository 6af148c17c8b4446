"""Walks in progress, and all that a listener is shown: what is in sight, and the way that it has come.

Shapes begin (members, instructions, walks), written `...`. Members is 1 when all of them take the same walk.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from speaker.listeners.world import World

GEOMETRY_SIZE = 48
GLIMPSED, VISITED = 1, 2
COUNTED_STEPS = 8


class Outlook(NamedTuple):
    """What each viewpoint shows, as a model takes it."""

    presence: Tensor  # (viewpoints, landmarks + 1)
    summary: Tensor  # (viewpoints, components)
    rooms: Tensor  # (viewpoints, rooms), of unit length or zero
    objects: Tensor  # (viewpoints, objects), likewise
    recalled: Tensor | None = None  # from World.recall
    vistas: tuple[Tensor, Tensor] | None = None  # from World.vistas
    memory: Tensor | int = 0  # (instructions, 1): which of those each instruction is followed with

    @classmethod
    def of(cls, presence: Tensor, is_room: Tensor, basis: Tensor) -> Outlook:
        rooms, objects = (torch.nn.functional.normalize(presence[:, kind] ** 2, dim=1) for kind in (is_room, ~is_room))
        return cls(presence, presence @ basis, rooms, objects)


class View(NamedTuple):
    features: Tensor  # (..., options, GEOMETRY_SIZE + 2 * components); option 0 is to stop
    named: Tensor  # (..., options, units): how plainly the landmark that each unit of the text names is at the option
    recalled: Tensor | None  # likewise: how often training instructions named it on taking the option
    around: Tensor | None  # (..., options, sectors, units): how plainly it shows ahead, left and right on that way
    barred: Tensor  # (..., options): very negative for padding, else 0


class Walkers:
    def __init__(self, world: World, outlook: Outlook, at: Tensor, heading: Tensor, hand: Tensor | None = None) -> None:
        """`hand` is -1 for a walk in the world's mirror image, and otherwise 1."""
        self.world, self.outlook, self.at, self.heading = world, outlook, at, heading
        self.hand = torch.ones_like(heading) if hand is None else hand
        self.trail = [at]  # of every walk, even once it has been dropped
        self.numbers = torch.arange(at.shape[-1]).expand_as(at)  # of the walks that have not
        self._start = at
        self.stopped = torch.zeros_like(at, dtype=torch.bool)
        self._first_heading = heading
        self._walked = torch.zeros_like(heading)
        self._last_move = torch.zeros(*at.shape, 4)  # turn, climb, length, change of room
        self._marks = torch.zeros(*at.shape, world.largest, dtype=torch.uint8)

    @property
    def step(self) -> int:
        return len(self.trail) - 1

    def look(self, landmarks: Tensor) -> View:
        """`landmarks` is (instructions, units): the column of presence for each unit of the text."""
        world, outlook, at = self.world, self.outlook, self.at
        counts = world.counts[at][..., None]
        slots = torch.arange(int(counts.max()))
        options = self._options = world.options[:, : len(slots)][at]
        real = slots < counts
        moves = real & (slots > 0)

        here = world.positions[at][..., None, :]
        offset, come = world.positions[options] - here, here - world.positions[self._start][..., None, :]
        bearing = self._bearings = torch.atan2(offset[..., 0], offset[..., 1])
        hand = self.hand[..., None]
        turn = hand * ((bearing - self.heading[..., None] + torch.pi) % (2 * torch.pi) - torch.pi)
        since_start = hand * (bearing - self._first_heading[..., None])
        outward = hand * (bearing - torch.atan2(come[..., 0], come[..., 1]))
        climb, length, away = (2 * offset[..., 2]).tanh(), offset.norm(dim=-1), come.norm(dim=-1)
        marks = self._marks.gather(-1, world.local[options])
        fresh = moves & (marks == 0)
        room, rooms = outlook.rooms[at][..., None, :], outlook.rooms[options]
        has_room = rooms.any(-1)
        new_room = (has_room & has_room[..., :1]) * (1 - (room * rooms).sum(-1))
        last_turn, last_climb, last_length, last_room = self._last_move[..., None, :].unbind(-1)
        self._moves = torch.stack([turn, climb, length, new_room], -1)

        def least(values: Tensor) -> Tensor:
            return values == values.masked_fill(~fresh, torch.inf).amin(-1, keepdim=True)

        rivals = ((turn[..., None] - turn[..., None, :]).cos() > 0.8) & fresh[..., None, :]
        angles = (turn, 2 * turn, 3 * turn, turn + last_turn, since_start)
        of_move = [
            *(wave(angle) for angle in angles for wave in (torch.sin, torch.cos)),
            *(wave(outward) * away.tanh() for wave in (torch.sin, torch.cos)),
            *(turn / 2, turn.abs() - 1, climb.relu(), (-climb).relu(), (length / 3).tanh(), (length - 2).tanh()),
            *(marks == GLIMPSED, marks == VISITED, least(turn), least(-turn), least(turn.abs())),
            *(rivals.sum(-1) / 3, new_room, has_room),
            2 - 2 * (outlook.objects[at][..., None, :] * outlook.objects[options]).sum(-1),
        ]
        step = min(self.step, COUNTED_STEPS - 1)
        of_walk = [
            *(slots == 0, has_room[..., :1], (fresh.sum(-1, keepdim=True) / 3).tanh(), ~fresh.any(-1, keepdim=True)),
            *(last_turn.sin(), last_turn.cos(), last_climb.relu(), (-last_climb).relu(), (last_length / 3).tanh()),
            *(last_room, (self._walked[..., None] / 6 - 1.5).tanh(), (away / 6 - 1).tanh(), come[..., 2].tanh()),
            *torch.eye(COUNTED_STEPS)[step],
        ]
        summary = outlook.summary[options]
        features = [
            torch.stack([value.float() for value in of_move], -1) * moves[..., None],
            torch.stack([value.float().expand_as(turn) for value in of_walk], -1),
            summary,
            summary[..., :1, :].expand_as(summary),
        ]
        named = outlook.presence.take(options[..., None] * outlook.presence.shape[1] + landmarks[:, None, None, :])
        recalled = None
        if outlook.recalled is not None:
            _, viewpoints, widest, columns = outlook.recalled.shape
            ways = ((outlook.memory * viewpoints + at) * widest)[..., None] + slots
            recalled = outlook.recalled.take(ways[..., None] * columns + landmarks[:, None, None, :]).float()
        around = None
        if outlook.vistas is not None:
            around, shape = self._vista(*outlook.vistas, slots, landmarks)
            features.append(shape)
        return View(torch.cat(features, -1), named, recalled, around, ~real * -1e4)

    def _vista(self, sights: Tensor, shapes: Tensor, slots: Tensor, landmarks: Tensor) -> tuple[Tensor, Tensor]:
        _, widest, sectors, columns = sights.shape
        ways, is_mirrored = (self.at * widest)[..., None] + slots, (self.hand < 0)[..., None, None]
        sector = torch.where(is_mirrored, torch.tensor([0, 2, 1]), torch.arange(sectors))
        around = sights.take((ways[..., None] * sectors + sector)[..., None] * columns + landmarks[:, None, None, None])
        shape = shapes.flatten(0, 1)[ways]
        return around.float(), torch.where(is_mirrored, shape[..., [0, 1, 2, 3, 5, 4]], shape)

    def move(self, choice: Tensor) -> None:
        """Take one of the options last looked at. A walker that has stopped stays where it is."""
        self.stopped = self.stopped | (choice == 0)
        choice = choice.masked_fill(self.stopped, 0)
        local = self.world.local[self._options]
        self._marks.scatter_(-1, local, self._marks.gather(-1, local).clamp(min=GLIMPSED))
        self._marks.scatter_(-1, local[..., :1], VISITED)
        self._last_move = chosen(self._moves, choice)
        self._walked = self._walked + self._last_move[..., 2]
        self.heading = self._bearings.gather(-1, choice[..., None])[..., 0]
        self.at = self._options.gather(-1, choice[..., None])[..., 0]
        self.trail.append(self.trail[-1].scatter(-1, self.numbers, self.at))

    def drop_stopped(self, state: Tensor) -> Tensor:
        """Keep only as many walks as any member still has under way, and return their part of a listener's `state`.

        A few walks wander on long after the rest, and would otherwise have them all computed at every step.
        """
        count = int((~self.stopped).sum(-1).max())
        if count == self.stopped.shape[-1]:
            return state
        kept = self.stopped.argsort(dim=-1, stable=True)[..., :count]
        for name in ("at", "heading", "hand", "stopped", "numbers", "_start", "_first_heading", "_walked"):
            setattr(self, name, getattr(self, name).gather(-1, kept))
        self._last_move, self._marks, state = (
            values.take_along_dim(kept[..., None], 2) for values in (self._last_move, self._marks, state)
        )
        return state


def chosen(values: Tensor, choice: Tensor) -> Tensor:
    """(..., options, width) at each walker's choice: (..., width)."""
    shape = tuple(map(max, values.shape[:3], choice.shape, strict=True))
    index = choice[..., None, None].expand(*shape, 1, values.shape[-1])
    return values.expand(*shape, -1, -1).gather(3, index)[..., 0, :]
