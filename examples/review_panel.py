"""The back end of a small review panel. Each request is a process of its own, and answers with JSON.

    python review_panel.py race attempts.json pytest    # tries each attempt, and keeps the first that passes
    python review_panel.py reject SESSION PATH LINE     # takes back the hunk that starts at that line
    python review_panel.py propose SESSION MESSAGE      # shows what would land, with a token
    python review_panel.py approve TOKEN                # lands exactly that

`attempts.json` maps each attempt's name to its tool calls, as `[tool, arguments]`. In `agent.py` a model makes them.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from redraft import Diff, Error, Toolbox, Workspace

workspace = Workspace.discover(".", policy={"paths": {"deny": [".github/"]}})


def show(diff: Diff) -> dict[str, Any]:
    return {file.change.path: [hunk.to_dict() for hunk in file.hunk_list] for file in diff.files}


def race(attempts_file: str, *check: str) -> dict[str, Any]:
    def passes(name: str) -> bool:
        workspace.session(name).start_isolated()
        session = workspace.session(name).in_own_tree()
        tools = Toolbox(session)
        for tool, arguments in attempts[name]:
            tools.answer(tool, arguments)
        return subprocess.call(check, cwd=session.workspace.root, stdout=sys.stderr) == 0

    attempts = json.loads(Path(attempts_file).read_text())
    with ThreadPoolExecutor() as pool:
        passed = [name for name, has_passed in zip(attempts, pool.map(passes, attempts), strict=True) if has_passed]
    for loser in attempts.keys() - passed[:1]:
        workspace.session(loser).discard(remove=True)
    return {"session": passed[0], "files": show(workspace.session(passed[0]).diff())} if passed else {"session": None}


def reject(name: str, path: str, line: str) -> dict[str, Any]:
    session = workspace.session(name).in_own_tree().with_actor("reviewer")
    version = session.read(path).version
    for file in session.diff().files:
        for hunk in file.hunk_list:
            if (file.change.path, hunk.new_start) == (path, int(line)):
                session.rollback(0, paths=[path], lines=hunk.lines, if_version=version)
    return {"files": show(session.diff())}


def propose(name: str, message: str) -> dict[str, Any]:
    proposal = Toolbox(workspace.session(name)).prepare("squash", {"message": message})
    return {"token": proposal.token, "files": show(proposal.diff)}


def approve(token: str) -> dict[str, Any]:
    return {"commit": Toolbox(workspace.current_session()).apply(token).output["commit"]}


if __name__ == "__main__":
    requests: dict[str, Any] = {"race": race, "reject": reject, "propose": propose, "approve": approve}
    if len(sys.argv) < 3 or sys.argv[1] not in requests:
        sys.exit(__doc__)
    try:
        print(json.dumps(requests[sys.argv[1]](*sys.argv[2:])))
    except Error as error:
        print(json.dumps({"error": error.code, "message": error.message, "hint": error.hint}))
        sys.exit(1)
