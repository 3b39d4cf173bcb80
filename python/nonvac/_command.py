"""The `nonvac` command."""

import signal
import sys

from . import _native


def main() -> None:
    # The command has its own ways with Ctrl-C, and Python's handler would hide the signal from some of them.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(sys.argv[0], sys.argv[1:]))
