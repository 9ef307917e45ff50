"""The Python package's sessions and transactions."""

import json
import pickle
import subprocess
from pathlib import Path

import pytest

from redraft import Workspace
from refusals import refused
from repository import REDRAFT


def test_rollback_and_squash_leave_a_persons_line_alone(repo, session):
    kept = session.replace("a.txt", "one", "1").step
    session.edit("a.txt", "# ... existing code ...\nthree\nmore\nfour\n# ... existing code ...\n", merger="local")
    (repo.root / "a.txt").write_text(repo.text("a.txt") + "mine\n")
    session.rollback(kept)
    assert "more" not in repo.text("a.txt")
    session.redo()
    assert "+more\n" in session.with_dry_run().squash().patch
    landed = session.squash("Count")
    assert (landed.commit, landed.outside_left_out) == (repo.git("rev-parse", "main").strip(), ["a.txt"])
    assert repo.git("show", "main:a.txt") == "1\ntwo\nthree\nmore\nfour\nfive\n"
    assert repo.text("a.txt").endswith("five\nmine\n")


def test_each_edit_is_a_step_that_undo_takes_back(repo, session):
    session.create(Path("bin/run"), "caf\u00e9\r\n", mode=0o755)
    session.write("data", bytearray(b"\x00\xff"))
    session.replace("a.txt", "o", "0", all=True)
    session.patch("*** Begin Patch\n*** Add File: p\n+patched\n*** End Patch")
    session.set_mode("p", 0o600)
    session.create_dir("empty")
    session.rename("data", "old/data")
    assert (session.read("old/data").bytes, session.read("bin/run").text()) == (b"\x00\xff", "caf\u00e9\r\n")
    assert [(repo.root / name).stat().st_mode & 0o777 for name in ["bin/run", "p"]] == [0o755, 0o600]
    assert repo.text("a.txt") == "0ne\ntw0\nthree\nf0ur\nfive\n"
    with refused("invalid_input"):
        session.delete("old")
    session.with_tool("mine").delete("old", recursive=True)
    tools = ["create", "write", "replace", "patch", "set_mode", "create_dir", "move", "mine"]
    assert [step.tool for step in session.log()] == tools
    for _ in tools:
        session.undo()
    assert sorted(path.name for path in repo.root.iterdir()) == [".git", "a.txt"]
    assert repo.git("status", "--porcelain") == ""


def test_history_is_what_the_command_line_reports(repo, session):
    turn = session.with_actor("coder").with_turn("t1")
    turn.replace("a.txt", "two", "2")
    turn.create("b.txt", "bee\n")
    logged = subprocess.check_output([REDRAFT, "--json", "--session", "s", "log"], cwd=repo.root)
    assert [step.to_dict() for step in session.log()] == json.loads(logged)["steps"]
    step, diff = session.show(2)
    assert (step.number, step.actor, diff.files[0].before, diff.files[0].after) == (2, "coder", None, b"bee\n")
    assert [(change.path, change.kind) for change in session.status().changes] == [
        ("a.txt", "modified"),
        ("b.txt", "created"),
    ]
    patch = session.diff().patch()
    session.undo(turn=True)
    subprocess.run(["git", "apply", "--check"], input=patch, cwd=repo.root, check=True)
    assert session.patch(patch).diff.files[1].modes == (None, 0o644)
    assert repo.text("b.txt") == "bee\n"
    assert repr(step.changes[0]).startswith("Change(path='b.txt', kind='created', ")


def test_paths_limit_a_rollback_and_an_empty_list_is_refused(repo, session):
    session.create("x", "")
    session.create("y", "")
    with refused("invalid_input"):
        session.rollback(0, paths=[])
    with pytest.raises(TypeError):
        session.rollback(0, paths="xy")
    session.rollback(0, paths=[Path("y")])
    assert repo.git("status", "--porcelain") == "?? x\n"
    session.revert(1)
    assert repo.git("status", "--porcelain") == ""


def test_an_error_carries_its_code_rule_and_hint_also_through_pickle(repo, session):
    with refused("approval_required") as caught:
        session.write(".env", "KEY=1\n")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.rule, error.path, error.reason) == ("approval_required", "secret", ".env", None)
    session.create("dir/file", "")
    with refused("invalid_input") as caught:
        session.read("dir")
    assert (caught.value.path, caught.value.reason) == ("dir", "is_a_directory")
    assert error.message in str(error) and error.hint in str(error)
    assert session.with_approval().write(".env", "KEY=1\n").changes[0].private == "secret"


def test_a_conflict_is_decided_by_its_id(repo, session):
    session.create("note", "kept\n")
    session.replace("note", "kept", "agent")
    (session.workspace.root / "note").write_text("person\n")
    with refused("conflict") as caught:
        session.undo()
    (conflict,) = pickle.loads(pickle.dumps(caught.value)).conflicts
    assert conflict[1:] == ("note", 1, "kept\n", "person\n")
    with refused("invalid_input"):
        session.undo(resolve={conflict.id: "mine"})
    session.undo(resolve={conflict.id: "both"})
    assert session.read("note").text() == "kept\nperson\n"


def test_bad_arguments_change_nothing(repo, session):
    before = repo.state()
    for content in [None, 7, [104, 105]]:
        with pytest.raises(TypeError, match="str or bytes"):
            session.write("a.txt", content)
    with pytest.raises(UnicodeEncodeError):
        session.write("a.txt", "\ud800")
    with refused("invalid_input") as caught:
        session.edit("a.txt", "x", merger="best")
    assert "local-first" in caught.value.hint
    with refused("stale"):
        session.write("a.txt", "", if_version="0" * 64)
    assert session.with_dry_run().write("a.txt", "").step is None
    assert repo.state() == before


def test_a_name_that_is_not_utf8_is_passed_through(repo, session):
    session.create("caf\udce9", "x")
    assert repo.git("status", "--porcelain") == '?? "caf\\351"\n'


def test_a_with_block_is_one_step(repo, session):
    with session.transaction() as step:
        step.create("b.txt", "bee\n")
        step.replace("b.txt", "bee", "B")
        step.delete("a.txt")
        assert step.read("b.txt").bytes == b"B\n" and not (repo.root / "b.txt").exists()
        with refused("invalid_input"):
            _ = step.outcome
    assert (step.outcome.step, repo.git("ls-tree", "--name-only", "shadow/s")) == (1, "b.txt\n")
    with refused("invalid_input"):
        step.create("late", "")


def test_a_with_block_that_raises_or_swallows_a_failed_edit_writes_nothing(repo, session):
    before = repo.state()
    with pytest.raises(ZeroDivisionError), session.transaction() as step:
        step.delete("a.txt")
        raise ZeroDivisionError
    with refused("no_match"), session.transaction() as step:
        step.create("b.txt", "")
        with refused("no_match"):
            step.replace("a.txt", "absent", "")
    with session.transaction() as step:
        step.delete("a.txt")
        step.discard()
    assert repo.state() == before


def test_a_request_id_makes_an_edit_happen_once(repo, session):
    request = session.with_request_id("1")
    first, again = (request.replace("a.txt", "two", "two more") for _ in range(2))
    assert (again, repo.text("a.txt").count("more")) == (first, 1)
    assert (session.has_made("1"), session.has_made("2")) == (True, False)
    second = session.replace("a.txt", "more", "less")
    assert second != first and second.diff != first.diff and again.diff == first.diff


def test_what_observed_work_changed_can_be_undone_even_if_it_raised(repo, session):
    with session.observe("remove") as observation:
        subprocess.run(["rm", "a.txt"], cwd=repo.root, check=True)
    assert observation.result.outcome.changes[0].kind == "deleted"
    with pytest.raises(subprocess.CalledProcessError), session.observe("fail"):
        subprocess.run("touch b; false", shell=True, cwd=repo.root, check=True)
    assert [step.command for step in session.log()] == ["remove", "fail"]
    session.rollback(0)
    assert repo.git("status", "--porcelain") == ""


def test_sessions_start_switch_close_and_expire(repo):
    (repo.root / "sub").mkdir()
    workspace = Workspace.discover(repo.root / "sub", durability="relaxed")
    first, second = workspace.session("first"), workspace.session("second")
    assert (workspace.root, first.info(), first.workspace.root) == (repo.root, None, repo.root)
    first.start()
    tree = second.start_isolated().work_tree
    assert Workspace(tree).current_session().create("b", "").session == "second"
    assert first.switch().current and first.checkpoint().outcome.step is None
    first.discard()
    assert {info.name: info.state for info in workspace.sessions()} == {"first": "dropped", "second": "open"}
    assert workspace.gc(keep_days=0).expired == ["first"]
