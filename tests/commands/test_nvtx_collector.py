"""NVTX in programs that use no CUDA."""

import json

import pytest

from profiler import case, record


def test_ranges_marks_and_domains():
    trace = record(case("nvtx", "everything"))
    assert trace.result.stdout == "0 1 1\n"
    assert trace.sql("SELECT name, domain, depth, end_ns NOT NULL FROM slices ORDER BY start_ns") == [
        ("outer", None, 0, 1),
        ("wide é世", None, 1, 1),
        ("registered", "library", 1, 1),
        ("never ended", None, 0, 0),
    ]
    arguments = trace.value("SELECT arguments FROM slices WHERE domain = 'library'")
    assert json.loads(arguments) == {"category": "io", "payload": -42}
    assert trace.sql("SELECT m.name, s.name FROM marks m JOIN slices s ON s.id = m.parent_id") == [("mark", "wide é世")]
    assert trace.sql("SELECT name, end_ns NOT NULL FROM async_slices") == [("across threads", 1)]
    assert trace.value("SELECT name FROM threads WHERE tid = pid") == "conductor"
    assert trace.named("ranges")["never ended"]["host_ns"] is None
    assert trace.warnings() == {"unmatched_ends": 1, "unfinished_slices": 1}
    assert "across threads" in trace.result.stderr


def test_ranges_and_marks_with_payloads():
    trace = record(case("nvtx", "payloads"))
    if trace.result.stdout == "no payloads\n":
        pytest.skip("needs NVTX's payload extension")
    assert trace.result.stdout == "1 1 1\n"
    assert trace.sql("SELECT name, depth, arguments ->> 'category' FROM slices ORDER BY start_ns") == [
        ("plain", 0, None),
        ("by pointer", 1, "io"),
        ("registered", 2, None),
        ("only a number", 0, None),
    ]
    assert trace.sql("SELECT name FROM async_slices ORDER BY start_ns") == [("plain",), ("by pointer",)]
    marks = [name for (name,) in trace.sql("SELECT name FROM marks ORDER BY id")]
    assert marks == ["fixed", "second", "counted", "é世", "cut", "too small", "by pointer"]
    assert trace.warnings() == {}


def test_ranges_are_projected_onto_the_gpu():
    trace = record(case("nvtx", "around_opencl"))
    ranges = trace.named("ranges")
    assert {name: (row["calls"], row["gpu_calls"]) for name, row in ranges.items()} == {
        "step": (3, 18),
        "inner": (3, 12),
        "process-wide": (1, 5),
    }
    inside = "kernels k JOIN slices s ON k.launch_start_ns BETWEEN s.start_ns AND s.end_ns AND s.name = 'step'"
    each = f"SELECT sum(k.duration_ns) AS ns, max(k.end_ns) - min(k.start_ns) AS span FROM {inside} GROUP BY s.id"
    assert trace.sql(f"SELECT sum(ns), sum(span) FROM ({each})") == [
        (ranges["step"]["gpu_ns"], ranges["step"]["gpu_span_ns"])
    ]
    for name, row in ranges.items():
        totals = trace.totals("--range", name)
        assert (totals["kernels"], totals["kernel_ns"], totals["wall_ns"]) == (
            row["gpu_calls"],
            row["gpu_ns"],
            row["host_ns"],
        )


def test_a_forked_child_has_its_own_ranges():
    trace = record(case("nvtx", "forked"))
    assert trace.sql("SELECT count(DISTINCT pid), count(end_ns), max(depth) FROM slices") == [(2, 2, 0)]
    assert trace.warnings() == {}
