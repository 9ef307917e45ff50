#!/usr/bin/env python3
"""Installs the four real harnesses, works a few days with each against a scripted model, and prints a table.

It needs Linux, npm, Node 22 or later, `unshare` and `ip`. After the installation it has no network but loopback.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import days
import programs
from model import Model


def install(tools):
    packages = [harness.package for harness in programs.ALL]
    receipt = tools / "installed"
    if not receipt.exists() or receipt.read_text().split() != packages:
        tools.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--prefix", tools, "--no-audit", "--no-fund", *packages], check=True)
        receipt.write_text("\n".join(packages))


def leave_the_network():
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    inside = ["sh", "-c", 'ip link set lo up && "$@" --inside', "sh", sys.executable, "-B", *sys.argv]
    os.execvp("unshare", ["unshare", *as_root, "--net", "--pid", "--kill-child", "--mount-proc", *inside])


def play(day, harness, folder, path):
    model = Model()
    try:
        return day(harness(folder, model, path)) or "ok"
    except (AssertionError, subprocess.TimeoutExpired):
        print(f"{harness.name}, {day.__name__}: {traceback.format_exc()}", file=sys.stderr)
        (folder / "last-request.json").write_text(model.last_heard)
        return "FAILED"
    finally:
        model.shutdown()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("redraft", type=Path, help="the binary to test")
    parser.add_argument("--tools", type=Path, default=Path(days.CHECKOUT, "target/harnesses"), help="where to install")
    parser.add_argument("--harness", action="append", choices=[it.name for it in programs.ALL])
    parser.add_argument("--day", default="", help="a part of the names of the days to run")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.inside:
        install(args.tools)
        leave_the_network()
    assert [name for _, name in socket.if_nameindex() if name.startswith(("en", "eth", "wl"))] == []

    scratch = Path(tempfile.mkdtemp(prefix="harnesses-"))
    shutil.copy(args.redraft, scratch / "redraft")
    folders = [
        scratch,
        args.tools.resolve() / "node_modules/.bin",
        Path(shutil.which("node")).parent,
        "/usr/bin",
        "/bin",
    ]
    path, has_failed = ":".join(map(str, folders)), False
    chosen = [it for it in programs.ALL if it.name in (args.harness or [it.name])]
    print("| Day |", " | ".join(it.package for it in chosen), "|\n|---|" + "---|" * len(chosen))
    for day in (it for it in days.ALL if args.day in it.__name__):
        cells = [play(day, it, scratch / f"{it.name}-{day.__name__}", path) for it in chosen]
        print("|", " | ".join([day.__name__.replace("_", " ").capitalize(), *cells]), "|", flush=True)
        has_failed |= "FAILED" in cells
    if has_failed:
        sys.exit(f"The repositories are in {scratch}")
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
