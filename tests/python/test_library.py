"""What a review panel or a harness needs of the package, and Python's own habits."""

import errno
import gc
import logging
import pickle
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

import redraft
from redraft import Deny, Error, Hooks, Part, Toolbox, Workspace


def code(call, *args, **kwargs):
    with pytest.raises(Error) as raised:
        call(*args, **kwargs)
    return raised.value.code


def test_parts_are_shown_reverted_and_landed(repo, session):
    session.with_turn("a").replace("a.txt", "one", "1")
    session.with_turn("b").replace("a.txt", "three", "3")
    session.with_turn("c").replace("a.txt", "five", "5")
    assert [(turn.turn, turn.steps) for turn in session.turns()] == [("a", [1]), ("b", [2]), ("c", [3])]
    [hunk] = session.diff(Part(turn="b")).files[0].hunk_list
    assert (hunk.removed, hunk.added, hunk.steps) == (["three\n"], ["3\n"], [2])
    assert code(session.squash, parts=[]) == code(session.diff, Part(paths=[])) == "invalid_input"
    assert code(session.squash, check="false") == "check_failed"
    assert session.squash(parts=[Part(["a.txt"], hunk.lines)]).state == "open"
    assert repo.git("show", "main:a.txt") == "one\ntwo\n3\nfour\nfive\n"
    assert (session.why("a.txt", 3).turn, session.blame("a.txt")[0].step) == ("b", 1)
    session.revert(turn="c")
    session.disown(Part(steps=(1, 1)))
    assert (repo.text("a.txt"), session.diff().files) == ("1\ntwo\n3\nfour\nfive\n", [])


def test_a_session_is_published_fetched_and_commented_on(repo, session, tmp_path):
    repo.git("clone", "-q", "--bare", ".", "../remote")
    repo.git("clone", "-q", "../remote", "../reviewer")
    session.replace("a.txt", "two", "2")
    assert session.publish(str(tmp_path / "remote")).step_count == 1
    fetched = Workspace(tmp_path / "reviewer").session("s")
    assert [info.state for info in fetched.fetch().sessions] == ["fetched"]
    fetched.resolve_comment(fetched.add_comment("a.txt", 2, "Why?").id)
    assert [(it.quote, it.done) for it in fetched.comments()] == [("2", True)]


def test_every_result_survives_pickling(repo, session):
    (repo.root / "latin").write_bytes(b"\xe9")
    tools, asked = Toolbox(session), []
    outcome = session.with_turn("t").replace("a.txt", "two", "2")
    tools.with_approver(asked.append).answer("squash", {})
    results = [outcome, session.diff(), session.status(), session.log(), session.read("a.txt"), session.turns(), asked]
    results += [session.blame("a.txt"), session.list(), session.grep("o"), session.workspace.doctor()]
    results += [tools.definitions(), tools.call("log", {}), tools.prepare("undo", {}), session.checkpoint()]
    results += [tools.answer("nothing", {}), session.squash()]
    copies = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(results))))
    assert copies == results
    assert (copies[0].to_dict(), copies[0].diff.patch()) == (outcome.to_dict(), outcome.diff.patch())
    assert (copies[1].files[0].hunk_list[0].steps, copies[-2].error.code) == ([1], "invalid_input")
    assert code(pickle.loads(pickle.dumps(session.read("latin"))).text) == "invalid_input"


def test_an_error_keeps_its_cause(repo):
    class Down:
        name = "down"

        def merge(self, request):
            raise TimeoutError

    with pytest.raises(Error) as missing:
        Workspace(repo.root / "gone")
    assert (type(missing.value.__cause__), missing.value.__cause__.errno) == (FileNotFoundError, errno.ENOENT)
    with pytest.raises(Error) as failed:
        Workspace(repo.root, providers=[Down()]).current_session().edit("a.txt", "one\n1\ntwo\n", merger="provider")
    assert isinstance(failed.value.__cause__, TimeoutError)


def test_events_reach_logging_without_paths(session, caplog):
    caplog.set_level(logging.INFO, "redraft")
    session.create("new.txt", "")
    code(session.create, ".env", "")
    assert caplog.messages == [
        'made a step session="s" step=1 paths=1',
        'refused a request code="approval_required" rule="secret"',
    ]


def test_a_policy_in_code_holds_for_tools_and_hooks(repo):
    workspace = Workspace(repo.root, policy={"paths": {"deny": ["*.lock"]}, "approval": "removals"})
    tools = Toolbox(
        workspace.session("s"), only=["delete_file"], approver=lambda request: Deny(request.diff.files[0].hunks())
    )
    assert "-three" in tools.answer("delete_file", {"file_path": "a.txt"}).text
    assert [tool.to_openai()["function"]["strict"] for tool in tools.definitions(strict=True)] == [True]
    assert code(Workspace, repo.root, policy={"deny": []}) == "invalid_input"

    def event(name, path):
        given = {"file_path": str(repo.root / path), "content": "new\n"}
        about = {"session_id": "1", "cwd": str(repo.root), "tool_use_id": path}
        return hooks.answer({"hook_event_name": name, "tool_name": "Write", "tool_input": given, **about})

    hooks = Hooks(workspace)
    assert event("PreToolUse", "uv.lock")["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert event("PreToolUse", "b.txt") == {}
    (repo.root / "b.txt").write_text("new\n")
    event("PostToolUse", "b.txt")
    assert [change.path for change in hooks.session("1").undo().changes] == ["b.txt"]


def test_a_wrong_token_or_type_is_an_ordinary_error(session):
    tools = Toolbox(session)
    assert {code(tools.apply, token) for token in ["", "\ud800", "x" * 100_000]} == {"not_found"}
    assert code(tools.prepare, "create_file", "{") == "invalid_input"
    for call in [lambda: tools.apply(None), lambda: session.revert(), lambda: session.diff(Part(paths="a.txt"))]:
        pytest.raises(TypeError, call)
    assert session.rollback(0).step is session.squash().commit is None


def test_a_preview_outlives_its_toolbox(session, monkeypatch):
    monkeypatch.setenv("REDRAFT_PREVIEW_PORT", "0")
    text = Toolbox(session, preview=True).answer("create_file", {"file_path": "a.html", "file_contents": "Hi"}).text
    gc.collect()
    with urlopen(re.search(r"http://\S+a\.html", text)[0]) as page:
        assert page.read().startswith(b"Hi")


def test_the_wheel_carries_the_command(repo):
    def run(*words):
        command = [Path(sys.executable).with_name("redraft"), *words]
        return subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=False)

    assert run("--version").stdout == f"redraft {redraft.__version__}\n"
    assert (run("run", "--", "sh", "-c", "rm a.txt; exit 7").returncode, run("nothing").returncode) == (7, 2)
    assert (run("undo").returncode, repo.git("status", "--porcelain")) == (0, "")


def test_a_comment_on_removed_lines_is_edited_reopened_and_deleted(session):
    session.replace("a.txt", "two\nthree\n", "")
    number = session.add_comment("a.txt", 2, "Keep", last_line=3, step=1, removed=True).id
    session.resolve_comment(number)
    session.edit_comment(number, "Keep these")
    comment = session.reopen_comment(number)
    assert (comment.quote, comment.text, comment.done, comment.last_line) == ("two\nthree", "Keep these", False, 3)
    session.delete_comment(number)
    assert session.comments() == []
