"""The attribution that a rendered house must carry."""

from pathlib import PurePosixPath

from tools.houses.catalogue import MODELS
from tools.houses.plan import Plan

SCENERY = ("curtain", "hedge", "poplar", "tree")
CC_BY = "[CC BY 3.0](https://creativecommons.org/licenses/by/3.0/)"
LIBRARIES = {
    "blendswap-cc-0": ("BlendSwap-CC-0.sh3f", "[CC0 1.0](https://creativecommons.org/publicdomain/zero/1.0/)"),
    "blendswap-cc-by": ("BlendSwap-CC-BY.sh3f", CC_BY),
    "katorlegaz": ("KatorLegaz.sh3f", "[CC BY 3.0 US](https://creativecommons.org/licenses/by/3.0/us/)"),
    "scopia": ("Scopia.sh3f", CC_BY),
}
PREAMBLE = """# Credits

The panoramas are renders of a fictional house. They show these models from the Sweet Home 3D furniture libraries
(Emmanuel Puybaret / eTeks; Debian's `sweethome3d-furniture`), resized and with adjusted materials. The building,
its floors, the paintings and the rugs are procedural.

| Model | Source file | Author | Licence |
|---|---|---|---|
"""


def credits_for(plan: Plan) -> str:
    rows = []
    for key in sorted({piece.model for room in plan.rooms for piece in room.pieces} | set(SCENERY)):
        if parts := PurePosixPath(MODELS[key].file).parts:
            rows.append(f"| {key} | `{parts[0]}/{parts[-1]}` | {MODELS[key].author} | {LIBRARIES[parts[0]][1]} |\n")
    return PREAMBLE + "".join(rows)
