#!/usr/bin/env python3
"""Replays pairs of real commits as an agent's step and a person's change, with `git merge-file` as the oracle.

Usage: histories.py BINARY REPOSITORY SUFFIX [--count N] [--formatter COMMAND] [--keep DIRECTORY]

The formatter's command reads a file on standard input and prints it. It also serves to tell whether a result parses.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

LARGEST = 60_000


def git(place: Path, *words: str) -> bytes:
    identity = ["-c", "user.name=Trial", "-c", "user.email=trial@example.com"]
    return subprocess.run(["git", *identity, *words], cwd=place, capture_output=True, check=True).stdout


def triples(repository: Path, suffix: str, count: int) -> Iterator[list[bytes]]:
    """Three versions in a row of one file."""
    log = git(repository, "log", "--first-parent", "--raw", "--no-abbrev", "--format=", "--diff-filter=M", "-n4000")
    changes = [line.split() for line in log.decode(errors="replace").splitlines() if line.endswith(suffix)]
    before = {(change[-1], change[3]): change[2] for change in changes}
    found = [[before[it[-1], it[2]], it[2], it[3]] for it in changes if (it[-1], it[2]) in before]
    random.Random(14).shuffle(found)
    for blobs in found[:count]:
        try:
            versions = [git(repository, "cat-file", "blob", blob) for blob in blobs]
        except subprocess.CalledProcessError:
            continue
        if len(set(versions)) == len(versions) and max(map(len, versions)) < LARGEST:
            yield versions


def merge_file(ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in zip("abc", (ours, base, theirs), strict=True):
            Path(scratch, name).write_bytes(content)
        merged = subprocess.run(["git", "merge-file", "-p", *"abc"], cwd=scratch, capture_output=True, check=False)
    return merged.stdout if merged.returncode == 0 else None


def indent_anew(text: bytes) -> bytes:
    """Tabs become four spaces, and spaces are doubled."""
    return re.sub(rb"(?m)^[ \t]+(?=\S)", lambda it: it[0].replace(b" ", b"  ").replace(b"\t", b"    "), text)


class Trial:
    def __init__(self, binary: str, suffix: str, formatter: str | None, keep: Path | None) -> None:
        self.binary, self.name, self.formatter, self.keep = os.path.abspath(binary), "file" + suffix, formatter, keep
        self.tally: Counter[tuple[str, str]] = Counter()

    def formatted(self, text: bytes) -> bytes | None:
        if self.formatter is None:
            return None
        done = subprocess.run(self.formatter, shell=True, input=text, capture_output=True, check=False)
        return done.stdout if done.returncode == 0 else None

    def play(self, authors: str, versions: list[bytes], action: str) -> bytes | None:
        """`authors` has an `a` for each version of the agent's. Gives the result, unless the action is refused."""
        with tempfile.TemporaryDirectory() as scratch:
            root, file = Path(scratch), Path(scratch, self.name)
            environment = {**os.environ, "REDRAFT_DURABILITY": "relaxed"}

            def redraft(*words: str, given: bytes = b"") -> bool:
                command = [self.binary, "--json", "--approve", "sensitive", *words]
                done = subprocess.run(command, cwd=root, env=environment, input=given, capture_output=True, check=False)
                return bool(json.loads(done.stdout)["ok"])

            file.write_bytes(versions[0])
            for words in (["init", "-q", "--template="], ["add", "."], ["commit", "-qm", "Start"]):
                git(root, *words)
            for author, version in zip(authors, versions[1:], strict=True):
                if author == "a":
                    redraft("write", self.name, given=version)
                else:
                    file.write_bytes(version)
            if not redraft(action):
                return None
            return git(root, "show", f"HEAD:{self.name}") if action == "squash" else file.read_bytes()

    def count(self, kind: str, outcome: str, files: list[bytes | None]) -> None:
        self.tally[kind, outcome] += 1
        if self.keep and outcome != "right":
            folder = self.keep / re.sub(r"\W+", "-", f"{kind} {outcome} {self.tally[kind, outcome]}{self.name}")
            folder.mkdir(parents=True, exist_ok=True)
            for name, content in zip(["0", "1", "2", "expected", "got"], files, strict=True):
                (folder / name).write_bytes(content or b"")

    def judge(self, kind: str, versions: list[bytes], expected: bytes, got: bytes | None) -> None:
        outcome = "refused" if got is None else "right" if got == expected else "wrong"
        self.count(kind, outcome, [*versions, expected, got])

    def pair(self, versions: list[bytes]) -> None:
        base, first, second = versions
        for authors, action, oracle in [
            ("ap", "undo", merge_file(second, first, base)),
            ("pa", "squash", merge_file(base, first, second)),
        ]:
            got = self.play(authors, versions, action)
            if oracle is not None:
                self.judge("Git merges", versions, oracle, got)
                # Where the person has put back some of the agent's change, that part does not land.
                if action == "undo" and merge_file(oracle, base, first) == second:
                    self.judge("Git merges", versions, first, self.play("ap", versions, "squash"))
            elif got is None:
                self.tally["Git refuses", "refused"] += 1
            else:
                is_broken = self.formatted(got) is None and all(map(self.formatted, versions))
                self.count(
                    "Git refuses", "merged, and no longer parses" if is_broken else "merged", [*versions, None, got]
                )

    def restyled(self, base: bytes, own: bytes) -> None:
        if indent_anew(own) != own:
            versions = [base, own, indent_anew(own)]
            self.judge("indented anew", versions, indent_anew(base), self.play("ap", versions, "undo"))
            self.judge("indented anew", versions, own, self.play("ap", versions, "squash"))
        was, now = self.formatted(base), self.formatted(own)
        if was and now and now != own:
            for action, expected in [("undo", was), ("squash", now)]:
                got = self.play("ap", [base, own, now], action)
                # A formatter keeps some of what it finds, such as blank lines and trailing commas.
                words = [re.sub(rb"[\s,]+", b"", text or b"") for text in (expected, got and self.formatted(got))]
                self.judge("formatted", [base, own, now], expected, expected if words[0] == words[1] else got)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("repository", type=Path)
    parser.add_argument("suffix")
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--formatter")
    parser.add_argument("--keep", type=Path, help="where to put the files of each case that is not plainly right")
    arguments = parser.parse_args()
    trial = Trial(arguments.binary, arguments.suffix, arguments.formatter, arguments.keep)
    for number, versions in enumerate(triples(arguments.repository, arguments.suffix, arguments.count)):
        trial.pair(versions)
        if number % 3 == 0:
            trial.restyled(versions[0], versions[1])
    for (kind, outcome), count in sorted(trial.tally.items()):
        print(f"{count:5}  {kind}: {outcome}")


if __name__ == "__main__":
    main()
