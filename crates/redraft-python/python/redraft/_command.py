"""The `redraft` command that the wheel installs."""

import signal
import sys

from ._native import _run_command


def main() -> None:
    # Python's own handler would hold Ctrl-C back until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _run_command(sys.argv[1:])
