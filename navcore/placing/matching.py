"""Places a draft's photos by what they show."""

import re
from collections.abc import Callable, Mapping

import numpy as np

from navcore.errors import InputError
from navcore.images import PanoramaSource
from navcore.placing.draft import Draft, Link, Mark
from navcore.placing.features import extract
from navcore.placing.fitting import fit
from navcore.placing.links import propose_links
from navcore.placing.overlaps import bearings_of, find_overlaps
from navcore.processes import in_processes
from navcore.tiles import decoding_memory

Progress = Callable[[str, int, int], None]
SIFT_MEMORY = 450_000_000


def place(draft: Draft, photos: Mapping[str, PanoramaSource], progress: Progress = lambda *_: None) -> dict[str, str]:
    """Match the photos, lay out those that overlap and link them. What was placed stays, and so do its links.
    Gives the photos that could not be read, each with the cause."""
    names = sorted((v.name for v in draft.viewpoints if v.name in photos), key=_as_counted)
    sources, features, bad = [photos[name] for name in names], {}, {}
    results = in_processes(extract, sources, SIFT_MEMORY + decoding_memory(sources))
    for done, (name, result) in enumerate(zip(names, results, strict=True), 1):
        if isinstance(result, InputError):
            bad[name] = str(result)
        else:
            features[name] = result
        progress("Looking at the photos", done, len(names))
    names = list(features)
    overlaps = find_overlaps(list(features.values()), lambda done, total: progress("Matching photos", done, total))
    draft.marks = [mark for mark in draft.marks if mark.by != "match"] + [
        Mark.model_validate(b._asdict() | {"origin": names[b.origin], "target": names[b.target], "by": "match"})
        for b in bearings_of(overlaps)
    ]
    island = {viewpoint.name: number for number, group in enumerate(draft.islands()) for viewpoint in group}
    draft.scale_known |= not draft.links and any(overlap.measured for overlap in overlaps)
    fit(draft, keep_placed=True)
    by_name = {viewpoint.name: viewpoint for viewpoint in draft.viewpoints}
    points = np.array([(by_name[name].x, by_name[name].y) for name in names])
    for (first, second), sure in propose_links(points, overlaps).items():
        ends = names[first], names[second]
        if island.get(ends[0], -1) != island.get(ends[1], -2):
            draft.links.append(Link(ends=ends, doubtful=not sure))
    return bad


def _as_counted(name: str) -> list[str | int]:
    """Photo 2 was taken before photo 10."""
    return [int(part) if number % 2 else part for number, part in enumerate(re.split(r"([0-9]+)", name.lower()))]
