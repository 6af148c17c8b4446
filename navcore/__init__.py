"""Scenes, routes, spans, metrics and their file formats. Needs neither Django nor torch."""
