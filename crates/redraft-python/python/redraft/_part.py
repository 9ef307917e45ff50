from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike


@dataclass(frozen=True)
class Part:
    """Some of a session's work. Each field narrows it."""

    paths: Sequence[str | PathLike[str]] | None = None
    """Only these files or directories. They are no patterns."""
    lines: tuple[int, int] | None = None
    """Only the hunks that touch these lines, first to last, of the one path as it is on disk. A `Hunk` has its own."""
    steps: tuple[int, int] | None = None
    """Only what these steps did, first to last."""
    turn: str | None = None
    """Only what the steps of this turn did."""
