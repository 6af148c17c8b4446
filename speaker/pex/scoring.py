"""PEX = log[M(a | q, e) / M(¬a | q, e)] - log[M(a | q) / M(¬a | q)]."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from navmodels.progress import Progress, silent
from speaker.pex.likelihood import log_likelihoods
from speaker.pex.model import LanguageModel
from speaker.pex.prompts import Prompts
from speaker.pex.question import Case, Question

CHUNK = 64  # cases between reports of progress


@dataclass(frozen=True)
class Score:
    prediction: str
    log_odds_with: float  # of the prediction against the other label, given the explanation
    log_odds_without: float
    pex: float
    truncated: bool
    unadjusted: float | None = None  # log M(e | q, a) - log M(e | q, ¬a), if asked for


class Scorer:
    """`text_tokens` cuts every text to that length; otherwise texts are cut only to fit the model."""

    def __init__(self, model: LanguageModel, question: Question, text_tokens: int | None = None) -> None:
        self.model, self.question, self.prompts = model, question, Prompts(model, question, text_tokens)

    @torch.no_grad()
    def predict(self, texts: Sequence[str]) -> list[str]:
        fitted = [self.prompts.fit(text)[0] for text in texts]
        answers = [self.prompts.answer(text, label) for text in fitted for label in self.question.labels]
        return [self.question.labels[best] for best in log_likelihoods(self.model, answers).view(-1, 2).argmax(1)]

    def score(self, cases: Sequence[Case], *, unadjusted: bool = False, progress: Progress = silent) -> list[Score]:
        """One score for each case, in order."""
        order = sorted(range(len(cases)), key=lambda number: cases[number].text)
        scores: dict[int, Score] = {}
        for first in range(0, len(order), CHUNK):
            progress("Scoring explanations", first, len(cases))
            chunk = order[first : first + CHUNK]
            scores.update(zip(chunk, self._score([cases[number] for number in chunk], unadjusted), strict=True))
        progress("Scoring explanations", len(cases), len(cases))
        return [scores[number] for number in range(len(cases))]

    @torch.no_grad()
    def _score(self, cases: Sequence[Case], unadjusted: bool) -> list[Score]:
        prompts, labels = self.prompts, self.question.labels
        fitted = [prompts.fit(case.text, case.explanation) for case in cases]
        wanted = []
        for text, explanation, _ in fitted:
            wanted += [prompts.answer(text, label, given) for given in (None, explanation) for label in labels]
            wanted += [prompts.explanation(text, label, explanation) for label in labels if unadjusted]
        chances = log_likelihoods(self.model, wanted).view(len(cases), -1, 2).double()
        scores = []
        for case, (*_, truncated), odds in zip(cases, fitted, chances[..., 0] - chances[..., 1], strict=True):
            prediction = self.question.label(case.prediction) if case.prediction else labels[int(odds[0] < 0)]
            without, given, *raw = (odds if prediction == labels[0] else -odds).tolist()
            scores.append(Score(prediction, given, without, given - without, truncated, *raw))
        return scores
