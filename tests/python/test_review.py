"""Drives `redraft review` in headless Chromium. Build the binary first, with `cargo build`."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

from playwright.sync_api import expect

from review_page import APP, added, click

MARKUP = '</script><img src=x onerror="document.title=1"><!--<script>'


def test_a_reviewer_reverts_a_hunk_comments_and_squashes(project, server, page):
    project.redraft("write", "app.py", stdin=APP.replace("= 5\n", "= 'good'\n").replace("= 9\n", "= 'bad'\n"))
    project.save("value_70 = 70", "value_70 = 'mine'")
    page.goto(server.url)
    expect(added(page)).to_have_text(["value_5 = 'good'", "value_9 = 'bad'"])
    expect(page.locator(".number.added")).to_have_text(["", "5", "", "9"])
    expect(added(page).locator("mark.is-string")).to_have_text(["'good'", "'bad'"])

    page.get_by_label("Revert hunk").nth(1).click()
    expect(added(page)).to_have_text(["value_5 = 'good'"])
    kept = APP.replace("= 5\n", "= 'good'\n")
    assert project.read() == kept.replace("= 70", "= 'mine'")

    click(page, "Comment on line 5")
    page.get_by_label("Comment", exact=True).press_sequentially("Why this?")
    click(page, "Comment")
    expect(page.locator(".notes .comment p")).to_have_text("Why this?")
    [comment] = project.redraft("comments")["comments"]
    assert (comment["path"], comment["line"], comment["text"]) == ("app.py", 5, "Why this?")
    click(page.locator(".notes"), "Mark done")
    expect(page.locator(".notes .badge")).to_have_text("done")

    click(page, "Squash…")
    expect(page.locator("dialog")).to_contain_text("changes are left out of: app.py")
    page.get_by_label("Commit message").press_sequentially("Keep the good part")
    click(page, "Squash")
    expect(page.locator("#header .badge")).to_have_text("squashed")
    expect(page.get_by_label("Revert hunk")).to_have_count(0)
    assert project.git("log", "--format=%s") == "Keep the good part\nStart\n"
    assert project.git("show", "main:app.py") == kept
    assert project.git("status", "--porcelain") == " M app.py\n"


def test_each_hunk_of_a_crlf_file_is_reverted_alone(project, server, page):
    old = [f"line {number}\r\n" for number in range(12)]
    project.commit({".gitattributes": "*.txt text eol=crlf\n", "a.txt": "".join(old)})
    project.redraft("write", "a.txt", stdin="".join(old[1:3] + old[4:6] + ["new\r\n"] + old[6:11]))
    page.goto(server.url)
    click(page, "Split")
    hunks = page.get_by_label("Revert hunk")
    for index, left, lines in [(1, 4, old[1:6] + ["new\r\n"] + old[6:11]), (2, 3, old[1:6] + ["new\r\n"] + old[6:])]:
        expect(hunks).to_have_count(left)
        hunks.nth(index).click()
        expect(hunks).to_have_count(left - 1)
        assert project.read("a.txt") == "".join(lines)
    hunks.first.click()
    expect(hunks).to_have_count(1)
    assert project.read("a.txt") == "".join(old[:6] + ["new\r\n"] + old[6:])


def test_what_changed_unseen_is_neither_reverted_nor_landed(project, server, page):
    project.set(5, "'first'")
    page.goto(server.url)
    expect(added(page)).to_have_count(1)
    project.save("value_1 = 1\n", "# mine\nvalue_1 = 1\n")
    page.get_by_label("Revert hunk").click()
    expect(page.locator("dialog")).to_contain_text("app.py has changed since it was shown")
    assert "'first'" in project.read()
    expect(page.locator(".number.added").last).to_have_text("6")
    click(page, "Close")

    click(page, "Squash…")
    expect(page.locator("dialog")).to_contain_text("1 file will land")
    project.save("'first'", "'mended'")
    click(page, "Squash")
    expect(page.locator("dialog")).to_contain_text("no longer those that were shown")
    assert project.git("log", "--format=%s") == "Start\n"
    click(page, "Cancel")
    project.save("'mended'", "'first'")
    click(page, "Squash…")
    expect(added(page.locator("dialog"))).to_have_text(["value_5 = 'first'"])
    project.set(9, "'late'")
    click(page, "Squash")
    expect(added(page)).to_have_text(["value_9 = 'late'"])
    assert project.git("show", "main:app.py") == APP.replace("= 5\n", "= 'first'\n")


def test_rollback_redo_and_reverting_a_file_reach_the_disk(project, server, page):
    project.set(5, "'one'")
    project.redraft("create", "new.txt", stdin="new\n")
    page.goto(f"{server.url}&steps=1")
    click(page, "Roll back to here…")
    expect(page.locator("dialog .name")).to_have_text(["new.txt"])
    click(page, "Roll back")
    expect(page.locator("#step-3")).to_contain_text("rollback")
    assert project.git("status", "--porcelain") == " M app.py\n"
    click(page, "Redo")
    expect(page.locator("#step-4")).to_contain_text("redo")
    page.locator("#step-all").click()
    click(page.get_by_role("region", name="app.py"), "Revert file")
    expect(page.locator(".card h3")).to_have_text(["new.txt"])
    assert project.git("status", "--porcelain") == "?? new.txt\n"


def test_a_session_of_another_work_tree_is_reverted_there(project, server, page):
    project.set(9, "'here'")
    project.git("worktree", "add", "-q", "../other")
    project.set(5, "'there'", "-C", "../other", "--session", "away")
    page.goto(server.url)
    page.get_by_label("Session", exact=True).select_option("away")
    expect(added(page)).to_have_text(["value_5 = 'there'"])
    page.get_by_label("Revert hunk").click()
    expect(page.locator("main")).to_contain_text("No changes")
    assert (project.read("../other/app.py"), project.read()) == (APP, APP.replace("= 9\n", "= 'here'\n"))


def test_a_fetched_session_can_be_squashed_but_not_reverted(project, server, page):
    project.git("clone", "-q", "--bare", ".", "../remote.git")
    project.git("clone", "-q", "../remote.git", "../sandbox")
    project.git("remote", "add", "origin", "../remote.git")
    there = ["-C", "../sandbox", "--session", "sent"]
    project.set(5, "'sent'", *there)
    project.redraft("publish", *there)
    project.redraft("fetch", "origin")
    page.goto(server.url)
    expect(page.locator(".line", has_text="'sent'").get_by_role("link")).to_have_text("step 1")
    expect(page.get_by_role("button", name="Revert")).to_have_count(0)
    click(page, "Squash…")
    click(page, "Squash")
    expect(page.locator("#header .badge")).to_have_text("squashed")
    assert project.git("show", "main:app.py") == APP.replace("= 5\n", "= 'sent'\n")


def test_the_timeline_marks_steps_and_diffs_any_range(project, server, page):
    project.set(5, "'one'", "--turn", "a")
    project.set(40, "'two'", "--turn", "a")
    project.save("= 70", "= 'mine'")
    project.set(60, "'three'", "--turn", "b")
    project.redraft("write", ".env", stdin="KEY=hidden\n", ok=False)
    project.redraft("write", ".env", "--approve", "sensitive", stdin="KEY=hidden\n")
    project.redraft("run", "--", "sh", "-c", "echo KEY=other > .env.local")
    page.goto(server.url)
    expect(page.locator("#timeline header p")).to_have_text(["Turn b", "Turn a"])
    for step, badges in [(3, ["outside"]), (5, ["approved"]), (6, ["observed", "flagged"])]:
        expect(page.locator(f"#step-{step} .badge")).to_have_text(badges)
    expect(page.locator(".refusal .badge")).to_have_text("refused: secret")

    page.locator(".line", has_text="'two'").get_by_role("link").click()
    expect(added(page)).to_have_text(["value_40 = 'two'"])
    page.locator("#step-3").click(modifiers=["Shift"])
    expect(added(page)).to_have_text(["value_40 = 'two'", "value_70 = 'mine'"])
    click(page, "History")
    expect(page.locator(".turn a.step .dot")).to_have_text(["4", "3", "2", "1"])


def test_a_long_timeline_comes_in_pages(project, server, page):
    for number in range(103):
        project.redraft("write", "count.txt", stdin=f"{number}\n")
    page.goto(server.url)
    expect(page.locator(".turn .dot")).to_have_count(100)
    click(page, "Show earlier steps")
    expect(page.locator(".turn .dot")).to_have_count(103)
    project.set(5, "'live'")
    expect(page.locator(".turn .dot")).to_have_text([str(step) for step in range(104, 0, -1)])


def test_the_page_follows_a_session_from_nothing_and_keeps_a_draft(project, server, page):
    page.goto(server.url)
    expect(page.locator("main")).to_contain_text("No session yet")
    project.set(5, "'one'")
    click(page, "Comment on line 5")
    page.keyboard.type("Half a")
    project.redraft("replace", "app.py", "--old", "value_1 =", "--new", "import os\nvalue_1 =")
    expect(added(page)).to_have_count(2)
    page.keyboard.type(" thought")
    page.locator("#step-1").click()
    expect(added(page)).to_have_count(1)
    page.go_back()
    page.get_by_label("Comment", exact=True).focus()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".notes .comment p")).to_have_text("Half a thought")
    assert project.redraft("comments")["comments"][0]["line"] == 6
    server.kill()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")


def test_the_keyboard_is_enough(project, server, page):
    project.set(5, "'one'")
    project.set(60, "'two'")
    page.goto(server.url)
    expect(added(page)).to_have_count(2)
    for text in ["value_5 = 5", "value_60 = 60"]:
        page.keyboard.press("j")
        expect(page.locator(".line:focus")).to_contain_text(text)
    page.keyboard.press("x")
    expect(added(page)).to_have_text(["value_5 = 'one'"])
    page.keyboard.press("s")
    expect(page.locator(".hunk .text")).to_have_text(["value_5 = 5", "value_5 = 'one'"])
    page.keyboard.press("d")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.keyboard.press("[")
    expect(page.locator("#summary h2")).to_contain_text("Step 3")


def test_context_expands_and_big_or_binary_files_are_folded(project, server, page):
    project.set(5, "'one'")
    for name, text in [("b.bin", "\0\1"), ("huge.txt", "word\n" * 900_000), ("large.txt", "row\n" * 2001)]:
        project.redraft("create", name, stdin=text)
    page.goto(server.url)
    expect(page.locator(".folded")).to_contain_text(["binary", "too big", "large"])
    expect(page.locator(".line")).to_have_count(8)
    click(page, "↓")
    expect(page.locator(".line").last).to_contain_text("value_28 = 28")
    click(page, "Show 52 unchanged lines")
    expect(page.locator(".line").last).to_contain_text("value_80 = 80")
    page.locator("#tree").get_by_title("large.txt").click()
    click(page, "Show it")
    expect(added(page)).to_have_count(2002)


def test_names_contents_and_comments_stay_text_also_in_an_export(project, server, page):
    name = "<img src=x onerror=alert(1)>.html"
    project.redraft("create", name, "--turn", MARKUP, stdin=f"{MARKUP}\nadmin\u202e\n")
    page.goto(server.url)
    click(page, "Comment on line 1")
    page.keyboard.insert_text(MARKUP)
    click(page, "Comment")
    expect(page.locator(".notes .comment p")).to_have_text(MARKUP)
    exported = project.redraft("review", "--output", "../review.html", "--prompts")["path"]
    for url in [server.url, f"file://{exported}"]:
        page.goto(url)
        expect(page.locator(".card h3")).to_have_text(name)
        expect(added(page)).to_have_text([MARKUP, "adminU+202E"])
        expect(page.locator(".notes .comment p")).to_have_text(MARKUP)
        expect(page.locator("#timeline header p")).to_have_text(f"Turn {MARKUP}")
        expect(page.locator("img")).to_have_count(0)


def test_an_export_stands_alone_and_holds_nothing_private(project, page):
    project.set(5, "'one'")
    project.save("= 70", "= 'gone-again'")
    project.set(9, "'two'")
    project.save("= 'gone-again'", "= 70")
    project.redraft("write", ".env", "--approve", "sensitive", stdin="KEY=hidden-secret\n")
    version = project.redraft("write", "debug.log", stdin="hidden-ignored\n")["changes"][0]["version"]
    token = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zC2"
    project.redraft("write", "keys.py", "--approve", "sensitive", stdin=f"TOKEN = '{token}'\n")
    project.redraft("run", "--", "sh", "-c", "echo made > made.txt # hidden-command")
    project.redraft("comments", "add", "app.py", "5", f"Use {token}")
    for flags, has_command in [(["--prompts"], True), ([], False)]:
        project.redraft("review", "--output", "../review.html", "--approve", "sensitive", *flags)
        html = project.read("../review.html")
        assert [
            word for word in ["hidden-secret", "hidden-ignored", "gone-again", version, token] if word in html
        ] == []
        assert ("hidden-command" in html) == has_command

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((project.root.parent / "review.html").as_uri())
    expect(added(page)).to_have_text(["value_5 = 'one'", "value_9 = 'two'", "made"])
    for action in ["Revert", "Squash", "Redo", "Comment on", "Roll back"]:
        expect(page.get_by_role("button", name=action)).to_have_count(0)
    expect(page.locator("input.pick")).to_have_count(0)
    page.keyboard.press("?")
    keys = page.locator("dialog").inner_text()
    assert "Next, previous hunk" in keys
    assert [word for word in ["Revert", "Squash", "Redo", "Comment", "Tick", "range"] if word in keys] == []
    click(page, "Close")
    page.locator(".line", has_text="'two'").get_by_role("link").click()
    expect(added(page)).to_have_text(["value_9 = 'two'"])
    assert len(requests) == 1


def test_requests_need_the_token_the_host_and_the_origin(project, server, page):
    project.set(5, "'one'")
    url = urlsplit(server.url)
    good = {"Origin": f"http://{url.netloc}", "Authorization": f"Bearer {url.fragment.removeprefix('token=')}"}

    def send(method, path, body=None, **changes):
        connection = HTTPConnection(url.netloc)
        connection.request(method, path, body and json.dumps(body), {k: v for k, v in (good | changes).items() if v})
        return connection.getresponse()

    rollback = {"session": "session-1", "action": {"act": "rollback", "step": 0}}
    for path, body in [("/ask", {"ask": "sessions"}), ("/act", rollback)]:
        for status, changes in [
            (401, {"Authorization": None}),
            (401, {"Authorization": "Bearer wrong"}),
            (403, {"Origin": None}),
            (403, {"Origin": "http://127.0.0.1:1"}),
            (403, {"Origin": "http://example.com", "Host": "example.com"}),
        ]:
            assert send("POST", path, body, **changes).status == status
        assert project.read() != APP
        assert "error" not in json.load(send("POST", path, body))
    assert project.read() == APP
    assert send("GET", "/app.py").status == 404
    policy = send("GET", "/").getheader("Content-Security-Policy")
    assert policy.startswith("default-src 'none'; script-src 'sha256-") and "unsafe" not in policy

    page.goto(f"http://{url.netloc}/")
    expect(page.get_by_role("alert")).to_contain_text("The token is missing or wrong")


def test_the_squash_dialog_offers_its_own_approval(project, server, page):
    project.commit({"redraft.toml": "paths.ask = ['app.py']\n"})
    project.redraft("run", "--", "sh", "-c", "echo new > app.py")
    page.goto(server.url)
    click(page, "Squash…")
    expect(page.locator("dialog")).to_contain_text("These need your approval: app.py")
    expect(page.locator("dialog .primary")).to_be_disabled()
    page.get_by_label("Approve the sensitive changes").check()
    click(page, "Squash")
    expect(page.locator("#header .badge")).to_have_text("squashed")
    assert project.git("show", "main:app.py") == "new\n"
    assert project.redraft("status")["refusal_count"] == 0
