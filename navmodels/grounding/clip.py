"""CLIP's two encoders, run faster than a plain open_clip loop runs them."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch.nn import functional

from navcore.errors import InputError

CLIP_MODEL = "timm/vit_base_patch32_clip_224.openai"
VIEW_SIZE = 224
TEXT_BATCH = 128


class ClipUnavailable(InputError):
    """No task with pixels can be judged, so this ends a batch where other errors skip one task."""


def load_open_clip() -> Any:
    """The float32 open_clip model. The network is used only for files that are not yet in the Hugging Face cache."""
    config = json.loads(_fetch("open_clip_config.json").read_text(encoding="utf-8"))
    weights = load_file(_fetch("open_clip_model.safetensors"))

    import open_clip  # takes seconds, which runs with labels or cached embeddings never pay

    with torch.device("meta"):  # random initial weights would take longer than everything else
        model = open_clip.CLIP(**config["model_cfg"])
    model.load_state_dict(weights, assign=True)
    model.attn_mask = torch.full((model.context_length,) * 2, -torch.inf).triu(1)
    return model.float().eval().requires_grad_(False)


def _fetch(name: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(CLIP_MODEL, name), str):
        return Path(cached)
    try:
        get_hf_file_metadata(hf_hub_url(CLIP_MODEL, name), timeout=10)  # fails at once, where a download would retry
        return Path(hf_hub_download(CLIP_MODEL, name))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's, and the system's
        raise ClipUnavailable(
            f"the CLIP weights ({CLIP_MODEL}, 600 MB) could not be downloaded from huggingface.co "
            f"({type(error).__name__}). Connect once, or copy a Hugging Face cache that has them and set HF_HOME"
        ) from None


class Clip:
    """Loads its weights on first use. Embeddings have unit length."""

    def __init__(self) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        native = self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self.dtype = torch.bfloat16 if native else torch.float32

    @cached_property
    def _model(self) -> Any:
        model = load_open_clip().to(self.device)
        model.visual.to(self.dtype)
        return model

    @torch.inference_mode()
    def embed_views(self, views: NDArray[np.uint8]) -> NDArray[np.float32]:
        """(views, 224, 224, 3) RGB to (views, 1 + 49, 512): CLIP's embedding of each view, then of each patch.

        CLIP's last block mixes the patches until they say little about their own places. So they leave it early: each
        attends to the patches whose queries resemble its own, and skips the residual and the feed-forward layer.
        """
        from open_clip import OPENAI_DATASET_MEAN, OPENAI_DATASET_STD

        mean, spread = (torch.tensor(v, device=self.device) * 255 for v in (OPENAI_DATASET_MEAN, OPENAI_DATASET_STD))
        pixels = ((torch.from_numpy(views).to(self.device) - mean) / spread).to(self.dtype)
        visual = self._model.visual
        *blocks, last = visual.transformer.resblocks
        # The first convolution's patches do not overlap, so it is one matrix product, which is faster.
        size = visual.conv1.stride[0]
        patches = pixels.unfold(1, size, size).unfold(2, size, size).flatten(3).flatten(1, 2)
        states = functional.linear(patches, visual.conv1.weight.flatten(1))
        states = torch.cat([visual.class_embedding.expand(len(states), 1, -1), states], 1)
        states = visual.ln_pre(states + visual.positional_embedding)
        for block in blocks:
            states = block(states)
        mixed = functional.linear(last.ln_1(states), last.attn.in_proj_weight, last.attn.in_proj_bias)
        queries, keys, values = mixed.unflatten(2, (3, last.attn.num_heads, -1)).permute(2, 0, 3, 1, 4)
        attended = [
            functional.scaled_dot_product_attention(queries[:, :, :1], keys, values),
            functional.scaled_dot_product_attention(queries[:, :, 1:], queries, values),
        ]
        outputs = last.attn.out_proj(torch.cat(attended, 2).transpose(1, 2).flatten(2))
        whole = states[:, 0] + outputs[:, 0]
        outputs[:, 0] = whole + last.mlp(last.ln_2(whole))
        return _unit(visual.ln_post(outputs) @ visual.proj)

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The encoder is causal, so the padding up to 77 tokens is cut off without changing the result."""
        import open_clip

        model, parts = self._model, []
        for tokens in open_clip.tokenize(list(texts)).to(self.device).split(TEXT_BATCH):
            ends = tokens.argmax(1)
            length = int(ends.max()) + 1
            states = model.token_embedding(tokens[:, :length]) + model.positional_embedding[:length]
            states = model.transformer(states, attn_mask=model.attn_mask[:length, :length].to(self.device))
            parts.append(_unit(model.ln_final(states[range(len(ends)), ends]) @ model.text_projection))
        return np.concatenate(parts)


def _unit(vectors: torch.Tensor) -> NDArray[np.float32]:
    return functional.normalize(vectors.float(), dim=-1).cpu().numpy()
