"""Sessions and tools for asyncio. Each call runs on a thread, so the event loop goes on.

A cancelled call is not cut short: it finishes or fails as a whole, and only then is `CancelledError` raised. One that
is waiting for an approver is refused at once.
"""

import asyncio
import copy
import functools
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from types import TracebackType
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from ._native import (
    Answer,
    ApprovalRequest,
    Definition,
    Observation,
    Observed,
    Outcome,
    Proposal,
    Reply,
    Session,
    Toolbox,
    Transaction,
    Workspace,
)
from ._plugins import Deny
from ._threads import Job

__all__ = ["AsyncObservation", "AsyncSession", "AsyncToolbox", "AsyncTransaction"]

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Decision = bool | Deny | dict[str, Any] | None
_Approver = Callable[[ApprovalRequest], _Decision | Awaitable[_Decision]]


def _awaitable(method: Callable[Concatenate[Any, _P], _T]) -> Callable[Concatenate[Any, _P], Coroutine[Any, Any, _T]]:
    async def call(self: Any, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await Job().run(lambda: method(self.sync, *args, **kwargs))

    functools.update_wrapper(call, method)
    return call


def _derived(method: Callable[Concatenate[Session, _P], Session]) -> Callable[Concatenate[Any, _P], "AsyncSession"]:
    return lambda self, /, *args, **kwargs: AsyncSession(method(self.sync, *args, **kwargs))


class AsyncTransaction:
    """A `Transaction` whose calls are awaited, for `async with`."""

    def __init__(self, transaction: Transaction) -> None:
        self.sync = transaction

    create = _awaitable(Transaction.create)
    write = _awaitable(Transaction.write)
    replace = _awaitable(Transaction.replace)
    edit = _awaitable(Transaction.edit)
    patch = _awaitable(Transaction.patch)
    set_mode = _awaitable(Transaction.set_mode)
    create_dir = _awaitable(Transaction.create_dir)
    delete = _awaitable(Transaction.delete)
    rename = _awaitable(Transaction.rename)
    require_version = _awaitable(Transaction.require_version)
    read = _awaitable(Transaction.read)
    commit = _awaitable(Transaction.commit)
    discard = _awaitable(Transaction.discard)

    @property
    def outcome(self) -> Outcome:
        """What the commit did."""
        return self.sync.outcome

    async def __aenter__(self) -> "AsyncTransaction":  # noqa: PYI034 (Python 3.10 has no Self)
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None, /
    ) -> None:
        await Job().run(lambda: self.sync.__exit__(kind, error, trace))


class AsyncObservation:
    """An `Observation`, for `async with`."""

    def __init__(self, observation: Observation) -> None:
        self._observation = observation

    @property
    def result(self) -> Observed:
        """What was recorded."""
        return self._observation.result

    async def __aenter__(self) -> "AsyncObservation":  # noqa: PYI034 (Python 3.10 has no Self)
        try:
            await Job().run(self._observation.__enter__)
        except asyncio.CancelledError:
            # Left open, it would take all that changes later for its own.
            await self.__aexit__(None, None, None)
            raise
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None, /
    ) -> None:
        await Job().run(lambda: self._observation.__exit__(kind, error, trace))


class AsyncSession:
    """A `Session` whose calls are awaited. `sync` is the session that it wraps."""

    def __init__(self, session: Session) -> None:
        self.sync = session

    @property
    def workspace(self) -> Workspace:
        """The workspace that it belongs to."""
        return self.sync.workspace

    @property
    def name(self) -> str | None:
        """Its name, unless this handle follows the current session."""
        return self.sync.name

    with_tool = _derived(Session.with_tool)
    with_actor = _derived(Session.with_actor)
    with_turn = _derived(Session.with_turn)
    with_request_id = _derived(Session.with_request_id)
    with_approval = _derived(Session.with_approval)
    with_all_sessions = _derived(Session.with_all_sessions)
    with_dry_run = _derived(Session.with_dry_run)

    create = _awaitable(Session.create)
    write = _awaitable(Session.write)
    replace = _awaitable(Session.replace)
    edit = _awaitable(Session.edit)
    patch = _awaitable(Session.patch)
    set_mode = _awaitable(Session.set_mode)
    create_dir = _awaitable(Session.create_dir)
    delete = _awaitable(Session.delete)
    rename = _awaitable(Session.rename)
    read = _awaitable(Session.read)
    undo = _awaitable(Session.undo)
    redo = _awaitable(Session.redo)
    rollback = _awaitable(Session.rollback)
    revert = _awaitable(Session.revert)
    squash = _awaitable(Session.squash)
    info = _awaitable(Session.info)
    status = _awaitable(Session.status)
    log = _awaitable(Session.log)
    show = _awaitable(Session.show)
    diff = _awaitable(Session.diff)
    start = _awaitable(Session.start)
    start_isolated = _awaitable(Session.start_isolated)
    switch = _awaitable(Session.switch)
    discard = _awaitable(Session.discard)
    has_made = _awaitable(Session.has_made)
    checkpoint = _awaitable(Session.checkpoint)
    disown = _awaitable(Session.disown)
    adopt = _awaitable(Session.adopt)
    diff_between = _awaitable(Session.diff_between)
    turns = _awaitable(Session.turns)
    refusals = _awaitable(Session.refusals)
    blame = _awaitable(Session.blame)
    why = _awaitable(Session.why)
    comments = _awaitable(Session.comments)
    add_comment = _awaitable(Session.add_comment)
    resolve_comment = _awaitable(Session.resolve_comment)
    reopen_comment = _awaitable(Session.reopen_comment)
    edit_comment = _awaitable(Session.edit_comment)
    delete_comment = _awaitable(Session.delete_comment)
    publish = _awaitable(Session.publish)
    publish_notes = _awaitable(Session.publish_notes)
    fetch = _awaitable(Session.fetch)
    stat = _awaitable(Session.stat)
    list = _awaitable(Session.list)
    glob = _awaitable(Session.glob)
    grep = _awaitable(Session.grep)

    async def in_own_tree(self) -> "AsyncSession":
        """A handle in the session's own work tree."""
        return AsyncSession(await Job().run(self.sync.in_own_tree))

    def transaction(self) -> AsyncTransaction:
        """Begins a step of several edits."""
        return AsyncTransaction(self.sync.transaction())

    def observe(self, description: str) -> AsyncObservation:
        """For an `async with` block whose changes become one step that can be undone."""
        return AsyncObservation(self.sync.observe(description))


class AsyncToolbox:
    """A `Toolbox` whose calls are awaited. `approver` runs in the event loop, and may be async."""

    def __init__(
        self,
        session: AsyncSession,
        tools: Literal["default", "kortix", "kedi", "anthropic", "codex"] = "default",
        *,
        profile: Literal["filesystem", "readonlyfs"] = "filesystem",
        only: Sequence[str] | None = None,
        approver: _Approver | None = None,
        preview: bool = False,
    ) -> None:
        self._tools = Toolbox(session.sync, tools, profile=profile, only=only, preview=preview)
        self._approver = approver

    def with_session(self, session: AsyncSession) -> "AsyncToolbox":
        """The same tools and settings, on another session handle."""
        other = copy.copy(self)
        other._tools = self._tools.with_session(session.sync)
        return other

    def definitions(self, *, strict: bool = False) -> list[Definition]:
        """The tools on offer."""
        return self._tools.definitions(strict=strict)

    async def prepare(self, tool: str, arguments: str | Mapping[str, Any]) -> Proposal:
        """Plans a call, and gives its diff and a token. No file or ref changes."""
        return await self._run(lambda tools: tools.prepare(tool, arguments))

    async def apply(self, token: str) -> Reply:
        """Makes exactly the change that was proposed, as approved."""
        return await self._run(lambda tools: tools.apply(token))

    async def hold(self, id: str, tool: str, arguments: str | Mapping[str, Any]) -> Proposal | None:
        """If the call with this id needs approval, gives its proposal and holds it for `resume`."""
        return await self._run(lambda tools: tools.hold(id, tool, arguments))

    async def resume(self, id: str, tool: str, arguments: str | Mapping[str, Any]) -> Answer:
        """Like `answer`, except that a held call is applied as approved."""
        return await self._run(lambda tools: tools.resume(id, tool, arguments))

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Reply:
        """Calls one tool. A refusal raises."""
        return await self._run(lambda tools: tools.call(tool, arguments))

    async def answer(self, tool: str, arguments: str | Mapping[str, Any]) -> Answer:
        """From a model's arguments to the text that goes back to it. A failure does not raise."""
        return await self._run(lambda tools: tools.answer(tool, arguments))

    async def batch(self, calls: Sequence[tuple[str, Mapping[str, Any]]]) -> Reply:
        """Makes several calls as one step, all or none."""
        return await self._run(lambda tools: tools.batch(calls))

    async def _run(self, work: Callable[[Toolbox], _T]) -> _T:
        job, tools = Job(), self._tools
        if approver := self._approver:
            tools = tools.with_approver(lambda request: job.ask(lambda: approver(request)))
        return await job.run(lambda: work(tools))
