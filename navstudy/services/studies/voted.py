"""From the marks that people made to task sets with gold labels."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

from django.contrib.auth.models import User
from django.db import transaction

from navcore.errors import InputError
from navcore.spans import Span
from navstudy.kinds.mark.votes import Ballot, ballots_of
from navstudy.models import Decision, Settlement, Study, TaskSet
from navstudy.services.export import Selection
from navstudy.services.studies.lifecycle import locked
from navstudy.services.tasks.task_sets import core_task, dump_spans, import_version


def option(span: Span, correction: str) -> str:
    """Names one correction of one stretch of words, in a form."""
    return f"{span.start}-{span.end} {correction}"


def version(ballot: Ballot) -> str:
    """Changes when the instruction's settlement does."""
    chosen = [option(span, words) for span in ballot.settled or [] for words in span.suggestions]
    return "by vote" if ballot.settled is None else f"settled {chosen}"


@transaction.atomic
def settle(study: Study, stimulus_id: int, chosen: Collection[str] | None, seen: str, user: User) -> None:
    """`chosen` are options, or None to let the vote stand. `seen` is the version that the researcher looked at."""
    ballot = next(iter(ballots_of(Selection(locked(study)).counted().filter(stimulus=stimulus_id))), None)
    if ballot is None:
        raise InputError("Nobody's marks on that instruction count any longer.")
    if seen != version(ballot):
        raise InputError("That instruction was settled again after you opened it. Look at it once more.")
    if chosen is None:
        Settlement.objects.filter(stimulus=ballot.stimulus).delete()
    else:
        gold = [
            replace(span, suggestions=corrections)
            for span, counts in ballot.proposals.items()
            if (corrections := tuple(words for words, _ in counts.most_common() if option(span, words) in chosen))
        ]
        if any(one.overlaps(following) for one, following in pairwise(gold)):
            raise InputError("Two of the chosen marks overlap. Keep one of them.")
        Settlement.objects.update_or_create(stimulus=ballot.stimulus, defaults={"gold": dump_spans(gold)})
    action = f"{'Took back the decision on' if chosen is None else 'Settled'} {ballot.stimulus.task.instr_id}"
    Decision.objects.create(study=study, user=user, action=action[:200])


@transaction.atomic
def labelled_tasks(study: Study, user: User) -> list[TaskSet]:
    """A set for each condition, of the instructions that have a verdict. The study's own tasks are left as they are."""
    ballots, made = [ballot for ballot in ballots_of(Selection(locked(study)).counted()) if ballot.gold is not None], []
    if not ballots:
        raise InputError("No instruction has a verdict yet. Each needs two people who agree, or your decision.")
    for condition in study.conditions.all():
        own = [ballot for ballot in ballots if ballot.stimulus.condition_id == condition.id]
        tasks = [replace(core_task(b.stimulus.task), spans=None, gold=tuple(b.gold or ())) for b in own]
        source = f" {condition.name[:35]}" if len(study.config.conditions) > 1 else ""
        made += [import_version(tasks, f"{study.slug}{source} gold", user)] if tasks else []
    return made
