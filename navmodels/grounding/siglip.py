"""SigLIP 2 (Tschannen et al., 2025) as an encoder."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from navmodels.grounding.encoder import EncoderUnavailable

MODEL = "timm/ViT-B-16-SigLIP2"
PATCHES = 14  # along each side of a view
WINDOWS = ((14, 1), (7, 3), (4, 5))  # a window's width in patches, and how many there are along each side


def load_open_clip() -> Any:
    """The float32 open_clip model. The network is used only for files that are not yet in the Hugging Face cache."""
    config = json.loads(_fetch("open_clip_config.json").read_text(encoding="utf-8"))["model_cfg"]
    weights = load_file(_fetch("open_clip_model.safetensors"))

    import open_clip  # takes seconds, which runs with labels or cached embeddings never pay

    del config["custom_text"]
    with torch.device("meta"):  # random initial weights would take longer than everything else
        model = open_clip.CustomTextCLIP(**config)
    model.load_state_dict(weights, assign=True)
    return model.eval().requires_grad_(False)


def _fetch(name: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(MODEL, name), str):
        return Path(cached)
    try:
        get_hf_file_metadata(hf_hub_url(MODEL, name), timeout=10)  # fails at once, where a download would retry
        return Path(hf_hub_download(MODEL, name))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's, and the system's
        raise EncoderUnavailable(
            f"the CLIP weights ({MODEL}, 1.5 GB) could not be downloaded from huggingface.co "
            f"({type(error).__name__}). Connect once, or copy a Hugging Face cache that has them and set HF_HOME"
        ) from None


class Siglip:
    """An `Encoder` that loads its weights on first use."""

    name, view_size = MODEL, 224
    scale, bias = 112.67, -16.77  # the model's own, stated here so that cached embeddings need no weights

    def __init__(self) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        native = self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self.dtype = torch.bfloat16 if native else torch.float32

    @cached_property
    def _model(self) -> Any:
        model = load_open_clip().to(self.device)
        for part in (model.visual, model.text.transformer):
            part.to(self.dtype)
        return model

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(_fetch("tokenizer.json")))
        tokenizer.enable_truncation(self._model.context_length)
        tokenizer.enable_padding(length=self._model.context_length, pad_id=0)
        return tokenizer

    @torch.inference_mode()
    def embed_views(self, views: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The model pools its patches by attention. Pooling over a window alone is nearly a crop, and nearly free."""
        trunk = self._model.visual.trunk
        pool, masks = trunk.attn_pool, _window_masks().to(self.device)
        pixels = torch.from_numpy(views).to(self.device).permute(0, 3, 1, 2) / 127.5 - 1
        patches = trunk.forward_features(pixels.to(self.dtype))
        keys, values = pool.kv(patches).unflatten(2, (2, pool.num_heads, -1)).permute(2, 0, 3, 1, 4)
        queries = pool.q(pool.latent).view(1, pool.num_heads, 1, -1).expand(len(views), -1, len(masks), -1)
        pooled = functional.scaled_dot_product_attention(queries, keys, values, masks)
        pooled = pool.proj(pooled.transpose(1, 2).flatten(2))
        return _unit(pooled + pool.mlp(pool.norm(pooled)))

    @torch.inference_mode()
    def embed_text(self, text: str) -> NDArray[np.float32]:
        """One text at a time, since in bfloat16 a result would depend a little on the rest of its batch."""
        tower = self._model.text
        tokens = torch.tensor([self._tokenizer.encode(text.lower()).ids], device=self.device)
        states = tower.transformer((tower.token_embedding(tokens) + tower.positional_embedding).to(self.dtype))
        return _unit(tower.text_projection(tower.ln_final(states[0, -1].float())))


def _window_masks() -> Tensor:
    """(regions, patches): which patches each region holds."""
    masks, places = [], torch.arange(PATCHES)
    for width, count in WINDOWS:
        starts = torch.linspace(0, PATCHES - width, count).round()[:, None]
        within = (places >= starts) & (places < starts + width)
        masks += [(rows[:, None] & columns).flatten() for rows in within for columns in within]
    return torch.stack(masks)


def _unit(vectors: Tensor) -> NDArray[np.float32]:
    return functional.normalize(vectors.float(), dim=-1).cpu().numpy()
