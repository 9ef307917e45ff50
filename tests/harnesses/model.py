"""A model on loopback that plays a script, in Anthropic's, OpenAI's and Google's streaming formats."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

serials = itertools.count(1)


def as_anthropic(call):
    serial = next(serials)
    head = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "script", "content": []}
    if call:
        opening = {"type": "tool_use", "id": f"toolu_{serial}", "name": call[0], "input": {}}
        body = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        opening, body = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Finished."}
    usage = {"input_tokens": 5, "output_tokens": 5}
    return [
        {"type": "message_start", "message": head | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": body},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def as_openai(call):
    serial = next(serials)
    if call:
        item = {"type": "custom_tool_call", "call_id": f"call_{serial}", "name": call[0], "input": call[1]}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Finished."}]}
    start, end = ({"type": f"response.{it}", "response": {"id": f"resp_{serial}"}} for it in ("created", "completed"))
    return [start, {"type": "response.output_item.done", "item": item}, end]


def as_google(call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Finished."}
    return [{"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}]


class Model(ThreadingHTTPServer):
    """`script` holds calls, as (tool, arguments), and functions, which a person does while the model thinks."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.url, self.script, self.last_heard = f"http://127.0.0.1:{self.server_port}", [], ""
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self):
        while self.script and callable(self.script[0]):
            self.script.pop(0)()
        return self.script.pop(0) if self.script else None


class Request(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        body, route = json.loads(text), self.path.split("?")[0].replace(":", "/").rsplit("/", 1)[1]
        encode = {"messages": as_anthropic, "responses": as_openai, "streamGenerateContent": as_google}.get(route)
        if encode is None:
            return self.send_error(404)
        # Harnesses also ask for titles and summaries, which must not use the script up.
        offers_tools = any(part.get("tools") for part in [body, *body.get("input", [])])
        is_agent = offers_tools and "format" not in body.get("text", {})
        if is_agent:
            self.server.last_heard = text
        events = encode(self.server.next_call() if is_agent else None)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            fields = {"event": event.get("type"), "data": json.dumps(event)}
            self.wfile.write("".join(f"{name}: {value}\n" for name, value in fields.items() if value).encode() + b"\n")

    def log_message(self, *args):
        pass
