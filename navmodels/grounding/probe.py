"""Turns CLIP's embeddings of a panorama into the chance that each landmark is there."""

from pathlib import Path

import torch
from torch import Tensor, nn

from navmodels.files import read_tensors, write_tensors
from navmodels.language.landmarks import LANDMARKS, ROOMS

PROBE_PATH = Path(__file__).parents[1] / "weights" / "grounding.safetensors"
CLIP_WIDTH, CLIP_SCALE = 512, 100


class Probe(nn.Module):
    """Landmarks compete for each view and for each of its patches; patches find what is too small to define a view.

    The landmarks that our rendered houses hold are `tuned`: their text embeddings have a learned offset. All others,
    and any words at all, are scored from CLIP's own text embedding.
    """

    tuned: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.offsets = nn.Parameter(torch.zeros(2, len(LANDMARKS), CLIP_WIDTH))  # for whole views, and for patches
        self.biases = nn.Parameter(torch.zeros(len(LANDMARKS)))
        self.furnishing = nn.Parameter(torch.zeros(len(LANDMARKS) - len(ROOMS), len(ROOMS)))  # a bed suggests a bedroom
        # Weights of the four scores and a constant, for plain and tuned landmarks, and for rooms and objects.
        self.mixture = nn.Parameter(
            torch.tensor([[0.7, 0.2, 0.6, 0.2, 1.5], [0.8, 0.2, 0.4, 0.2, 2.8]]).repeat(2, 1, 1)
        )
        self.register_buffer("tuned", torch.zeros(len(LANDMARKS), dtype=torch.bool))

    def forward(self, views: Tensor, texts: Tensor) -> Tensor:
        """Log odds (B, 1 + headings, names), for the viewpoint as a whole and then towards each heading.

        `views` is (B, headings, 1 + patches, width). `texts` holds the known landmarks in order.
        """
        return torch.where(self.tuned, self.adapted(views, texts), self.plain(views, texts))

    def plain(self, views: Tensor, texts: Tensor) -> Tensor:
        """Here `texts` may go on with other names."""
        return _log_odds(views, texts, texts, self.mixture[0])

    def adapted(self, views: Tensor, texts: Tensor) -> Tensor:
        for_views, for_patches = texts + self.offsets * self.tuned[:, None]
        odds = _log_odds(views, for_views, for_patches, self.mixture[1]) + self.biases
        rooms, objects = odds[..., : len(ROOMS)], odds[..., len(ROOMS) :]
        return torch.cat([rooms + objects.detach().sigmoid() @ self.furnishing, objects], -1)

    def save(self, path: Path) -> None:
        write_tensors(path, self.state_dict(), {"landmarks": LANDMARKS})

    @classmethod
    def load(cls, path: Path = PROBE_PATH) -> "Probe":
        probe = cls()
        probe.load_state_dict(read_tensors(path)[0])
        return probe.requires_grad_(False)


def _log_odds(views: Tensor, for_views: Tensor, for_patches: Tensor, mixture: Tensor) -> Tensor:
    whole, patches = _shares(views[:, :, 0] @ for_views.T), _shares(views[:, :, 1:] @ for_patches.T)
    best, area = patches.amax(2), patches.exp().mean(2).clamp(min=1e-12).log() + 2
    towards = torch.stack([best, area, whole, whole.mean(1, keepdim=True).expand_as(whole)], -1)
    is_object = torch.arange(len(for_views)) >= len(ROOMS)
    weights = mixture[is_object.long()]
    odds = (towards * weights[:, :-1]).sum(-1) + weights[:, -1]
    # An object is here if any view shows it. A room is here if many do; one view of it may be through a door.
    overall = torch.where(is_object, odds.amax(1), odds.topk(odds.shape[1] // 2, 1).values.mean(1))
    return torch.cat([overall[:, None], odds], 1)


def _shares(similarities: Tensor) -> Tensor:
    """Log softmax among rooms and among objects. An unknown name competes with the known objects, and with no other."""
    rooms, objects, others = (CLIP_SCALE * similarities).tensor_split((len(ROOMS), len(LANDMARKS)), -1)
    field = objects.logsumexp(-1, keepdim=True)
    return torch.cat([rooms.log_softmax(-1), objects - field, nn.functional.logsigmoid(others - field)], -1)
