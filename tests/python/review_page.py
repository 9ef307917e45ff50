"""Fixtures for the review page's tests: a repository, `redraft review` on it, and headless Chromium."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from repository import REDRAFT, Repository

APP = "".join(f"value_{number} = {number}\n" for number in range(1, 81))

expect.set_options(timeout=20_000)


def click(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def added(scope):
    return scope.locator(".text.added")


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


def numbered(name, count):
    return "".join(f"{name}_{number} = {number}\n" for number in range(1, count + 1))


class Project(Repository):
    """A repository that has committed `app.py`."""

    def __init__(self, home):
        super().__init__(home, {"app.py": APP, ".gitignore": "*.log\n"})

    def redraft(self, *args, stdin="", ok=True):
        command = [REDRAFT, "--json", *args]
        done = subprocess.run(
            command, cwd=self.root, env=self.env, input=stdin.encode(), capture_output=True, check=False
        )
        assert (done.returncode == 0) == ok, done
        return json.loads(done.stdout)

    def set(self, number, value, *flags):
        self.redraft("replace", "app.py", "--old", f"_{number} = {number}\n", "--new", f"_{number} = {value}\n", *flags)

    def hook(self, event, **fields):
        """What Claude Code would send."""
        call = {"session_id": "c", "cwd": str(self.root), "hook_event_name": event, **fields}
        command = [REDRAFT, "hook", "claude-code"]
        subprocess.run(command, cwd=self.root, env=self.env, input=json.dumps(call).encode(), check=True)

    def read(self, name="app.py"):
        return (self.root / name).read_bytes().decode()

    def save(self, old, new):
        """A person's edit."""
        (self.root / "app.py").write_text(self.read().replace(old, new))


@pytest.fixture(name="project")
def project_fixture(tmp_path):
    return Project(tmp_path)


@contextmanager
def serving(project, *arguments):
    command = [REDRAFT, "--json", *arguments]
    with subprocess.Popen(command, cwd=project.root, env=project.env, stdout=subprocess.PIPE) as process:
        try:
            process.url = json.loads(process.stdout.readline())["url"]
            yield process
        finally:
            process.kill()


@pytest.fixture(name="server")
def server_fixture(project):
    with serving(project, "review") as process:
        yield process


@pytest.fixture(name="browser", scope="module")
def browser_fixture():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("REDRAFT_CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(name="page")
def page_fixture(browser):
    """A script error or a breach of the content security policy fails the test."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    yield page
    page.close()
    assert not faults
