from pathlib import Path

from speaker import checkpoint
from speaker.listeners.attention import AttentionListeners
from speaker.listeners.network import ListenerConfig, Listeners
from speaker.listeners.pointer import PointerListeners

ARCHITECTURES: dict[str, type[Listeners]] = {"pointer": PointerListeners, "attention": AttentionListeners}


def load_listeners(folder: Path | str | None) -> Listeners:
    return checkpoint.load(
        folder, "listeners", lambda config: ARCHITECTURES[config["architecture"]](ListenerConfig(**config))
    )
