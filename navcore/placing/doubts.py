"""What a person should look at before a scene is used."""

import math
import statistics
from dataclasses import dataclass

from navcore.errors import some_of
from navcore.geometry import wrap
from navcore.placing.draft import Draft, span

LONG = 8.0  # metres; and a link must be three times the usual length as well
DISAGREEMENT = math.radians(15)
MOST = 12  # of each kind


@dataclass(frozen=True)
class Doubt:
    kind: str
    text: str
    viewpoints: tuple[str, ...] = ()  # the one to go to, or a link's two ends


def doubts(draft: Draft) -> list[Doubt]:
    at = {viewpoint.name: viewpoint for viewpoint in draft.viewpoints if viewpoint.placed}
    links = [link for link in draft.links if all(end in at for end in link.ends)]
    lengths = {link.ends: span(*(at[end] for end in link.ends)) for link in links}
    found = []
    if links and not draft.scale_known:
        text = "The scale is unknown, and success is measured in metres. Type the real length of one link."
        found.append(Doubt("scale", text, links[0].ends))
    if loose := [viewpoint.name for viewpoint in draft.viewpoints if not viewpoint.placed]:
        found.append(Doubt("unplaced", f"Not placed, and so left out: {some_of(loose)}.", (loose[0],)))
    for island in draft.islands()[1:][:MOST]:
        names = [viewpoint.name for viewpoint in island]
        found.append(Doubt("island", f"No link leads from the rest to {some_of(names, 3)}.", (names[0],)))
    limit = max(LONG, 3 * statistics.median(lengths.values())) if links else 0
    for link in [link for link in links if lengths[link.ends] > limit and not link.metres][:MOST]:
        text = f"The link from {' to '.join(link.ends)} is {lengths[link.ends]:.1f} m long, far more than the others."
        found.append(Doubt("long", text, link.ends))
    for link in [link for link in links if link.metres and abs(lengths[link.ends] / link.metres - 1) > 0.1][:MOST]:
        text = (
            f"From {' to '.join(link.ends)} is {lengths[link.ends]:.1f} m on the map, but {link.metres:g} m as typed."
        )
        found.append(Doubt("disagreement", text, link.ends))
    found += _disagreements(draft)[:MOST]
    for link in [link for link in links if link.doubtful][:MOST]:
        text = f"The link from {' to '.join(link.ends)} is uncertain. Keep it if its rings lead where they should."
        found.append(Doubt("doubtful", text, link.ends))
    if draft.scale_known and (guessed := [link.ends for link in links if link.guessed and not link.metres]):
        text = f"Links whose length is only a guess: {len(guessed)}. Type those you know, or drag the viewpoints."
        found.append(Doubt("guessed", text, guessed[0]))
    return found


def _disagreements(draft: Draft) -> list[Doubt]:
    """The worst first, and one for each link."""
    at = {viewpoint.name: viewpoint for viewpoint in draft.viewpoints if viewpoint.placed}
    linked = {frozenset(link.ends) for link in draft.links}
    misses = []
    for mark in draft.marks:
        if {mark.origin, mark.target} in linked and mark.origin in at and mark.target in at:
            here, there = at[mark.origin], at[mark.target]
            miss = abs(wrap(math.atan2(there.x - here.x, there.y - here.y) - here.turn - mark.heading))
            misses += [(miss, mark.origin, mark.target)] if miss > DISAGREEMENT else []
    found: dict[frozenset[str], Doubt] = {}
    for miss, origin, target in sorted(misses, reverse=True):
        text = f"In the photo {origin}, the way to {target} is {math.degrees(miss):.0f}° from where the map has it."
        found.setdefault(frozenset((origin, target)), Doubt("disagreement", text, (origin, target)))
    return list(found.values())
