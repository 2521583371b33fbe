"""Files of other profilers, compressed files, folders and the cache."""

import gzip
import json
import os
import pty
import shutil
import signal
import sqlite3
import struct
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from profiler import PROF_ANALYZE, ROOT, SHARED, Trace, fixture_in_current_format, run, wait_until, words

FIXTURE = ROOT / "tests/fixtures/h100_graph.v1.profdb"
PROCESS = 1 << 48 | 42 << 24
THREAD = PROCESS | 43
STRINGS = ["", "scale(float *)", "cudaLaunchKernel_v7000", "cudaLaunchKernel", "cudaEventQuery_v3020", "step", "poll"]


def write_nsys(path="run.sqlite", **changes):
    work = {"globalPid": PROCESS, "deviceId": 0, "streamId": 7}
    tables = {
        "StringIds": [{"id": number, "value": text} for number, text in enumerate(STRINGS)],
        "TARGET_INFO_SESSION_START_TIME": [{"utcEpochNs": 1_700_000_000_000_000_001}],
        "CUPTI_ACTIVITY_KIND_KERNEL": [{**work, "start": 300, "end": 400, "correlationId": 1, "demangledName": 1}],
        "CUPTI_ACTIVITY_KIND_MEMCPY": [
            {**work, "start": 500, "end": 550, "bytes": 64, "copyKind": 2, "srcKind": 2, "dstKind": 1}
        ],
        "CUPTI_ACTIVITY_KIND_RUNTIME": [
            {"start": 100, "end": 200, "globalTid": THREAD, "nameId": 2, "eventClass": 0, "correlationId": 1},
            {"start": 90, "end": 210, "globalTid": THREAD, "nameId": 3, "eventClass": 67, "correlationId": 1},
            {"start": 220, "end": 230, "globalTid": THREAD, "nameId": 4, "eventClass": 0, "returnValue": 600},
        ],
        **changes,
    }
    return write_database(path, tables)


def write_database(path, tables):
    """Each table is a list of rows; it gets the columns that they name."""
    Path(path).unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        for table, rows in tables.items():
            columns = list(dict.fromkeys(column for row in rows for column in row))
            database.execute(f"CREATE TABLE {table} ({', '.join(map(json.dumps, columns))})")
            values = [[row.get(column) for column in columns] for row in rows]
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", values)
    return Trace(path)


def imported(*inputs):
    result = run(PROF_ANALYZE, "import", *inputs, "-o", "out.profdb", "--force")
    assert result.returncode == 0, result.stderr
    return Trace("out.profdb")


def cached():
    return sorted(Path("cache").glob("ridgeline/*"))


def published_files():
    for expected in sorted(SHARED.glob("traces/*/expected.json")):
        for name, totals in json.loads(expected.read_text()).items():
            yield pytest.param(expected.parent / name, totals, id=name)


@pytest.mark.parametrize(("path", "expected"), list(published_files()))
def test_published_totals(path, expected):
    trace = Trace(path)
    totals = trace.totals()
    for key in ("kernels", "kernel_ns", "memcpys", "memcpy_bytes", "memsets"):
        assert totals[key] == expected[key]
    top = [{key: row[key] for key in ("name", "calls", "total_ns")} for row in trace.rows("kernels", "--limit", 1)]
    assert (top or [None]) == [expected["top_kernel"]]
    assert totals["source"] == expected["format"]
    if "slices" in expected:
        [row] = trace.rows("sql", "SELECT count(end_ns) AS slices, total(duration_ns) AS slice_ns FROM slices")
        assert row == {key: expected[key] for key in row}
    [row] = trace.rows("sql", "SELECT count(*) AS n FROM slices WHERE category = 'cpu_op' AND depth = 0")
    found = {**totals, "top_level_operators": row["n"]}
    assert {key: found[key] for key in expected.get("checks", {})} == expected.get("checks", {})


@pytest.mark.parametrize(("path", "expected"), list(published_files()))
def test_published_totals_survive_an_export(path, expected):
    Trace(path).analyze("export", "-o", "copy.json")
    original, copy = Trace(path), Trace("copy.json")
    keys = ("kernels", "kernel_ns", "memcpys", "memcpy_bytes", "memsets")
    totals = copy.totals()
    assert {key: totals[key] for key in keys} == {key: expected[key] for key in keys}
    for report in ("kernels", "launches", "copies"):
        assert copy.rows(report) == original.rows(report)
    # Self times may differ, since slices that overlap without nesting move to threads of their own.
    ranges = [[{**row, "host_self_ns": None} for row in trace.rows("ranges")] for trace in (copy, original)]
    assert ranges[0] == ranges[1]
    counts = """SELECT (SELECT count(*) FROM slices), (SELECT sum(duration_ns) FROM slices),
        (SELECT count(*) FROM marks),
        (SELECT sum(duration_ns) FROM async_slices), (SELECT total(value) FROM counters),
        (SELECT count(previous_id) FROM flows), (SELECT count(operator) || ' ' || total(rank) FROM kernels)"""
    assert copy.rows("sql", counts) == original.rows("sql", counts)


@pytest.mark.parametrize("path", sorted(SHARED.glob("traces/public/nsys/*.gz")), ids=lambda path: path.name)
def test_published_nsys_launches_join(path):
    trace = Trace(path)
    Path("plain").write_bytes(gzip.decompress(path.read_bytes()))
    calls = "SELECT globalTid >> 24, correlationId FROM CUPTI_ACTIVITY_KIND_RUNTIME"
    joinable = f"SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE (globalPid >> 24, correlationId) IN ({calls})"
    assert sum(row["joined_calls"] for row in trace.rows("launches")) == Trace("plain").value(joinable)


def test_nsys_work_and_calls():
    trace = imported(write_nsys().path)
    assert trace.sql("SELECT name, start_ns, end_ns, pid, stream, launch_start_ns, grid_x, rank FROM kernels") == [
        ("scale(float *)", 300, 400, 42, 7, 100, None, None)
    ]
    assert trace.sql("SELECT direction, memory, bytes FROM memcpys") == [("DtoH", "pinned", 64)]
    assert trace.sql("SELECT name, tid FROM slices") == [("cudaLaunchKernel", 43), ("cudaEventQuery", 43)]
    assert trace.sql("SELECT source, origin_unix_ns FROM trace") == [("nsys", 1_700_000_000_000_000_001)]
    assert trace.warnings() == {"work_without_launch": 1}


def test_nsys_nvtx_and_system_calls():
    event = {"globalTid": THREAD, "domainId": 0}
    nvtx = [
        {**event, "eventType": 59, "start": 50, "end": 250, "textId": 5, "domainId": 1, "doubleValue": 0.5},
        {**event, "eventType": 75, "start": 1, "text": "library", "domainId": 1},
        {**event, "eventType": 39, "start": 2, "text": "worker"},
        {**event, "eventType": 60, "start": 10, "end": 20, "text": "request"},
        {**event, "eventType": 34, "start": 60, "text": "mark"},
        {**event, "eventType": 59, "start": 600, "text": "open"},
    ]
    poll = [{"start": 260, "end": 270, "globalTid": THREAD, "nameId": 6}]
    trace = imported(write_nsys(NVTX_EVENTS=nvtx, OSRT_API=poll).path)
    assert trace.sql("SELECT name, domain, end_ns, gpu_ns, arguments FROM slices WHERE depth = 0") == [
        ("step", "library", 250, 100, '{"payload":0.5}'),
        ("poll", None, 270, None, None),
        ("open", None, None, None, None),
    ]
    assert [trace.value(f"SELECT name FROM {view}") for view in ("async_slices", "marks", "threads")] == [
        "request",
        "mark",
        "worker",
    ]


def test_nsys_stream_waits_are_joined_to_the_latest_record_of_their_event():
    def uses(*rows):
        return [
            {"globalPid": PROCESS, "eventId": 5, "correlationId": call, "streamId": stream} for call, stream in rows
        ]

    names = [
        {"id": n, "value": name} for n, name in enumerate(["", "k", "cudaStreamWaitEvent", "cudaEventSynchronize"])
    ]
    calls = [
        {"start": 10 * call, "end": 10 * call + 5, "globalTid": THREAD, "nameId": name, "correlationId": call}
        for call, name in [(2, 2), (4, 2), (6, 2), (7, 3), (8, 2)]
    ]
    made = write_nsys(
        StringIds=names,
        CUPTI_ACTIVITY_KIND_RUNTIME=calls,
        CUPTI_ACTIVITY_KIND_CUDA_EVENT=uses((5, 9), (3, 7)),
        CUPTI_ACTIVITY_KIND_SYNCHRONIZATION=uses((2, 13), (4, 13), (6, 13), (7, 2**32 - 1), (8, 9)),
    )
    waits = imported(made.path).sql("SELECT arguments FROM slices WHERE arguments NOT NULL ORDER BY id")
    assert [list(json.loads(text).values()) for (text,) in waits] == [[13, 7, 3, 4], [13, 9, 5, 6]]


def test_nsys_device_numbers_are_those_of_the_process():
    gpus = [{"id": 0, "name": "unused", "smCount": 1}, {"id": 1, "name": "used", "smCount": 68}]
    trace = write_nsys(TARGET_INFO_GPU=gpus, TARGET_INFO_CUDA_DEVICE=[{"pid": 42, "cudaId": 0, "gpuId": 1}])
    assert [(row["device"], row["name"], row["sms"]) for row in trace.rows("devices")] == [(0, "used", 68)]


def test_nsys_losses_are_counted():
    kernel = {"globalPid": PROCESS, "deviceId": 0, "streamId": 7, "demangledName": 1}
    times = [(300, 400), (0, 0), (500, 450), (None, 5), (2**63 - 1, 2**63 - 1)]
    trace = write_nsys(
        CUPTI_ACTIVITY_KIND_KERNEL=[{**kernel, "start": start, "end": end} for start, end in times],
        CUPTI_ACTIVITY_KIND_GRAPH_TRACE=[{"start": 1, "end": 2}],
        VULKAN_WORKLOAD=3 * [{"start": 1, "end": 2}],
    )
    assert (trace.totals()["kernels"], trace.totals()["kernel_ns"], trace.totals()["complete"]) == (3, 100, False)
    assert trace.warnings() == {
        "damaged_events": 2,
        "untimed_work": 2,
        "graphs_without_nodes": 1,
        "work_without_launch": 4,
        "launches_without_work": 1,
        "unknown_device_events": 3,
    }


def test_nvprof_with_pyprof_markers():
    origin = 1_583_978_811_004_986_669
    operator = (
        "{'mod': 'torch', 'op': 'relu', 'args': [{'name': '', 'type': 'tensor', 'shape': (8,), 'dtype': 'half'}]}"
    )
    strings = ["-- null --", "_Z5scalePf", operator, "step", "V100"]
    thread = 0xEADC3740
    owner = {"objectId": struct.pack("<III", 42, thread, 0), "domain": 0}
    markers = [(0, 2, 1, 3), (10, 2, 2, 2), (50, 4, 2, 0), (60, 4, 1, 0), (70, 1, 3, 3), (80, 4, 9, 0)]
    work = {"deviceId": 0, "streamId": 7}
    call = {"processId": 42, "threadId": thread - 2**32}
    tables = {
        "StringTable": [{"_id_": number, "value": text} for number, text in enumerate(strings)],
        "DEVICE": [{"id": 0, "name": 4, "numMultiprocessors": 80}],
        "MARKER": [
            {**owner, "timestamp": origin + at, "flags": flags, "id": key, "name": name}
            for at, flags, key, name in markers
        ],
        "RUNTIME": [
            {**call, "cbid": 211, "start": origin + 20, "end": origin + 30, "correlationId": 5},
            {**call, "cbid": 9999, "start": origin + 31, "end": origin + 32, "correlationId": 6},
        ],
        "CONCURRENT_KERNEL": [{**work, "start": origin + 101, "end": origin + 150, "correlationId": 5, "name": 1}],
        "MEMCPY": [{**work, "start": 0, "end": 0, "bytes": 4, "copyKind": 1, "srcKind": 1, "dstKind": 3}],
    }
    prefixed = {name if name == "StringTable" else f"CUPTI_ACTIVITY_KIND_{name}": rows for name, rows in tables.items()}
    trace = imported(write_database("run.nvvp", prefixed).path)
    assert trace.sql("SELECT name, start_ns, end_ns, pid, operator FROM kernels") == [
        ("scale(float*)", 101, 150, 42, "torch.relu")
    ]
    assert trace.sql(
        "SELECT name, depth, tid, json_extract(arguments, '$.\"Input Dims\"') FROM slices ORDER BY start_ns"
    ) == [
        ("step", 0, thread, None),
        ("torch.relu", 1, thread, "[[8]]"),
        ("cudaLaunchKernel", 2, thread, None),
        ("Runtime call 9999", 2, thread, None),
    ]
    assert trace.sql("SELECT memory, start_ns FROM memcpys") == [("pageable", None)]
    assert trace.sql("SELECT origin_unix_ns, (SELECT name FROM devices), (SELECT time_ns FROM marks) FROM trace") == [
        (origin, "V100", 70)
    ]
    assert trace.warnings() == {"untimed_work": 1, "unmatched_ends": 1, "work_without_launch": 1}


def zstd(data):
    if shutil.which("zstd") is None:
        pytest.skip("needs zstd")
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_compression_is_told_by_content(compress):
    current = fixture_in_current_format()
    data = current.read_bytes() + bytes(1 << 20)
    Path("whole").write_bytes(compress(data))
    Path("in-parts").write_bytes(compress(data[:5000]) + compress(data[5000:]))
    for name in ("whole", "in-parts"):
        assert Trace(name).report("launches") == Trace(current).report("launches")
    Path("short").write_bytes(compress(data)[:-9])
    Path("packed-junk").write_bytes(compress(data[:50_000]))
    for name, message in (("short", "short does not decompress"), ("packed-junk", "packed-junk is damaged")):
        result = run(PROF_ANALYZE, name)
        assert (result.returncode, message in result.stderr) == (2, True)
    assert len(cached()) == 2


def test_a_folder_is_a_job_on_one_clock():
    Path("job").mkdir()
    Path("job/notes.txt").write_text("not a trace")
    for number, origin in ((10, 5000), (2, 7000)):
        write_nsys(f"job/rank{number}.sqlite", TARGET_INFO_SESSION_START_TIME=[{"utcEpochNs": origin}])
    trace = imported("job", "job/rank2.sqlite")
    assert trace.sql("SELECT rank, start_ns, launch_start_ns FROM kernels ORDER BY rank") == [
        (0, 2300, 2100),
        (1, 300, 100),
    ]
    assert trace.value("SELECT origin_unix_ns FROM trace") == 5000
    assert (trace.totals()["devices"], trace.totals()["gpu_busy_ns"]) == (2, 300)
    assert Trace("job").totals() == trace.totals()


def test_traces_of_ours_merge():
    for name in ("a.profdb", "b.profdb"):
        imported(write_nsys().path).path.rename(name)
    trace = imported("a.profdb", "b.profdb", FIXTURE)
    assert trace.sql("SELECT rank, count(launch_id) FROM kernels GROUP BY rank") == [(0, 1), (1, 1), (2, 2000)]
    totals = trace.totals()
    assert (totals["source"], totals["devices"], totals["command"]) == ("mixed", 3, None)
    assert totals["gpu_busy_ns"] == 300 + Trace(FIXTURE).totals()["gpu_busy_ns"]


def test_the_cache_is_reused_until_the_source_changes():
    trace = write_nsys()
    assert trace.totals()["memcpys"] == 1
    [first] = cached()
    inode = first.stat().st_ino
    trace.rows("kernels")
    assert [path.stat().st_ino for path in cached()] == [inode]
    write_nsys(CUPTI_ACTIVITY_KIND_MEMCPY=2 * [{"globalPid": PROCESS, "start": 1, "end": 2}])
    assert trace.totals()["memcpys"] == 2
    assert len(cached()) == 1


def test_a_damaged_cache_entry_is_converted_again():
    trace = write_nsys()
    expected = trace.totals()
    os.truncate(cached()[0], 1000)
    assert trace.totals() == expected


def test_the_cache_drops_the_least_recently_used():
    traces = [write_nsys(f"{name}.sqlite") for name in "abc"]
    traces[0].totals()
    [first] = cached()
    traces[1].totals()
    [second] = set(cached()) - {first}
    traces[0].totals()
    traces[2].analyze("summary", env={"RIDGELINE_CACHE_SIZE": first.stat().st_size * 5 // 2})
    assert (len(cached()), first.exists(), second.exists()) == (2, True, False)


def test_stale_totals_are_rebuilt_in_the_cache():
    current = fixture_in_current_format()
    shutil.copy(current, "old.profdb")
    with closing(sqlite3.connect("old.profdb")) as database:
        database.executescript("UPDATE meta SET value = 0 WHERE key = 'derived_version'; DELETE FROM tile_totals")
    before = Path("old.profdb").read_bytes()
    assert Trace("old.profdb").report("summary") == Trace(current).report("summary")
    assert (len(cached()), Path("old.profdb").read_bytes()) == (1, before)


@pytest.mark.parametrize(
    "view", ["kernels", "memcpys", "slices", "allocations", "devices", "processes", "threads", "trace"]
)
def test_a_trace_of_format_1_opens_whole_and_stays_as_it_is(view):
    before = FIXTURE.read_bytes()
    query = f"SELECT * FROM {view} ORDER BY 1"
    assert [tuple(row.values()) for row in Trace(FIXTURE).rows("sql", query)] == Trace(FIXTURE).sql(query)
    assert FIXTURE.read_bytes() == before


def test_what_cannot_be_imported_gets_its_remedy():
    Path("job").mkdir()
    Path("job/my run.nsys-rep").write_bytes(b"\1\2\3")
    write_nsys()
    for arguments, environment, remedy in (
        (["job/my run.nsys-rep"], {}, "nsys export --type sqlite 'job/my run.nsys-rep'"),
        (["job"], {}, "nsys export"),
        (["import", "run.sqlite"], {}, "needs -o"),
        (["import", "run.sqlite", "-o", "run.sqlite", "--force"], {}, "one of the inputs"),
        (["import", "run.sqlite", "missing", "-o", "x.profdb"], {}, "cannot read missing"),
        (["run.sqlite"], {"XDG_CACHE_HOME": "/proc"}, "XDG_CACHE_HOME"),
        (["run.sqlite"], {"RIDGELINE_CACHE_SIZE": "big"}, "RIDGELINE_CACHE_SIZE"),
    ):
        result = run(PROF_ANALYZE, *arguments, env=environment)
        assert (result.returncode, remedy in result.stderr) == (2, True), result.stderr


def test_progress_shows_and_cancelling_leaves_nothing():
    # Small on disk and endless to unpack, so that the import is still running when it is cancelled.
    Path("huge").write_bytes(gzip.compress(b"SQLite format 3\0") + 400 * gzip.compress(bytes(1 << 24)))
    controller, terminal = pty.openpty()
    with subprocess.Popen(words([PROF_ANALYZE, "huge"]), stderr=terminal) as process:
        assert b"unpacking [" in os.read(controller, 200)
        wait_until(cached)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, cached()) == (130, [])
