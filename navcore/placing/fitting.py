"""The ways in which a draft's viewpoints are moved to fit what is known. Each changes the draft in place."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from navcore.errors import InputError
from navcore.placing.draft import Draft, Link, Mark, Viewpoint, span
from navcore.placing.layout import GAP, Bearing, Problem, floor_spot, moved, solve

HOTSPOT_SPREAD = math.radians(5)  # a tour's author points at the door, not at the next camera


def fit(draft: Draft, *, keep_placed: bool = False) -> None:
    """Solve all marks and typed lengths into one layout. With `keep_placed`, the largest island that each group of
    photos has stays where it is."""
    index, viewpoints = draft.index, draft.viewpoints
    linked = {frozenset(link.ends) for link in draft.links}
    marks = [mark for mark in draft.marks if mark.by == "match" or {mark.origin, mark.target} in linked]
    bearings = _bearings(sorted(marks, key=lambda mark: mark.by != "click"), index)
    before = {number: (v.x, v.y, v.turn) for number, v in enumerate(viewpoints) if v.placed}
    marked = {photo for bearing in bearings for photo in (bearing.origin, bearing.target)}
    lengths = {(index[link.ends[0]], index[link.ends[1]]): link.metres for link in draft.links if link.metres}
    lengths = {pair: metres for pair, metres in lengths.items() if marked.issuperset(pair)}
    if not marked:
        return
    # Photos that nothing is known about take no part, and so no room on the map.
    taking_part = sorted(marked | before.keys())
    place = {photo: number for number, photo in enumerate(taking_part)}
    problem = Problem(
        count=len(place),
        bearings=[bearing._replace(origin=place[bearing.origin], target=place[bearing.target]) for bearing in bearings],
        height=draft.height,
        lengths={(place[first], place[second]): metres for (first, second), metres in lengths.items()},
        before={place[photo]: pose for photo, pose in before.items()},
        islands=[{place[index[v.name]] for v in island} for island in draft.islands()] if keep_placed else (),
    )
    layout = solve(problem)
    if lengths and any(bearing.distance for bearing in bearings):
        draft.height = layout.height
    for photo in marked:
        _put(draft, viewpoints[photo], layout.poses[place[photo]])


def join(draft: Draft, forth: Mark, back: Mark) -> None:
    """Link two photos by a person's click in each. If there was no way between them, the smaller island moves."""
    pair = {forth.origin, back.origin}
    if len(pair & draft.index.keys()) < 2 or (forth.target, back.target) != (back.origin, forth.origin):
        raise InputError("a link needs a click in each of two of the scene's photos")
    draft.marks = [*(m for m in draft.marks if m.by == "match" or {m.origin, m.target} != pair), forth, back]
    bearings = _bearings([forth, back], {forth.origin: 0, back.origin: 1})
    ends = [draft.viewpoints[draft.index[mark.origin]] for mark in (forth, back)]
    islands = draft.islands()
    groups = [next((island for island in islands if any(v is end for v in island)), []) for end in ends]
    measured = any(bearing.distance for bearing in bearings)
    if groups[0] is not groups[1]:
        stays = int(len(groups[1]) > len(groups[0]))
        anchor, mover, group = ends[stays], ends[1 - stays], groups[1 - stays] or [ends[1 - stays]]
        if not anchor.placed:
            _put(draft, anchor, [max((v.x + GAP for v in draft.viewpoints if v.placed), default=0), 0, 0])
        if not mover.placed:
            mover.z, mover.height = anchor.z - anchor.height + draft.height, draft.height
        poses = solve(Problem(2, bearings, draft.height)).poses
        pose = moved(poses, poses[stays], _poses([anchor])[0])[1 - stays]
        for viewpoint, new in zip(group, moved(_poses(group), _poses([mover])[0], pose), strict=True):
            viewpoint.placed = True
            _put(draft, viewpoint, new)
        draft.scale_known |= measured and not draft.links
    if link := draft.link(*pair):
        link.doubtful = False
    else:
        draft.links.append(Link(ends=(forth.origin, back.origin), guessed=not measured and groups[0] is not groups[1]))


def measure(draft: Draft, first: str, second: str, metres: float) -> bool:
    """Take a link's real length. The first one scales the whole scene; False if the layout must be fitted instead."""
    link = draft.link(first, second)
    if link is None:
        raise InputError(f"no link joins {first} to {second}")
    if not 0.01 <= metres <= 10_000:
        raise InputError("a distance should be between 0.01 and 10,000 metres")
    scales = not any(other.metres for other in draft.links if other is not link)
    scales &= not (link.guessed and draft.scale_known)
    link.metres, draft.scale_known = metres, True
    now = span(*(draft.viewpoints[draft.index[end]] for end in link.ends))
    if not scales or now < 1e-6:
        return False
    scale = metres / now
    for viewpoint in draft.viewpoints:
        viewpoint.x, viewpoint.y = viewpoint.x * scale, viewpoint.y * scale
    for plan in draft.plans:
        plan.x, plan.y, plan.width = plan.x * scale, plan.y * scale, plan.width * scale
    return True


def _bearings(marks: Iterable[Mark], index: Mapping[str, int]) -> list[Bearing]:
    bearings = []
    for mark in marks:
        origin, target = index[mark.origin], index[mark.target]
        if mark.by == "click":
            bearings.append(floor_spot(origin, target, mark.heading, mark.elevation))
        else:
            spreads = mark.spread or HOTSPOT_SPREAD, mark.distance_spread or 0.1
            bearings.append(Bearing(origin, target, mark.heading, spreads[0], mark.distance, spreads[1]))
    return bearings


def _poses(viewpoints: Sequence[Viewpoint]) -> np.ndarray:
    return np.array([(viewpoint.x, viewpoint.y, viewpoint.turn) for viewpoint in viewpoints])


def _put(draft: Draft, viewpoint: Viewpoint, pose: Iterable[float]) -> None:
    viewpoint.x, viewpoint.y, viewpoint.turn = map(float, pose)
    if not viewpoint.placed:
        viewpoint.placed, viewpoint.height, viewpoint.z = True, draft.height, draft.ground + draft.height
