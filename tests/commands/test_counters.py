"""prof-run --counters: the real sampler, fed by a fake driver and CUPTI."""

import shutil
from pathlib import Path

import pytest

from profiler import built, case, record

PERCENT = "avg.pct_of_peak_sustained_elapsed"
BYTES = "dram__bytes_op_read.sum dram__bytes_op_write.sum"
FMA = "sm__inst_executed_pipe_fma.sum"


def fake_cupti(major=13):
    return built(f"tests/fake_cuda/cupti{major}/libcupti.so.{major}")


def record_sampled(fault="", cupti=None, **environment):
    built("lib/ridgeline/prof-counters")
    options = ["--counter-interval", "1ms", "--cupti", cupti or fake_cupti()]
    environment |= {"FAKE_COUNTERS": fault, "LD_LIBRARY_PATH": built("tests/fake_cuda/driver")}
    return record(case("fake_cuda", "long_and_short", 40), *options, env=environment)


def test_a_long_kernel_is_measured_and_a_short_one_is_marked():
    trace = record_sampled()
    long, short = trace.rows("roofline", "--sort", "gpu_ns")
    assert (long["basis"], long["counters"], short["basis"], short["counters"]) == (
        "measured",
        "measured",
        "unknown",
        "too_short",
    )
    # Its first and last samples also hold what the fake GPU did beside it.
    assert (long["bytes_per_s"], long["flops_per_s"]) == (pytest.approx(1e12, rel=0.06), pytest.approx(64e10, rel=0.06))
    [declared, _] = trace.rows("roofline", "--sort", "gpu_ns", "--work", "scale: bytes=2e10")
    assert (declared["basis"], declared["traffic_ratio"]) == ("declared", long["bytes"] / 2e10)
    assert "processes" not in trace.result.stderr


def test_after_an_overflow_sampling_goes_on_at_half_the_rate():
    trace = record_sampled("overflow")
    assert trace.warnings()["counter_samples_dropped"] == 1
    assert trace.value("SELECT max(value) FROM counters WHERE name = 'sample_interval_ns'") == 2e6


@pytest.mark.parametrize(
    "metrics",
    [
        f"dram__read_throughput.{PERCENT} dram__write_throughput.{PERCENT} dram__cycles_elapsed.avg {FMA}",
        f"dramc__read_throughput.{PERCENT} dramc__write_throughput.{PERCENT} {FMA}",
        f"{BYTES} sm__inst_executed_pipe_fmaheavy_realtime.sum sm__inst_executed_pipe_fmalite_realtime.sum",
    ],
    ids=["before 12.9", "Turing before 12.9", "GA10x and Ada"],
)
def test_other_metrics_give_the_same_tracks(metrics):
    trace = record_sampled(FAKE_METRICS=metrics)
    tracks = dict(trace.sql("SELECT name, max(value) FROM counters WHERE name LIKE '%per_s' GROUP BY 1"))
    assert tracks == pytest.approx(
        {"dram_read_bytes_per_s": 1e12, "dram_write_bytes_per_s": 0, "fma_instructions_per_s": 1e10}
    )


def cause_given_by(trace):
    assert (trace.totals()["kernels"], trace.totals()["complete"]) == (2, True)
    assert "counters_unavailable" in trace.warnings()
    return " ".join(trace.result.stderr.split())


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("denied", "NVreg_RestrictProfilingToAdminUsers=0"),
        ("busy", "Another profiler, or DCGM, is using"),
        ("silent", "gave no usable samples of Fake GPU"),
        ("new_chip", "libcupti.so.13 does not know the counters of this GPU"),
        ("invalid", "libcupti.so.13 gave a fake error. Try another CUPTI"),
    ],
)
def test_without_counters_it_says_why_and_records_the_rest(fault, cause):
    assert cause in cause_given_by(record_sampled(fault))


def test_an_unfit_cupti_is_named():
    assert "CUDA 12.6" in cause_given_by(record_sampled(cupti=fake_cupti(12)))
    assert "libcupti.so.13 cannot sample the memory" in cause_given_by(record_sampled(FAKE_METRICS=FMA))
    alone = Path(shutil.copy(fake_cupti(), ".")).resolve()
    assert "libnvperf_host.so that comes with CUPTI" in cause_given_by(record_sampled(cupti=alone))
