"""The base speakers, which propose candidates."""
