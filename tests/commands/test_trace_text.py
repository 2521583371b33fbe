"""Text from a trace stays text in every report and format."""

import csv
import io
import json
import re
import shlex
from pathlib import Path

import pytest

from made_kineto import H100, f32
from made_steps import MadeSteps
from profiler import PROF_ANALYZE, Trace, run

# A formula, a terminal's escapes, a change of direction, HTML, a link, a table's bar, a new line, a format field
# and SQL.
TEXT = "=A1\033[2J\x9b\u202e\r<i>[a](b)|\n> {0}'); DROP TABLE strings;--"
REPORTS = [
    "summary --limit 5",
    "advice",
    "ops",
    "ops --by shape",
    "ops --by source",
    "ops --by module",
    "ops --tree",
    "ops --list",
    "memory",
    "kernels",
    "launches",
    "api",
    "ranges",
    "devices",
    "roofline",
    "explain 1",
    "diff job/0.json",
    "ranks",
    "sql 'SELECT * FROM slices'",
]


def write_rank(rank):
    made = MadeSteps(device={**H100, "name": TEXT}, distributedInfo={"rank": rank, "world_size": 2}, host_name=TEXT)
    for step in range(6):
        with made.range(f"ProfilerStep#{step}"), made.range(TEXT):
            made.work(500 + 3000 * rank, TEXT)
            with made.operator(TEXT, f32(8, 8), TEXT):
                taken = {
                    "Device Type": 1,
                    "Device Id": 0,
                    "Addr": step,
                    "Bytes": 512,
                    "Total Allocated": 512 * step + 512,
                }
                made.events.append(
                    {"ph": "i", "name": "[memory]", "pid": 9, "tid": 9, "ts": made.host_time, "args": taken}
                )
                made.kernel(TEXT, 2000)
                made.api(TEXT, 3)
                made.upload(900, 1 << 20)
                made.wait()
            made.call(
                "c10d::allreduce_", (f32(10),), kernel="ncclDevKernel_AllReduce" + TEXT, length=4000 - 3000 * rank
            )
            made.wait()
    made.add("python_function", f"nn.Module: {TEXT}", -1, made.host_time + 2, {})
    made.add("python_function", f"{TEXT}.py(30): {TEXT}", -2, made.host_time + 4, {})
    made.trace().path.rename(f"job/{rank}.json")


@pytest.fixture
def job():
    Path("job").mkdir()
    write_rank(0)
    write_rank(1)
    return Trace("job")


@pytest.mark.parametrize("report", REPORTS)
def test_no_report_lets_a_name_act(job, report):
    command, *options = shlex.split(report)
    outputs = {}
    for name in ("text", "csv", "markdown", "html", "json"):
        result = run(PROF_ANALYZE, command, job.path, *options, "--format", name)
        assert result.returncode == 0, result.stderr
        assert not re.search("[\033\x9b\u202e]", result.stdout + result.stderr)
        outputs[name] = result.stdout
    assert "=A1" in outputs["markdown"]
    assert ("=A1" in outputs["html"], "<i>[" in outputs["html"]) == (True, False)
    assert not re.search("\n> [{]0", outputs["text"] + outputs["markdown"])
    assert not re.search(r"(?<!\\)(<i>|\[a\]\(b\)|\)\|)", outputs["markdown"])
    assert not [cell for row in csv.reader(io.StringIO(outputs["csv"])) for cell in row if cell.startswith("=")]
    assert json.loads(outputs["json"])["rows"]


def test_a_name_is_a_value_in_sql(job):
    assert TEXT in job.named("kernels", "--range", TEXT)
    literal = TEXT.replace("'", "''")
    [row] = job.rows("sql", f"SELECT count(*) AS calls FROM kernels WHERE name = '{literal}'")
    assert row == {"calls": 12}
