"""A property that is worked out once, with no lock.

In Python 3.11 `functools.cached_property` holds one lock for all the instances of a class. A call
that waits for the ledger inside it would stop every other call, the ledger's holder included.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached(Generic[Value]):  # noqa: N801 (a decorator, like `property`)
    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
