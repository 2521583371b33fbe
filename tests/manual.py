"""Reads the commands in the manual, and runs them as a reader would.

A `console` block has commands after "$ ", each with what it prints. A line of "..." stands for any lines. In a
`console varies` block the output differs from run to run. An `sh` block needs a GPU, a desktop or other software.
"""

import gzip
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from profiler import BUILD, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TRACES = {path.name.removesuffix(".gz"): path for path in (ROOT / "examples/traces").glob("*.gz")}
COLUMNS = 110


@dataclass
class Example:
    command: str
    shown: str
    varies: bool


def blocks_in(page, language):
    return re.findall(rf"^```{language}( varies)?\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def examples_in(page):
    return [
        Example(command, shown, bool(varies))
        for varies, block in blocks_in(page, "console")
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    ]


def lay_out_a_checkout():
    shutil.copytree(ROOT / "examples", "examples")
    Path("build").symlink_to(BUILD)
    for name, packed in TRACES.items():
        Path(name).write_bytes(gzip.decompress(packed.read_bytes()))


def output_of(command):
    """A recording that needs a GPU ended with the summary of its trace, which is among the examples."""
    if (recorded := re.match(r"prof-run .*-o (\S+)", command)) and recorded[1] in TRACES:
        command = f"prof-analyze summary {recorded[1]}"
    result = run("bash", "-c", f"exec 2>&1; set -eo pipefail; {command}", env={"COLUMNS": COLUMNS})
    assert result.returncode in ((0, 1) if "--fail-above" in command else (0,)), f"{command}\n{result.stdout}"
    return "".join(line.rstrip() + "\n" for line in result.stdout.strip("\n").splitlines())


def is_shown_as(output, shown):
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in shown.splitlines())
    return re.fullmatch(pattern, output) is not None
