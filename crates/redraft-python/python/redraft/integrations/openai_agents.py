"""Redraft's tools for the OpenAI Agents SDK. A call that needs approval interrupts the run."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from agents import ApplyPatchTool, FunctionTool, RunContextWrapper, apply_diff
from agents.editor import ApplyPatchOperation, ApplyPatchResult
from agents.tool_context import ToolContext

from .. import Definition, Proposal, Session, Toolbox
from .._threads import Job

__all__ = ["PatchEditor", "apply_patch_tool", "function_tools"]

_T = TypeVar("_T")


class _Queue:
    """The SDK starts one response's calls together, and each has to see those before it."""

    def __init__(self) -> None:
        self._last: asyncio.Future[None] | None = None

    async def run(self, work: Callable[[], _T]) -> _T:
        earlier, self._last = self._last, (ended := asyncio.get_running_loop().create_future())
        try:
            if earlier and not earlier.done() and earlier.get_loop() is ended.get_loop():
                await asyncio.wait([earlier])
            return await Job().run(work)
        finally:
            ended.set_result(None)


def function_tools(source: Session | Toolbox) -> list[FunctionTool]:
    """A toolbox's tools, or the default ones on a session."""
    tools = source if isinstance(source, Toolbox) else Toolbox(source)
    queue = _Queue()

    def adapt(tool: Definition) -> FunctionTool:
        async def needs_approval(_: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
            return await queue.run(lambda: tools.hold(call_id, tool.name, arguments)) is not None

        async def invoke(context: ToolContext[Any], arguments: str) -> str:
            return await queue.run(lambda: tools.resume(context.tool_call_id, tool.name, arguments).text)

        return FunctionTool(tool.name, tool.description, tool.schema, invoke, needs_approval=needs_approval)

    return [adapt(tool) for tool in tools.definitions(strict=True)]


def apply_patch_tool(session: Session) -> ApplyPatchTool:
    """OpenAI's own `apply_patch` tool, with each operation as a step."""
    editor = PatchEditor(session)
    return ApplyPatchTool(editor, needs_approval=editor.needs_approval)


def _as_call(operation: ApplyPatchOperation) -> tuple[str, dict[str, str]]:
    path, diff = operation.path, operation.diff or ""
    if operation.type == "delete_file":
        return "delete_file", {"file_path": path}
    if operation.type == "create_file":
        # A patch's `Add File` would write over a file that is there.
        return "create_file", {"file_path": path, "file_contents": apply_diff("", diff, mode="create")}
    head = [f"*** Update File: {path}", *([f"*** Move to: {operation.move_to}"] if operation.move_to else [])]
    body = diff.removesuffix("\n").removesuffix("*** End Patch").removesuffix("\n")
    has_section = any(line.startswith("*** ") and line.strip() != "*** End of File" for line in body.split("\n"))
    if has_section or any("\n" in line for line in head):
        raise ValueError("An operation changes one file. Leave the `***` headers out of its diff and its path.")
    return "apply_patch", {"input": "\n".join(["*** Begin Patch", *head, *([body] if body else []), "*** End Patch"])}


class PatchEditor:
    """An `ApplyPatchEditor`. Without `needs_approval` on its tool, an operation that needs approval is refused."""

    def __init__(self, session: Session) -> None:
        self._tools = Toolbox(session)

    def hold(self, call_id: str, operation: ApplyPatchOperation) -> Proposal | None:
        """The operation's proposal, if it needs approval."""
        try:
            call = _as_call(operation)
        except ValueError:
            return None
        return self._tools.hold(call_id, *call)

    async def needs_approval(self, _: RunContextWrapper[Any], operation: ApplyPatchOperation, call_id: str) -> bool:
        return await Job().run(lambda: self.hold(call_id, operation)) is not None

    async def _make(self, operation: ApplyPatchOperation) -> ApplyPatchResult:
        try:
            call = _as_call(operation)
        except ValueError as error:
            return ApplyPatchResult("failed", str(error))
        answer = await Job().run(lambda: self._tools.resume(operation.call_id or "", *call))
        return ApplyPatchResult("failed" if answer.error else "completed", answer.text)

    create_file = update_file = delete_file = _make
