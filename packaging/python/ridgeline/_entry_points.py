"""The wheel's commands. Each turns into the real program, and leaves no mark of Python on it."""

import os
import signal
import sys
from pathlib import Path

from ridgeline._commands import path_of


def _become(command: str) -> None:
    # Python ignores these as it starts, and may set LC_CTYPE. A recorded program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    entries = Path("/proc/self/environ").read_bytes().split(b"\0")
    environment = {name: value for name, sign, value in (entry.partition(b"=") for entry in entries) if name and sign}
    program = path_of(command)
    os.execve(program, [program, *sys.argv[1:]], environment)


def prof_run() -> None:
    _become("prof-run")


def prof_analyze() -> None:
    _become("prof-analyze")
