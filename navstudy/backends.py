"""Our own models, as ordinary implementations of navmodels.protocols. Each imports torch only when it is made."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from navcore.errors import InputError
from navcore.tasks import Task
from navcore.verdicts import Verdict
from navmodels.progress import Progress
from navmodels.protocols import Options, Scenes, Walk


def has_models() -> bool:
    return all(map(find_spec, ("torch", "open_clip", "safetensors", "transformers")))


def require_models(what: str) -> None:
    if not has_models():
        raise InputError(f"{what} needs torch and its companions. Install navstudy with its `models` extra.")


class OurDetector:
    def __init__(self, options: Options) -> None:
        require_models("The detector")
        from detector import Detector

        self.detector = Detector.load(options.model, options.cache)

    def detect(self, tasks: Sequence[Task], scenes: Scenes, progress: Progress) -> list[Verdict]:
        threshold, version = self.detector.threshold, self.detector.version
        annotations = self.detector.annotate(tasks, scenes, progress)
        return [Verdict(each.spans, threshold, version, each.evidence, each.error) for each in annotations]


class OurSpeaker:
    def __init__(self, options: Options, kind: str | None = None) -> None:
        require_models("The speaker")
        self.settings: dict[str, Any] = vars(options) | {"speaker": kind}

    def speak(self, routes: Sequence[Task], scenes: Scenes, progress: Progress, candidates: int) -> list[list[str]]:
        from speaker.api import speak

        texts: dict[str, list[str]] = {route.path_id: [] for route in routes}
        for task in speak(routes, scenes, candidates=candidates, progress=progress, **self.settings):
            texts[task.path_id].append(task.instruction)
        return list(texts.values())


class OurListeners:
    def __init__(self, options: Options) -> None:
        require_models("Simulating listeners")
        self.settings = vars(options)

    def follow(self, tasks: Sequence[Task], scenes: Scenes, progress: Progress, walks: int | None) -> list[list[Walk]]:
        from speaker.api import follow

        return follow(tasks, scenes, walks=walks, progress=progress, **self.settings)
