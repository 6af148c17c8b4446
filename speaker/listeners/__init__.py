"""Trained agents that follow an instruction on the graph."""
