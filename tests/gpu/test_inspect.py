"""prof-run --inspect on a real GPU. It needs the right to read the counters."""

from pathlib import Path

import pytest

from inspection import FAULTS, check_fault, check_twins, explained
from profiler import ROOT, built, record, run, torch_python

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")


def record_inspected(command, *options):
    trace = record(command, *options)
    if "counters_unavailable" in trace.warnings():
        pytest.skip(trace.result.stderr)
    assert trace.result.stdout == run(*command).stdout
    return trace


def test_each_fault_is_found_and_nothing_else_changes():
    program = [built("tests/kernel_faults")]
    plain = {row["name"]: row for row in record(program).rows("kernels")}
    trace = record_inspected(program, "--inspect-kernel", ".")
    for kernel in FAULTS:
        check_twins(trace, kernel)
    assert trace.warnings() == {}
    for row in trace.rows("kernels"):
        expected = plain.pop(row["name"])
        assert (row["calls"], row["median_ns"]) == (expected["calls"], pytest.approx(expected["median_ns"], 0.05, 500))
    assert plain == {}


def test_triton_and_small_products():
    trace = record_inspected([torch_python(), ROOT / "tests/programs/torch_inspected.py"], "--inspect")
    check_fault(explained(trace, "read_columns"), "torch_inspected.py", "uncoalesced")
    assert explained(trace, "read_rows")["cause"] is None
    # Tiles that do not divide the output are computed whole.
    assert [0.98 < row["flops"] / (2 * 768**3) < 1.1 for row in trace.rows("explain", "aten::mm")] == 3 * [True]
