"""Participants and their trials: joining, recording and leaving."""
