"""Calibration, counters and declared work on an NVIDIA GPU. Run it alone: it needs the GPU and two fast cores."""

import json
from pathlib import Path

import pytest

from profiler import PROF_RUN, case, record, run, script, torch_python

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")

PRODUCTS = script("torch_products.py")[1]
KNOWN_WORK = ["--work", "copy_vectors: flops=0; bytes=32*arg2", "--work", "multiply_add: flops=512*arg2*threads"]
COPY_BYTES = 32 * (16 << 20)
MULTIPLY_ADD_FLOPS = 512 * 24 * 2112 * 256


def by_short_name(trace, *options):
    return {row["short_name"]: row for row in trace.rows("roofline", *options)}


def with_counters(command, *options):
    trace = record(command, "--counters", *options)
    if "administrators" in trace.result.stderr:
        pytest.skip("needs permission to read the GPU's counters")
    assert trace.warnings() == {}
    return trace


def test_declared_work_reads_the_arguments_of_named_kernels():
    trace = record(case("cuda", "known_work", 10), *KNOWN_WORK)
    rows = by_short_name(trace)
    assert (rows["copy_vectors"]["bytes"], rows["copy_vectors"]["basis"]) == (10 * COPY_BYTES, "declared")
    assert rows["multiply_add"]["flops"] == 10 * MULTIPLY_ADD_FLOPS
    assert trace.sql("SELECT DISTINCT arguments FROM kernels WHERE name LIKE 'tiny%'") == [(None,)]


@pytest.mark.parametrize("rounds", [20, 40_000])
def test_counters_find_known_bytes_and_flops(rounds):
    trace = with_counters(case("cuda", "known_work", rounds))
    last_ns = trace.value("SELECT max(start_ns) FROM kernels")
    # The end of a long run shows whether the samples' clock drifts from the kernels'.
    for options in ([], ["--from", f"{last_ns - 100_000_000}ns"]):
        rows = by_short_name(trace, *options)
        copy, arithmetic = rows["copy_vectors"], rows["multiply_add"]
        print(
            copy["bytes"] / copy["calls"] / COPY_BYTES, arithmetic["flops"] / arithmetic["calls"] / MULTIPLY_ADD_FLOPS
        )
        assert copy["bytes"] / copy["calls"] == pytest.approx(COPY_BYTES, rel=0.05)
        assert arithmetic["flops"] / arithmetic["calls"] == pytest.approx(MULTIPLY_ADD_FLOPS, rel=0.05)
        assert (copy["basis"], copy["bound"], arithmetic["bound"]) == ("measured", "bandwidth", "compute")
        assert (rows["tiny"]["counters"], rows["tiny"]["bytes"]) == ("too_short", None)
    assert trace.value("SELECT max(value) FROM counters WHERE name = 'sm_clock_hz'") > 1e8


def test_counters_agree_with_the_models():
    rows = with_counters([torch_python(), PRODUCTS, "run"]).rows("roofline")
    products = [row for row in rows if row["name"].endswith("mm")]
    print([(row["longest_kernel"][:70], (row["measured_flops"] or 0) / row["flops"]) for row in products])
    assert len(products) >= 6
    for row in products:
        assert row["measured_flops"] == pytest.approx(row["flops"], rel=0.05), row["type"]
    [negation] = [row for row in rows if row["name"] == "aten::neg"]
    assert negation["traffic_ratio"] == pytest.approx(1, rel=0.05)


def test_calibrated_roofs_reach_what_programs_do():
    result = run(PROF_RUN, "--calibrate")
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    [device] = record(case("cuda", "known_work", 1)).rows("devices")
    reached = json.loads(run(torch_python(), PRODUCTS, "rates").stdout)
    for name, rate in reached.items():
        roof = device["roofs"]["memory" if name == "pointwise" else name]
        print(name, rate, roof)
        assert roof["origin"] == "calibrated"
        assert roof.get("bytes_per_s", roof.get("flops_per_s")) >= 0.95 * rate, name
