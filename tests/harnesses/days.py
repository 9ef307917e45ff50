"""What a person does with a harness, and what must come of it. Each day starts in a new repository."""

from pathlib import Path

CHECKOUT = str(Path(__file__).resolve().parents[2])
APP = "RETRIES = 1\n\n\ndef main():\n    pass\n\n\nTIMEOUT = 30\n"


def start(it, hooks=True):
    it.run("git", "init", "-q")
    for path, text in {"app.py": APP, "old.txt": "old\n", "src/lib.py": "", ".gitignore": "data/\n"}.items():
        it.save(path, text)
    if hooks:
        it.redraft("setup", it.name)
    it.run("git", "add", ".")
    it.run("git", "commit", "-qm", "Start")


def changed(it):
    return sorted(change["path"] for change in it.redraft("status")["changes"])


def dirty(it):
    return sorted(line[3:] for line in it.run("git", "status", "--porcelain").splitlines())


def edits_and_a_command(it):
    start(it)
    it.prompt(
        "Work",
        it.write("a.txt", "a\n") + it.edit("app.py", "RETRIES = 1", "RETRIES = 3") + it.shell("mv old.txt new.txt"),
    )
    assert changed(it) == ["a.txt", "app.py", "new.txt", "old.txt"], changed(it)
    assert it.redraft("status")["hooks"][0]["fired"]
    it.redraft("rollback", "0")
    assert dirty(it) == [], dirty(it)


def a_rejected_call_and_a_hand_edit(it):
    start(it)
    by_hand = [lambda: it.save("app.py", APP + "# mine\n")]
    it.prompt("Try", it.shell("touch rejected.txt") + by_hand, reject=True)
    it.prompt("Go on", it.write("a.txt", "a\n"), resume=True)
    assert changed(it) == ["a.txt"], changed(it)
    unsure = it.redraft("status")["unsure"]
    it.redraft("rollback", "0")
    assert dirty(it) == ["app.py"], dirty(it)
    return "ok: unsure" if unsure else "ok: the person's"


def a_second_conversation(it):
    start(it)
    it.prompt("Add a module", it.write("util.py", "X = 1\n"))
    it.prompt("Use it", it.edit("app.py", "RETRIES = 1", "import util"))
    it.redraft("squash")
    assert dirty(it) == [], dirty(it)


def undo_of_a_turn(it):
    start(it)
    it.prompt("First", it.write("a.txt", "a\n"))
    it.prompt("Second", it.write("b.txt", "b\n") + it.shell("mv old.txt new.txt"), resume=True)
    it.redraft("undo", "--turn")
    assert dirty(it) == ["a.txt"], dirty(it)
    it.prompt("Third", [], resume=True)
    news = it.model.last_heard.partition("From Redraft")[2][:400]
    assert "b.txt" in news, f"the agent was told {news!r}"


def a_partial_squash(it):
    start(it)
    it.prompt("Work", it.write("a.txt", "a\n") + it.edit("app.py", "RETRIES = 1", "RETRIES = 3"))
    it.save("app.py", (it.repo / "app.py").read_text() + "# mine\n")
    it.redraft("squash", "app.py")
    assert it.run("git", "show", "HEAD:app.py") == APP.replace("= 1", "= 3")
    assert changed(it) == ["a.txt"], changed(it)


def hooks_beside_mcp(it):
    start(it)
    it.add_server()
    it.prompt("Work", it.write("a.txt", "a\n") + it.mcp("create_file", {"file_path": "b.txt", "file_contents": "b\n"}))
    assert changed(it) == ["a.txt", "b.txt"], changed(it)
    it.redraft("undo", "--turn")
    assert changed(it) == [], changed(it)


def an_approval_over_mcp(it):
    start(it, hooks=False)
    it.add_server()
    script = it.mcp("create_file", {"file_path": ".env", "file_contents": "MODE=test\n"})
    if not it.can_ask:
        it.prompt("Configure", script)
        assert "approval_required" in it.model.last_heard and not (it.repo / ".env").exists()
        return "refused: it cannot ask"
    questions = it.prompt_and_approve("Configure", script)
    assert len(questions) == 1 and "secret" in questions[0], questions
    assert (it.repo / ".env").read_text() == "MODE=test\n"


def a_command_that_would_lose_data(it):
    start(it)
    it.save("data/big.db", "x" * (2 << 20))
    it.prompt("Clean up", it.shell("git clean -fdx"))
    if it.name == "gemini":
        assert it.shows_at_a_terminal("Clean up", it.shell("git clean -fdx"), "Redraft: this deletes data")
    assert (it.repo / "data/big.db").exists()


def a_plugin_from_a_subfolder(it):
    start(it, hooks=False)
    it.add_plugin(CHECKOUT)
    it.cwd = it.repo / "src"
    it.prompt("Work", it.shell("echo a > a.txt"))
    it.cwd = it.repo
    assert changed(it) == ["src/a.txt"], changed(it)


def a_teammate_without_redraft(it):
    start(it)
    it.env["PATH"] = it.env["PATH"].partition(":")[2]
    it.prompt("Work", it.write("a.txt", "a\n"))
    assert dirty(it) == ["a.txt"], dirty(it)


def a_folder_that_the_user_added(it):
    flag = {"claude-code": "--add-dir", "codex": "--add-dir", "gemini": "--include-directories"}.get(it.name)
    if flag is None:
        return "no such flag"
    start(it)
    (other := it.repo.parent / "other").mkdir()
    it.flags = [flag, str(other)]
    it.prompt("Work", it.write(other / "a.txt", "a\n"))
    assert (other / "a.txt").exists()


ALL = [
    edits_and_a_command,
    a_rejected_call_and_a_hand_edit,
    a_second_conversation,
    undo_of_a_turn,
    a_partial_squash,
    hooks_beside_mcp,
    an_approval_over_mcp,
    a_command_that_would_lose_data,
    a_plugin_from_a_subfolder,
    a_teammate_without_redraft,
    a_folder_that_the_user_added,
]
