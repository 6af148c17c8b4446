from contextlib import suppress

from django.db import DatabaseError, connection

from navstudy.models import Study
from navstudy.services.writing import in_turn


def count_arrival(study: Study) -> None:
    """Only a number is kept, since they have not consented. Failing to count is no reason to turn someone away."""
    with suppress(DatabaseError), in_turn(flushed=False), connection.cursor() as cursor:
        cursor.execute("UPDATE navstudy_study SET arrivals = arrivals + 1 WHERE id = %s", [study.id])
