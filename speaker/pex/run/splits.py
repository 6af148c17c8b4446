import random
from collections.abc import Sequence

from navcore.errors import InputError
from speaker.pex.files import Labelled

SHARES = {"test": 0.25, "dev": 0.15}  # of the groups; the rest are for training


def split(examples: Sequence[Labelled], seed: int) -> dict[str, list[Labelled]]:
    """The train, dev and test examples, each shuffled. No group is in two of them, and a text is used only once."""
    order = random.Random(seed)
    distinct = list({example.text: example for example in examples}.values())
    groups = sorted({example.group for example in distinct})
    if len(groups) < 3:
        raise InputError(f"a split needs at least 3 different texts or groups, and there are {len(groups)}")
    order.shuffle(groups)
    order.shuffle(distinct)
    held_out = [name for name, share in SHARES.items() for _ in range(max(1, round(share * len(groups))))]
    sides = dict(zip(groups, held_out, strict=False))
    parts = {name: [e for e in distinct if sides.get(e.group, "train") == name] for name in ("train", *SHARES)}
    if len(labels := {example.label for example in parts["train"]}) < 2:
        raise InputError(f"every training text is labelled {labels.pop()}; both labels are needed")
    return parts
