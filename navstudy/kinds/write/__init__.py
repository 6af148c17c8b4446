"""Writing: the participant is led along a route, and writes an instruction for it."""

from navstudy.kinds.write.kind import Write

__all__ = ["Write"]
