"""prof-run --inspect: the real collector on a fake GPU, and diagnoses of what a real one counted."""

import gzip
import json
from pathlib import Path

import pytest

from inspection import FAULTS, check_twins, explained
from profiler import PROF_RUN, ROOT, Trace, built, record, run

RECORDED = ROOT / "tests/fixtures/h200_kernel_faults.json.gz"


def record_loop(*arguments, options=("--inspect",), fault=""):
    built("lib/ridgeline/prof-counters")
    cupti = built("tests/fake_cuda/cupti13/libcupti.so.13")
    command = [built("tests/fake_cuda/fake_inspected_loop"), *arguments]
    return record(command, *options, "--cupti", cupti, env={"FAKE_COUNTERS": fault})


def statuses(trace):
    return {row["short_name"]: row["inspection"] for row in trace.rows("explain", ".")}


def test_the_costliest_kernels_are_counted_and_keep_their_calls_and_times():
    trace = record_loop(20)
    assert trace.warnings() == {}
    assert statuses(trace) == {
        "strided": "measured",
        "product": "measured",
        "tiny": "not_inspected",
        "once": "too_few_launches",
        "scale": "in_graph",
        "ncclDevKernel_AllReduce": None,
    }
    assert trace.sql("SELECT count(*), min(duration_ns), max(duration_ns) FROM kernels WHERE name = 'strided()'") == [
        (20, 400_000, 400_000)
    ]
    rows = {row["short_name"]: row for row in trace.rows("roofline")}
    keys = ("basis", "flops", "type", "bytes", "measured_bytes", "cause")
    assert [rows["strided"][key] for key in keys] == [
        "measured",
        20 * 128e6,
        "fp32",
        20 * 256e6,
        20 * 900e6,
        "uncoalesced",
    ]
    assert [rows["product"][key] for key in keys] == ["measured", 20 * 5e10, "tf32", 0, 0, None]
    assert explained(trace, "strided")["lines"] == [
        {"file": '/src/a"b.cu', "line": line, "share": share, "stall": "long_scoreboard"}
        for line, share in [(3, 0.75), (1, 0.25)]
    ]
    assert "32 sectors for each request, where 4 would do" in " ".join(trace.analyze("explain", "strided").split())
    assert trace.sql("SELECT name, value FROM kernel_counts WHERE counter = 'load_sectors' AND value") == [
        ("strided()", 64e6)
    ]
    assert trace.sql("SELECT sum(samples) FROM kernel_stalls GROUP BY name") == [(400,), (400,)]


def test_the_steps_that_were_disturbed_are_set_apart():
    trace = record_loop(20)
    measured = [
        start
        for (start,) in trace.sql("SELECT start_ns FROM kernels WHERE id IN (SELECT kernel_id FROM kernel_counts)")
    ]
    steps = trace.rows("steps")
    disturbed = [row for row in steps if any(0 <= start - row["start_ns"] < row["span_ns"] for start in measured)]
    assert len(disturbed) >= 4
    assert all(row["warmup"] for row in disturbed)
    assert sum(not row["warmup"] for row in steps) >= 10


def test_a_pattern_chooses_kernels_whatever_they_cost():
    found = statuses(record_loop(20, options=("--inspect-kernel", r"^tiny\(")))
    assert (found["tiny"], found["strided"]) == ("measured", "not_inspected")


def test_a_short_loop_says_that_it_is_too_short():
    trace = record_loop(5)
    assert statuses(trace)["strided"] == "too_few_launches"
    assert "too few times" in trace.analyze("explain", "strided")


def test_nothing_is_measured_during_a_capture():
    assert record_loop(20, "captures").value("SELECT count(*) FROM kernel_stalls") == 0


@pytest.mark.parametrize(("fault", "remedy"), [("denied", "NVreg_RestrictProfiling"), ("busy", "Another profiler")])
def test_without_the_counters_the_rest_is_recorded(fault, remedy):
    trace = record_loop(20, fault=fault)
    assert remedy in " ".join(trace.result.stderr.split())
    assert trace.warnings() == {"counters_unavailable": 1}
    assert trace.value("SELECT count(*) FROM kernels") == 101


@pytest.mark.parametrize("options", [("--inspect", "--counters"), ("--inspect-kernel", "(")])
def test_options_that_cannot_work_are_refused(options):
    result = run(PROF_RUN, *options, "--", "true")
    assert (result.returncode, options[1] in result.stderr) == (125, True)


@pytest.mark.parametrize("kernel", FAULTS)
def test_a_fault_gets_its_cause_and_line_and_its_twin_gets_none(kernel):
    check_twins(Trace(RECORDED), kernel)


@pytest.mark.parametrize(("kernel", "flops", "size"), [("small_axpy", 2, 12), ("small_doubles", 32, 16)])
def test_small_kernels_have_their_exact_work(kernel, flops, size):
    row = explained(Trace(RECORDED), kernel)
    assert (row["flops"], row["requested_bytes"]) == (flops * 2**20, size * 2**20)
    assert row["mean_ns"] < 7000


def test_advice_carries_the_diagnosis_and_the_lesson_waits_to_be_asked_for():
    trace = Trace(RECORDED)
    first = trace.rows("advice")[0]
    faulty, sound = (explained(trace, f"count_large<{each}>")["mean_ns"] for each in ("false", "true"))
    assert (first["rule"], first["facts"]["cause"]) == ("kernel", "atomics")
    assert first["saving_ns"] == pytest.approx(faulty - sound, rel=0.05)
    assert first["file"].endswith("kernel_faults.cu")
    assert trace.analyze("explain", "decay").count("A grid always has") == 0
    assert trace.analyze("explain", "decay", "--lesson").count("A grid always has") == 1


def test_an_export_whose_whole_numbers_gained_a_point_keeps_its_diagnoses():
    Path("floats.json").write_text(json.dumps(json.loads(gzip.decompress(RECORDED.read_bytes()), parse_int=float)))
    check_twins(Trace("floats.json"), "sum_lines")
