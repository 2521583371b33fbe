"""Runs the built commands the way a user would."""

import importlib.util
import json
import os
import shlex
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("RIDGELINE_BUILD", ROOT / "build")).resolve()
SHARED = Path(os.environ.get("RIDGELINE_SHARED", ROOT.parent / "shared")).resolve()
PROF_RUN = BUILD / "bin/prof-run"
PROF_ANALYZE = BUILD / "bin/prof-analyze"
TIMEOUT_S = 180


def built(path):
    if not (BUILD / path).exists():
        pytest.skip(f"{path} was left out of this build")
    return BUILD / path


def case(program, name, number=0):
    return [built(f"tests/{program}_cases"), name, number]


def script(name):
    return [sys.executable, ROOT / "tests/programs" / name]


def torch_python():
    """The interpreter that scripts/setup.sh installs, unless another is named or this one has PyTorch."""
    installed = Path(os.environ.get("RIDGELINE_TORCH_PYTHON", ROOT / ".deps/torch/bin/python"))
    if installed.exists():
        return installed
    if importlib.util.find_spec("torch") is None:
        pytest.skip("needs PyTorch")
    return sys.executable


def fake_cupti_for_torch():
    """The collector prefers a CUPTI that the process already has, and PyTorch's CUDA builds load one."""
    if "libcupti" in run(torch_python(), "-c", "import torch; print(open('/proc/self/maps').read())").stdout:
        pytest.skip("needs a PyTorch without CUDA")
    return built("tests/fake_cuda/cupti13/libcupti.so.13")


def torch_case(name, *arguments):
    return [torch_python(), ROOT / "tests/programs/torch_cases.py", name, *arguments]


LINES_SCRIPT = ROOT / "tests/programs/torch_lines.py"


def lines_case(name, *arguments):
    return [torch_python(), LINES_SCRIPT, name, *arguments]


def line_of(comment):
    [number] = [n for n, line in enumerate(LINES_SCRIPT.read_text().splitlines(), 1) if line.endswith(f"# {comment}")]
    return number


def words(arguments):
    return [str(argument) for argument in arguments]


def run(*arguments, env=None, **options):
    options = {"stdin": subprocess.DEVNULL, "timeout": TIMEOUT_S, **options}
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    return subprocess.run(words(arguments), capture_output=True, text=True, env=environment, check=False, **options)


class Trace:
    def __init__(self, path, result=None):
        self.path = Path(path)
        self.result = result

    def analyze(self, report, *options, **keywords):
        result = run(PROF_ANALYZE, report, self.path, *options, **keywords)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def report(self, report, *options):
        return json.loads(self.analyze(report, "--format", "json", *options))

    def rows(self, report, *options):
        return self.report(report, *options)["rows"]

    def named(self, report, *options):
        return {row["name"]: row for row in self.rows(report, *options)}

    def totals(self, *options):
        return self.report("summary", *options)["totals"]

    def warnings(self):
        return {warning["code"]: warning["count"] for warning in self.report("summary")["warnings"]}

    def sql(self, query):
        """Through stock SQLite, not through our command."""
        with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(query).fetchall()

    def value(self, query):
        [(value,)] = self.sql(query)
        return value

    def export(self, *options):
        output = Path("export.json")
        self.analyze("export", "-o", output, "--force", *options)
        return json.loads(output.read_text())


def fixture_in_current_format():
    result = run(PROF_ANALYZE, "import", ROOT / "tests/fixtures/h100_graph.v1.profdb", "-o", "current.profdb")
    assert result.returncode == 0, result.stderr
    return Path("current.profdb")


def record(command, *options, status=0, **keywords):
    result = run(PROF_RUN, "-o", "run.profdb", "--force", *options, "--", *command, **keywords)
    assert result.returncode == status, result.stderr
    return Trace("run.profdb", result)


@contextmanager
def recording(command, *options):
    """For a `ticks` case, which says "ready" and then runs until its input is closed."""
    arguments = words([PROF_RUN, "-o", "run.profdb", *options, "--", *command])
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(arguments, text=True, start_new_session=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            if not process.stdin.closed:
                process.communicate(timeout=TIMEOUT_S)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def window(pid, seconds=0.3):
    """Records a program that runs under prof-run for a while."""
    started = run(PROF_RUN, "--start", pid)
    assert started.returncode == 0, started.stderr
    time.sleep(seconds)
    stopped = run(PROF_RUN, "--stop", pid)
    assert (stopped.returncode, stopped.stdout) == (0, started.stdout), stopped.stderr
    return Trace(stopped.stdout.strip(), stopped)


def shell(template, *commands):
    return ["sh", "-c", template.format(*(shlex.join(words(command)) for command in commands))]


def leftovers():
    return sorted(str(path) for path in Path().rglob("*") if path != Path("scratch"))
