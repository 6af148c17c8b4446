"""Letting people in. Prolific refills a returned place at once, so whoever it sends to an open study is admitted."""

import threading
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from navcore.errors import InputError
from navstudy.models import Participant, Study
from navstudy.models.participants import GONE
from navstudy.recruitment import Entry
from navstudy.services.pay import connection, submissions
from navstudy.services.studies.plans import plan_of
from navstudy.services.trials import enrolment

WAIT_SECONDS = 3.0  # the longest that someone waits for Prolific
REST_SECONDS = 30  # after Prolific has failed, before an arrival asks it again
_waiting = threading.BoundedSemaphore(4)  # the other threads that serve pages never wait for Prolific


@dataclass
class _Answer:
    asked_at: float = -float("inf")
    sent: set[Entry] | None = None  # those who have a place on Prolific; None if it did not say
    lock: threading.Lock = field(default_factory=threading.Lock)


_answers: defaultdict[int, _Answer] = defaultdict(_Answer)


def may_join(study: Study, entry: Entry) -> bool:
    if enrolment.has_room(study):
        return True
    return _is_refilled(study) and (_has_place(study, entry) is not False or enrolment.has_room(study))


def admit(study: Study, token: str, entry: Entry, other_tokens: Collection[str] = ()) -> Participant:
    plan_of(study)  # the first person after a restart builds it here, and not while holding the database's write lock
    try:
        return enrolment.join(study, token, entry, other_tokens=other_tokens)
    except enrolment.NoRoom:
        if not _is_refilled(study):
            raise
    # If Prolific has just told us who left, their slot is free. If it cannot, we guess that the quietest has left.
    has_place = _has_place(study, entry)
    when_full = {True: enrolment.WhenFull.EXTRA, None: enrolment.WhenFull.REPLACE, False: enrolment.WhenFull.REFUSE}
    return enrolment.join(study, token, entry, when_full[has_place], other_tokens)


def _is_refilled(study: Study) -> bool:
    return study.status == Study.Status.OPEN and study.config.recruitment.platform == "prolific"


def _has_place(study: Study, entry: Entry) -> bool | None:
    """Whether Prolific sent this person; None if we cannot know. People who arrive together share one answer."""
    arrived, answer = time.monotonic(), _answers[study.id]
    if not connection.is_connected(study) or not _waiting.acquire(blocking=False):
        return None
    try:
        if not answer.lock.acquire(timeout=WAIT_SECONDS):
            return None
        try:
            if answer.asked_at < arrived - (REST_SECONDS if answer.sent is None else 0):
                answer.asked_at, answer.sent = time.monotonic(), None
                found = submissions.reconcile(study, seconds=WAIT_SECONDS)
                answer.sent = {Entry(one.participant_id, one.id) for one in found if one.status not in GONE}
        except InputError:
            pass  # the Recruit page shows why
        finally:
            sent = answer.sent
            answer.lock.release()
    finally:
        _waiting.release()
    return None if sent is None else entry in sent
