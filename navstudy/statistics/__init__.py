"""Estimates, intervals and tests over people and routes. Nothing here knows about studies or touches the database."""
