from pathlib import Path

from navmodels.checkpoints import Header, Tensors
from navmodels.grounding.mentions import Mentions
from speaker import checkpoint
from speaker.listeners.attention import AttentionListeners
from speaker.listeners.network import ListenerConfig, Listeners
from speaker.listeners.pointer import PointerListeners

ARCHITECTURES: dict[str, type[Listeners]] = {"pointer": PointerListeners, "attention": AttentionListeners}


def load_listeners(folder: Path | str | None) -> Listeners:
    def build(config: Header, tensors: Tensors) -> Listeners:
        listeners = ARCHITECTURES[config["architecture"]](ListenerConfig(**config))
        if "mentions.keys" in tensors:
            listeners.mentions = Mentions.taken_from(tensors)
        return listeners

    return checkpoint.load(folder, "listeners", build)
