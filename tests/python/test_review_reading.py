"""The review page keeps the reader's place, marks and drafts while the agent works."""

import pytest
from playwright.sync_api import expect

from review_page import added, card, click, numbered, serving


def top_of(line):
    return line.evaluate("line => Math.round(line.getBoundingClientRect().top)")


def line_with(page, text):
    return page.locator(".line", has_text=text).last


def long_files(project):
    project.commit({f"{name}.py": numbered(name, 1000) for name in "abc"})
    for name in "abc":
        for number in [10, 990]:
            project.redraft(
                "replace", f"{name}.py", "--old", f"_{number} = {number}\n", "--new", f"_{number} = 'new'\n"
            )


def open_context(page, name):
    click(card(page, name), "Show 973 unchanged lines")


@pytest.mark.parametrize("layout", ["Unified", "Split"])
def test_the_line_that_is_being_read_stays_put(project, server, page, layout):
    long_files(project)
    page.goto(server.url)
    click(page, layout)
    open_context(page, "b.py")
    line = line_with(page, "b_866 =")
    line.scroll_into_view_if_needed()
    page.wait_for_timeout(300)
    before = top_of(line)
    edits = [
        ("b.py", "b_500 = 500\n", numbered("more", 30)),
        ("a.py", "a_500 = 500\n", numbered("other", 50)),
        ("b.py", "b_10 = 'new'\n", "b_10 = 10\n"),
    ]
    for step, (path, old, new) in enumerate(edits, 7):
        project.redraft("replace", path, "--old", old, "--new", new)
        expect(page.locator(f"#step-{step}")).to_be_visible()
        page.wait_for_timeout(400)
        assert abs(top_of(line) - before) <= 2, path
    expect(line_with(page, "more_30 =")).to_have_count(1)


def test_back_and_reload_return_to_the_line_with_the_folds(project, server, page):
    long_files(project)
    page.goto(server.url)
    card(page, "a.py").get_by_label("Show or hide the file").click()
    open_context(page, "b.py")
    line = line_with(page, "b_990 = 'new'")
    line.scroll_into_view_if_needed()
    line.get_by_role("link").hover()
    page.wait_for_timeout(300)
    before = top_of(line)
    line.get_by_role("link").click()
    expect(page.locator("#summary h2")).to_contain_text("Step 4")
    project.redraft("replace", "b.py", "--old", "b_2 = 2\n", "--new", numbered("more", 9))
    for come_back in [page.go_back, page.reload]:
        come_back()
        expect(page.locator(".line:focus")).to_contain_text("b_990 = 'new'")
        page.wait_for_timeout(300)
        assert abs(top_of(line) - before) <= 2
        expect(line_with(page, "b_500 =")).to_have_count(1)
        expect(card(page, "a.py").locator(".body")).to_be_hidden()


def test_viewed_marks_outlive_the_server_and_news_is_shown(project, page):
    project.set(5, "'one'")
    project.redraft("create", "new.txt", stdin="new\n")
    project.redraft("write", ".env", "--approve", "sensitive", stdin="KEY=1\n")
    with serving(project, "review") as server:
        page.goto(server.url)
        for name in [".env", "app.py", "new.txt"]:
            with page.expect_response(lambda response: "viewed" in (response.request.post_data or "")):
                card(page, name).get_by_label("Viewed").check()
        expect(page.locator(".news")).to_have_count(0)
        page.goto("about:blank")
    project.set(9, "'two'")
    project.redraft("write", ".env", "--approve", "sensitive", stdin="KEY=2\n")
    with serving(project, "review") as server:
        page.goto(server.url)
        for _ in range(2):
            expect(page.locator(".leaf.done .name")).to_have_text(["new.txt"])
            expect(page.locator(".leaf.fresh .name")).to_have_text([".env", "app.py"])
            page.reload()
        page.get_by_role("link", name="2 new steps since you last looked").click()
        expect(added(page)).to_have_text(["value_9 = 'two'"])
        page.go_back()
        click(page, "Mark as seen")
        expect(page.locator(".fresh")).to_have_count(0)


def test_keys_are_for_the_file_in_view_and_space_scrolls(project, server, page):
    for name in "abc":
        project.redraft("create", f"{name}.py", stdin=numbered(name, 100))
    page.goto(server.url)
    expect(added(card(page, "a.py"))).to_have_count(100)
    page.keyboard.press("Space")
    expect(line_with(page, "a_1 =")).not_to_be_in_viewport()
    page.wait_for_timeout(500)
    page.keyboard.press("J")
    expect(page.locator(".line:focus")).to_be_in_viewport()
    page.mouse.move(700, 500)
    page.mouse.wheel(0, 1700)
    expect(page.locator(".leaf[aria-current]")).to_contain_text("b.py")
    page.keyboard.press("x")
    page.keyboard.press("v")
    expect(page.locator(".leaf.done .name")).to_have_text(["b.py"])
    assert project.redraft("status")["step_count"] == 3


@pytest.mark.parametrize("flags", [[], ["--session", "named"]])
def test_after_a_squash_the_page_offers_to_follow(project, server, page, flags):
    project.set(5, "'one'", *flags)
    page.goto(server.url)
    click(page, "Squash…")
    click(page, "Squash")
    expect(page.locator("#header .badge")).to_have_text("squashed")
    project.set(9, "'two'", *flags)
    for _ in range(2):
        expect(page.locator("#offer")).to_contain_text("The work goes on")
        expect(added(page)).to_have_text(["value_5 = 'one'"])
        page.reload()
    click(page, "Follow it")
    expect(added(page)).to_have_text(["value_9 = 'two'"])
    expect(page.locator("#offer")).to_be_hidden()


def test_a_phone_has_room_for_code_the_timeline_and_the_files(project, server, page):
    project.set(5, "'a value of some length'")
    project.redraft("create", "z.py", stdin=numbered("z", 80))
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(server.url)
    click(page, "Timeline")
    expect(page.locator("#step-2")).to_be_visible()
    assert added(page).first.bounding_box()["width"] > 240
    click(page, "Files")
    page.locator("#tree").get_by_title("z.py").click()
    expect(line_with(page, "z_1 =")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_comments_go_on_ranges_deleted_lines_and_steps(project, server, page):
    project.redraft("replace", "app.py", "--old", "value_5 = 5\nvalue_6 = 6\n", "--new", "")
    project.redraft("replace", "app.py", "--old", "value_40 = 40\n", "--new", "one\ntwo\nthree\n")
    page.goto(server.url)
    click(page, "Comment on old line 5")
    page.get_by_label("Comment on old line 6").click(modifiers=["Shift"])
    page.keyboard.type("Keep these")
    page.reload()
    project.redraft("replace", "app.py", "--old", "value_20 = 20\n", "--new", "value_20 = 20\nabove\n")
    expect(added(page)).to_have_count(4)
    expect(page.get_by_label("Comment", exact=True)).to_have_value("Keep these")
    click(page, "Comment")
    page.locator("#step-2").click()
    expect(added(page)).to_have_count(3)
    click(page, "Comment on line 38")
    page.get_by_label("From line 38 to").fill("40")
    page.get_by_label("Comment", exact=True).fill("Name them")
    click(page, "Comment")
    expect(page.locator(".notes .comment p")).to_have_text("Name them")
    assert project.redraft("call", "list_comments", stdin="{}")["output"].splitlines() == [
        "Comment 1 on app.py, line 5-6 (removed):",
        "> value_5 = 5",
        "> value_6 = 6",
        "Keep these",
        "",
        "Comment 2 on app.py, line 39-41 (in step 2):",
        "> one",
        "> two",
        "> three",
        "Name them",
    ]


def test_a_comment_is_edited_reopened_read_without_its_lines_and_deleted(project, server, page):
    long = "\n".join(f"Point {number}." for number in range(9))
    project.redraft("create", "new.txt", stdin="doomed\n")
    project.redraft("comments", "add", "new.txt", "1", "First")
    page.goto(server.url)
    click(page, "Comment on line 1")
    page.keyboard.press("Escape")
    expect(page.locator("textarea")).to_have_count(0)
    expect(page.locator(".line:focus")).to_contain_text("doomed")
    click(page, "Mark done")
    click(page, "Reopen")
    click(page, "Edit")
    page.get_by_label("Comment", exact=True).fill(long)
    click(page, "Save")
    expect(page.locator(".notes .comment p")).to_have_text(long)
    assert [(it["text"], it["done"]) for it in project.redraft("comments")["comments"]] == [(long, False)]
    project.redraft("delete", "new.txt")
    expect(page.locator("main")).to_contain_text("No changes")
    page.locator(".remark").click()
    expect(page.locator("#comments pre")).to_have_text("doomed")
    assert page.locator("#comments .comment p").evaluate("p => p.scrollHeight == p.clientHeight && p.innerText") == long
    click(page, "Delete…")
    click(page, "Delete")
    expect(page.locator(".remark")).to_have_count(0)
    assert project.redraft("comments", "add", "app.py", "1", "Next")["id"] == 2


@pytest.mark.parametrize("changed", ["page.html", "style.css"])
def test_the_preview_reloads_when_its_page_changes(project, page, changed):
    files = {"page.html": "<!doctype html><link rel=stylesheet href=style.css><p>red", "style.css": "p { color: red }"}
    project.commit(files)
    with serving(project, "preview", "--port", "0") as server:
        with page.expect_response(lambda response: response.request.method == "HEAD" and ".css" in response.url):
            page.goto(f"{server.url}page.html")
        assert page.evaluate("[document.compatMode, document.scripts.length]") == ["CSS1Compat", 0]
        with page.expect_navigation():
            project.redraft("write", changed, stdin=files[changed].replace("red", "blue"))
        expect(page.locator("p")).to_have_text("blue" if changed == "page.html" else "red")


@pytest.mark.parametrize("meanwhile", [["move", "app.py", "main.py"], ["rollback", "0", "app.py"]])
def test_the_rest_of_a_sentence_runs_no_command_and_the_draft_stays(project, server, page, meanwhile):
    project.set(5, "'one'")
    project.redraft("create", "b.txt", stdin="b\n")
    page.goto(server.url)
    click(page, "Comment on line 5")
    page.keyboard.type("please ")
    project.redraft(*meanwhile)
    expect(card(page, "app.py")).to_have_count(0)
    page.wait_for_timeout(500)
    page.keyboard.type("just fix the error", delay=30)
    assert project.redraft("status")["step_count"] == 3
    if meanwhile[0] == "move":
        page.keyboard.press("Control+Enter")
        expect(card(page, "main.py").locator(".comment p")).to_have_text("please just fix the error")
    else:
        expect(page.locator("#comments .comment p")).to_have_text("please")
