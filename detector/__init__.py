"""Finds the phrases of a navigation instruction that do not match its route, and suggests corrections."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from detector.annotation import Annotation, Detector, Reading, Refuted

__all__ = ["Annotation", "Detector", "Reading", "Refuted"]


def __getattr__(name: str) -> Any:
    """Importing torch takes seconds, which a caller that only reads claims should not pay."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from detector import annotation

    return getattr(annotation, name)
