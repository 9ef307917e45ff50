#!/usr/bin/env python3
"""Scores `redraft edit` on lazy edits that are made from a repository's commits."""

import argparse
import difflib
import json
import os
import random
import subprocess
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

MARKERS = {".py": "# {}", ".sh": "# {}", ".yml": "# {}", ".md": "<!-- {} -->", ".css": "/* {} */"}
# Lines of context above and below a change, and whether the heads of the blocks around it are shown.
STYLES = [(3, 3, False), (2, 2, False), (1, 1, False), (2, 1, False), (2, 2, True), (1, 1, True)]


def solid(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def changes(clone: Path, suffix: str) -> Iterator[tuple[str, str]]:
    def git(*args: str) -> str:
        return subprocess.check_output(["git", "-C", clone, *args]).decode(errors="replace")

    log = git("log", "--no-merges", "--raw", "--no-abbrev", "--format=", "--diff-filter=M", "-999", "--", f"*{suffix}")
    for fields in (line.split() for line in log.splitlines() if line):
        old, new = (git("cat-file", "blob", blob) for blob in fields[2:4])
        if len(old) < 40_000 and "existing code" not in old + new and "\ufffd" not in old + new:
            yield old, new


def lazy_edit(old: list[str], new: list[str], style: tuple[int, int, bool], marker: str) -> str | None:
    hunks = [it for it in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if it[0] != "equal"]
    if not 1 <= len(hunks) <= 6 or sum(it[4] - it[3] for it in hunks) > 80 or not new:
        return None
    shown = set()
    for *_, start, end in hunks:
        top = min(max(0, start - style[0]), len(new) - 1)
        shown |= set(range(top, min(len(new), end + style[1])))
        for above in range(top - 1, -1, -1) if style[2] else ():
            if depth(new[above]) < depth(new[top]) and len(new[above].strip()) > 3:
                shown.add(top := above)
    kept = (at for at in range(len(new)) if at == 0 or shown & {at, at - 1})
    return "".join(f"{new[at]}\n" if at in shown else f"{new[at][: depth(new[at])]}{marker}\n" for at in kept)


class Provider(BaseHTTPRequestHandler):
    reply = ""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        choice = {"finish_reason": "stop", "message": {"content": Provider.reply}}
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *args: object) -> None:
        pass


class Trial:
    def __init__(self, binary: Path, file: Path) -> None:
        server = HTTPServer(("127.0.0.1", 0), Provider)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.binary, self.file = binary.resolve(), file
        self.env = {"PATH": os.environ["PATH"], "REDRAFT_DURABILITY": "relaxed", "MORPH_API_KEY": "none"}
        self.env["MORPH_BASE_URL"] = f"http://127.0.0.1:{server.server_port}"

    def outcome(self, old: str, edit: str, new: str, *flags: str) -> str:
        self.file.write_bytes(old.encode())
        command = [str(self.binary), "--json", "edit", self.file.name, "--approve", "sensitive", *flags]
        done = subprocess.run(
            command, input=edit.encode(), cwd=self.file.parent, env=self.env, capture_output=True, check=False
        )
        if done.returncode == 0:
            return "right" if solid(self.file.read_text()) == solid(new) else "wrong"
        ids = [it["id"] for it in json.loads(done.stdout)["error"].get("readings", [])]
        return "asked" if any(self.outcome(old, edit, new, "--reading", it) == "right" for it in ids) else "refused"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("clone", type=Path)
    parser.add_argument("suffix")
    parser.add_argument("--count", type=int, default=200)
    args = parser.parse_args()
    chance, marker = random.Random(1), MARKERS.get(args.suffix, "// {}").format("... existing code ...")
    tally: dict[str, Counter[str]] = {"local": Counter(), "sound reply": Counter(), "damaged reply": Counter()}
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(args.binary, Path(folder, f"file{args.suffix}"))
        for old, new in changes(args.clone, args.suffix):
            if tally["local"].total() == args.count:
                break
            if edit := lazy_edit(solid(old), solid(new), chance.choice(STYLES), marker):
                tally["local"][trial.outcome(old, edit, new, "--merger", "local")] += 1
                lines = solid(new)
                del lines[chance.randrange(len(lines))]
                for group, Provider.reply in ("sound reply", new), ("damaged reply", "\n".join(lines)):
                    tally[group][trial.outcome(old, edit, new, "--merger", "provider")] += 1
    for group, counts in tally.items():
        print(f"{group}:", ", ".join(f"{counts[it]} {it}" for it in ("right", "asked", "refused", "wrong")))


if __name__ == "__main__":
    main()
