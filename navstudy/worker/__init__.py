"""Celery tasks: the only part of the site that runs models."""
