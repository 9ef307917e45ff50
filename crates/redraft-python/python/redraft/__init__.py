"""Undoable, policy-checked file edits, each a commit on a Git shadow branch.

Open a `Workspace` and take a `Session` of it. A `Toolbox` gives a model its file tools. `redraft.aio` has the same for
asyncio, and `redraft.kedi` has Kedi's functions.
"""

from ._error import Conflict, Error
from ._native import (
    Answer,
    ApprovalRequest,
    Change,
    Collected,
    Contents,
    Definition,
    Diff,
    FileDiff,
    Flag,
    Landed,
    Merge,
    MergeRequest,
    Observation,
    Observed,
    Outcome,
    Reply,
    Session,
    SessionInfo,
    Status,
    Step,
    Toolbox,
    Transaction,
    Uncovered,
    Workspace,
    __version__,
)
from ._plugins import Ask, Deny, MergeProvider, Rule

__all__ = [
    "Answer",
    "ApprovalRequest",
    "Ask",
    "Change",
    "Collected",
    "Conflict",
    "Contents",
    "Definition",
    "Deny",
    "Diff",
    "Error",
    "FileDiff",
    "Flag",
    "Landed",
    "Merge",
    "MergeProvider",
    "MergeRequest",
    "Observation",
    "Observed",
    "Outcome",
    "Reply",
    "Rule",
    "Session",
    "SessionInfo",
    "Status",
    "Step",
    "Toolbox",
    "Transaction",
    "Uncovered",
    "Workspace",
    "__version__",
]
