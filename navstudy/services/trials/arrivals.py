from contextlib import suppress

from django.db import DatabaseError
from django.db.models import F

from navstudy.models import Study
from navstudy.services.writing import in_turn


def count_arrival(study: Study) -> None:
    """Only a number is kept, since they have not consented. Failing to count is no reason to turn someone away."""
    with suppress(DatabaseError), in_turn(flushed=False):
        Study.objects.filter(id=study.id).update(arrivals=F("arrivals") + 1)
