import os

import pytest

from repository import Repository

pytest_plugins = ["review_page", "scripted_model"]


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A repository with `a.txt`. The package runs in this process, so the process takes the sealed environment."""
    repository = Repository(tmp_path, {"a.txt": "one\ntwo\nthree\nfour\nfive\n"})
    for name in set(os.environ) - set(repository.env) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in repository.env.items():
        monkeypatch.setenv(name, value)
    yield repository
    repository.git("fsck", "--strict")


@pytest.fixture
def session(repo):
    from redraft import Workspace

    return Workspace(repo.root).session("s")
