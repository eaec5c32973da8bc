"""Refuses a second thread the use of a console, which the core runs with the GIL released.

A call that changes the console claims it. One that only looks claims nothing, and checks before
and after that no other thread has: so any number may look at once, and none can fail a run.
"""

from collections.abc import Callable
from functools import wraps
from threading import get_ident
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

IN_USE = (
    "another thread is running or changing this console; "
    "wait for its call to return, or give each thread a copy"
)


class ThreadGuard:
    """Records which thread is changing a console, and how many changes have begun."""

    def __init__(self) -> None:
        self.claims: dict[int, bool] = {}  # by thread; a second is there only to be refused
        self.changes = 0

    def begin_look(self) -> int:
        """Returns a count to give to `end_look`."""
        changes = self.changes
        if self.claims and get_ident() not in self.claims:
            raise RuntimeError(IN_USE)
        return changes

    def end_look(self, changes: int) -> None:
        if changes != self.changes:
            raise RuntimeError(IN_USE)


def changes_console(method: Method) -> Method:
    """Claims the object's `_thread_guard` for the call. The same thread may call again within."""

    @wraps(method)
    def guarded(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        guard, thread = self._thread_guard, get_ident()
        if thread in guard.claims:
            return method(self, *args, **kwargs)
        # Ctrl-C can land just after any call, as it would after a lock's acquire(). So the claim
        # is made and dropped with no call.
        try:
            guard.claims[thread] = True
            if len(guard.claims) > 1:
                raise RuntimeError(IN_USE)
            guard.changes += 1
            return method(self, *args, **kwargs)
        finally:
            del guard.claims[thread]

    return cast(Method, guarded)


def looks_at_console(method: Method) -> Method:
    """Raises instead of returning what another thread may have been changing."""

    @wraps(method)
    def guarded(self: Any) -> Any:
        changes = self._thread_guard.begin_look()
        seen = method(self)
        self._thread_guard.end_look(changes)
        return seen

    return cast(Method, guarded)
