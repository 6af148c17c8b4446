"""Has listeners walk. They are given each task's start and text, and never the rest of its route."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from navcore.errors import InputError, naming
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.grounding.grounder import Grounder
from navmodels.progress import Progress, silent
from navmodels.seeds import generator, start_of
from navmodels.threads import one_thread
from speaker.audiences import Audience
from speaker.listeners.network import Listeners
from speaker.listeners.walkers import Outlook, Walkers
from speaker.listeners.world import World
from speaker.training import LONGEST_ROUTE
from speaker.vocabulary import has_words

Walk = list[str]
WALKS_AT_ONCE = 1_200
MOST_WALKS = 1_000


class Follower:
    """Listeners in the scenes of some tasks. A listener told nothing stays at the start."""

    def __init__(
        self,
        listeners: Listeners,
        tasks: Sequence[Task],
        scenes: Mapping[str, Scene],
        grounder: Grounder,
        progress: Progress = silent,
        audience: Audience | None = None,
    ) -> None:
        for task in tasks:
            with naming(f"task {task.instr_id}"):
                if task.scan not in scenes:
                    raise InputError(f"scene {task.scan} is not among the scenes")
                if not task.path:
                    raise InputError("the route has no start")
                scenes[task.scan].walk(task.path[:1])
        self.listeners, self.members, self.audience = listeners, listeners.config.members, audience or Audience()
        used = {task.scan: scenes[task.scan] for task in tasks}
        self.world = World(used, listeners.config.landmarks, grounder, progress)
        self.outlook = Outlook.of(self.world.presence, self.world.is_room, listeners.basis)
        if listeners.config.vistas:
            self.outlook = self.outlook._replace(vistas=self.world.vistas())
        if listeners.config.mentions:
            self.outlook = self.outlook._replace(recalled=self.world.recall([listeners.mentions]))

    def together(self, tasks: Sequence[Task]) -> list[Walk]:
        """For each task, the one walk that takes the option likeliest over the whole ensemble at each step."""
        walks = self._walks(tasks, 1, 1, lambda _, scores: scores.exp().mean(0, keepdim=True).argmax(-1))
        return [each[0][0] for each in walks]

    def likeliest(self, tasks: Sequence[Task]) -> list[list[Walk]]:
        """For each task and member, the walk that takes that member's likeliest option at each step."""
        walks = self._walks(tasks, self.members, 1, lambda _, scores: scores.argmax(-1))
        return [[own[0] for own in each] for each in walks]

    def sample(self, tasks: Sequence[Task], walks: int, seed: int, temperature: float = 1.0) -> list[list[list[Walk]]]:
        """For each task and member, `walks` sampled walks.

        Chance is drawn from the seed and the start alone. Candidates for a route thus meet the same luck, so their
        scores differ by less noise, and no task's walks depend on the others in its batch.
        """
        shape = LONGEST_ROUTE, self.members, walks
        luck = {start: torch.rand(shape, generator=generator(seed, start)) for start in set(map(start_of, tasks))}
        draws = torch.stack([luck[start_of(task)] for task in tasks], 2)
        return self._walks(tasks, self.members, walks, partial(_drawn, draws, temperature))

    def likelihoods(self, tasks: Sequence[Task]) -> list[float]:
        """For each task, the ensemble's chance of taking exactly its route, and of stopping at the end of it.

        Listeners are led along the route. They learn of each step only after they have weighed their options.
        """
        routes = [self.world.choices(task) if has_words(task.instruction) else [0] for task in tasks]
        choices, chances = pad_sequence([torch.tensor(route) for route in routes]), []

        def lead(walkers: Walkers, scores: Tensor) -> Tensor:
            chances.append(scores[:, torch.arange(len(tasks)), 0, choices[walkers.step]].exp().mean(0))
            return choices[walkers.step].view(1, -1, 1)

        self._walks(tasks, 1, 1, lead)
        each = zip(torch.stack(chances, 1).double(), routes, strict=True)
        return [float(own[: len(route)].prod()) for own, route in each]

    def _walks(
        self, tasks: Sequence[Task], members: int, walks: int, choose: Callable[[Walkers, Tensor], Tensor]
    ) -> list[list[list[Walk]]]:
        def each(values: list) -> Tensor:
            return torch.tensor(values)[None, :, None].expand(members, -1, walks)

        listeners, names = self.listeners, self.world.names
        with one_thread(), torch.inference_mode():
            starts, headings = [self.world.start(task) for task in tasks], [float(task.heading) for task in tasks]
            walkers = Walkers(self.world, self.outlook, each(starts), each(headings))
            walkers.stopped = each([not has_words(task.instruction) for task in tasks])
            texts = listeners.texts([self.audience.hear(task.instruction) for task in tasks])
            memory, state = listeners.read(texts)
            for _ in range(LONGEST_ROUTE - 1):
                scores, considered = listeners.consider(memory, state, walkers.look(texts.landmarks))
                choice = choose(walkers, scores)
                walkers.move(choice)
                if walkers.stopped.all():
                    break
                state = walkers.drop_stopped(listeners.advance(memory, considered, choice))
        trails = torch.stack(walkers.trail, -1).transpose(0, 1).tolist()
        return [[[_named(trail, names) for trail in own] for own in task] for task in trails]


def in_batches(
    tasks: Sequence[Task], walks_each: int, stage: str, progress: Progress, work: Callable[[Sequence[Task]], list]
) -> list:
    """The results of `work` on a few tasks at a time, joined."""
    size, results = max(WALKS_AT_ONCE // walks_each, 1), []
    for first in range(0, len(tasks), size):
        progress(stage, first, len(tasks))
        results += work(tasks[first : first + size])
    progress(stage, len(tasks), len(tasks))
    return results


def check_walks(walks: int) -> None:
    if not 1 <= walks <= MOST_WALKS:
        raise InputError(f"the number of walks should be from 1 to {MOST_WALKS:,}, not {walks}")


def _drawn(draws: Tensor, temperature: float, walkers: Walkers, scores: Tensor) -> Tensor:
    running = (scores / temperature).softmax(-1).cumsum(-1)
    return (running < draws[walkers.step].gather(-1, walkers.numbers)[..., None] * running[..., -1:]).sum(-1)


def _named(trail: list[int], names: list[str]) -> Walk:
    while len(trail) > 1 and trail[-1] == trail[-2]:
        trail.pop()
    return [names[step] for step in trail]
