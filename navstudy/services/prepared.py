"""Queries that are built once. The ORM takes about ten times as long to build a small query as to run it, and a
participant's arrival needs some twenty."""

from collections.abc import Callable
from datetime import datetime
from functools import cache, wraps
from typing import Any

from django.db import connection
from django.db.models import Expression, Field, QuerySet


class _Argument(Expression):
    def __init__(self, place: int) -> None:
        super().__init__(Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", (self,)


def prepared(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    """`build` is called once, with stand-ins that it may only use as the values of filters.

    The result takes text, numbers and times in their place. It gives instances, or tuples for `values_list`.
    """

    @cache
    def compiled(count: int) -> tuple[Any, ...]:
        query = build(*map(_Argument, range(count))).query
        compiler: Any = query.get_compiler("default")
        statement, parameters = compiler.as_sql()
        columns = [column for column, *_ in compiler.select]
        names = [column.target.attname for column in columns] if query.default_cols else None
        return compiler, statement, parameters, compiler.get_converters(columns), names

    @wraps(build)
    def run(*arguments: object) -> list[Any]:
        compiler, statement, parameters, converters, names = compiled(len(arguments))
        adapt = connection.ops.adapt_datetimefield_value
        given: list[Any] = [adapt(a) if isinstance(a, datetime) else a for a in arguments]
        with connection.cursor() as cursor:
            cursor.execute(statement, [given[p.place] if isinstance(p, _Argument) else p for p in parameters])
            rows = compiler.apply_converters(cursor.fetchall(), converters)
        return [compiler.query.model.from_db("default", names, row) if names else tuple(row) for row in rows]

    return run
