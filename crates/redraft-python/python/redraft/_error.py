from collections.abc import Sequence
from typing import NamedTuple


class Conflict(NamedTuple):
    """A hunk that the session and someone else want in different ways."""

    id: str
    """Its key in the `resolve` option. It stays the same while the conflict does."""
    path: str
    line: int
    session: str | None
    """What the call would write there if nobody else had changed it. A secret or binary file has no text."""
    other: str | None
    """The text that is in the way."""


class Reading(NamedTuple):
    """What a lazy edit may mean."""

    id: str
    """What to pass as `reading`, with the same edit."""
    patch: str


class Error(Exception):
    """A refusal or a fault. Files and branch are as they were, unless `code` is "io" and `message` says otherwise."""

    code: str
    """What to match on, such as "stale" or "approval_required"."""
    message: str
    """The cause, for people and models. It may change between releases."""
    hint: str
    """What to do next."""
    rule: str | None
    """The policy's rule that refused the request, if any."""
    path: str | None
    """The path that it is about, from the root. Where several are refused at once, it is the first."""
    reason: str | None
    """Either "is_a_directory" or "not_a_directory", where that is what is wrong."""
    conflicts: list[Conflict]
    """The hunks that a "conflict" is about."""
    readings: list[Reading]
    """What a refused lazy edit may mean, likeliest first."""
    text: str
    """The error as a model is to read it."""

    __module__ = "redraft"

    def __init__(
        self,
        code: str,
        message: str,
        hint: str,
        rule: str | None = None,
        path: str | None = None,
        reason: str | None = None,
        conflicts: Sequence[tuple[str, str, int, str | None, str | None]] = (),
        readings: Sequence[tuple[str, str]] = (),
        text: str = "",
    ) -> None:
        super().__init__(code, message, hint, rule, path, reason, conflicts, readings, text)
        self.readings = [Reading(*reading) for reading in readings]
        self.conflicts = [Conflict(*conflict) for conflict in conflicts]
        self.code, self.message, self.hint = code, message, hint
        self.rule, self.path, self.reason = rule, path, reason
        self.text = text or str(self)

    def __str__(self) -> str:
        return f"error[{self.code}]: {self.message}\nhint: {self.hint}"
