"""The two agent loops, against a scripted model on loopback, and the code in the manual."""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from repository import TARGET

ROOT = Path(__file__).parents[2]
AGENTS = {"rust": [TARGET / "debug/examples/agent"], "python": [sys.executable, ROOT / "examples/agent.py"]}
SCRIPT = [
    [("read_file", {"file_path": "a.txt"})],
    [
        ("str_replace", {"file_path": "a.txt", "old_str": "two", "new_str": "2"}),
        ("create_file", {"file_path": ".env", "file_contents": "KEY=1\n"}),
        ("create_file", {"file_path": "docs/new.md", "file_contents": "New\n"}),
    ],
]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        requests = self.server.requests
        requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        message, status = {"role": "assistant", "content": "Done."}, self.server.last_status
        if len(requests) <= len(SCRIPT):
            functions = [{"name": name, "arguments": json.dumps(given)} for name, given in SCRIPT[len(requests) - 1]]
            calls = [{"id": f"c{at}", "type": "function", "function": each} for at, each in enumerate(functions)]
            message, status = {"role": "assistant", "content": None, "tool_calls": calls}, 200
        body = json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(params=AGENTS)
def agent(request, repo):
    """Runs an example beside a person's uncommitted line, and gives its exit status and what the model was sent."""
    (repo.root / "a.txt").write_text(repo.text("a.txt") + "mine\n")
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def run(check, last_status=200):
        server.requests, server.last_status = [], last_status
        env = {**repo.env, "OPENAI_API_KEY": "test", "OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1"}
        command = [*AGENTS[request.param], "scripted", "Use digits", *check]
        return subprocess.call(command, cwd=repo.root, env=env), server.requests

    yield run
    server.shutdown()
    server.server_close()


def test_work_that_passes_the_check_is_one_commit(repo, agent):
    status, requests = agent(["grep", "-qx", "2", "a.txt"])
    assert (status, repo.git("log", "--format=%s")) == (0, "Use digits\nStart\n")
    assert repo.git("show", "main:a.txt", "main:docs/new.md") == "one\n2\nthree\nfour\nfive\nNew\n"
    assert repo.git("status", "--porcelain") == " M a.txt\n"
    assert "str_replace" in [tool["function"]["name"] for tool in requests[0]["tools"]]
    read, _, secret, _ = [message["content"] for message in requests[-1]["messages"] if message["role"] == "tool"]
    assert "mine" in read and secret.startswith("error[approval_required]")


@pytest.mark.parametrize(("check", "last_status"), [(["grep", "-qx", "3", "a.txt"], 200), (["true"], 400)])
def test_a_failed_check_or_model_takes_back_only_the_models_work(repo, agent, check, last_status):
    status, requests = agent(check, last_status)
    assert (status, len(requests), repo.git("log", "--format=%s")) == (1, 3, "Start\n")
    assert (repo.text("a.txt"), repo.git("status", "--porcelain")) == (
        "one\ntwo\nthree\nfour\nfive\nmine\n",
        " M a.txt\n",
    )


def test_the_manuals_python_runs_and_is_well_typed(repo, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    script = tmp_path / "manual.py"
    script.write_text("\n".join(blocks))
    subprocess.run([sys.executable, script], cwd=repo.root, check=True)
    subprocess.run([sys.executable, "-m", "mypy", "--strict", script], cwd=tmp_path, check=True)
    assert repo.git("log", "--format=%s") == "Add the app\nStart\n"


def test_the_review_panel_lands_the_attempt_that_passes_without_the_rejected_hunk(repo, tmp_path):
    def ask(*words):
        command = [sys.executable, ROOT / "examples/review_panel.py", *words]
        return json.loads(subprocess.run(command, cwd=repo.root, stdout=subprocess.PIPE, check=False).stdout)

    def replace(old, new):
        return ["str_replace", {"file_path": "a.txt", "old_str": old, "new_str": new}]

    attempts = {"a": [replace("two", "II")], "b": [replace("two", "2"), replace("five", "V")], "c": []}
    (tmp_path / "attempts.json").write_text(json.dumps(attempts))
    won = ask("race", tmp_path / "attempts.json", "grep", "-qx", "2", "a.txt")
    assert (won["session"], [hunk["steps"] for hunk in won["files"]["a.txt"]]) == ("b", [[1], [2]])
    early = ask("propose", "b", "Too much")["token"]
    assert [hunk["added"] for hunk in ask("reject", "b", "a.txt", "5")["files"]["a.txt"]] == [["2\n"]]
    assert ask("approve", early)["error"] == "stale"
    token = ask("propose", "b", "Use a digit")["token"]
    assert ask("approve", token)["commit"] == repo.git("rev-parse", "main").strip()
    assert (repo.text("a.txt"), repo.git("status", "--porcelain")) == ("one\n2\nthree\nfour\nfive\n", "")
    assert ask("approve", token)["error"] == "not_found"
