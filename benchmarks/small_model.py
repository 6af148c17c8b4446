"""What SmolVLM-256M scores in each role, on the first few of the demo's tasks."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.inputs import DEMO, Row
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navmodels import running
from navmodels.endpoint.address import Endpoint
from navmodels.endpoint.model import EndpointModel
from navmodels.protocols import Failure, Role
from tests.support.small_model import served_small_model

SAMPLE, SIDE = 5, 256


def measure() -> Iterator[Row]:
    scenes, tasks = SceneFolder(DEMO), read_tasks(DEMO / "tasks.json")[:SAMPLE]
    with tempfile.TemporaryDirectory() as folder, served_small_model(Path(folder, "model"), SIDE) as options:
        endpoint = Endpoint(
            options[1], str(options[3]), concurrency=1, picture_size=SIDE, parameters={"max_tokens": 96}
        )

        def model(role: Role) -> Any:
            return EndpointModel(endpoint, role, Path(folder), most_steps=10)

        verdicts = running.detect(model("detector"), tasks, scenes)
        yield "Detector: usable replies", _usable([verdict.error for verdict in verdicts]), ""
        scores = running.mean_ndtw(model("listener"), tasks, scenes)
        yield "Listener: usable walks", _usable([s.cause if isinstance(s, Failure) else None for s in scores]), ""
        yield "Listener: nDTW of those", json.dumps([round(s, 2) for s in scores if not isinstance(s, Failure)]), ""
        spoken, failed = running.speak(model("speaker"), tasks, scenes)
        yield "Speaker: usable replies", _usable([failed.get(task.path_id) for task in tasks]), ""
        yield "Speaker: what it said", json.dumps([task.instruction for task in spoken]), ""


def _usable(errors: list[str | None]) -> str:
    causes = Counter(error.partition(":")[0] for error in errors if error)
    return f"{errors.count(None)} of {len(errors)}" + "".join(f"; {count}: {cause}" for cause, count in causes.items())
