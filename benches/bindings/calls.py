"""Makes the calls that each line of standard input asks for, and prints the nanoseconds that they took."""

import sys
import time

from redraft import Toolbox, Workspace

FILE = "edited.txt"
session = Workspace(".", durability=sys.argv[1]).current_session()
tools = Toolbox(session)
calls = {
    "edit": lambda old, new: session.replace(FILE, old, new).step,
    "tool": lambda old, new: tools.call("str_replace", {"file_path": FILE, "old_str": old, "new_str": new}).output,
    "proposal": lambda old, new: tools.apply(
        tools.prepare("str_replace", {"file_path": FILE, "old_str": old, "new_str": new}).token
    ),
    "read": lambda old, new: session.read(FILE).bytes,
}
for line in sys.stdin:
    name, count, first = line.split()
    texts = [(f"<{number}>", f"<{number + 1}>") for number in range(int(first), int(first) + int(count))]
    call, start = calls[name], time.perf_counter_ns()
    for old, new in texts:
        call(old, new)
    print(time.perf_counter_ns() - start, flush=True)
