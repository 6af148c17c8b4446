"""Brings a stored detector to today's format and today's lexicon, with all of its weights."""

from collections.abc import Sequence

import torch

from navmodels.checkpoints import Header, Tensors
from navmodels.language.landmarks import LANDMARKS

# The weights that have a column for each landmark, and the axis that it is on.
COLUMNS = {"aligner.name.weight": 0, "aligner.summarise.weight": 1, "aligner.landmark_prior": 1}
_FORMAT_1_LANDMARKS = """
room hallway entryway living_room family_room lounge dining_room kitchen pantry bedroom bathroom closet office
library laundry_room utility_room gym game_room theater meeting_room classroom spa wine_cellar garage porch balcony
garden door front_door archway stairs landing railing window wall floor corner house pillar elevator fireplace couch
chair armchair stool bench ottoman table dining_table coffee_table side_table desk nightstand dressing_table bed
bunk_bed crib pillow cabinet sideboard dresser wardrobe filing_cabinet bookcase shelf counter kitchen_island bar
refrigerator stove oven microwave dishwasher coffee_maker toaster fruit_bowl sink toilet bathtub shower towel
washing_machine dryer laundry_basket trash_can mirror painting statue clock rug curtain lamp chandelier candle plant
flowers vase tree television laptop printer telephone whiteboard radiator coat_rack fire_extinguisher sign piano
guitar aquarium rocking_horse pool_table foosball_table ping_pong_table pinball_machine dartboard exercise_equipment
treadmill exercise_bike weight_bench weight_machine punching_bag pool fountain grill car
"""


def _add_checks(tensors: Tensors, header: Header) -> None:
    """Format 1 had no checks. From labels, its calibration still gives the odds, and a check decides if they count."""
    header["landmarks"] = [name.replace("_", " ") for name in _FORMAT_1_LANDMARKS.split()]
    header["calibration"] |= {"strength_slope": 0.0, "settings": ["new labels", "remembered labels"]}


MIGRATIONS = (_add_checks,)


def relabel(tensors: Tensors, stored: Sequence[str]) -> None:
    """Put the columns of the `stored` landmarks in today's order. A new landmark is treated as unknown words were."""
    columns = {name: column for column, name in enumerate(stored)}
    known = [columns.get(name, len(stored)) for name in LANDMARKS]  # the first spare follows the landmarks
    for name, axis in COLUMNS.items():
        order = [*known, *range(len(stored), tensors[name].shape[axis])]
        tensors[name] = tensors[name].index_select(axis, torch.tensor(order))
    is_known = torch.tensor([name in columns for name in LANDMARKS])
    tensors["aligner.summarise.weight"][:, : len(LANDMARKS)] *= is_known
    counts = tensors["mentions.counts"]
    tensors["mentions.counts"] = torch.cat([counts[:, known] * is_known, counts[:, -1:]], 1)
