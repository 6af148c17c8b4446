"""A scene as a folder that `import_scenes` reads back."""

import re
from collections.abc import Iterable, Iterator

from navcore.errors import InputError
from navcore.formats.labels import LABELS_NAME
from navcore.formats.photos import TABLE_NAME
from navcore.formats.scene_writer import labels_json, viewpoints_csv
from navcore.images import ImageFile
from navstudy.models import Scene
from navstudy.services.archives import zipped
from navstudy.services.scenes.store import StoredScenes


def scene_archive(row: Scene) -> Iterator[bytes]:
    if not row.graph or not row.scale_known:
        raise InputError("Place the photos and give the scene its scale first: a downloaded scene is in metres.")
    scene, names = StoredScenes(with_panoramas=True)[row.name], dict[ImageFile, str]()
    for number, (at, source) in enumerate(scene.panoramas.items(), 1):
        stem = f"photos/{number}-{re.sub(r'[^A-Za-z0-9_-]', '_', at)[:60]}"
        for file in source.files:
            if not file.path.is_file():
                raise InputError(f"The photo of viewpoint {at} is missing from the server; import the scene again.")
            names.setdefault(file, stem + (f"/{file.path.name}" if len(source.files) > 1 else file.path.suffix))

    def files() -> Iterator[tuple[str, Iterable[bytes]]]:
        yield TABLE_NAME, [viewpoints_csv(scene, names.__getitem__).encode()]
        if scene.labels:
            yield LABELS_NAME, [labels_json(scene)]
        for file, name in names.items():
            yield name, [file.read()]

    return zipped(((f"{row.name}/{name}", chunks) for name, chunks in files()), level=0)
