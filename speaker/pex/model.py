"""Loads a Hugging Face causal language model, and finds out what it can do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

from navcore.errors import InputError
from speaker.pex import DEFAULT_MODEL
from speaker.pex.tree import Tree

LONGEST_CONTEXT = 8192  # a tree's attention mask grows with the square of this


class LanguageModel:
    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.network, self.tokenizer = network.eval().requires_grad_(False), tokenizer
        self.device: torch.device = network.device
        self.dtype: torch.dtype = network.dtype
        config = network.config.get_text_config()
        self.context: int = min(getattr(config, "max_position_embeddings", None) or 2048, LONGEST_CONTEXT)
        self._window: int = getattr(config, "sliding_window", None) or getattr(config, "window_size", self.context)

    @classmethod
    def load(
        cls,
        name: str | Path | None = None,
        device: str = "auto",
        precision: str = "auto",
        adapters: Sequence[Path] = (),
    ) -> LanguageModel:
        """`name` is a folder or a name on huggingface.co. LoRA `adapters` are merged into the weights, in order."""
        place = _device(device)
        if precision == "auto":
            precision = "bfloat16" if place.type == "cuda" and torch.cuda.is_bf16_supported() else "float32"
        network, tokenizer = _pretrained(str(name or DEFAULT_MODEL), getattr(torch, precision))
        for adapter in adapters:
            network = _merged(network, adapter)
        return cls(network.to(place), tokenizer)

    def reads_trees(self, length: int) -> bool:
        """Whether sequences of this length can share a row. A tree's mask would override a sliding window."""
        return length <= self._window and self._obeys_masks

    @cached_property
    @torch.no_grad()
    def _obeys_masks(self) -> bool:
        """Recurrent models, and those that take positions from the mask, refuse a tree or let its branches mix."""
        outputs = []
        for other in (range(20, 26), range(40, 46)):
            tree = Tree()
            tree.add([10, *other])
            last = torch.tensor(tree.add([10, 11, 12])[-1:], device=self.device)
            inputs = tree.inputs(self.dtype, self.device)
            try:
                outputs.append(self.network(**inputs, logits_to_keep=last, use_cache=False).logits)
                if len(outputs) == 2:
                    inputs["position_ids"] = inputs["position_ids"] * 3
                    outputs.append(self.network(**inputs, logits_to_keep=last, use_cache=False).logits)
            except TypeError, ValueError, RuntimeError, IndexError:
                return False
        one, other_branch, moved = outputs
        return one.shape[1] == 1 and torch.allclose(one, other_branch, atol=1e-5) and not torch.equal(one, moved)

    @contextmanager
    def exact_logits(self) -> Iterator[None]:
        """Runs the last layer in float32. bfloat16 rounds a logit of 20 to an eighth, which is a typical PEX."""
        head = self.network.get_output_embeddings()
        if self.dtype == torch.float32 or torch.is_grad_enabled():
            yield
            return
        with head.register_forward_hook(lambda _, given, __: functional.linear(given[0].float(), *self._head)):
            yield

    @cached_property
    def _head(self) -> tuple[torch.Tensor, torch.Tensor | None]:
        """The last layer's weight and bias in float32. No adapter that is being trained changes them."""
        head = self.network.get_output_embeddings()
        return head.weight.float(), None if head.bias is None else head.bias.float()


def _device(name: str) -> torch.device:
    try:
        return torch.zeros(
            1, device=("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name
        ).device
    except RuntimeError, AssertionError, ImportError:
        raise InputError(f"the device {name} is not available; name one such as cpu, cuda or cuda:1") from None


def _pretrained(name: str, dtype: torch.dtype) -> tuple[Any, Any]:
    from transformers import AutoModelForCausalLM, AutoTokenizer
    from transformers.utils import logging

    def fetch(offline: bool) -> tuple[Any, Any]:
        options = {"local_files_only": offline, "trust_remote_code": False}
        network = AutoModelForCausalLM.from_pretrained(name, dtype=dtype, **options)
        return network, AutoTokenizer.from_pretrained(name, **options)

    logging.disable_progress_bar()
    with suppress(Exception):
        return fetch(offline=True)
    try:
        return fetch(offline=False)
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's, and the system's
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise InputError(
            f"the model {name} cannot be loaded. Name a causal language model on huggingface.co, which needs a "
            f"connection the first time, or a folder that holds one ({cause})"
        ) from None


def _merged(network: Any, adapter: Path) -> Any:
    from peft import PeftModel
    from safetensors import SafetensorError

    if not all((adapter / name).is_file() for name in ("adapter_config.json", "adapter_model.safetensors")):
        raise InputError(f"{adapter}: does not hold a LoRA adapter")
    try:
        return PeftModel.from_pretrained(network, adapter, torch_device="cpu").merge_and_unload()
    except OSError, ValueError, RuntimeError, SafetensorError:
        raise InputError(f"{adapter}: the adapter is damaged, or was trained on another model") from None
