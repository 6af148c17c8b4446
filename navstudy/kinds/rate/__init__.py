"""Rating: the participant is led along a route, and answers questions about one instruction for it."""

from navstudy.kinds.rate.kind import Rate

__all__ = ["Rate"]
