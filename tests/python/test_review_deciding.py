"""The review page's buttons do what they say, while the agent works."""

import pytest
from playwright.sync_api import expect

from review_page import APP, added, card, click, numbered


def tick(page, label, index=0):
    page.get_by_label(label).nth(index).check()


def with_values(**values):
    text = APP
    for name, value in values.items():
        text = text.replace(f"_{name[1:]} = {name[1:]}\n", f"_{name[1:]} = '{value}'\n")
    return text


def hooked_write(project, name, content):
    given = {"file_path": str(project.root / name), "content": content}
    project.hook("PreToolUse", tool_name="Write", tool_use_id=name, tool_input=given)
    (project.root / name).write_text(content)
    project.hook("PostToolUse", tool_name="Write", tool_use_id=name, tool_input=given)


def squash_through_hook(project, server, page, script):
    hook = project.root / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{script}\n")
    hook.chmod(0o755)
    project.set(5, "'one'")
    page.goto(server.url)
    click(page, "Squash…")
    click(page, "Squash")


def land(page, ticked, lines):
    click(page, f"Squash {ticked} ticked…")
    expect(added(page.locator("dialog"))).to_have_text(lines)
    click(page, "Squash")
    expect(page.locator("dialog")).to_have_count(0)


def test_ticked_hunks_files_and_turns_land(project, server, page):
    project.set(5, "'one'", "--turn", "a")
    project.set(40, "'two'", "--turn", "a")
    project.redraft("create", "b.txt", "--turn", "b", stdin="b\n")
    project.redraft("create", "c.txt", "--turn", "c", stdin="c\n")
    page.goto(server.url)
    tick(page, "Tick this hunk", 1)
    tick(card(page, "b.txt"), "Land this file")
    project.redraft("replace", "app.py", "--old", "value_1 =", "--new", "import os\nvalue_1 =", "--turn", "d")
    expect(added(page)).to_have_count(5)
    land(page, 2, ["value_40 = 'two'", "b"])
    assert project.git("show", "main:app.py") == with_values(n40="two")
    expect(added(page)).to_have_text(["import os", "value_5 = 'one'", "c"])
    tick(page.locator(".turn", has_text="Turn c"), "Tick this turn")
    land(page, 1, ["c"])
    assert project.git("status", "--porcelain") == " M app.py\n"


def test_a_hunk_of_a_fetched_session_lands(project, server, page):
    project.git("clone", "-q", "--bare", ".", "../remote.git")
    project.git("clone", "-q", "../remote.git", "../sandbox")
    project.git("remote", "add", "origin", "../remote.git")
    there = ["-C", "../sandbox", "--session", "sent"]
    for number in [5, 40, 70]:
        project.set(number, "'sent'", *there)
    project.redraft("publish", *there)
    project.redraft("fetch", "origin")
    page.goto(server.url)
    tick(page, "Tick this hunk", 1)
    land(page, 1, ["value_40 = 'sent'"])
    assert project.git("show", "main:app.py") == with_values(n40="sent")
    expect(added(page)).to_have_text(["value_5 = 'sent'", "value_70 = 'sent'"])
    tick(page, "Tick this hunk", 1)
    land(page, 1, ["value_70 = 'sent'"])
    assert project.git("show", "main:app.py") == with_values(n40="sent", n70="sent")


def test_one_view_covers_all_open_sessions(project, server, page):
    project.set(5, "'one'", "--session", "one")
    project.set(40, "'two'", "--session", "two")
    project.redraft("create", "b.txt", "--session", "one", stdin="b\n")
    page.goto(server.url)
    page.get_by_label("Session", exact=True).select_option("*")
    expect(card(page, "app.py").locator("a.badge")).to_have_text(["one", "two"])
    project.redraft("create", "c.txt", "--session", "two", stdin="c\n")
    expect(added(page)).to_have_text(["value_5 = 'one'", "value_40 = 'two'", "b", "c"])
    click(card(page, "b.txt"), "Revert file")
    expect(added(page)).to_have_count(3)
    tick(page, "Tick this hunk", 1)
    land(page, 1, ["value_40 = 'two'"])
    click(page, "Squash…")
    click(page, "Squash")
    expect(page.locator("main")).to_contain_text("no open session")
    assert (project.git("show", "main:app.py"), project.git("status", "-s")) == (with_values(n5="one", n40="two"), "")


def test_a_failed_check_is_shown_and_can_be_tried_again(project, server, page):
    project.set(5, "'one'")
    page.goto(server.url)
    click(page, "Squash…")
    page.get_by_label("Check", exact=True).fill("echo looking; grep -q two app.py")
    click(page, "Squash")
    expect(page.locator(".progress")).to_contain_text("The check failed")
    expect(page.locator(".progress pre")).to_have_text("looking")
    assert project.git("log", "--format=%s") == "Start\n"
    page.get_by_label("Check", exact=True).fill("grep -q one app.py")
    click(page, "Squash")
    expect(page.locator("#header .badge")).to_have_text("squashed")


@pytest.mark.parametrize(("status", "said"), [(0, "Cancelled. Nothing has landed"), (1, "hook refused")])
def test_cancelling_while_a_hook_runs_lands_nothing(project, server, page, status, said):
    squash_through_hook(project, server, page, f"echo linting\nuntil [ -e ../go ]; do sleep 0.1; done\nexit {status}")
    expect(page.locator(".progress pre")).to_have_text("linting")
    project.set(9, "'two'")
    with page.expect_response(lambda response: '"cancel":true' in (response.request.post_data or "")):
        click(page, "Cancel")
    (project.root.parent / "go").touch()
    expect(page.locator("#toast")).to_contain_text(said)
    assert project.git("log", "--format=%s") == "Start\n"
    click(page, "Show the output")
    expect(page.locator("dialog pre")).to_have_text("linting")


def test_a_refusing_hook_names_the_pages_own_control(project, server, page):
    squash_through_hook(project, server, page, "exit 1")
    expect(page.locator(".problem")).to_contain_text("Or tick “Skip the commit hooks”")
    page.get_by_label("Skip the commit hooks").check()
    click(page, "Squash")
    expect(page.locator("#header .badge")).to_have_text("squashed")


def in_conflict(project):
    project.set(5, "'agent'")
    project.set(40, "'two'")
    project.set(60, "'three'")
    project.save("value_5 = 'agent'\n", "print(mine)\nprint(more)\n")


@pytest.mark.parametrize(
    ("choice", "lines"),
    [
        ("Take it back", "value_5 = 5\n"),
        ("Keep what is on disk", "print(mine)\nprint(more)\n"),
        ("Keep both", "value_5 = 5\nprint(mine)\nprint(more)\n"),
    ],
)
def test_a_conflict_is_decided_in_place_and_other_hunks_keep_their_buttons(project, server, page, choice, lines):
    in_conflict(project)
    page.goto(server.url)
    expect(page.locator(".notes .conflict pre")).to_have_text(["value_5 = 5", "print(mine)\nprint(more)"])
    project.set(70, "'four'")
    expect(added(page)).to_have_count(4)
    page.get_by_label("Revert hunk").nth(1).click()
    expect(added(page)).to_have_count(3)
    click(page, choice)
    expect(added(page)).to_have_text(["value_60 = 'three'", "value_70 = 'four'"])
    assert project.read() == with_values(n60="three", n70="four").replace("value_5 = 5\n", lines)


def test_a_landing_conflict_has_a_button_for_each_side(project, server, page):
    in_conflict(project)
    page.goto(server.url)
    click(page, "Squash…")
    expect(page.locator("dialog .conflict pre")).to_have_text(["value_5 = 'agent'", "print(mine)\nprint(more)"])
    click(page, "Land the session's")
    click(page, "Squash")
    expect(page.locator("#toast")).to_contain_text("Squashed")
    assert project.git("show", "main:app.py") == with_values(n5="agent", n40="two", n60="three")
    assert "print(mine)" in project.read()


def test_forcing_first_lists_all_that_would_go(project, server, page):
    in_conflict(project)
    page.goto(f"{server.url}&steps=1")
    click(page, "Revert step")
    click(page, "Restore the files whole…")
    going = ["print(mine)", "print(more)", "value_40 = 'two'", "value_60 = 'three'"]
    expect(page.locator("dialog .text.removed")).to_have_text(going)
    expect(page.locator("dialog")).to_contain_text("step 2")
    project.set(70, "'four'")
    click(page, "Restore")
    expect(page.locator("dialog .text.removed")).to_have_text([*going, "value_70 = 'four'"])
    assert "print(mine)" in project.read()
    click(page, "Restore")
    expect(page.locator("#toast")).to_contain_text("Reverted step 1")
    assert project.read() == APP


def test_a_rollback_takes_only_what_it_has_listed(project, server, page):
    project.set(5, "'one'")
    project.redraft("create", "b.txt", stdin="b\n")
    page.goto(f"{server.url}&steps=1")
    click(page, "Roll back to here…")
    expect(page.locator("dialog .name")).to_have_text(["b.txt"])
    project.redraft("create", "c.txt", stdin="c\n")
    click(page, "Roll back")
    expect(page.locator("dialog .name")).to_have_text(["b.txt", "c.txt"])
    assert project.read("b.txt") + project.read("c.txt") == "b\nc\n"


def test_a_double_click_reverts_one_file(project, server, page):
    for name in "abc":
        project.redraft("create", f"{name}.py", stdin=numbered(name, 3))
    page.goto(server.url)
    card(page, "a.py").get_by_role("button", name="Revert file").hover()
    for count in [1, 2]:
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(card(page, "a.py")).to_have_count(0)
    page.wait_for_timeout(500)
    assert project.git("status", "--porcelain") == "?? b.py\n?? c.py\n"


def test_redo_after_bring_back_returns_the_earlier_hunk(project, server, page):
    project.set(5, "'one'")
    project.set(40, "'two'")
    page.goto(server.url)
    for left in [1, 0]:
        page.get_by_label("Revert hunk").first.click()
        expect(added(page)).to_have_count(left)
    click(page, "Bring back")
    expect(added(page)).to_have_text(["value_40 = 'two'"])
    click(page, "Redo")
    expect(added(page)).to_have_text(["value_5 = 'one'", "value_40 = 'two'"])


@pytest.mark.parametrize(("choice", "own"), [("It is the agent's", ["value_9 = 'who'"]), ("It is not the agent's", [])])
def test_an_unsure_change_is_decided_in_place(project, server, page, choice, own):
    project.hook("UserPromptSubmit", prompt="Go")
    hooked_write(project, "app.py", with_values(n5="one"))
    project.hook("PreToolUse", tool_name="Bash", tool_use_id="t", tool_input={"command": "make"})
    project.save("= 9\n", "= 'who'\n")
    project.hook("UserPromptSubmit", prompt="Again")
    page.goto(server.url)
    expect(added(page.locator(".card", has_text="unsure"))).to_have_text(["value_9 = 'who'"])
    click(page, choice)
    expect(page.locator(".card")).to_have_count(1)
    expect(added(page)).to_have_text(["value_5 = 'one'", *own])
    assert project.redraft("status")["unsure"] == []


def test_an_approved_hooked_edit_is_no_refusal_and_refusals_are_in_order(project, server, page):
    project.hook("UserPromptSubmit", prompt="Go")
    hooked_write(project, ".env", "KEY=1\n")
    project.env["REDRAFT_SESSION"] = project.redraft("status")["session"]
    project.redraft("write", ".git/config", stdin="", ok=False)
    project.set(5, "'one'")
    page.goto(server.url)
    expect(page.locator("#step-1")).to_contain_text("approved")
    expect(page.locator(".turn .dot")).to_have_text(["2", "✕", "1"])


def test_a_file_that_became_a_folder_asks_before_its_files_go(project, server, page):
    project.redraft("delete", "app.py")
    project.redraft("create", "app.py/a.txt", stdin="a\n")
    page.goto(server.url)
    click(card(page, "app.py"), "Revert file")
    expect(page.locator("dialog")).to_contain_text("app.py/a.txt")
    assert project.read("app.py/a.txt") == "a\n"


def test_a_comment_on_a_shared_file_goes_to_the_lines_author(project, server, page):
    project.set(5, "'one'", "--session", "one")
    project.set(40, "'two'", "--session", "two")
    page.goto(f"{server.url}&session=*")
    for count, label in enumerate(["Comment on line 5", "Comment on old line 5"], 1):
        click(page, label)
        page.keyboard.type("Why?")
        click(page, "Comment")
        expect(page.locator(".notes .comment p")).to_have_count(count)
    assert len(project.redraft("comments", "--session", "one")["comments"]) == 2
