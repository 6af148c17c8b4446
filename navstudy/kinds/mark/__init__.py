"""Marking: the participant is led along a route, and marks and corrects the wrong words of its instruction."""

from navstudy.kinds.mark.kind import Marking

__all__ = ["Marking"]
