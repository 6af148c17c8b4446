"""Following: the participant finds their own way by an instruction, and their walk is scored against the route."""

from navstudy.kinds.follow.kind import Follow

__all__ = ["Follow"]
