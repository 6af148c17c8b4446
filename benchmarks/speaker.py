"""The speaker's speed, and with `python -m benchmarks.speaker WORK [part ...]` its accuracy on R2R.

WORK is a folder for the models that accuracy needs. Those that it lacks are trained, which takes minutes each.
"""

import argparse
import random
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.inputs import DEMO, Row, real_data
from benchmarks.truth import false_claims
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.metrics import METRICS, score_walks
from navcore.tasks import Task, by_route
from speaker.api import follow, rerank, sample_routes, speak, train_listeners
from speaker.audiences import find_audience
from speaker.evaluation import gains, interval, judged, line_ups, random_walk
from speaker.listeners.architectures import load_listeners
from speaker.listeners.follower import Follower
from speaker.sights import Observer
from tools.training.corpus import read_objects

TRAININGS = 3


def measure() -> Iterator[Row]:
    """Timings with the default weights, which are as large as any that training makes."""
    data, demo = real_data(), SceneFolder(DEMO / "linden")
    scenes, candidates = _scenes(data), read_tasks(data / "hear/speaker_candidates.json")[: 11 * 30]
    by_route(candidates, scenes)  # reads the graphs
    yield (
        "Reranking a route: 11 T5 candidates × 10 listeners × 10 walks",
        _timed(lambda: rerank(candidates, scenes), 30),
        "under 0.5 s",
    )
    routes = sample_routes(demo["linden"], 12, 0)
    for speaker in ("trained", "grammar"):
        took = _timed(partial(speak, routes, demo, speaker=speaker), len(routes))
        yield f"Writing 11 candidates for a route, {speaker} speaker", took, ""
    yield "Following an instruction once", _timed(lambda: follow(candidates, scenes), len(candidates)), ""


class Accuracy:
    """Figures are in points out of 100, with 95% intervals over scenes."""

    def __init__(self, work: Path) -> None:
        self.work, self.data = work, real_data()
        self.scenes = _scenes(self.data)
        tasks = read_tasks(self.data / "r2r/R2R_train.json")
        kept_back = set(random.Random(1).sample(sorted({task.path_id for task in tasks}), 300))
        self.training = [task for task in tasks if task.path_id not in kept_back]
        self.held_out = [task for task in tasks if task.path_id in kept_back]
        self.unseen = read_tasks(self.data / "r2r/R2R_val_unseen.json")
        self.t5 = read_tasks(self.data / "hear/speaker_candidates.json")
        self.half = set(sorted({task.scan for task in self.training})[::2])

    def truth(self) -> Iterator[Row]:
        """With the default weights, from pixels alone. WORK/houses holds rendered houses that nothing has met."""
        cache = self.work / "embeddings"
        for folder in (*sorted(self.work.glob("houses/*")), DEMO / "linden"):
            house, objects = SceneFolder(folder)[folder.name], read_objects(folder)
            bare = {house.name: replace(house, labels={})}
            spoken = speak(sample_routes(house, 60, 2), bare, cache=cache)
            chosen = [ranked.chosen for ranked in rerank(spoken, bare, cache=cache)]
            false = np.array([any(false_claims(task, house, objects)) for task in spoken])
            measured = f"{100 * false[::11].mean():.1f}; {100 * false[chosen].mean():.1f}"
            yield f"Instructions with a false claim in {house.name}: first; chosen", measured, "5"
        for name, scenes, target in (("linden", bare, "80"), ("real", SceneFolder(self.data / "tours/scenes"), "70")):
            twins = read_tasks(self.data / f"tours/{name}.json")[::-1]  # the true one is second, so it loses ties
            right = [r.chosen for r, t in zip(rerank(twins, scenes, cache=cache), twins, strict=True) if not t.gold]
            yield f"True instruction chosen over its twin, {name}.json", f"{100 * np.mean(right):.0f}", target

    def following(self) -> Iterator[Row]:
        yield from self._train("ensemble", train_listeners, self.training)
        yield from self._train("blind", train_listeners, _blinded(self.training), members=3, epochs=3, mentions=False)
        tasks, rng = self.unseen, random.Random(0)

        def walks(tasks: Sequence[Task], model: Path | None, count: int | None = None) -> list[list[str]]:
            return [own[0] for own in follow(tasks, self.scenes, model=model, walks=count)]

        for name, walked, target in (
            ("ensemble", walks(tasks, self.work / "ensemble"), "35 or more"),
            ("one sampled walk of one listener", walks(tasks, self.work / "ensemble", 1), ""),
            ("default weights", walks(tasks, None), ""),
            ("text-blind", walks(_blinded(tasks), self.work / "blind"), ""),
            ("random", [random_walk(self.scenes[task.scan], task, rng) for task in tasks], ""),
        ):
            scores = dict(zip(METRICS, score_walks(self.scenes, tasks, walked).T, strict=True))
            measured = f"{_interval(scores['success'], tasks)}; nDTW {100 * scores['ndtw'].mean():.1f}"
            yield f"Success on val-unseen, {name}", measured, target
        reached = score_walks(self.scenes, self.held_out, walks(self.held_out, self.work / "ensemble"))[:, 0]
        yield "Success on held-out routes of the training scenes, ensemble", _interval(reached, self.held_out), ""

    def picking(self) -> Iterator[Row]:
        yield from self._train("ensemble", train_listeners, self.training)
        rng = random.Random(0)
        groups = rng.sample(line_ups(self.held_out, rng), 400)
        firsts, lined_up = [group[0] for group in groups], [task for group in groups for task in group]
        results = rerank(lined_up, self.scenes, model=self.work / "ensemble")
        picked = np.array([result.chosen for result in results]).reshape(len(groups), -1)
        measured = f"{_interval(picked[:, -1], firsts)}; its mirror {100 * picked[:, 0].mean():.1f}"
        yield "Picking the human instruction of six, held-out routes", measured, "75"

    def reranking(self) -> Iterator[Row]:
        """Ensembles learn from half of the scenes, and their judges, of the other architecture, from the other half."""
        yield from self._train_judges()
        tasks, groups = self.t5, by_route(self.t5, self.scenes)
        firsts, outcomes = [tasks[numbers[0]] for numbers in groups], self._judged(tasks)
        chosen, by_score = [], []
        for seed in range(TRAININGS):
            own = [task for task in self.training if task.scan in self.half]
            yield from self._train(f"half-{seed}", train_listeners, own, epochs=6, seed=seed)
            results = rerank(tasks, self.scenes, model=self.work / f"half-{seed}")
            chosen.append(gains(outcomes, np.array([result.chosen for result in results]), groups))
            by_score.append(gains(outcomes, np.array([result.score for result in results]), groups))
            yield f"T5's candidates: gain of the choice, training {seed + 1}", _interval(chosen[-1], firsts), ""
        by_chance = [outcomes[numbers].mean() - outcomes[numbers[0]] for numbers in groups]
        for name, values, target in (
            ("judges' nDTW of greedy", outcomes[[numbers[0] for numbers in groups]], ""),
            ("gain of the choice, mean of the trainings", np.mean(chosen, 0), "12 or more"),
            ("gain of the listeners' best score, without the detector", np.mean(by_score, 0), ""),
            ("gain of a random choice", by_chance, ""),
        ):
            yield f"T5's candidates: {name}", _interval(values, firsts), target

    def audiences(self) -> Iterator[Row]:
        """The default speaker and listeners write for val-unseen's routes. The judges hear as the audience does."""
        yield from self._train_judges()
        routes = random.Random(0).sample(list({task.path_id: task for task in self.unseen}.values()), 150)

        def written(audience: str | None) -> list[Task]:
            spoken = speak(routes, self.scenes, audience=audience)
            return list(compress(spoken, (each.chosen for each in rerank(spoken, self.scenes, audience=audience))))

        general = written(None)
        yield "Judges' nDTW of the general choice", _interval(self._judged(general), routes), ""
        for name in ("few-landmarks", "left-right"):
            before, after = self._judged(general, name), self._judged(written(name), name)
            yield f"{name}: judges' nDTW of the general choice", _interval(before, routes), ""
            yield f"{name}: gain from writing for it", _interval(after - before, routes), "5"

    def _train_judges(self) -> Iterator[Row]:
        settings = {"architecture": "attention", "members": 4, "epochs": 8, "mentions": False}
        own = [task for task in self.training if task.scan not in self.half]
        yield from self._train("judges", train_listeners, own, **settings)

    def _train(self, name: str, train: Callable[..., object], tasks: list[Task], **settings: Any) -> Iterator[Row]:
        if not (trained := self.work / name / "trained").exists():
            took = _timed(lambda: train(tasks, self.scenes, self.work / name, **settings))
            trained.touch()
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            yield f"Training {name}", f"{took}; {peak:.1f} GB", "under 30 minutes and 6 GB"

    def _judged(self, tasks: Sequence[Task], audience: str | None = None) -> NDArray[np.float64]:
        judges = load_listeners(self.work / "judges")
        return judged(Follower(judges, tasks, self.scenes, Observer(), audience=find_audience(audience)), tasks)


def _scenes(data: Path) -> SceneFolder:
    return SceneFolder(data / "connectivity", [data / "r2r/viewpoint_labels.json", data / "r2r/object_bearings.json"])


def _blinded(tasks: Sequence[Task]) -> list[Task]:
    return [replace(task, instruction="Go.") for task in tasks]


def _interval(values: Any, tasks: Sequence[Task]) -> str:
    return str(interval(values, [task.scan for task in tasks]))


def _timed(work: Callable[[], object], items: int = 1) -> str:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return f"{(time.perf_counter() - wall) / items:.4g} s ({(time.process_time() - processor) / items:.4g} s of CPU)"


if __name__ == "__main__":
    PARTS = ("truth", "following", "picking", "reranking", "audiences")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speaker")
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default, all")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part named {unknown.pop()}")
    accuracy = Accuracy(args.work)
    for part in args.parts or PARTS:
        for row in getattr(accuracy, part)():
            print("|", " | ".join(row), "|", flush=True)
