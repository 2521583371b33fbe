"""The operator reports, on imported traces."""

import gzip
import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from profiler import PROF_ANALYZE, ROOT, SHARED, Trace, run

REFERENCE = SHARED / "traces/reference"
PUBLIC = SHARED / "traces/public"


def entries(path):
    return (
        [pytest.param(*entry, id=entry[0]) for entry in json.loads(path.read_text()).items()] if path.exists() else []
    )


def events_of(path):
    return json.loads(gzip.decompress(path.read_bytes()), parse_float=Decimal)["traceEvents"]


@pytest.fixture
def trace():
    def span(category, name, start, length, **arguments):
        return {
            "ph": "X",
            "pid": 9,
            "tid": 9,
            "cat": category,
            "name": name,
            "ts": start,
            "dur": length,
            "args": arguments,
        }

    def operator(name, start, length, shape, **more):
        return span("cpu_op", name, start, length, **{"Input Dims": [shape], "Input type": ["float"], **more})

    def launch(start, kernel, length):
        work = span("kernel", kernel, 200 + start, length, correlation=start, device=0, stream=7, grid=[2, 1, 1])
        return [span("cuda_runtime", "cudaLaunchKernel", start, 1, correlation=start), work]

    numbered = {"Sequence number": 4}
    events = [
        span("user_annotation", "ProfilerStep#1", 1, 90),
        operator("aten::sum", 10, 20, [8], **numbered),
        span("python_function", "frame", 11, 18),
        operator("aten::sum", 12, 10, [8, 1]),
        *launch(13, "reduce", 5),
        operator("aten::sum", 40, 4, [16]),
        span("cpu_op", "autograd::engine::evaluate_function: CopySlices", 50, 20, **numbered),
        span("cpu_op", "CopySlices", 51, 18, **numbered),
        operator("aten::mul", 52, 8, [8]),
        *launch(53, "multiply", 7),
        *launch(80, "own", 3),
    ]
    Path("trace.json").write_text(json.dumps(events))
    return Trace("trace.json")


def test_table_follows_pytorchs_rules(trace):
    keys = ("calls", "self_cpu_ns", "cpu_total_ns", "self_gpu_ns", "gpu_total_ns")
    rows = {name: [row[key] for key in keys] for name, row in trace.named("ops").items()}
    assert rows["aten::sum"] == [2, 23_000, 24_000, 5000, 5000]
    assert rows["ProfilerStep*"] == [1, 45_000, 90_000, 0, 15_000]
    assert rows["(no operator)"] == [1, 0, 0, 3000, 3000]
    assert [sum(row[column] for row in rows.values()) for column in (1, 3)] == [90_000, 15_000]
    by_shape = trace.rows("ops", "--by", "shape", "--match", "sum")
    assert [(row["shapes"], row["dtypes"], row["self_gpu_ns"]) for row in by_shape] == [
        ([[8]], ["float"], 5000),
        ([[16]], ["float"], 0),
    ]
    assert [row["name"] for row in trace.rows("ops", "--sort", "cpu_time_total", "--limit", 1)] == ["ProfilerStep*"]
    titles = "Self CPU %  Self CPU  CPU total %  CPU total  CPU time avg  Self GPU %  Self GPU  GPU total %  GPU total"
    assert titles + "  GPU time avg  # of Calls" in trace.analyze("ops")
    assert "f32[8]" in trace.analyze("summary")


def test_tree_and_list(trace):
    assert [(row["depth"], row["name"], row["calls"], row["gpu_total_ns"]) for row in trace.rows("ops", "--tree")] == [
        (0, "ProfilerStep*", 1, 15_000),
        (1, "autograd::engine::evaluate_function: CopySlices", 1, 7000),
        (2, "CopySlices", 1, 7000),
        (3, "aten::mul", 1, 7000),
        (4, "multiply", 1, 7000),
        (1, "aten::sum", 2, 5000),
        (2, "reduce", 1, 5000),
        (1, "(no operator)", 1, 3000),
        (2, "own", 1, 3000),
    ]
    keys = ("direction", "operator", "shapes", "forward_operator", "name", "duration_ns", "grid")
    assert [tuple(row[key] for key in keys) for row in trace.rows("ops", "--list")] == [
        ("forward", "aten::sum", [[8, 1]], None, "reduce", 5000, [2, 1, 1]),
        ("backward", "aten::mul", [[8]], "aten::sum", "multiply", 7000, [2, 1, 1]),
        (None, None, None, None, "own", 3000, [2, 1, 1]),
    ]
    assert run(PROF_ANALYZE, "ops", trace.path, "--tree", "--sort", "calls").returncode == 2


def test_an_annotation_that_outlasts_its_operator_takes_no_time():
    spans = [("step", 1, 50), ("c10d::recv_", 2, 5), ("gloo:recv", 3, 40), ("aten::mm", 10, 30)]
    events = []
    for number, (name, start, end) in enumerate(spans):
        span = {"pid": 1, "tid": 1, "name": name, "cat": "cpu_op" if number % 2 else "user_annotation", "ts": start}
        events.append({**span, "ph": "X", "dur": end - start})
    Path("trace.json").write_text(json.dumps(events))
    trace = Trace("trace.json")
    assert [trace.named("ops")[name]["self_cpu_ns"] for name, _, _ in spans] == [26_000, 3000, 0, 20_000]
    assert [row["depth"] for row in trace.rows("ops", "--tree") if row["name"] == "aten::mm"] == [1]


def test_a_trace_without_operators_says_so():
    trace = Trace(ROOT / "tests/fixtures/h100_graph.v1.profdb")
    assert [(row["name"], row["calls"]) for row in trace.rows("ops")] == [("(no operator)", 2002)]
    assert "No operators" in trace.analyze("ops")


@pytest.mark.parametrize(("name", "reference"), entries(REFERENCE / "pytorch_reference.json"))
def test_table_equals_pytorchs_own(name, reference):
    trace = Trace(REFERENCE / name)
    rows = trace.named("ops")
    events = [event for event in events_of(trace.path) if event["ph"] == "X"]
    overheads = [event["ts"] for event in events if event["cat"] == "overhead"]
    around_overhead = {
        event["name"]
        for event in events
        if any(event["ts"] <= time <= event["ts"] + event["dur"] for time in overheads)
    }
    assert {name for name in rows if name.startswith("aten::")} == set(reference["key_averages"])
    for operator, expected in reference["key_averages"].items():
        keys = ["cpu_total", "self_gpu", *(() if operator in around_overhead else ("self_cpu", "gpu_total"))]
        assert rows[operator]["calls"] == expected["calls"], operator
        for key in keys:
            assert rows[operator][f"{key}_ns"] / 1000 == pytest.approx(expected[f"{key}_us"], abs=0.01), (operator, key)
    totals = trace.totals()
    gpu_ns = totals["kernel_ns"] + totals["memcpy_ns"] + totals["memset_ns"]
    assert sum(row["self_gpu_ns"] for row in rows.values()) == gpu_ns
    assert sum(row["gpu_total_ns"] for row in trace.rows("ops", "--tree") if row["depth"] == 0) == gpu_ns


@pytest.mark.parametrize("path", sorted(REFERENCE.glob("[gl]*.json.gz")), ids=lambda path: path.name)
def test_backward_links_equal_pytorchs_arrows(path):
    def arrows(events):
        ends = [event for event in events if event.get("cat") == "fwdbwd"]
        tails = {event["id"]: event["ts"] for event in ends if event["ph"] == "s"}
        return Counter(round(1000 * (event["ts"] - tails[event["id"]])) for event in ends if event["ph"] == "f")

    expected = arrows(events_of(path))
    assert expected
    assert arrows(Trace(path).export()["traceEvents"]) == expected


def published(key):
    return [entry for entry in entries(PUBLIC / "expected.json") if key in entry.values[1].get("published", {})]


@pytest.mark.parametrize(("name", "expected"), published("top_operators"))
def test_published_self_gpu_times(name, expected):
    top = expected["published"]["top_operators"]["value"]
    rows = [row for row in Trace(PUBLIC / name).rows("ops") if row["kind"] == "operator"][: len(top)]
    assert [row["name"] for row in rows] == [operator["name"] for operator in top]
    # Published from doubles, which round each start and end of these late timestamps.
    assert [row["self_gpu_ns"] / 1000 for row in rows] == pytest.approx([each["gpu_us"] for each in top], abs=0.02)


@pytest.mark.parametrize(("name", "expected"), published("operator_device_total_us"))
def test_published_gpu_totals(name, expected):
    totals = expected["published"]["operator_device_total_us"]["value"]
    rows = Trace(PUBLIC / name).named("ops")
    assert {operator: rows[operator]["gpu_total_ns"] / 1000 for operator in totals} == totals
