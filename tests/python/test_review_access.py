"""The review page passes axe's checks, needs no pointer, and works in Firefox."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from review_page import APP, added, click, numbered

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"


def need(found, name):
    if not found:
        (pytest.fail if os.environ.get("REDRAFT_CI") else pytest.skip)(f"{name} is not installed")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1400), ("dark", 1400), ("light", 390)])
def test_axe_finds_nothing(project, server, page, scheme, width):
    need(AXE.exists(), "axe-core")
    project.set(5, "'agent'", "--turn", "a")
    project.set(40, "f(True)  # why", "--turn", "a")
    project.save("value_5 = 'agent'\n", "print(mine)\n")
    project.redraft("write", ".env", stdin="KEY=1\n", ok=False)
    project.redraft("create", "src/new.py", stdin="def new():\n    return 'text'\n")
    project.redraft("comments", "add", "app.py", "40", "Why?")
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(server.url)
    click(page, "Comment on line 41")
    page.evaluate(AXE.read_text())

    def faults():
        found = page.evaluate("axe.run()")["violations"]
        return [(it["id"], node["html"][:150], node["failureSummary"]) for it in found for node in it["nodes"][:3]]

    assert faults() == []
    click(page, "Squash…")
    click(page, "Land the session's")
    expect(added(page.locator("dialog"))).to_have_count(4)
    assert faults() == []


def test_a_whole_review_needs_no_pointer(project, server, page):
    project.set(5, "'one'")
    project.set(60, "'two'")
    page.goto(server.url)
    expect(added(page)).to_have_count(2)
    page.keyboard.type("j")
    expect(page.locator(".line:focus")).to_contain_text("value_5 = 5")
    page.keyboard.type("ycWhy?")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".notes .comment p")).to_have_text("Why?")
    page.keyboard.type("mOnly one")
    expect(added(page.locator("dialog"))).to_have_text(["value_5 = 'one'"])
    page.keyboard.press("Control+Enter")
    expect(added(page)).to_have_text(["value_60 = 'two'"])
    assert project.git("log", "--format=%s") == "Only one\nStart\n"
    page.keyboard.type("j")
    expect(page.locator(".line:focus")).to_contain_text("value_60 = 60")


def test_the_main_job_in_firefox(project, server, tmp_path):
    need(shutil.which("firefox-esr"), "firefox-esr")
    from marionette_driver import By, Wait
    from marionette_driver.marionette import Marionette

    project.commit({"long.py": numbered("long", 1000)})
    for number in [5, 40, 70]:
        project.set(number, "'new'")
    project.redraft("replace", "long.py", "--old", "_990 = 990", "--new", "_990 = 'new'")
    firefox = Marionette(bin=shutil.which("firefox-esr"), headless=True, gecko_log=str(tmp_path / "log"), port=0)
    try:
        firefox.start_session()
        firefox.navigate(server.url)

        def run(script):
            return firefox.execute_script(script, sandbox=None)

        def until(script):
            return Wait(firefox, timeout=20).until(lambda _: run(f"return {script}"), message=script)

        def press(selector, index=0):
            until(f"document.querySelectorAll({selector!r}).length > {index}")
            firefox.find_elements(By.CSS_SELECTOR, selector)[index].click()

        run("window.faults = []; addEventListener('error', (event) => faults.push(event.message))")
        press("button.revert", 2)
        until("document.querySelectorAll('.card:first-child .text.added').length == 2")
        press(".margin input", 1)
        press("#squash")
        press("dialog .primary:enabled")
        until("document.querySelectorAll('.card:first-child .text.added').length == 1")
        assert project.git("show", "main:app.py") == APP.replace("= 40\n", "= 'new'\n")

        press(".card:last-child .gap button[title='']")
        line = "[...document.querySelectorAll('.line')].find((it) => it.textContent.includes('long_866 '))"
        run(f"{line}.scrollIntoView({{block: 'center'}})")
        top = until(f"{line}.getBoundingClientRect().top")
        project.redraft("replace", "long.py", "--old", "long_500 = 500\n", "--new", numbered("more", 30))
        until("document.body.textContent.includes('more_30')")
        until(f"Math.abs({line}.getBoundingClientRect().top - {top}) < 3")
        assert run("return faults") == []
    finally:
        firefox.cleanup()
