"""Scenes: their graphs in the database, and their panoramas on disk."""
