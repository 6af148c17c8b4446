"""Statistics of a study. docs/analysis.md describes the method.

from navstudy.analysis import analyze

results = analyze(study)
results.conditions[0].estimates["success"].low
"""

from navstudy.analysis.results import Analysis, analyze

__all__ = ["Analysis", "analyze"]
