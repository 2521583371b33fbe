"""Runs prof-run and prof-analyze, which do all the work."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

AnyPath = str | os.PathLike[str]
Option = str | int | float | bool | os.PathLike[str] | Sequence[str] | None

_TOOLS_OF_THE_WHEEL = Path(__file__).parent / "_tools/bin"
_GATE_TRIPPED = 1


class Error(Exception):
    """A command refused its input. The message is its own."""


def path_of(command: str) -> str:
    found = shutil.which(command, path=_TOOLS_OF_THE_WHEEL if _TOOLS_OF_THE_WHEEL.exists() else None)
    if found is None:
        raise Error(f"{command} is not on the PATH. Install Ridgeline's wheel, which has it.")
    return found


def flags_of(options: Mapping[str, Option]) -> list[str]:
    """`by="shape"` is --by=shape, `all_steps=True` is --all-steps, `from_="1s"` is --from=1s, and a list repeats."""
    flags = []
    for name, given in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if given is True:
            flags.append(flag)
        elif given is not None and given is not False:
            for value in given if isinstance(given, list | tuple) else [given]:
                text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
                # Joined, a mistyped option is named as such. Nothing after the sign would take the next word.
                flags += [f"{flag}={text}"] if text else [flag, text]
    return flags


def run(command: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [path_of(command), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        check=False,
    )
    if done.returncode not in (0, _GATE_TRIPPED):
        raise Error(message_in(done) or f"{command} ended with status {done.returncode}.")
    return done


def message_in(done: subprocess.CompletedProcess[str]) -> str:
    return done.stderr.strip().removeprefix(Path(done.args[0]).name + ": ")
