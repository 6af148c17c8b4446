"""Candidates for routes, from either base speaker."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from navcore.errors import InputError
from navcore.scenes import Scene
from navcore.tasks import Task, by_route, check_route
from navmodels.grounding.grounder import Grounder
from navmodels.progress import Progress, silent
from navmodels.routes import Route
from navmodels.seeds import derived, generator
from speaker.audiences import Audience, find_audience
from speaker.sights import Observer
from speaker.speakers import decoding, grammar
from speaker.speakers.network import load_speaker
from speaker.speakers.training import route_features

SPEAKERS = ("trained", "grammar")
MOST_CANDIDATES = 200


def speak(
    tasks: Sequence[Task],
    scenes: Mapping[str, Scene],
    *,
    speaker: str | None = None,
    model: Path | str | None = None,
    candidates: int = 11,
    audience: Audience | Path | str | None = None,
    seed: int = 0,
    cache: Path | None = None,
    progress: Progress = silent,
) -> list[Task]:
    """Each route's candidates, the greedy one first, with the ids `<path_id>_<n>`.

    Tasks that share a path_id are one route, and their own instructions are ignored. The `speaker` is the grammar,
    unless a `model` is given. Both use an `audience`'s words for things, and the grammar says only what it can follow.
    """
    speaker = speaker or ("grammar" if model is None else "trained")
    if speaker not in SPEAKERS:
        raise InputError(f"there is no speaker {speaker!r}; there are {' and '.join(SPEAKERS)}")
    if speaker == "grammar" and model is not None:
        raise InputError("the grammar speaker takes no model")
    if not 1 <= candidates <= MOST_CANDIDATES:
        raise InputError(f"the number of candidates should be from 1 to {MOST_CANDIDATES}, not {candidates}")
    profile = find_audience(audience)
    routes = [tasks[numbers[0]] for numbers in by_route(tasks, scenes)]
    if speaker == "grammar":
        (grounder := Grounder(cache)).prepare(routes, scenes, progress)
        written = _from_grammar(routes, scenes, candidates, seed, grounder, profile)
    else:
        written = _from_model(routes, scenes, candidates, seed, Observer(cache), progress, model)
    spoken = []
    for done, (route, texts) in enumerate(zip(routes, written, strict=True), 1):
        spoken += [
            Task(f"{route.path_id}_{n}", route.path_id, route.scan, route.path, route.heading, profile.say(text))
            for n, text in enumerate(texts)
        ]
        progress("Writing", done, len(routes))
    return spoken


def _from_grammar(
    routes: list[Task], scenes: Mapping[str, Scene], count: int, seed: int, grounder: Grounder, audience: Audience
) -> Iterator[list[str]]:
    for task in routes:
        route = Route(scenes[task.scan], check_route(task, scenes), task.heading)
        yield grammar.candidates(route, grounder, audience, count, derived(seed, task.scan, task.path))


def _from_model(
    routes: list[Task],
    scenes: Mapping[str, Scene],
    count: int,
    seed: int,
    grounder: Grounder,
    progress: Progress,
    model: Path | str | None,
) -> Iterator[list[str]]:
    speaker = load_speaker(model)
    for route, features in zip(routes, route_features(speaker, routes, scenes, grounder, progress), strict=True):
        yield decoding.candidates(speaker, features, count, generator(seed, route.scan, route.path))
