"""Gold labels by vote. A word is wrong if more than half of those who saw the instruction marked it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import multimode

from django.db.models import QuerySet

from navcore.spans import Span
from navstudy.kinds.mark.stage import Mark, marked_words, span_of, words_in
from navstudy.models import Participant, Stimulus, Trial


@dataclass
class Ballot:
    """One instruction, and what each person made of it."""

    stimulus: Stimulus
    answers: list[list[Mark]]
    settled: list[Span] | None = None  # a researcher's decision, which stands over the vote

    @cached_property
    def votes(self) -> list[int]:
        """For each word, how many marked it."""
        counts = Counter(word for marks in self.answers for word in marked_words(marks))
        return [counts[word] for word in range(len(self.stimulus.content["words"]))]

    @cached_property
    def proposals(self) -> dict[Span, Counter[str]]:
        """Each stretch that anyone marked, in reading order, with how many gave each correction for it."""
        corrections: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
        for span in (span_of(mark, self.stimulus.content["words"]) for marks in self.answers for mark in marks):
            corrections[span.start, span.end].update(span.suggestions)
        return {Span(*extent): counts for extent, counts in sorted(corrections.items())}

    @property
    def disputed(self) -> bool:
        """Whether people differ on which words are wrong, or on how to correct them."""
        return any(count < len(self.answers) for counts in self.proposals.values() for count in counts.values())

    @cached_property
    def voted(self) -> list[Span]:
        """Each run of wrong words takes the commonest mark that touches it, with that mark's commonest correction.

        A correction fits only the words that it was written for, so the run itself is not used. Of equally common
        marks, the one nearest to the run in extent is taken.
        """
        words, chosen = self.stimulus.content["words"], list[Span]()
        for run in self._runs(above_half=True):
            order = {
                span: (-counts.total(), len(run ^ covered))
                for span, counts in self.proposals.items()
                if run & (covered := set(words_in(span, words)))
            }
            for span in sorted(order, key=order.__getitem__):
                if not any(map(span.overlaps, chosen)):
                    chosen.append(Span(span.start, span.end, tuple(multimode(self.proposals[span].elements()))))
        return sorted(chosen, key=lambda span: span.start)

    @property
    def tied(self) -> bool:
        """Exactly half marked some words, and not merely as the edge of an error that most agree on."""
        return any(
            all(2 * self.votes[word] == len(self.answers) for word in run) for run in self._runs(above_half=False)
        )

    @property
    def gold(self) -> list[Span] | None:
        """None while there is no verdict: a tie, or a single person's word."""
        if self.settled is not None:
            return self.settled
        return None if self.tied or len(self.answers) < 2 else self.voted

    def _runs(self, *, above_half: bool) -> list[set[int]]:
        """The runs of words that more than half marked, or else at least half."""
        groups = groupby(range(len(self.votes)), lambda word: 2 * self.votes[word] >= len(self.answers) + above_half)
        return [set(run) for enough, run in groups if enough]


def ballots_of(trials: QuerySet[Trial]) -> list[Ballot]:
    """`trials` are those that count. Settlements are of people's marks, and so do not apply to a dry run."""
    answers, by_people = defaultdict(list), set()
    for stimulus_id, progress, kind in trials.values_list("stimulus_id", "progress", "participant__kind"):
        answers[stimulus_id].append(progress["marks"])
        by_people |= {stimulus_id} if kind == Participant.Kind.PERSON else set()
    stimuli = Stimulus.objects.filter(id__in=trials.order_by().values("stimulus_id"))
    ballots = []
    for stimulus in stimuli.select_related("task", "condition", "settlement"):
        if stimulus.id in answers:  # a running study may have gained one since
            ballots.append(ballot := Ballot(stimulus, answers[stimulus.id]))
            if stimulus.id in by_people and hasattr(stimulus, "settlement"):
                ballot.settled = list(map(Span.from_json, stimulus.settlement.gold))
    return ballots
