"""Teaches listeners to take the steps of each instruction's route."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from navcore.errors import InputError
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.checkpoints import check_writable
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.mentions import Mentions, tally
from navmodels.language.actions import find_actions
from navmodels.language.landmarks import LANDMARKS
from navmodels.progress import Progress, silent
from navmodels.routes import Route
from navmodels.seeds import derived, generator
from speaker import checkpoint
from speaker.listeners.architectures import ARCHITECTURES
from speaker.listeners.network import ListenerConfig, Listeners
from speaker.listeners.text import LONGEST, Texts, Unit, encode
from speaker.listeners.walkers import Outlook, Walkers
from speaker.listeners.world import World
from speaker.sights import Observer
from speaker.training import Schedule, seeded, train, usable
from speaker.vocabulary import END, UNKNOWN, Vocabulary

SCHEDULE = Schedule(steps=1_600, learning_rate=8e-3, weight_decay=0.25)
UNFINISHED = "unfinished-listeners.safetensors"
DETOURS = 0.1  # the share of walks that take a wrong step, so that listeners learn to turn back
SHARE = 0.9  # of the instructions, for each member
MOST_MEMBERS = 50
FOLDS = 8  # of routes; each is learnt with the mentions of the others
AS_IF_UNSEEN = 0.5  # the share of instructions that are learnt with no mentions, as in a new scene
BLUR = 0.35  # noise on what a viewpoint shows, without which listeners learn their scenes by heart
UNKNOWN_TOKENS = 0.1  # hidden at random, so that unknown words are no surprise
ROOMLESS_BATCHES = 0.25  # shown no rooms, as many real viewpoints have none


def train_listeners(
    tasks: Sequence[Task],
    scenes: Mapping[str, Scene],
    out: Path,
    *,
    members: int = 10,
    architecture: str = "pointer",
    epochs: int | None = None,
    seed: int = 0,
    mentions: bool = True,
    grounder: Grounder | None = None,
    progress: Progress = silent,
    left_out: Callable[[str], object] = lambda fault: None,
) -> Listeners:
    """Train an ensemble, and write it to the folder `out`.

    With `mentions`, it remembers what the instructions named at each viewpoint, which fills gaps in labels.
    """
    if not 1 <= members <= MOST_MEMBERS:
        raise InputError(f"an ensemble has 1 to {MOST_MEMBERS} listeners, not {members}")
    if architecture not in ARCHITECTURES:
        raise InputError(f"there is no architecture {architecture!r}; there are {' and '.join(ARCHITECTURES)}")
    schedule = replace(SCHEDULE, epochs=epochs, seed=seed)
    tasks = usable(tasks, scenes, left_out)
    check_writable(out)
    world = World({task.scan: scenes[task.scan] for task in tasks}, LANDMARKS, grounder or Observer(), progress)
    units = []
    for done, task in enumerate(tasks, 1):
        units.append(ARCHITECTURES[architecture].units(task.instruction))
        progress("Reading instructions", done, len(tasks))
    vocabulary = Vocabulary.of(token for text in units for unit in text for token in unit.tokens)
    config = ListenerConfig(
        architecture, vocabulary.tokens, LANDMARKS, members, seed, mentions, vistas=True, paraphrase=True
    )
    with seeded(seed):
        listeners = ARCHITECTURES[architecture](config)
        listeners.basis.copy_(_principal_components(world.presence, config.components))
        corpus = _Corpus(listeners, world, tasks, units)
        if mentions:
            listeners.mentions = corpus.remember(tasks)
        record = train(listeners, corpus.loss, tasks, corpus.sizes, schedule, out / UNFINISHED, progress)
    checkpoint.save(out, "listeners", listeners, config, record, listeners.mentions.tensors() if mentions else {})
    (out / UNFINISHED).unlink()
    return listeners


def shares(count: int, members: int, seed: int) -> Tensor:
    """(members, count): whether each member learns from each instruction."""
    orders = [torch.randperm(count, generator=generator("share", seed, member)) for member in range(members)]
    return torch.stack(orders) < SHARE * count


def _principal_components(presence: Tensor, count: int) -> Tensor:
    return torch.linalg.eigh(presence.T @ presence).eigenvectors[:, -count:] * (presence.amax(0) > 0)[:, None]


def _with_a_detour(world: World, task: Task) -> Tensor:
    """The route, with one step off it and one back. The wrong step is taken but not learnt."""
    scene, rng = world.scenes[task.scan], random.Random(derived(task.instr_id))
    steps = scene.walk(task.path)
    at = rng.randrange(len(steps) - 1)
    wrong = [step for step in scene.links[steps[at]] if step not in steps]
    walked = [*steps[: at + 1], rng.choice(wrong), *steps[at:]] if wrong else steps
    return torch.tensor([(choice, not wrong or n != at) for n, choice in enumerate(world.choices(task, walked))])


class _Corpus:
    def __init__(self, listeners: Listeners, world: World, tasks: Sequence[Task], units: list[list[Unit]]) -> None:
        self.listeners, self.world = listeners, world
        self.encoded = [encode(text, listeners.vocabulary, listeners.columns) for text in units]
        # Each step is an option, and whether it is one to learn.
        self.choices = [torch.tensor([(choice, 1) for choice in world.choices(task)]) for task in tasks]
        self.detours = [_with_a_detour(world, task) for task in tasks]
        self.starts = torch.tensor([world.start(task) for task in tasks])
        self.headings = torch.tensor([task.heading for task in tasks], dtype=torch.float32)
        self.shares = shares(len(tasks), listeners.config.members, listeners.config.seed)
        self.mirror = torch.tensor(listeners.vocabulary.mirror())
        self.outlooks = [
            Outlook.of(presence, world.is_room, listeners.basis)
            for presence in (world.presence, world.presence * ~world.is_room)
        ]
        if listeners.config.vistas:
            sights, shapes = world.vistas()
            shown = zip(self.outlooks, (sights, sights * ~world.is_room), strict=True)
            self.outlooks = [outlook._replace(vistas=(own, shapes)) for outlook, own in shown]
        self.folds = torch.zeros(len(tasks), dtype=torch.long)
        self.sizes = [(len(choices), len(text)) for choices, text in zip(self.choices, units, strict=True)]

    def remember(self, tasks: Sequence[Task]) -> Mentions:
        """Each instruction is then learnt with the mentions of other routes alone, or with none as in a new scene."""
        tallies: list[list[tuple[Route, NDArray[np.float32]]]] = [[] for _ in range(FOLDS)]
        for number, task in enumerate(tasks):
            scene, fold = self.world.scenes[task.scan], derived(task.scan, task.path) % FOLDS
            route = Route(scene, scene.walk(task.path), task.heading)
            tallies[fold].append((route, tally(route, [find_actions(task.instruction[:LONGEST])])))
            self.folds[number] = fold
        others = [Mentions.of(chain(*tallies[:fold], *tallies[fold + 1 :])) for fold in range(FOLDS)]
        recalled = self.world.recall([*others, Mentions()])
        self.outlooks = [outlook._replace(recalled=recalled) for outlook in self.outlooks]
        return Mentions.of(chain(*tallies))

    def loss(self, batch: list[int]) -> Tensor:
        listeners = self.listeners
        texts = Texts.of([self.encoded[number] for number in batch], len(listeners.columns))
        flipped = torch.rand(len(batch), 1, 1) < 0.5  # half are learnt in the mirror, with left and right exchanged
        tokens = torch.where(flipped, self.mirror[texts.tokens], texts.tokens)
        tokens = tokens.masked_fill((torch.rand(tokens.shape) < UNKNOWN_TOKENS) & (tokens > END), UNKNOWN)
        outlook = self.outlooks[int(torch.rand(()) < ROOMLESS_BATCHES)]
        if outlook.recalled is not None:
            folds = self.folds[batch].masked_fill(torch.rand(len(batch)) < AS_IF_UNSEEN, FOLDS)
            outlook = outlook._replace(memory=folds[:, None])
        outlook = outlook._replace(summary=outlook.summary + BLUR * torch.randn_like(outlook.summary))
        starts, headings = self.starts[batch].view(1, -1, 1), self.headings[batch].view(1, -1, 1)
        walkers = Walkers(self.world, outlook, starts, headings, 1.0 - 2 * flipped.view(1, -1, 1))
        memory, state = listeners.read(texts._replace(tokens=tokens))
        total = torch.zeros(())
        walks = [self.detours[n] if torch.rand(()) < DETOURS else self.choices[n] for n in batch]
        for choices, counts in zip(*pad_sequence(walks).unbind(-1), strict=True):
            choice = choices.view(1, -1, 1)
            scores, considered = listeners.consider(memory, state, walkers.look(texts.landmarks))
            total = total - scores[:, torch.arange(len(batch)), 0, choices] * counts
            walkers.move(choice)
            if choices.any():
                state = listeners.advance(memory, considered, choice)
        return (total * self.shares[:, batch]).mean() / SHARE
