"""Records another program, or a part of this one."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ridgeline._commands import AnyPath, Error, Option, flags_of, path_of, run
from ridgeline._trace import Trace


class ProgramFailed(Error):
    """The recorded program ended with a status other than 0. What it did until then is in `trace`."""

    def __init__(self, status: int, trace: Trace) -> None:
        super().__init__(f"the program ended with status {status}. Its trace is {trace.path}.")
        self.status = status
        self.trace = trace


def record(command: Sequence[AnyPath], output: AnyPath | None = None, **options: Option) -> Trace:
    """Runs the command under prof-run, whose options these are: `steps=20`, `memory=True`, `force=True`.

    Without `output`, the trace gets a new name in the current folder.
    """
    if isinstance(command, str):
        raise Error('give the command as a list of words, such as ["python", "train.py"].')
    if options.get("paused"):
        raise Error("record cannot start a program paused. Use prof-run --paused, and ridgeline.capture() inside it.")
    is_own_name = output is None
    if output is None:
        descriptor, output = tempfile.mkstemp(".profdb", "run-", Path.cwd())
        os.close(descriptor)
    path = Path(output)
    earlier = _identity_of(path)
    flags = flags_of({"quiet": True, "force": is_own_name, **options, "output": str(path).replace("%", "%%")})
    status = _run_to_its_end([path_of("prof-run"), *flags, "--", *command])
    if _identity_of(path) == earlier:
        if is_own_name:
            path.unlink()
        raise Error(f"prof-run ended with status {status} and wrote no {path}. Its message is on standard error.")
    if status != 0:
        raise ProgramFailed(status, Trace(path))
    return Trace(path)


def _identity_of(file: Path) -> int | None:
    """A finished trace is a new file that takes the name."""
    return file.stat().st_ino if file.exists() else None


def _run_to_its_end(command: Sequence[AnyPath]) -> int:
    with subprocess.Popen(command) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            # It got the same signal, and is saving the trace. subprocess.run would kill it.
            process.wait()
            raise


class Window:
    """The part of this program that `capture` records."""

    _trace: Trace | None = None

    @property
    def trace(self) -> Trace:
        if self._trace is None:
            raise Error("the trace is ready only after the `with` block.")
        return self._trace


@contextmanager
def capture() -> Iterator[Window]:
    """Records the `with` block, in a program that was started with `prof-run --paused`."""
    window, pid = Window(), str(os.getpid())
    run("prof-run", "--start", pid)
    try:
        yield window
    finally:
        window._trace = Trace(run("prof-run", "--stop", pid).stdout.rstrip("\n"))
