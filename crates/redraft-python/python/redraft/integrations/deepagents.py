"""A backend for deepagents, whose file tools then pass the policy and can be undone."""

import base64
import mimetypes
import re
import tempfile
from datetime import datetime, timezone

from deepagents.backends import FilesystemBackend, protocol
from deepagents.backends.utils import slice_read_response
from langgraph.config import get_config
from langgraph.types import interrupt

from .. import Entry, Error, Outcome, Session, Toolbox

__all__ = ["Backend"]

_FAILURES = {
    "is_a_directory": protocol.IS_DIRECTORY,
    "not_found": protocol.FILE_NOT_FOUND,
    **dict.fromkeys(["protected", "excluded", "outside_workspace", "approval_required"], protocol.PERMISSION_DENIED),
}


def _real(path: str | None) -> str:
    return "./" + (path or "").lstrip("/")


def _is_scratch(path: str | None) -> bool:
    """Whether deepagents itself keeps something there, which does not belong in the project."""
    return _real(path).split("/")[1] in {"large_tool_results", "conversation_history"}


def _info(entry: Entry) -> protocol.FileInfo:
    path, modified = f"/{entry.path}{'/' if entry.is_dir else ''}", datetime.fromtimestamp(entry.modified, timezone.utc)
    return {"path": path, "is_dir": entry.is_dir, "size": entry.size, "modified_at": modified.isoformat()}


def _failure(error: Error) -> str:
    return _FAILURES.get(error.reason or error.code, error.text)


class Backend(protocol.BackendProtocol):
    """The workspace's root is `/`.

    A change that needs approval is refused. With `ask`, it interrupts the graph instead, which then needs a
    checkpointer. Resume it with `True` to approve, and with anything else to refuse; a string is the reason.
    """

    def __init__(self, session: Session, *, ask: bool = False) -> None:
        self._session, self._asks = session, ask
        self._tools, self._directories = Toolbox(session), Toolbox(session, "kedi")
        self._editor = Toolbox(session, "anthropic")
        self._scratch_folder = tempfile.TemporaryDirectory(prefix="redraft-")
        self._scratch = FilesystemBackend(self._scratch_folder.name, virtual_mode=True)

    def _make(self, tools: Toolbox, tool: str, **arguments: object) -> Outcome | None:
        # A task keeps its namespace when it is resumed.
        call_id = get_config()["configurable"]["checkpoint_ns"] if self._asks else ""
        if self._asks and (held := tools.hold(call_id, tool, arguments)):
            verdict = interrupt({"reason": held.reason, "diff": held.diff.patch().decode(errors="replace")})
            if verdict is not True:
                hint = f"The user says: {verdict}" if isinstance(verdict, str) else "Ask the user how to go on."
                raise Error("approval_required", f"not approved: {held.reason}", hint)
        answer = tools.resume(call_id, tool, arguments)
        if answer.error:
            raise answer.error
        return answer.outcome

    def ls(self, path: str) -> protocol.LsResult:
        if _is_scratch(path):
            return self._scratch.ls(path)
        try:
            return protocol.LsResult(entries=[_info(it) for it in self._session.list(_real(path)) if not it.is_secret])
        except Error as error:
            return protocol.LsResult(error=error.text)

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> protocol.ReadResult:
        if _is_scratch(file_path):
            return self._scratch.read(file_path, offset, limit)
        path, sort = _real(file_path), mimetypes.guess_type(file_path)[0] or ""
        try:
            # This notes what the model has seen, so that a later rewrite cannot drop what a person saves meanwhile.
            page = self._tools.answer(
                "read_file", {"file_path": path, "offset": max(offset, 0) + 1, "limit": max(limit, 1)}
            )
            file = self._session.read(path)
            if page.error and sort.startswith(("image/", "audio/", "video/", "application/pdf")):
                content = base64.b64encode(file.bytes).decode()
                return protocol.ReadResult(file_data={"content": content, "encoding": "base64"})
            return slice_read_response({"content": file.text(), "encoding": "utf-8"}, offset, limit)
        except Error as error:
            return protocol.ReadResult(error=error.text)

    def grep(
        self, pattern: str, path: str | None = None, glob: str | None = None, *, max_count: int | None = None
    ) -> protocol.GrepResult:
        if _is_scratch(path):
            return self._scratch.grep(pattern, path, glob, max_count=max_count)
        literal = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", pattern)
        limit, glob = None if max_count is None else max_count + 1, "." + glob if glob and glob[0] == "/" else glob
        try:
            found = self._session.grep(literal, _real(path), glob=glob or None, limit=limit)
        except Error as error:
            return protocol.GrepResult(error=error.text)
        matches: list[protocol.GrepMatch] = [{"path": f"/{it.path}", "line": it.line, "text": it.text} for it in found]
        return protocol.GrepResult(matches=matches[:max_count], truncated=len(matches) == limit)

    def glob(self, pattern: str, path: str | None = None) -> protocol.GlobResult:
        try:
            found = self._session.glob("." + pattern if pattern.startswith("/") else pattern, _real(path))
        except Error as error:
            return protocol.GlobResult(error=error.text)
        return protocol.GlobResult(matches=[{"path": f"/{name}", "is_dir": False} for name in found])

    def write(self, file_path: str, content: str) -> protocol.WriteResult:
        if _is_scratch(file_path):
            return self._scratch.write(file_path, content)
        try:
            # One tool for new and old files, or an approval could pass from the one call to the other.
            given = {"command": "create", "path": _real(file_path), "file_text": content}
            self._make(self._editor, "str_replace_based_edit_tool", **given)
        except Error as error:
            return protocol.WriteResult(error=error.text)
        return protocol.WriteResult(path=file_path)

    def edit(self, file_path: str, old_string: str, new_string: str, replace_all: bool = False) -> protocol.EditResult:
        if _is_scratch(file_path):
            return self._scratch.edit(file_path, old_string, new_string, replace_all)
        texts = {"old_str": old_string, "new_str": new_string, "replace_all": replace_all}
        try:
            outcome = self._make(self._tools, "str_replace", file_path=_real(file_path), **texts)
        except Error as error:
            return protocol.EditResult(error=error.text)
        before = b"".join(file.before or b"" for file in (outcome.diff.files if outcome else []))
        count = before.replace(b"\r\n", b"\n").count(old_string.replace("\r\n", "\n").encode())
        return protocol.EditResult(path=file_path, occurrences=max(count, 1))

    def delete(self, file_path: str) -> protocol.DeleteResult:
        path = _real(file_path)
        try:
            found = self._session.stat(path)
            if found and found.is_dir and not (self._session.workspace.root / path).is_symlink():
                self._make(self._directories, "remove_directory", dir_path=path)
            else:
                self._make(self._tools, "delete_file", file_path=path)
        except Error as error:
            return protocol.DeleteResult(error=error.text)
        return protocol.DeleteResult(path=file_path)

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[protocol.FileUploadResponse]:
        def upload(path: str, content: bytes) -> protocol.FileUploadResponse:
            if _is_scratch(path):
                return self._scratch.upload_files([(path, content)])[0]
            try:
                self._session.write(_real(path), content)
            except Error as error:
                return protocol.FileUploadResponse(path, _failure(error))
            return protocol.FileUploadResponse(path)

        return [upload(*file) for file in files]

    def download_files(self, paths: list[str]) -> list[protocol.FileDownloadResponse]:
        def download(path: str) -> protocol.FileDownloadResponse:
            if _is_scratch(path):
                return self._scratch.download_files([path])[0]
            try:
                return protocol.FileDownloadResponse(path, self._session.read(_real(path)).bytes)
            except Error as error:
                return protocol.FileDownloadResponse(path, error=_failure(error))

        return [download(path) for path in paths]
