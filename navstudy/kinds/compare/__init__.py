"""Comparing: the participant is led along a route, and chooses between two sources' instructions for it."""

from navstudy.kinds.compare.kind import Compare

__all__ = ["Compare"]
