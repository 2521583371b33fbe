"""PyTorch and Chrome traces, clean and damaged."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from profiler import PROF_ANALYZE, ROOT, Trace, run

HOST = {"ph": "X", "pid": 42, "tid": 43}
GPU = {"ph": "X", "pid": 1, "tid": 7}
PYTORCH = {
    "schemaVersion": 1,
    "baseTimeNanoseconds": 1_700_000_000_000_000_000,
    "distributedInfo": {"rank": 5},
    "deviceProperties": [{"id": 0, "name": "unused"}, {"id": 1, "name": "used", "numSms": 108}],
    "traceEvents": [
        {**GPU, "cat": "kernel", "name": "gemm", "ts": 130, "dur": 40.5, "args": {"correlation": 9, "grid": [8, 2, 1]}},
        {
            **GPU,
            "cat": "gpu_memcpy",
            "name": "Memcpy HtoD (Pinned -> Device)",
            "ts": 180,
            "dur": 1,
            "args": {"bytes": 64},
        },
        {**HOST, "cat": "user_annotation", "name": "step", "ts": 100, "dur": 50},
        {
            **HOST,
            "cat": "cpu_op",
            "name": "aten::mm",
            "ts": 105,
            "dur": 20,
            "args": {"Input Dims": [[2, 3]], "Ev Idx": 1},
        },
        {
            **HOST,
            "cat": "cuda_runtime",
            "name": "hipExtModuleLaunchKernel",
            "ts": 110,
            "dur": 5,
            "args": {"correlation": 9},
        },
        {"ph": "s", "cat": "ac2g", "id": 9, "pid": 42, "tid": 43, "ts": 110},
        {"ph": "M", "name": "process_name", "pid": 42, "args": {"name": "python"}},
    ],
}


def written(data, name="trace.json"):
    Path(name).write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return Trace(name)


def query(trace, sql):
    return [tuple(row.values()) for row in trace.rows("sql", sql)]


def slices(*fields):
    return written(b"[" + b",".join(b'{"ph":"X","pid":1,"tid":1,' + field + b"}" for field in fields) + b"]")


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(PYTORCH, separators=(",", ":")).encode(),
        json.dumps(PYTORCH, sort_keys=True, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
        gzip.compress(json.dumps(dict(reversed(PYTORCH.items())), indent=50_000).encode()),
    ],
    ids=["compact", "windows", "reversed-and-spanning-blocks"],
)
def test_pytorch_trace_however_it_is_saved(data):
    trace = written(data)
    columns = "name, start_ns, end_ns, pid, device, stream, rank, grid_y, launch_start_ns, operator"
    assert query(trace, f"SELECT {columns} FROM kernels") == [
        ("gemm", 30_000, 70_500, 42, 1, 7, 5, 2, 10_000, "aten::mm")
    ]
    assert query(trace, "SELECT direction, memory, bytes FROM memcpys") == [("HtoD", "pinned", 64)]
    assert query(trace, "SELECT arguments FROM slices WHERE name = 'aten::mm'") == [
        ('{"Input Dims":[[2,3]],"Ev Idx":1}',)
    ]
    assert query(trace, "SELECT source, origin_unix_ns FROM trace") == [("kineto", 1_700_000_000_000_100_000)]
    assert query(trace, "SELECT d.name, sms, p.name FROM devices d, processes p") == [("used", 108, "python")]
    assert trace.named("ranges")["step"]["gpu_ns"] == 40_500
    assert trace.warnings() == {"work_without_launch": 1}


def test_an_export_spells_its_rank_as_holistic_trace_analysis_needs():
    written(PYTORCH).export()
    assert '"rank": 5' in Path("export.json").read_text()


def test_ranks_with_different_base_times_share_a_clock():
    Path("job").mkdir()
    written({"learning_rate": 1}, "job/settings.json")
    written(PYTORCH, "job/a.json")
    late = {"traceEvents": PYTORCH["traceEvents"], "distributedInfo": {"rank": 2}}
    written({**late, "baseTimeNanoseconds": PYTORCH["baseTimeNanoseconds"] + 7}, "job/b.json")
    assert query(Trace("job"), "SELECT rank, start_ns FROM kernels WHERE launch_id ORDER BY rank") == [
        (2, 30_007),
        (5, 30_000),
    ]


def test_decimal_times_are_exact():
    times = (
        b"1712195495520871.001",
        b"1.712195495520871002E+15",
        b'"1712195495520871.0034999"',
        b"1712195495520871.0045",
    )
    trace = slices(*(b'"name":"s","dur":1e-3,"ts":' + time for time in times))
    assert query(trace, "SELECT start_ns, end_ns FROM slices") == [(0, 1), (1, 2), (2, 3), (4, 5)]


def test_generic_events():
    here = {"pid": "browser", "tid": "main"}
    trace = written(
        [
            {**here, "ph": "B", "name": "outer", "ts": 0},
            {**here, "ph": "X", "name": "no duration", "ts": 1},
            {**here, "ph": "E", "name": "other", "ts": 5},
            {**here, "ph": "X", "name": "unfinished", "ts": 6, "dur": -1},
            {**here, "ph": "b", "name": "request", "id": "0x1", "ts": 2},
            {**here, "ph": "e", "name": "request", "id": "0x1", "ts": 9},
            {**here, "ph": "i", "name": "mark", "ts": 3},
            {**here, "ph": "O", "name": "snapshot", "ts": 3, "id": 1},
            {},
        ]
    )
    assert query(trace, "SELECT name, duration_ns FROM slices ORDER BY start_ns") == [
        ("outer", 5000),
        ("no duration", 0),
        ("unfinished", None),
    ]
    assert query(trace, "SELECT duration_ns, m.name, p.name FROM async_slices, marks m, processes p") == [
        (7000, "mark", "browser")
    ]
    assert (trace.totals()["source"], trace.warnings()) == (
        "chrome",
        {"unfinished_slices": 1, "events_not_imported": 1},
    )


def test_ends_add_their_arguments_and_may_lack_a_name():
    here = {"pid": 1, "tid": 1, "id": 7}
    trace = written(
        [
            {**here, "ph": "B", "name": "read", "ts": 0, "args": {"file": "a", "size": None}},
            {**here, "ph": "E", "ts": 5, "args": {"size": 3}},
            {**here, "ph": "b", "name": "outer", "ts": 1},
            {**here, "ph": "b", "name": "inner", "ts": 2},
            {**here, "ph": "e", "ts": 3},
            {**here, "ph": "e", "ts": 9},
            {"ph": "b", "name": "across", "pid": 1, "id2": {"global": 1}, "ts": 1},
            {"ph": "e", "name": "across", "pid": 2, "id2": {"global": 1}, "ts": 3},
        ]
    )
    assert query(trace, "SELECT arguments FROM slices") == [('{"file":"a","size":3}',)]
    assert sorted(query(trace, "SELECT name, duration_ns FROM async_slices")) == [
        ("across", 2000),
        ("inner", 1000),
        ("outer", 8000),
    ]


def test_counters_and_metadata():
    trace = written(
        [
            {"ph": "C", "pid": 1, "name": "heap", "ts": 1, "args": {"used": 0.5, "free": "-2", "note": "text"}},
            {"ph": "C", "pid": 1, "name": "queue", "id": "a", "ts": 2, "args": {"value": 3}},
            {"ph": "i", "pid": 1, "tid": 2, "name": "mark", "ts": 1},
            {"ph": "M", "pid": 1, "name": "process_labels", "args": {"labels": "tab"}},
            {"ph": "M", "pid": 1, "tid": 2, "name": "thread_sort_index", "args": {"sort_index": -4}},
        ]
    )
    samples = [("heap free", 0, -2), ("heap used", 0, 0.5), ("queue[a]", 1000, 3)]
    assert query(trace, "SELECT labels, t.sort_index FROM processes, threads t") == [("tab", -4)]
    assert trace.warnings() == {"events_not_imported": 1}
    for each in (trace, written(trace.export(), "copy.json")):
        assert sorted(query(each, "SELECT name, time_ns, value FROM counters")) == samples


def test_flows_join_the_slices_that_the_format_names():
    def span(tid, name, start, **more):
        return {"ph": "X", "pid": 1, "tid": tid, "name": name, "ts": start, "dur": 10, **more}

    def point(phase, tid, time, **more):
        return {"ph": phase, "pid": 1, "tid": tid, "name": "post", "id": 1, "ts": time, **more}

    spans = [span(1, "send", 0), span(2, "relay", 20), span(3, "busy", 30), span(3, "receive", 45)]
    points = [point("f", 3, 35), point("t", 2, 22), point("s", 1, 0), point("s", 2, 25), point("f", 3, 38, bp="e")]
    points[3]["id"] = points[4]["id"] = 2
    bound = [span(4, "produce", 50, bind_id="x", flow_out=True), span(5, "consume", 70, bind_id="x", flow_in=True)]
    arrows = """SELECT a.name, b.name FROM flows head JOIN flows tail ON tail.id = head.previous_id
        JOIN slices a ON a.id = tail.slice_id JOIN slices b ON b.id = head.slice_id ORDER BY head.time_ns"""
    expected = [("send", "relay"), ("relay", "receive"), ("relay", "busy"), ("produce", "consume")]
    trace = written(spans + points + bound)
    assert query(trace, arrows) == query(written(trace.export(), "copy.json"), arrows) == expected


def test_merged_processes_join_only_where_there_is_no_doubt():
    def launch(pid, device, correlation):
        work = {"ph": "X", "ts": 5, "dur": 1, "args": {"correlation": correlation}}
        call = {**work, "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": pid, "tid": 1, "ts": 1}
        return [call, {**work, "cat": "kernel", "name": "k", "pid": device, "tid": 7}]

    trace = written(launch(100, 0, 1) + launch(200, 1, 50) + launch(300, 2, 50))
    assert sorted(query(trace, "SELECT device, pid, launch_start_ns FROM kernels")) == [
        (0, 100, 0),
        (1, None, None),
        (2, None, None),
    ]


@pytest.mark.parametrize(("name", "occupancy"), [("NVIDIA H100", 0.5), ("AMD Radeon", None)])
def test_occupancy_follows_from_nvidias_compute_capability(name, occupancy):
    device = {"id": 1, "name": name, "computeMajor": 9, "computeMinor": 0, "numSms": 132, "warpSize": 32}
    device |= {"maxThreadsPerMultiprocessor": 2048, "regsPerMultiprocessor": 65536}
    launch = {"grid": [1, 1, 1], "block": [32, 1, 1], "registers per thread": 16, "shared memory": 0}
    trace = written(
        {
            "deviceProperties": [{**device, "sharedMemPerMultiprocessor": 233472}],
            "traceEvents": [{**GPU, "cat": "kernel", "name": "k", "ts": 1, "dur": 1, "args": launch}],
        }
    )
    assert trace.rows("kernels", "--by", "config")[0]["occupancy"] == occupancy


@pytest.mark.parametrize(
    ("fields", "name", "arguments"),
    [
        (b'"name":"a\xff\x01\\n"', "a\ufffd\x01\n", None),
        (rb'"name":"C:\work\train.py"', r"C:\work\train.py", None),
        (rb'"name":"C:\temp\","cat":"c"', "C:\\temp\\", None),
        (rb'"name":"s","args":{"folder":"D:\data\"}', "s", r'{"folder":"D:\\data\\"}'),
        (b'"name":"f("a", "b")"', 'f("a", "b")', None),
        (b'"name":"{"a": "b", "c": 1}"', '{"a": "b", "c": 1}', None),
        (b'"name":"s","args":{"n":17\x00\x001}', "s", '{"n":null}'),
        (b'"name":"5" disk"', '5" disk', None),
        (b'"name":"s","args":{"group":""default""}', "s", r'{"group":"\"default\""}'),
        (b'"name":"say "hi" {twice"', 'say "hi" {twice', None),
        (
            b'"name":"s","args":{"a":inf,"b":[-nan,NaN,2],"c":N/A,"d":,}',
            "s",
            '{"a":null,"b":[null,null,2],"c":null,"d":null}',
        ),
    ],
)
def test_damaged_events_are_mended(fields, name, arguments):
    trace = slices(b'"ts":1,' + fields, b'"ts":2,"name":"next"')
    assert query(trace, "SELECT name, arguments FROM slices") == [(name, arguments), ("next", None)]
    assert trace.warnings() == {"mended_events": 1}


def test_hopeless_events_are_skipped_and_counted():
    trace = slices(b'"ts":"soon"', b'"ts":1e400', b'"ts":1,"a"::2', b'"ts":2,"name":"fine"')
    assert (query(trace, "SELECT name FROM slices"), trace.warnings()) == ([("fine",)], {"damaged_events": 3})


@pytest.mark.parametrize(
    "fields",
    [
        b'"args":{"a":1',
        b'"args":{"a":1}},"dur":5',
        b'"args":{"a":[1}',
        b'"args":{"a":1]}',
        b'"dur":1\n{"a":2',
        b'"args":{"l":[{"a":1} {"b":2}],"m":[3]}',
        b'"cat":"broken off',
    ],
)
def test_unbalanced_brackets_cost_only_their_event(fields):
    trace = slices(b'"ts":0,"name":"before"', b'"ts":1,"name":"bad",' + fields, b'"ts":2,"name":"after"')
    assert query(trace, "SELECT name FROM slices") == [("before",), ("after",)]
    assert list(trace.warnings()) == ["damaged_events"]


def test_ties_and_overlaps_nest_rightly():
    pairs = [("B", "child", 10), ("E", "child", 15), ("B", "parent", 10), ("E", "parent", 30)]
    events = [{"ph": phase, "name": name, "ts": time, "tid": 1} for phase, name, time in pairs]
    spans = [("all", 0, 100), ("first", 10, 50), ("crossing", 40, 50)]
    events += [{"ph": "X", "name": name, "ts": time, "dur": length, "tid": 2} for name, time, length in spans]
    same = {"ph": "X", "ts": 1, "dur": 1, "tid": 3, "args": {"correlation": 1}}
    events += [{**same, "cat": "cuda_runtime", "name": "cudaLaunchKernel"}, {**same, "cat": "cpu_op", "name": "op"}]
    trace = written([*events, {**same, "cat": "kernel", "name": "k"}])
    self_ns = dict(query(trace, "SELECT name, self_ns FROM slices"))
    assert [self_ns[name] for name in ("child", "parent", "all")] == [5000, 15_000, 20_000]
    assert query(trace, "SELECT operator FROM kernels") == [("op",)]


def test_times_of_zero_are_lost_when_the_rest_is_far_away():
    now = 1_700_000_000_000_000
    kernels = [{**GPU, "cat": "kernel", "name": "k", "ts": start, "dur": now + 5 - start} for start in (0, now)]
    trace = written([*kernels, {**HOST, "cat": "cpu_op", "name": "op", "ts": 0, "dur": 0}])
    assert [trace.totals()[key] for key in ("kernels", "kernel_ns", "wall_ns")] == [2, 5000, 5000]
    assert trace.warnings() == {"untimed_work": 1, "damaged_events": 1, "work_without_launch": 2}


def test_a_folder_says_what_it_skipped_and_what_may_be_there_twice():
    Path("job").mkdir()
    written({"notes": "x" * 300_000, **PYTORCH}, "job/rank5.json")
    written(b"\x1f\x8b damaged", "job/log.gz")
    written([{"epoch": 1}], "job/metrics.json")
    with closing(sqlite3.connect("job/mlflow.db")) as database:
        database.execute("CREATE TABLE runs (id)")
    assert (Trace("job").totals()["kernels"], Trace("job").totals()["complete"]) == (1, True)
    written(b"", "job/rank6.json")
    written(PYTORCH, "job/copy.json")
    messages = {warning["code"]: warning["message"] for warning in Trace("job").report("summary")["warnings"]}
    assert messages["files_skipped"].endswith("rank6.json")
    assert messages["repeated_inputs"].endswith("copy.json and rank5.json.")
    assert "lies in a folder" in run(PROF_ANALYZE, "import", "job", "-o", "job/all.profdb").stderr


def test_merging_again_keeps_processes_and_ranks_apart():
    for name, length in (("a", 30), ("b", 20), ("c", 10)):
        written([{**HOST, "name": name, "ts": 1, "dur": length}], f"{name}.json")
    for inputs, output in ((["a.json", "b.json"], "ab.profdb"), (["ab.profdb", "c.json"], "abc.profdb")):
        assert run(PROF_ANALYZE, "import", *inputs, "-o", output).returncode == 0
    found = query(Trace("abc.profdb"), "SELECT name, rank, depth FROM slices ORDER BY name")
    assert found == [("a", 0, 0), ("b", 1, 0), ("c", 2, 0)]


def test_a_cut_file_keeps_its_whole_events():
    text = json.dumps(PYTORCH).encode()
    for data in (text[: text.index(b"aten::mm")], text[:-2], gzip.compress(text)[:-4]):
        trace = written(data)
        assert (trace.totals()["kernels"], trace.warnings()["file_cut_short"]) == (1, 1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"epochs": 3}', "not a trace"),
        (b'[1, {"ph":"X","ts":1700000000000000000}]', "in microseconds"),
        (b'{"deviceProperties": [{"id"', "cut short"),
        (b"[" * 100_000, "deeper than 256"),
        (gzip.compress(b'[{"name":"' + b"x" * (10 << 20), 1), "larger than 8 MiB"),
    ],
    ids=["object", "array", "cut", "deep", "large"],
)
def test_what_is_refused(data, cause):
    result = run(PROF_ANALYZE, written(data).path)
    assert (result.returncode, cause in result.stderr) == (2, True)


def test_our_export_reads_back():
    original = Trace(ROOT / "tests/fixtures/h100_graph.v1.profdb")
    copy = written(original.export())
    for report in ("kernels", "launches", "copies", "ranges"):
        assert copy.rows(report) == original.rows(report)
