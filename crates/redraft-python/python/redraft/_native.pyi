import builtins
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from types import TracebackType
from typing import Any, Generic, Literal, TypeAlias, TypeVar, final, type_check_only

from typing_extensions import Self

from ._error import Error
from ._part import Part
from ._plugins import Deny, MergeProvider, Rule

_T = TypeVar("_T")
_Path: TypeAlias = str | PathLike[str]
_Sides: TypeAlias = Mapping[str, Literal["session", "other", "both"]] | None
_Approver: TypeAlias = Callable[[ApprovalRequest], bool | Deny | dict[str, Any] | None]

__version__: str

def _run_command(arguments: Sequence[str]) -> None: ...

@final
class Workspace:
    """A directory whose files are edited through Redraft. Opening one writes nothing."""

    def __new__(
        cls,
        root: _Path,
        *,
        policy: Mapping[str, Any] | None = None,
        durability: Literal["full", "relaxed"] | None = None,
        providers: Sequence[MergeProvider] | None = None,
        rules: Sequence[Rule] | None = None,
    ) -> Workspace:
        """The workspace whose root is exactly `root`: a Git work tree, a folder inside one, or a plain folder.

        `policy` has the keys of `redraft.toml`, and `containment`. The repository's own file can only tighten it.
        `providers` merge lazy edits in place of those that the environment has keys for; `[]` sends nothing out.
        """

    @staticmethod
    def discover(
        directory: _Path,
        *,
        policy: Mapping[str, Any] | None = None,
        durability: Literal["full", "relaxed"] | None = None,
        providers: Sequence[MergeProvider] | None = None,
        rules: Sequence[Rule] | None = None,
    ) -> Workspace:
        """The whole work tree that holds `directory`, or `directory` itself if there is none."""

    @property
    def root(self) -> Path:
        """The absolute path that relative paths start from, and that no edit leaves."""

    def session(self, name: str) -> Session:
        """The session called `name`, which its first edit starts. A name is 1 to 64 of `A-Z a-z 0-9 . _ -`."""

    def current_session(self) -> Session:
        """Whichever session is the work tree's current one at the time of each call. An edit starts one if need be."""

    def sessions(self) -> list[SessionInfo]:
        """Every session of the repository."""

    def doctor(self) -> Health:
        """Checks all that is stored. Damage is a finding, and does not raise."""

    def prompt(self, turn: str) -> str | None:
        """The prompt that began a turn, if a harness's hook has recorded it in this clone."""

    def take_warnings(self) -> list[str]:
        """What recovery from a crash, or an automatic gc, has had to report, and no result has carried yet."""

    def gc(self, *, keep_days: int | None = None, dry_run: bool = False) -> Collected:
        """Expires old closed sessions, and packs Redraft's objects. Open sessions keep every step."""

@type_check_only
class _Edits(Generic[_T]):
    def create(self, path: _Path, content: str | bytes, *, mode: int | None = None) -> _T:
        """Makes a new file, with its directories. An existing one is "already_exists"."""

    def write(self, path: _Path, content: str | bytes, *, mode: int | None = None, if_version: str | None = None) -> _T:
        """Stores `content` byte for byte, a `str` as UTF-8. With `if_version`, any other version is "stale"."""

    def replace(self, path: _Path, old: str, new: str, *, all: bool = False) -> _T:
        """Replaces the one occurrence of `old`, or all. The file keeps its encoding, line endings and mode."""

    def edit(
        self,
        path: _Path,
        code: str,
        *,
        instructions: str = "",
        merger: Literal["auto", "provider", "local", "local-first"] = "auto",
        model: str | None = None,
        reading: str | None = None,
    ) -> _T:
        """Merges a lazy edit: changed lines with some context, and `# ... existing code ...` for the rest."""

    def patch(self, patch: str | bytes) -> _T:
        """Applies a unified diff or a V4A patch, to any number of files."""

    def set_mode(self, path: _Path, mode: int) -> _T:
        """Sets a file's permission bits, such as `0o755`."""

    def create_dir(self, path: _Path) -> _T:
        """Makes a directory and its parents. One that exists is fine."""

    def delete(self, path: _Path, *, recursive: bool = False) -> _T:
        """Deletes a file or a link or, with `recursive`, a directory."""

    def rename(self, source: _Path, target: _Path) -> _T:
        """Moves a file, link or directory, and makes the target's parents. The target must not exist."""

@final
class Session(_Edits[Outcome]):
    """A named line of work. Each edit is one step. The `with_*` methods give another handle to the same session."""

    @property
    def workspace(self) -> Workspace: ...
    @property
    def name(self) -> str | None:
        """Its name, unless this handle follows the current session."""

    def with_tool(self, tool: str) -> Session:
        """Its steps name the tool that made them."""

    def with_actor(self, actor: str) -> Session:
        """Its steps name who made them."""

    def with_turn(self, id: str) -> Session:
        """Its steps belong to one turn, for `undo(turn=True)`. `id` goes into the commits, so do not pass a prompt."""

    def with_request_id(self, id: str) -> Session:
        """Its edit, undo or squash is made once however often it is sent. A repeat returns the first result.

        An id is remembered for seven days, even if the session's name is used again, so choose ids that never recur.
        """

    def has_made(self, request_id: str) -> bool:
        """Whether the edit, undo or squash with this request id has been made."""

    def with_approval(self) -> Session:
        """Its sensitive calls, such as reading or writing `.env`, are approved."""

    def with_dry_run(self) -> Session:
        """Its calls say what they would do, and write nothing."""

    def transaction(self) -> Transaction:
        """Begins a step of several edits."""

    def read(self, path: _Path) -> Contents:
        """Reads a whole file. A secret needs approval."""

    def undo(self, *, turn: bool = False, force: bool = False, resolve: _Sides = None) -> Outcome:
        """Takes back the latest own step, or turn. Others' lines stay; if they are in the way it is a "conflict".

        `resolve` then chooses a side for each of the error's `conflicts`, by its id.
        `force` saves them as an outside step, and restores the file whole.
        """

    def redo(self, *, force: bool = False, resolve: _Sides = None) -> Outcome:
        """Brings back what the latest undo, rollback or revert took."""

    def rollback(
        self,
        step: int,
        *,
        paths: Sequence[_Path] | None = None,
        lines: tuple[int, int] | None = None,
        if_version: str | None = None,
        from_session: str | None = None,
        force: bool = False,
        resolve: _Sides = None,
    ) -> Outcome:
        """Takes back every own step after `step`. Step 0 is the start of the session, even before its first edit.

        With one path, `lines` limits it to the hunks that touch those, and any version but `if_version` is "stale".
        `from_session` takes back another session's steps, even a landed one's, as a step of this one.
        """

    def revert(
        self,
        step: int | None = None,
        last: int | None = None,
        *,
        turn: str | None = None,
        paths: Sequence[_Path] | None = None,
        lines: tuple[int, int] | None = None,
        if_version: str | None = None,
        from_session: str | None = None,
        force: bool = False,
        resolve: _Sides = None,
    ) -> Outcome:
        """Takes back one own step, those from `step` to `last`, or those of a `turn`. The later ones stay."""

    def disown(self, part: Part) -> Outcome:
        """Says that a part is not the session's work. No file changes."""

    def adopt(self, part: Part) -> Outcome:
        """Says that the outside or unsure changes in a part are the session's work. No file changes."""

    def squash(
        self,
        message: str | None = None,
        *,
        branch: str | None = None,
        parts: Sequence[Part] | None = None,
        until: int | None = None,
        check: str | None = None,
        keep_open: bool = False,
        by_turn: bool = False,
        prompts: bool = False,
        include_outside: bool = False,
        no_verify: bool = False,
        resolve: _Sides = None,
    ) -> Landed:
        """Lands the net change as one commit, by default on the branch that it started on, and closes the session.

        It stays open if `parts` or `until`, which is the last step to land, leave some of its work. `check` is a shell
        command that must pass in a checkout of exactly what would land.
        """

    def turns(self) -> builtins.list[Turn]:
        """Its turns that have steps, oldest first."""

    def refusals(self) -> builtins.list[Refusal]:
        """What the policy and the verifier have refused, oldest first."""

    def blame(self, path: _Path) -> builtins.list[BlameLine]:
        """Who wrote each line of a text file."""

    def why(self, path: _Path, line: int) -> Why:
        """Who wrote a line, counted from 1, in any session and whether it has landed or not."""

    def comments(self) -> builtins.list[Comment]:
        """The reviewers' comments, oldest first, done or not."""

    def add_comment(
        self,
        path: _Path,
        line: int,
        text: str,
        *,
        last_line: int | None = None,
        step: int | None = None,
        removed: bool = False,
    ) -> Comment:
        """Leaves a comment for the agent on a line, counted from 1, or on those up to `last_line`.

        With `step` they are counted in that step's diff, and with `removed` on the old side of it or of the net change.
        """

    def reopen_comment(self, id: int) -> Comment:
        """Marks a comment as not done."""

    def edit_comment(self, id: int, text: str) -> Comment:
        """Gives a comment another text."""

    def delete_comment(self, id: int) -> None:
        """Deletes a comment. The others keep their numbers."""

    def resolve_comment(self, id: int) -> Comment:
        """Marks a comment as done."""

    def publish(self, remote: str = "origin", *, name: str | None = None) -> Published:
        """Pushes its own steps, without other people's lines, private files or prompts."""

    def publish_notes(self, remote: str = "origin") -> int:
        """Pushes the notes of who wrote the landed lines, and gives how many commits have one."""

    def fetch(self, remote: str = "origin") -> Fetched:
        """Fetches the published session of this name or, on a handle without one, all of them."""

    def stat(self, path: _Path) -> Entry | None:
        """What is at a path, if anything. A link is followed."""

    def list(self, path: _Path = ...) -> builtins.list[Entry]:
        """What is in a directory, by default the root, less what the policy protects or denies."""

    def glob(self, pattern: str, path: _Path | None = None, *, limit: int | None = None) -> builtins.list[str]:
        """The files that match, less the ignored, secret and denied ones. Without a slash it matches at any depth."""

    def grep(
        self, pattern: str, path: _Path | None = None, *, glob: str | None = None, limit: int | None = None
    ) -> builtins.list[Match]:
        """The lines that match a regular expression, in the text files that `glob` could find and anyone may read."""

    def with_all_sessions(self) -> Session:
        """Its `status`, `diff` and `squash` take every open session of the work tree as one change."""

    def in_own_tree(self) -> Session:
        """A handle in the session's own work tree, with this workspace's policy, rules and providers."""

    def info(self) -> SessionInfo | None:
        """The session at a glance, unless it has not started."""

    def status(self) -> Status:
        """Its state and the files of its net change."""

    def log(self) -> builtins.list[Step]:
        """Its steps, oldest first."""

    def show(self, step: int) -> tuple[Step, Diff]:
        """One step, and what it changed."""

    def diff(self, part: Part | None = None) -> Diff:
        """The net change, or that of a part, without other people's lines."""

    def diff_between(self, first: int, second: int) -> Diff:
        """The difference between the commits of two steps, outside changes included."""

    def start(self) -> SessionInfo:
        """Starts the session at HEAD and makes it the current one. One that is open is "already_exists"."""

    def start_isolated(self, place: _Path | None = None, *, with_changes: bool = False) -> SessionInfo:
        """Like `start`, in a new work tree. `in_own_tree` edits there. `with_changes` copies uncommitted files to it."""

    def switch(self) -> SessionInfo:
        """Makes this open session the work tree's current one. No file changes."""

    def discard(self, *, remove: bool = False) -> SessionInfo:
        """Closes the session without landing it. Its files stay as they are, unless you `rollback(0)` first.

        `remove` saves and removes its isolated work tree too.
        """

    def checkpoint(self) -> Observed:
        """Saves what is on disk now as an outside step."""

    def observe(self, description: str) -> Observation:
        """For a `with` block whose changes, such as a command's, become one step that can be undone."""

@final
class Observation:
    """All that changes during the block counts as the session's work, even what a person saves meanwhile.

    It is recorded even if the block raises, and judged by the policy only then. Ignored files are not covered.
    """

    @property
    def result(self) -> Observed:
        """What was recorded."""

    def __enter__(self) -> Observation: ...
    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None, /
    ) -> None: ...

@final
class Transaction(_Edits[None]):
    """Edits that become one step, or none. A `with` block commits it, or discards it if the block raises.

    Each edit sees the ones before it. After a failed edit it cannot be committed.
    """

    def require_version(self, path: _Path, version: str) -> None:
        """Has the transaction be "stale" unless the file has this version."""

    def read(self, path: _Path) -> Contents:
        """A file as the edits so far leave it. If it then changes or appears, a `write` or `delete` is "stale"."""

    def commit(self) -> Outcome:
        """Writes the edits as one step."""

    def discard(self) -> None:
        """Ends it without writing anything."""

    @property
    def outcome(self) -> Outcome:
        """What the commit did."""

    def __enter__(self) -> Transaction: ...
    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None, /
    ) -> None: ...

@final
class Toolbox:
    """The tools of one set, for a model. A call that changes files is one step of the session."""

    def __new__(
        cls,
        session: Session,
        tools: Literal["default", "kortix", "kedi", "anthropic", "codex"] = "default",
        *,
        profile: Literal["filesystem", "readonlyfs"] = "filesystem",
        only: Sequence[str] | None = None,
        approver: _Approver | None = None,
        preview: bool = False,
    ) -> Toolbox:
        """`approver` is asked about each sensitive call, and answers `True`, `False`, `Deny` or other arguments.

        `only` names the tools to offer. With `preview`, writing an HTML file starts a server on loopback, whose URL
        the model is told. It lasts as long as the process.
        """

    def with_session(self, session: Session) -> Toolbox:
        """The same tools and settings, on another session handle."""

    def with_approver(self, approver: _Approver) -> Toolbox:
        """The same tools, with another approver."""

    def direct(self) -> Toolbox:
        """The tools as a program's own functions: no approver is asked, and a patch that Kedi would reject raises."""

    def definitions(self, *, strict: bool = False) -> list[Definition]:
        """The tools on offer. With `strict`, their schemas are for OpenAI's strict mode."""

    def prepare(self, tool: str, arguments: str | Mapping[str, Any]) -> Proposal:
        """Plans a call, and gives its diff and a token. No file or ref changes. What the policy forbids raises."""

    def apply(self, token: str) -> Reply:
        """Makes exactly the change that was proposed, as approved, in this process or a later one.

        It is "stale" if it would now differ, and "not_found" if the token is used or expired.
        """

    def hold(self, id: str, tool: str, arguments: str | Mapping[str, Any]) -> Proposal | None:
        """If the call with this id needs approval, gives its proposal, which has no token, and holds it for `resume`."""

    def resume(self, id: str, tool: str, arguments: str | Mapping[str, Any]) -> Answer:
        """Like `answer`, except that a held call is applied as approved. Call it only once the call may run."""

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Reply:
        """Calls one tool. A refusal raises."""

    def answer(self, tool: str, arguments: str | Mapping[str, Any]) -> Answer:
        """From a model's arguments, as JSON or parsed, to the text that goes back to it. A failure does not raise."""

    def batch(self, calls: Sequence[tuple[str, Mapping[str, Any]]]) -> Reply:
        """Makes several calls as one step, all or none."""

@final
class Hooks:
    """Answers a harness's hook events as `redraft hook` does, under a workspace's own policy and rules."""

    def __new__(
        cls, workspace: Workspace, harness: Literal["claude-code", "codex", "gemini", "opencode"] = "claude-code"
    ) -> Hooks: ...
    @property
    def events(self) -> list[str]:
        """The names of the events that it is to be given."""

    def answer(self, event: Mapping[str, Any]) -> dict[str, Any]:
        """The reply to one event's payload. A failure before a tool is a reply that denies it."""

    def session(self, conversation: str) -> Session:
        """The session that the conversation with this `session_id` works in."""

@type_check_only
class _Record:
    """A read-only result. It can be pickled."""

    def __new__(cls, pickled: dict[str, Any], /) -> Self: ...

@type_check_only
class _Json(_Record):
    def to_dict(self) -> dict[str, Any]:
        """Plain data, for `json.dumps`."""

@final
class Change(_Json):
    """One changed path."""

    @property
    def path(self) -> str: ...
    @property
    def kind(self) -> str:
        """One of "created", "modified" or "deleted"."""

    @property
    def directory(self) -> bool: ...
    @property
    def version(self) -> str | None:
        """The version that an edit left, unless the file is gone or secret."""

    @property
    def private(self) -> str | None:
        """Why it is kept out of Git: "secret", "credential", "ignored", "denied", "nested", "outside" or "copied"."""

@final
class Merge(_Json):
    """How a lazy edit was merged."""

    @property
    def merger(self) -> str:
        """Either "local", or the provider's name."""

    @property
    def verification(self) -> str:
        """Either "verified", or "repaired" if the model's changes elsewhere were dropped."""

    @property
    def repairs(self) -> list[str]: ...

@final
class Outcome(_Json):
    """What an edit, undo, redo, rollback or revert did."""

    @property
    def session(self) -> str: ...
    @property
    def step(self) -> int | None:
        """There is none after a dry run, or if nothing changed."""

    @property
    def commit(self) -> str | None: ...
    @property
    def subject(self) -> str | None: ...
    @property
    def changes(self) -> list[Change]: ...
    @property
    def merges(self) -> list[Merge]: ...
    @property
    def warnings(self) -> list[str]: ...
    @property
    def diff(self) -> Diff: ...

@final
class Contents(_Record):
    """A file that was read."""

    @property
    def path(self) -> str: ...
    @property
    def bytes(self) -> builtins.bytes: ...
    @property
    def version(self) -> str:
        """The BLAKE3 hash of its bytes."""

    def text(self) -> str:
        """Its text, from UTF-8 or from UTF-16 with a byte-order mark. Another encoding is "invalid_input"."""

@final
class Diff(_Record):
    """Some changes, with their content."""

    @property
    def files(self) -> list[FileDiff]: ...
    def patch(self) -> bytes:
        """A patch that `git apply` takes."""

@final
class FileDiff(_Record):
    """One path's change, with its content."""

    @property
    def change(self) -> Change: ...
    @property
    def before(self) -> bytes | None: ...
    @property
    def after(self) -> bytes | None: ...
    @property
    def withheld(self) -> bool:
        """Whether the content is left out because it is private."""

    @property
    def entangled(self) -> bool:
        """Whether someone has since altered these lines."""

    @property
    def modes(self) -> tuple[int | None, int | None]:
        """The old and the new permission bits."""

    def hunks(self) -> str:
        """The changed lines as text, from the first `@@` on."""

    @property
    def hunk_list(self) -> list[Hunk]:
        """The hunks as values. A binary or withheld file has none."""

@final
class Step(_Json):
    """One commit on a session's shadow branch."""

    @property
    def number(self) -> int: ...
    @property
    def commit(self) -> str: ...
    @property
    def own(self) -> bool:
        """Whether the session did it, as opposed to finding it on disk."""

    @property
    def kind(self) -> str:
        """One of "edit", "outside", "undo", "redo", "rollback", "revert", "disown" or "adopt"."""

    @property
    def time(self) -> int:
        """In seconds since 1970."""

    @property
    def subject(self) -> str: ...
    @property
    def tool(self) -> str | None: ...
    @property
    def actor(self) -> str | None: ...
    @property
    def turn(self) -> str | None: ...
    @property
    def instructions(self) -> str | None:
        """What its lazy edits were said to be for."""

    @property
    def command(self) -> str | None:
        """What it observed."""

    @property
    def approved(self) -> bool: ...
    @property
    def observed(self) -> bool: ...
    @property
    def flags(self) -> list[Flag]: ...
    @property
    def merges(self) -> list[Merge]: ...
    @property
    def changes(self) -> list[Change]: ...
    @property
    def unsure(self) -> bool:
        """For an outside step, whether a command of the session's may as well have made it."""

@final
class Flag(_Json):
    """A path, and the rule of the policy that objects to its change."""

    @property
    def path(self) -> str: ...
    @property
    def rule(self) -> str: ...

@final
class Uncovered(_Json):
    """A path that a scan did not save, so that changes to it cannot be taken back."""

    @property
    def path(self) -> str: ...
    @property
    def reason(self) -> str: ...

@final
class Observed(_Json):
    """What a checkpoint or an observation left on record."""

    @property
    def outcome(self) -> Outcome: ...
    @property
    def flags(self) -> list[Flag]: ...
    @property
    def uncovered(self) -> list[Uncovered]: ...

@final
class SessionInfo(_Json):
    """A session at a glance."""

    @property
    def name(self) -> str: ...
    @property
    def state(self) -> str:
        """One of "open", "squashed", "dropped" or "fetched"."""

    @property
    def current(self) -> bool: ...
    @property
    def step_count(self) -> int:
        """Also the number of its latest step, to roll back to later."""

    @property
    def base(self) -> str | None: ...
    @property
    def branch(self) -> str | None: ...
    @property
    def started(self) -> int: ...
    @property
    def landed(self) -> str | None:
        """The commit that its squash made."""

    @property
    def work_tree(self) -> str | None:
        """An isolated session's own work tree."""

@final
class Status(_Json):
    """A session and its net change."""

    @property
    def info(self) -> SessionInfo | None: ...
    @property
    def changes(self) -> list[Change]: ...
    @property
    def entangled(self) -> list[str]:
        """The files in which someone has since altered the session's own lines."""

    @property
    def refusal_count(self) -> int: ...
    @property
    def unfinished_count(self) -> int:
        """How many commands were not seen to end."""

    @property
    def unsure(self) -> list[str]:
        """Files with changes that may be the session's or not. They neither land nor are undone until adopted."""

    @property
    def unsure_steps(self) -> list[Mention]: ...
    @property
    def overwritten(self) -> list[str]:
        """Files from which the session has removed someone's uncommitted lines."""

    @property
    def overwritten_steps(self) -> list[Mention]: ...
    @property
    def other_sessions(self) -> list[str]:
        """The work tree's other open sessions."""

    @property
    def session_names(self) -> list[str]:
        """The sessions that it is about."""

@final
class Landed(_Json):
    """What a squash did."""

    @property
    def session(self) -> str: ...
    @property
    def branch(self) -> str: ...
    @property
    def commit(self) -> str | None:
        """There is none after a dry run, or if there was nothing to land; the session then stays open."""

    @property
    def changes(self) -> list[Change]: ...
    @property
    def private_left_out(self) -> list[str]: ...
    @property
    def outside_left_out(self) -> list[str]:
        """Files that also hold other people's uncommitted changes, which did not land."""

    @property
    def discarded(self) -> list[str]:
        """Files in which someone has thrown away lines of the session's."""

    @property
    def warnings(self) -> list[str]: ...
    @property
    def patch(self) -> str | None:
        """After a dry run, the lines that would land."""

    @property
    def state(self) -> str:
        """The session's state afterwards."""

    @property
    def commits(self) -> list[str]:
        """All the new commits, oldest first."""

    @property
    def changed_by_hooks(self) -> list[str]: ...
    @property
    def output(self) -> str:
        """The last of what the hooks and the check printed."""

    @property
    def unsure(self) -> list[str]:
        """Files with changes that may be the session's or not. They neither land nor are undone until adopted."""

    @property
    def unsure_steps(self) -> list[Mention]: ...
    @property
    def overwritten(self) -> list[str]:
        """Files from which the session has removed someone's uncommitted lines."""

    @property
    def overwritten_steps(self) -> list[Mention]: ...
    @property
    def other_sessions(self) -> list[str]:
        """The work tree's other open sessions."""

    @property
    def session_names(self) -> list[str]:
        """The sessions that it is about."""

@final
class Collected(_Json):
    """What a gc did."""

    @property
    def expired(self) -> list[str]: ...
    @property
    def objects_packed(self) -> int: ...
    @property
    def private_removed(self) -> int: ...
    @property
    def warnings(self) -> list[str]: ...

@final
class Definition(_Record):
    """A tool, as a model is told of it."""

    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def schema(self) -> dict[str, Any]: ...
    @property
    def risk(self) -> str:
        """One of "read_only", "mutating" or "sensitive". Arguments can raise it."""

    @property
    def destructive(self) -> bool: ...
    @property
    def idempotent(self) -> bool: ...
    @property
    def open_world(self) -> bool: ...
    def to_openai(self) -> Any:
        """An item for the `tools` of OpenAI's Chat Completions."""

    def to_anthropic(self) -> Any:
        """An item for the `tools` of Anthropic's Messages."""

    def to_mcp(self) -> Any:
        """A tool as the Model Context Protocol lists it."""

    @property
    def strict(self) -> bool:
        """Whether its schema is for OpenAI's strict mode."""

@final
class Reply(_Record):
    """What a tool call or a batch gave."""

    @property
    def output(self) -> Any:
        """The tool's own result, for the model. For a batch, a list of them."""

    @property
    def outcome(self) -> Outcome | None:
        """The step, unless the tools only read."""

    @property
    def text(self) -> str:
        """The output as `answer` would give it to a model."""

@final
class ApprovalRequest(_Json):
    """A call that needs approval. Nothing has been written yet."""

    @property
    def tool(self) -> str: ...
    @property
    def arguments(self) -> dict[str, Any]: ...
    @property
    def risk(self) -> str: ...
    @property
    def reason(self) -> str: ...
    @property
    def flags(self) -> list[Flag]:
        """Each path that needs approval, with its rule. A squash may have none."""

    @property
    def diff(self) -> Diff:
        """What it would change or land. A secret's content is withheld."""

@final
class Answer(_Record):
    """What to tell a model of its call, and what became of it."""

    @property
    def text(self) -> str:
        """The tool's result, or the error with its hint."""

    @property
    def error(self) -> Error | None: ...
    @property
    def outcome(self) -> Outcome | None: ...

@final
class MergeRequest:
    """What a `MergeProvider` is asked to merge."""

    @property
    def path(self) -> str: ...
    @property
    def original(self) -> str: ...
    @property
    def edit(self) -> str: ...
    @property
    def instructions(self) -> str: ...
    @property
    def model(self) -> str | None: ...

@final
class Proposal(_Json):
    """A call that has been planned and not made."""

    @property
    def token(self) -> str:
        """What applies it, once and within seven days. Whoever has it can approve the call."""

    @property
    def diff(self) -> Diff:
        """What it would change or land. A secret's content is withheld."""

    @property
    def needs_approval(self) -> bool: ...
    @property
    def reason(self) -> str | None:
        """Why it needs approval, if it does."""

    @property
    def flags(self) -> list[Flag]:
        """Each path that needs approval, with its rule. A squash may have none."""

@final
class Hunk(_Json):
    """A run of changed lines, without context."""

    @property
    def old_start(self) -> int:
        """The number of the first removed line in the old file or, if there is none, of the line that follows."""

    @property
    def new_start(self) -> int:
        """Likewise for the added lines in the new file."""

    @property
    def removed(self) -> list[str]:
        """The lines that go, with their endings."""

    @property
    def added(self) -> list[str]: ...
    @property
    def lines(self) -> tuple[int, int]:
        """What to give as `lines`, to take back or land this hunk alone."""

    @property
    def steps(self) -> list[int]:
        """The steps that made it. There are none if it is not made yet, or several sessions share the diff."""

@final
class Mention(_Json):
    """One file of one step."""

    @property
    def path(self) -> str: ...
    @property
    def session(self) -> str: ...
    @property
    def step(self) -> int: ...

@final
class Turn(_Json):
    """The steps that one prompt led to."""

    @property
    def turn(self) -> str: ...
    @property
    def prompt(self) -> str | None:
        """The prompt, if a harness's hook has recorded it in this clone."""

    @property
    def steps(self) -> list[int]: ...
    @property
    def time(self) -> int: ...

@final
class BlameLine(_Json):
    """One line of a file, and who wrote it."""

    @property
    def line(self) -> int: ...
    @property
    def text(self) -> str: ...
    @property
    def origin(self) -> str:
        """One of "base", "own" or "outside"."""

    @property
    def step(self) -> int | None: ...
    @property
    def tool(self) -> str | None: ...
    @property
    def turn(self) -> str | None: ...

@final
class Why(_Json):
    """Who wrote a line, whether it has landed or not."""

    @property
    def path(self) -> str: ...
    @property
    def line(self) -> int: ...
    @property
    def origin(self) -> str:
        """It is "own" if any session wrote it, and otherwise "outside"."""

    @property
    def commit(self) -> str | None: ...
    @property
    def session(self) -> str | None: ...
    @property
    def step(self) -> int | None: ...
    @property
    def actor(self) -> str | None: ...
    @property
    def turn(self) -> str | None: ...
    @property
    def prompt(self) -> str | None: ...

@final
class Comment(_Json):
    """A reviewer's note on a line, for the agent."""

    @property
    def id(self) -> int: ...
    @property
    def path(self) -> str: ...
    @property
    def line(self) -> int:
        """Where the line is now or, if it has been changed, where it was."""

    @property
    def last_line(self) -> int | None: ...
    @property
    def step(self) -> int | None: ...
    @property
    def removed(self) -> bool: ...
    @property
    def quote(self) -> str | None: ...
    @property
    def text(self) -> str: ...
    @property
    def time(self) -> int: ...
    @property
    def done(self) -> bool: ...

@final
class Refusal(_Json):
    """A request that the policy or the verifier refused."""

    @property
    def after_step(self) -> int | None: ...
    @property
    def time(self) -> int: ...
    @property
    def code(self) -> str: ...
    @property
    def rule(self) -> str | None: ...
    @property
    def message(self) -> str: ...
    @property
    def tool(self) -> str | None: ...
    @property
    def turn(self) -> str | None: ...

@final
class Entry(_Json):
    """What is at a path."""

    @property
    def path(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def is_file(self) -> bool: ...
    @property
    def is_dir(self) -> bool: ...
    @property
    def is_secret(self) -> bool:
        """Whether only approval opens it."""

    @property
    def size(self) -> int: ...
    @property
    def modified(self) -> float:
        """In seconds since 1970."""

@final
class Match(_Json):
    """A line that a search has found."""

    @property
    def path(self) -> str: ...
    @property
    def line(self) -> int: ...
    @property
    def text(self) -> str: ...

@final
class Published(_Json):
    """What a publish sent."""

    @property
    def session(self) -> str: ...
    @property
    def remote_name(self) -> str: ...
    @property
    def commit(self) -> str | None: ...
    @property
    def step_count(self) -> int: ...
    @property
    def private_left_out(self) -> list[str]: ...
    @property
    def warnings(self) -> list[str]: ...

@final
class Fetched(_Json):
    """What a fetch brought."""

    @property
    def sessions(self) -> list[SessionInfo]: ...
    @property
    def notes(self) -> bool:
        """Whether there were new notes of landed lines."""

    @property
    def warnings(self) -> list[str]: ...

@final
class Health(_Json):
    """What the doctor looked at and found."""

    @property
    def session_count(self) -> int: ...
    @property
    def step_count(self) -> int: ...
    @property
    def findings(self) -> list[Finding]: ...

@final
class Finding(_Json):
    """Something that is wrong, and how to mend it."""

    @property
    def part(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def hint(self) -> str: ...
    @property
    def command(self) -> str | None: ...
