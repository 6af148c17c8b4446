"""Writes instructions for routes, and picks those that simulated listeners follow best. Begin at `speaker.api`."""
