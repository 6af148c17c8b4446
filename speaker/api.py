"""Everything that a notebook or the site's worker needs. docs/speaker.md explains it."""

from speaker.audiences import AUDIENCES, Audience
from speaker.following import follow
from speaker.listeners.training import train_listeners
from speaker.reranking import Ranked, Weights, listen, rerank
from speaker.routes import sample_routes
from speaker.speakers.training import train_speaker
from speaker.speaking import SPEAKERS, speak

__all__ = [
    "AUDIENCES",
    "SPEAKERS",
    "Audience",
    "Ranked",
    "Weights",
    "follow",
    "listen",
    "rerank",
    "sample_routes",
    "speak",
    "train_listeners",
    "train_speaker",
]
