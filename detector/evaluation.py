"""Measures a detector on gold spans, and calibrates it on them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from detector.annotation import Annotation, Detector
from detector.calibration import Calibration
from detector.judging import Judgement
from detector.outcomes import Outcomes, Shown, error_at
from navcore import bootstrap, classification
from navcore.errors import InputError
from navcore.scenes import Scene
from navcore.spans import DELETE
from navcore.tasks import Task
from navmodels.language.phrases import KINDS
from navmodels.progress import Progress, silent

RESAMPLES = 1_000  # fewer than usual, since every measure is worked out afresh for each
MEASURES: dict[str, Callable[[Outcomes], float]] = {
    "macro_f1": lambda o: float(classification.macro_f1(o.wrong, o.flagged)),
    "f1": lambda o: classification.f1(o.wrong, o.flagged),
    "precision": lambda o: classification.share((o.wrong & o.flagged).sum(), o.flagged.sum()),
    "recall": lambda o: classification.share((o.wrong & o.flagged).sum(), o.wrong.sum()),
    "auc": lambda o: classification.auc(o.wrong, o.probability),
    "recall_at_1": lambda o: classification.share((o.rank <= 1).sum(), o.wrong.sum()),
    "recall_at_3": lambda o: classification.share((o.rank <= 3).sum(), o.wrong.sum()),
    "replacement_recall_at_3": lambda o: classification.share(
        ((o.rank <= 3) & ~o.deleted).sum(), (o.wrong & ~o.deleted).sum()
    ),
    "brier": lambda o: classification.share(((o.probability - o.wrong) ** 2).sum(), len(o.wrong)),
    "calibration_error": lambda o: classification.calibration_error(o.wrong, o.probability),
}


def evaluate(
    detector: Detector,
    tasks: Sequence[Task],
    scenes: Mapping[str, Scene],
    *,
    folds: int | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """With `folds`, the checkpoint's own calibration is set aside, so gold that it was calibrated on can be used."""
    if folds is not None and folds < 2:
        raise InputError(f"cross-validation needs at least 2 folds, not {folds}")
    judgements = detector.judge(tasks, scenes, progress)
    _require_any(judgements)
    if folds:
        outcomes = cross_validated(judgements, folds)
    else:
        annotations = [Annotation.of(judgement, detector.checkpoint.calibration) for judgement in judgements]
        outcomes = Outcomes.of(tasks, annotations, [detector.threshold] * len(tasks))
    return report(outcomes) | {
        "version": detector.version,
        "evidence": dict(Counter(judgement.evidence for judgement in judgements if not judgement.error)),
        "errors": {judgement.task.instr_id: judgement.error for judgement in judgements if judgement.error},
    }


def shuffled(scenes: Mapping[str, Scene], tasks: Sequence[Task], seed: int = 0) -> dict[str, Scene]:
    """The tasks' scenes, with each viewpoint given the panorama and labels of another. The geometry stays true."""
    rng, mixed = np.random.default_rng(seed), {}
    for name in sorted({task.scan for task in tasks if task.scan in scenes}):
        scene = scenes[name]
        moved = dict(zip(scene.viewpoints, rng.permutation(scene.viewpoints).tolist(), strict=True))
        panoramas = {moved[viewpoint]: source for viewpoint, source in scene.panoramas.items()}
        mixed[name] = replace(scene, panoramas=panoramas, labels={moved[v]: found for v, found in scene.labels.items()})
    return mixed


def report(outcomes: Outcomes, seed: int = 0) -> dict[str, Any]:
    """Every measure with its 95% interval, overall and by kind of phrase, beside the trivial baselines."""
    wrong = outcomes.wrong
    baselines = {
        "flag_nothing": np.zeros_like(wrong),
        "flag_everything": np.ones_like(wrong),
        "flag_repeated_sentences": outcomes.repeated,
    }
    return (
        _as_shown(outcomes.shown)
        | _summary(outcomes, seed)
        | {
            "by_kind": {
                kind: _summary(outcomes[outcomes.kind == kind], seed) for kind in KINDS if kind in outcomes.kind
            },
            "baselines": {
                name: {"macro_f1": round(float(classification.macro_f1(wrong, flags)), 4)}
                for name, flags in baselines.items()
            }
            | {"always_delete": {"recall_at_3": round(float(outcomes.deleted.sum() / max(wrong.sum(), 1)), 4)}},
        }
    )


def _summary(outcomes: Outcomes, seed: int) -> dict[str, Any]:
    """Spans of one route rise and fall together, so whole routes are resampled."""
    routes = [np.flatnonzero(outcomes.route == route) for route in np.unique(outcomes.route)]
    drawn = bootstrap.draws(len(routes), seed, RESAMPLES)
    samples = (outcomes[np.concatenate([routes[number] for number in draw])] for draw in drawn)
    values = np.array([[measure(sample) for measure in MEASURES.values()] for sample in samples])
    counts = {"routes": len(routes), "spans": len(outcomes.wrong), "hallucinations": int(outcomes.wrong.sum())}
    return counts | {name: _rounded(bootstrap.estimate(values[:, at])) for at, name in enumerate(MEASURES)}


def _as_shown(shown: Sequence[Shown]) -> dict[str, Any]:
    """What a participant would meet: whole instructions, with the highlights that HEAR's display rules choose."""
    route, highlights, right, errors, caught, judged, marked, length = map(np.array, zip(*shown, strict=True))
    correct = (errors == 0) & judged
    shares = {
        "correct_instructions_flagged": (correct & (highlights > 0), correct),
        "errors_caught": (caught, errors),
        "precision_shown": (right, highlights),
        "text_highlighted": (marked, length),
    }
    counts = {"instructions": len(shown), "correct_instructions": int(correct.sum())}
    return counts | {name: _rounded(bootstrap.ratio(*share, route)) for name, share in shares.items()}


def _rounded(estimate: dict[str, float] | None) -> dict[str, float] | None:
    return estimate and {name: round(value, 4) for name, value in estimate.items()}


def calibrate(judgements: Sequence[Judgement]) -> Calibration:
    """Fit the probabilities and the threshold to the judged tasks' gold spans."""
    _require_any(judgements)
    pairs = [(v, error_at(j.task, v.start, v.end)) for j in judgements for v in j.verdicts]
    return Calibration.fit(
        [verdict for verdict, _ in pairs],
        np.array([error is not None for _, error in pairs], bool),
        np.array([error is not None and DELETE not in error.suggestions for _, error in pairs], bool),
    )


def cross_validated(judgements: Sequence[Judgement], folds: int, seed: int = 0) -> Outcomes:
    """Outcomes in which each route is calibrated on the routes of the other folds alone."""
    routes = sorted({(judgement.task.scan, judgement.task.path_id) for judgement in judgements})
    fold_of = dict(zip(routes, np.random.default_rng(seed).permutation(len(routes)) % folds, strict=True))
    own = [fold_of[judgement.task.scan, judgement.task.path_id] for judgement in judgements]
    fits = {
        fold: calibrate([j for j, other in zip(judgements, own, strict=True) if other != fold]) for fold in set(own)
    }
    annotations = [Annotation.of(judgement, fits[fold]) for judgement, fold in zip(judgements, own, strict=True)]
    return Outcomes.of(
        [judgement.task for judgement in judgements], annotations, [fits[fold].threshold for fold in own]
    )


def _require_any(judgements: Sequence[Judgement]) -> None:
    if judgements and all(judgement.error for judgement in judgements):
        raise InputError(f"no task can be judged; {judgements[0].task.instr_id}: {judgements[0].error}")
