"""The %%ridgeline magic, and the Jupyter kernel that it needs."""

import json
import shlex
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ridgeline._commands import Error, path_of
from ridgeline._recording import capture
from ridgeline._result import Result

KERNEL_TITLE = "Python (Ridgeline)"


def load_ipython_extension(shell: Any) -> None:
    """IPython calls this for `%load_ext ridgeline`."""
    from IPython.core.error import UsageError

    def ridgeline(line: str, cell: str) -> Result:
        """Records the cell, and shows its summary. Its trace is then in the variable `ridgeline_trace`.

        Name another report and its options to show that instead: %%ridgeline ops --by shape
        """
        report, *flags = shlex.split(line) or ["summary"]
        # The magic's own line is the cell's first.
        source = "\n" + shell.transform_cell(cell)
        code = compile(source, shell.compile.cache(source, shell.execution_count), "exec")
        with ExitStack() as recording:
            try:
                window = recording.enter_context(capture())
            except Error as refusal:
                raise UsageError(
                    f"{refusal}\nIn Jupyter, run `python -m ridgeline install-kernel` once, and then choose the kernel "
                    f'"{KERNEL_TITLE}".'
                ) from None
            exec(code, shell.user_global_ns, shell.user_ns)
        shell.user_ns["ridgeline_trace"] = window.trace
        try:
            return Result(report, flags, [str(window.trace.path)])
        except Error as refusal:
            raise UsageError(f"{refusal}\nThe cell ran, and its trace is in ridgeline_trace.") from None

    shell.register_magic_function(ridgeline, "cell")


def install_kernel(name: str, prefix: str | None, recording_flags: list[str]) -> str:
    """Returns its folder. It is this interpreter under a paused prof-run, with the magic loaded."""
    try:
        import ipykernel  # noqa: F401
        from jupyter_client.kernelspec import KernelSpecManager
    except ImportError as missing:
        raise Error("a kernel needs ipykernel. Run `pip install ipykernel`.") from missing
    recorder = [path_of("prof-run"), "--paused", "-o", "notebook.profdb", *recording_flags, "--"]
    specification = {
        "display_name": KERNEL_TITLE if name == "ridgeline" else f"Python ({name})",
        "language": "python",
        # A signal would reach prof-run too.
        "interrupt_mode": "message",
        "argv": [*recorder, sys.executable, "-m", "ipykernel_launcher", "--ext=ridgeline", "-f", "{connection_file}"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        # The folder is copied with its permissions, and a temporary one is private.
        folder = Path(scratch, name)
        folder.mkdir()
        (folder / "kernel.json").write_text(json.dumps(specification, indent=1))
        return str(KernelSpecManager().install_kernel_spec(str(folder), name, user=prefix is None, prefix=prefix))
