"""What a program can plug into a `Workspace`."""

from dataclasses import dataclass
from typing import Protocol

from ._native import FileDiff, MergeRequest


@dataclass(frozen=True)
class Ask:
    """A rule's verdict that the change needs approval. The agent and reviewers see the reason."""

    reason: str


@dataclass(frozen=True)
class Deny:
    """A rule's or an approver's verdict that the change is refused. The agent reads the reason."""

    reason: str


class Rule:
    """A check of your own, on top of the built-in policy. Subclass it, and override either method.

    A rule may be asked several times about one request, and while other writers wait. So keep it quick and free of side
    effects, and do not call Redraft from it. If it raises, the request is refused and the caller gets that exception.
    """

    name: str = "custom"
    """What its refusals carry as `Error.rule`."""

    def hides(self, path: str) -> bool:
        """Whether a path from the root, and all below it, may not be read, listed, shown in a diff or changed."""
        return False

    def judge(self, file: FileDiff) -> Ask | Deny | None:
        """Judges what an edit would make of one path; `None` lets it pass. Undo is exempt."""
        return None


class MergeProvider(Protocol):
    """A model that merges lazy edits. Its answers are never trusted, and it is never given private content."""

    @property
    def name(self) -> str:
        """The name that steps record."""

    def merge(self, request: MergeRequest, /) -> str:
        """The whole file with the edit applied. If it raises, the next merger has its turn."""
