"""Reports, formats and errors, mostly on a trace recorded on a real GPU."""

import csv
import io
import json
import shutil
import sqlite3
import statistics
from contextlib import closing
from pathlib import Path

import pytest

from profiler import PROF_ANALYZE, ROOT, Trace, case, fixture_in_current_format, record, run

FIXTURE = Trace(ROOT / "tests/fixtures/h100_graph.v1.profdb")

REPORT_KEYS = {
    "summary": "name short_name calls total_ns",
    "kernels": "name short_name calls total_ns mean_ns median_ns min_ns max_ns",
    "launches": "name calls launch_ns delay_ns queue_ns",
    "copies": "direction calls bytes total_ns bytes_per_s",
    "api": "name calls total_ns",
    "ranges": "name calls host_ns gpu_ns gpu_span_ns",
    "devices": "device name sms memory_bytes busy_ns",
}
VIEW_COLUMNS = {
    "trace": "origin_unix_ns complete",
    "kernels": "name start_ns end_ns pid device stream grid_x grid_y grid_z block_x block_y block_z global_x "
    "launch_start_ns launch_end_ns operator",
    "memcpys": "direction bytes start_ns end_ns pid device stream",
    "memsets": "bytes start_ns end_ns pid device stream",
    "slices": "name category start_ns end_ns pid tid depth",
    "async_slices": "name start_ns end_ns",
}


@pytest.mark.parametrize(
    ("name", "kernel_ns", "rows_of_views"),
    [
        ("training", 26128480, {"kernels": 500, "memcpys": 24, "memsets": 94, "slices": 14481, "samples": 63}),
        ("training", 26128480, {"allocations": 1964, "tensor_allocations": 7144, "counters": 1}),
        ("inspected", 209755087, {"kernels": 200, "slices": 626, "kernel_counts": 38, "kernel_stalls": 32}),
    ],
)
def test_the_version_2_fixtures_open_whole(name, kernel_ns, rows_of_views):
    trace = Trace(ROOT / f"tests/fixtures/h200_{name}.v2.profdb.gz")
    assert (trace.totals()["kernel_ns"], trace.totals()["complete"]) == (kernel_ns, True)
    counts = ", ".join(f"(SELECT count(*) FROM {view}) AS {view}" for view in rows_of_views)
    assert trace.rows("sql", f"SELECT {counts}") == [rows_of_views]


def test_the_version_1_fixture_opens_whole_and_unchanged():
    before = FIXTURE.path.read_bytes()
    totals = FIXTURE.totals()
    assert (totals["source"], totals["complete"], totals["kernels"]) == ("recording", True, 2000)
    assert (totals["memcpys"], totals["memcpy_bytes"], totals["memsets"]) == (1, 4, 1)
    assert totals["kernel_ns"] == FIXTURE.value("SELECT sum(end_ns - start_ns) FROM kernels")
    assert totals["gpu_busy_ns"] + totals["gpu_idle_ns"] == totals["gpu_span_ns"]
    [device] = FIXTURE.rows("devices")
    assert (device["name"], device["sms"], device["compute_capability"]) == ("NVIDIA H100 80GB HBM3", 132, "9.0")
    assert {name: row["gpu_calls"] for name, row in FIXTURE.named("ranges").items()} == {"stream": 1000, "graph": 1000}
    assert FIXTURE.path.read_bytes() == before


def test_kernel_statistics_match_the_views():
    durations = [ns for (ns,) in FIXTURE.sql("SELECT end_ns - start_ns FROM kernels")]
    [row] = FIXTURE.rows("kernels", "--by", "config")
    assert (row["name"], row["short_name"], row["share"]) == ("increment(int*)", "increment", 1)
    assert (row["min_ns"], row["median_ns"], row["max_ns"]) == (
        min(durations),
        statistics.median(durations),
        max(durations),
    )
    assert (row["grid"], row["sms_used"], row["occupancy"], row["limiter"]) == ([1, 1, 1], 1, 0.5, "blocks")
    [launches] = FIXTURE.rows("launches")
    calls = "SELECT DISTINCT launch_id, launch_end_ns - launch_start_ns AS ns FROM kernels"
    assert launches["launch_ns"] == FIXTURE.value(f"SELECT sum(ns) FROM ({calls})")
    assert launches["queue_ns"] == FIXTURE.value("SELECT sum(max(0, start_ns - launch_end_ns)) FROM kernels")


@pytest.mark.parametrize("report", REPORT_KEYS)
def test_every_report_in_every_format(report):
    document = FIXTURE.report(report)
    assert set(REPORT_KEYS[report].split()) <= set(document["rows"][0])
    table = list(csv.DictReader(io.StringIO(FIXTURE.analyze(report, "--format", "csv"))))
    expected = [document["totals"]] if report == "summary" else document["rows"]
    assert [list(row) for row in table] == [list(row) for row in expected]
    assert "\n|---" in FIXTURE.analyze(report, "--format", "markdown")
    assert max(map(len, FIXTURE.analyze(report, env={"COLUMNS": 80}).splitlines())) <= 80


@pytest.mark.parametrize("report", REPORT_KEYS)
def test_an_empty_trace_has_empty_reports_with_their_columns(report):
    trace = record(["true"])
    assert trace.rows(report) == []
    assert trace.analyze(report).strip()
    assert (
        trace.analyze(report, "--format", "csv").splitlines()[0]
        == FIXTURE.analyze(report, "--format", "csv").splitlines()[0]
    )


def test_views_have_their_columns_and_are_documented():
    trace = record(["true"])
    manual = (ROOT / "docs/sql.md").read_text()
    for (view,) in trace.sql("SELECT name FROM sqlite_schema WHERE type = 'view' AND name NOT GLOB '_*'"):
        columns = {name for (name,) in trace.sql(f"SELECT name FROM pragma_table_info('{view}')")}
        assert {"id", "rank", "host", *VIEW_COLUMNS.get(view, "").split()} <= columns
        assert [name for name in (view, *columns) if f"`{name}`" not in manual] == []


def test_the_summary_is_the_default():
    assert run(PROF_ANALYZE, FIXTURE.path).stdout == FIXTURE.analyze("summary")
    assert json.loads(run(PROF_ANALYZE, "--format", "json", FIXTURE.path).stdout) == FIXTURE.report("summary")


def test_sort_limit_and_match():
    names = [row["name"] for row in FIXTURE.rows("api", "--sort", "name")]
    assert names == sorted(names)
    assert [row["name"] for row in FIXTURE.rows("api", "--sort", "calls", "--limit", 2)] == [
        "cudaLaunchKernel",
        "cudaGraphLaunch",
    ]
    assert FIXTURE.rows("api", "--sort", "total", "--reverse") == FIXTURE.rows("api")[::-1]
    assert set(FIXTURE.named("api", "--match", "Graph(L|X)")) == {"cudaGraphLaunch"}


def test_time_filter_selects_by_start_and_clips_busy_time():
    [(start, end)] = FIXTURE.sql("SELECT start_ns, end_ns FROM kernels ORDER BY start_ns LIMIT 1 OFFSET 10")
    inside = FIXTURE.totals("--from", f"{start + 1}ns", "--to", f"{end - 1}ns")
    assert (inside["kernels"], inside["gpu_busy_ns"], inside["gpu_idle_ns"]) == (0, end - start - 2, 0)
    assert FIXTURE.totals("--to", f"{start / 1e9:.9f}s")["kernels"] == 10
    assert FIXTURE.totals("--from", f"{start}ns")["kernels"] == 1990


def test_sql():
    query = "SELECT count(*) AS n, 1.5 AS n, NULL AS nothing_here, x'ff' AS raw FROM kernels; -- done"
    assert FIXTURE.rows("sql", query) == [{"n": 2000, "n_2": 1.5, "nothing_here": None, "raw": "ff"}]
    assert len(FIXTURE.analyze("sql", "SELECT id FROM kernels", "--format", "csv").splitlines()) == 2001
    assert "more rows" in FIXTURE.analyze("sql", "SELECT id FROM kernels")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM strings",
        "ATTACH 'new.db' AS other",
        "VACUUM INTO 'new.db'",
        "SELECT 1; DROP VIEW kernels",
        "",
        "SELEC 1",
    ],
)
def test_sql_only_reads(query):
    shutil.copy(FIXTURE.path, "copy.profdb")
    result = run(PROF_ANALYZE, "sql", "copy.profdb", query)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert Path("copy.profdb").read_bytes() == FIXTURE.path.read_bytes()
    assert not Path("new.db").exists()


def test_names_stay_text():
    trace = record(case("nvtx", "awkward_names"))
    assert set(trace.named("ranges")) == {
        "=SUM(A1)",
        'a,"b"\nc',
        "\033[31mred",
        "pipe|*star*<b>",
        "bad\ufffd",
        "x" * 32768,
    }
    assert trace.warnings() == {"text_truncated": 1}
    cells = {row["name"] for row in csv.DictReader(io.StringIO(trace.analyze("ranges", "--format", "csv")))}
    assert {"'=SUM(A1)", 'a,"b"\nc'} <= cells
    assert "\033" not in trace.analyze("ranges") + trace.result.stderr
    assert r"| pipe\|\*star\*\<b\> |" in trace.analyze("ranges", "--format", "markdown")
    assert 'a,"b"\nc' in {event["name"] for event in trace.export()["traceEvents"]}


@pytest.mark.parametrize("report", REPORT_KEYS)
def test_every_report_shows_losses(report):
    trace = record(["sh", "-c", "kill -9 $$"], status=137)
    for name in ("text", "json", "csv", "markdown"):
        result = run(PROF_ANALYZE, report, trace.path, "--format", name)
        assert "A signal ended the program" in (result.stderr if name == "csv" else result.stdout)


def edited_fixture(statement):
    shutil.copy(fixture_in_current_format(), "bad")
    with closing(sqlite3.connect("bad", isolation_level=None)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (lambda: None, "No such file"),
        (Path("bad").touch, "is empty"),
        (Path("bad").mkdir, "is a folder"),
        (lambda: Path("bad").write_text("hello"), "not a trace"),
        (lambda: Path("bad").write_bytes(FIXTURE.path.read_bytes()[:100_000]), "damaged or cut short"),
        (lambda: edited_fixture("PRAGMA application_id = 0"), "another program's database"),
        (lambda: edited_fixture("PRAGMA user_version = 999"), "Update Ridgeline"),
        (lambda: edited_fixture("DELETE FROM strings"), "damaged"),
        (lambda: edited_fixture("UPDATE lanes SET track = 999"), "damaged"),
        (lambda: edited_fixture("UPDATE tile_totals SET totals = x'80'"), "damaged"),
    ],
)
def test_a_file_that_is_no_trace(prepare, cause):
    prepare()
    result = run(PROF_ANALYZE, "bad")
    assert (result.returncode, result.stdout) == (2, "")
    [message] = result.stderr.splitlines()
    assert cause in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["kernels", "--sort", "speed"], "total_ns"),
        (["kernels", "--match", "("], "regular expression"),
        (["kernels", "--from", "5"], "unit"),
        (["kernels", "--from", "2s", "--to", "1s"], "earlier"),
        (["kernels", "--range", "nope"], "no range named"),
        (["kernels", "--format", "xml"], "markdown"),
        (["kernels", "--limit", "-1"], "negative"),
        (["kernals"], "not a command"),
    ],
)
def test_bad_usage(arguments, cause):
    result = run(PROF_ANALYZE, arguments[0], FIXTURE.path, *arguments[1:])
    assert (result.returncode, result.stdout) == (2, "")
    [message] = result.stderr.splitlines()
    assert cause in message
