"""An instruction as the network reads it against its route."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from detector.claims import Claim, find_claims
from detector.model.examples import Batch, Example
from detector.model.findings import examine
from detector.model.network import Network
from navmodels.language.actions import Action
from navmodels.routes import Route
from navmodels.threads import one_thread

# How much a viewpoint counts for a claim that is placed 0, 1, 2, or more steps from it.
REACH = np.array([1.0, 0.85, 0.25, 0.08])


@dataclass(frozen=True, eq=False)
class Reading:
    """N actions, T viewpoints, D directions and K landmark columns. The judge scores a direction and a landmark."""

    instruction: str
    example: Example
    places: NDArray[np.float32]  # (N, T): where each action is said
    slots: NDArray[np.float32]  # (N, T): the same, without regard to its landmark, which may be false
    fits: NDArray[np.float32]  # (N, D): how well the route explains each direction in an action's place
    gains: NDArray[np.float32]  # (N, 2): the gain in log likelihood from deleting an action, and its clause
    chances: tuple[NDArray[np.float32], NDArray[np.float32]]  # (N, D) and (N, K): what the aligner would say instead
    scores: NDArray[np.float32]  # (N, 2): the judge's, higher for a hallucination
    intrinsic: NDArray[np.float32]  # (N, 2): the judge's log odds that an error needs replacing, not deleting

    @property
    def route(self) -> Route:
        return self.example.seen.route

    @property
    def actions(self) -> Sequence[Action]:
        return self.example.actions

    @cached_property
    def claims(self) -> list[Claim]:
        return find_claims(self.instruction, self.actions)

    def nearness(self, claim: Claim) -> NDArray[np.float64]:
        """(T,): from 1 where the claim could apply, down to a little for the far end of the route."""
        steps = np.arange(self.slots.shape[1])
        nearness = self.slots[claim.number] @ REACH[np.abs(steps - steps[:, None]).clip(0, len(REACH) - 1)]
        return nearness / nearness.max() if nearness.any() else np.ones(len(steps))


@one_thread()
@torch.inference_mode()
def read(network: Network, instructions: Sequence[str], examples: Sequence[Example]) -> list[Reading]:
    alignment = network.align(Batch.of(examples))
    findings, alternatives = examine(alignment)
    tensors = (alignment.places, alignment.landmark_places, alignment.direction_fits[0], alignment.gains[..., :2])
    places, slots, fits, gains, directions, landmarks, scores, intrinsic = (
        tensor.cpu().numpy() for tensor in (*tensors, *alternatives, *network.judge(findings))
    )
    return [
        Reading(
            instruction,
            example,
            places[row, :, : len(example.spares)],
            slots[row, :, : len(example.spares)],
            fits[row],
            gains[row],
            (directions[row], landmarks[row]),
            scores[row],
            intrinsic[row],
        )
        for row, (instruction, example) in enumerate(zip(instructions, examples, strict=True))
    ]
