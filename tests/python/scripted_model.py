"""A model on loopback that makes a list of calls, one a round, in OpenAI's two formats."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


def as_chat(call, call_id):
    message = {"role": "assistant", "content": None if call else "Done."}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        message["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
    return {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}


def as_response(call, call_id):
    item = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Done.", "annotations": []}],
    }
    if call and call[0] == "operation":
        item = {"type": "apply_patch_call", "call_id": call_id, "operation": call[1]}
    elif call:
        item = {"type": "function_call", "call_id": call_id, "name": call[0], "arguments": json.dumps(call[1])}
    return {"object": "response", "output": [item | {"id": f"item_{call_id}", "status": "completed"}]}


class Request(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        model.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        call, serial = model.script.pop(0) if model.script else None, len(model.requests)
        reply = (as_response if self.path.endswith("responses") else as_chat)(call, f"call_{serial}")
        body = json.dumps(reply | {"id": f"reply_{serial}", "model": "script", "created": 1}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Model(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.url, self.script, self.requests = f"http://127.0.0.1:{self.server_port}/v1", [], []

    def results(self):
        """What each call gave, as the last request has it."""
        items = self.requests[-1].get("messages") or self.requests[-1]["input"]
        return [it.get("output", it.get("content")) for it in items if it.get("role") == "tool" or "output" in it]


@pytest.fixture
def model(repo, monkeypatch):
    with Model() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
        yield server
        server.shutdown()
