from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from navcore.errors import InputError
from navcore.scenes import Labels, Scene
from navcore.tasks import Task
from navmodels.grounding.encoder import EncoderUnavailable
from navmodels.grounding.labels import labelled_sight
from navmodels.grounding.pixels import PixelGrounder
from navmodels.grounding.sight import Sight
from navmodels.progress import Progress


class Grounder:
    """Chooses each viewpoint's evidence: its panorama if it has one, else its labels."""

    def __init__(self, cache: Path | None = None) -> None:
        self.pixels = PixelGrounder(cache)

    def sight(self, scene: Scene, viewpoint: str, others: Sequence[str] = ()) -> Sight:
        if source := scene.panoramas.get(viewpoint):
            return self.pixels.sight(source, others)
        return labelled_sight(scene.labels.get(viewpoint, Labels()), others)

    def prepare(self, tasks: Iterable[Task], scenes: Mapping[str, Scene], progress: Progress) -> None:
        """Embed the routes' panoramas ahead of use, to show progress. Faults are left for each task to meet."""
        wanted: dict[tuple[str, str], None] = {}
        for task in tasks:
            with suppress(InputError, KeyError):
                wanted |= {(task.scan, name): None for name in task.path if name in scenes[task.scan].panoramas}
        for done, (scan, viewpoint) in enumerate(wanted):
            progress("Embedding views", done, len(wanted))
            try:
                self.sight(scenes[scan], viewpoint)
            except EncoderUnavailable:
                raise
            except InputError:
                continue
        if wanted:
            progress("Embedding views", len(wanted), len(wanted))
