"""Redraft's tools and a workspace backend for Pydantic AI."""

import errno
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic_ai import ApprovalRequired, FunctionToolset, RunContext, Tool
from pydantic_ai.workspaces import FileEntry, WorkspaceRef

from .. import Definition, Error, Session, Toolbox
from .._threads import Job

__all__ = ["Backend", "toolset"]

_T = TypeVar("_T")
_NUMBERS = {
    "is_a_directory": errno.EISDIR,
    "not_a_directory": errno.ENOTDIR,
    "not_found": errno.ENOENT,
    "already_exists": errno.EEXIST,
    "too_large": errno.EFBIG,
    "invalid_input": errno.EINVAL,
    **dict.fromkeys(["protected", "excluded", "outside_workspace", "approval_required"], errno.EACCES),
}


def toolset(source: Session | Toolbox) -> FunctionToolset[Any]:
    """A toolbox's tools, or the default ones on a session. A call that needs approval is deferred with its diff."""
    tools = source if isinstance(source, Toolbox) else Toolbox(source)

    def adapt(tool: Definition) -> Tool[Any]:
        def answer(call_id: str, is_approved: bool, arguments: dict[str, Any]) -> str:
            if not is_approved and (held := tools.hold(call_id, tool.name, arguments)):
                patch = held.diff.patch().decode(errors="replace")
                raise ApprovalRequired({"reason": held.reason, "flags": held.to_dict()["flags"], "diff": patch})
            return tools.resume(call_id, tool.name, arguments).text

        async def call(context: RunContext[Any], /, **arguments: Any) -> str:
            return await Job().run(lambda: answer(context.tool_call_id or "", context.tool_call_approved, arguments))

        writes = tool.risk != "read_only"
        return Tool.from_schema(call, tool.name, tool.description, tool.schema, takes_ctx=True, sequential=writes)

    return FunctionToolset([adapt(tool) for tool in tools.definitions()])


class Backend:
    """A workspace of files, with no commands. Each change is a step, and the policy's refusal is a `PermissionError`."""

    def __init__(self, session: Session) -> None:
        self._session, self._root = session, session.workspace.root

    @property
    def ref(self) -> WorkspaceRef:
        return WorkspaceRef(provider="redraft", id=str(self._root))

    @property
    def workspace_platform(self) -> Any:
        return "windows" if os.name == "nt" else "posix"

    async def _run(self, path: str, work: Callable[[], _T]) -> _T:
        try:
            return await Job().run(work)
        except Error as error:
            # Python wants a directory that is made over a file to be `FileExistsError`.
            kind = error.code if error.code == "already_exists" else error.reason or error.code
            raise OSError(_NUMBERS.get(kind, errno.EIO), f"{error.message}. {error.hint}", path) from error

    def _entry(self, path: str) -> FileEntry:
        found = self._session.stat(path)
        if found is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        size = found.size if found.is_file and not found.is_secret else None
        return FileEntry(name=os.path.basename(path), path=path, is_dir=found.is_dir, size=size)

    async def working_dir(self) -> str:
        return str(self._root)

    async def realpath(self, path: str) -> str:
        return await Job().run(lambda: os.path.realpath(self._root / path))

    async def read_bytes(self, path: str) -> bytes:
        return await self._run(path, lambda: self._session.read(path).bytes)

    async def write_bytes(self, path: str, data: bytes) -> None:
        await self._run(path, lambda: self._session.write(path, data))

    async def stat(self, path: str) -> FileEntry:
        return await self._run(path, lambda: self._entry(path))

    async def exists(self, path: str) -> bool:
        try:
            await self.stat(path)
        except (FileNotFoundError, PermissionError):
            return False
        return True

    async def list_dir(self, path: str) -> Sequence[FileEntry]:
        def describe(name: str) -> FileEntry:
            try:
                return self._entry(os.path.join(path, name))
            except (Error, FileNotFoundError):
                # It is a link that leads nowhere, or nowhere that may be seen.
                return FileEntry(name=name, path=os.path.join(path, name), is_dir=False, size=None)

        return await self._run(path, lambda: [describe(it.name) for it in self._session.list(path) if not it.is_secret])

    async def make_dir(self, path: str) -> None:
        await self._run(path, lambda: self._session.create_dir(path))

    async def remove(self, path: str) -> None:
        if self._root.is_relative_to(os.path.normpath(self._root / path)):
            raise ValueError(f"{path} is or holds the working directory")
        await self._run(path, lambda: self._session.delete(path, recursive=True))

    async def move(self, src: str, dst: str) -> None:
        def replace() -> None:
            with self._session.with_tool("move").transaction() as step:
                if self._session.stat(dst):
                    step.delete(dst)
                step.rename(src, dst)

        await self._run(src, replace)
