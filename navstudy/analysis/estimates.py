"""Estimates and contrasts for any grouping of trials, under the name that docs/analysis.md gives them."""

from navstudy.statistics.estimates import Contrast, Estimate, contrast, estimate
from navstudy.statistics.measures import Measure
from navstudy.statistics.sample import Sample

__all__ = ["Contrast", "Estimate", "Measure", "Sample", "contrast", "estimate"]
