"""prof-run --steps: waiting for steady steps with tracing off, and recording a few."""

import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from made_steps import looping
from profiler import PROF_RUN, ROOT, Trace, built, case, record, recording, run, shell, torch_python, wait_until

LONG_JOB = ROOT / "tests/programs/torch_long_job.py"
UPDATES = "SELECT CAST(substr(name, 8) AS INTEGER) FROM slices WHERE name LIKE 'update %'"


def basis_of(trace, *options):
    totals = trace.report("steps", *options)["totals"]
    return totals["unrecorded_basis"], totals["unrecorded_step_ns"]


def test_a_plain_loop_runs_on_after_its_steps_are_saved():
    with recording(case("opencl", "ticks", 20), "--steps", 12) as launcher:
        wait_until(Path("run.profdb").exists)
        assert launcher.poll() is None
    trace = Trace("run.profdb")
    assert (trace.value("SELECT count(*) FROM kernels"), trace.warnings()) == (12, {})


def test_a_cuda_loop_is_cut_between_two_launches():
    cupti = built("tests/fake_cuda/cupti13/libcupti.so.13")
    trace = record([built("tests/fake_cuda/fake_inspected_loop"), 10**7], "--steps", 30, "--kill", "--cupti", cupti)
    assert trace.sql("SELECT DISTINCT count(*) FROM kernels GROUP BY name, graph_node") == [(30,)]
    assert trace.warnings() == {}


def test_training_is_recorded_once_it_is_steady_and_its_step_is_measured():
    trace = record([torch_python(), LONG_JOB], "--steps", 6, "--kill")
    [first], *rest = trace.sql(f"{UPDATES} ORDER BY 1")
    assert (first > 20, rest) == (True, [(first + i,) for i in range(1, 6)])
    totals = trace.report("steps")["totals"]
    assert (totals["step_source"], totals["steps"], totals["unrecorded_basis"]) == ("optimizer", 6, "measured")
    assert "without the profiler (measured)" in trace.result.stderr


def test_the_first_step_begins_where_the_window_does():
    trace = record([torch_python(), LONG_JOB], "--steps", 1, "--kill")
    [step] = trace.report("steps")["rows"]
    halves = trace.sql("SELECT start_ns, start_ns + duration_ns FROM slices WHERE name = 'half' ORDER BY 1")
    assert step["start_ns"] <= halves[0][0] < halves[1][1] <= step["start_ns"] + step["span_ns"]
    # It sleeps for that long.
    assert basis_of(trace)[1] > 0.95 * 40e6


def test_two_ranks_record_the_same_steps():
    torchrun = [torch_python(), "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    trace = record(
        [*torchrun, "--nproc-per-node=2", LONG_JOB], "--steps", 5, "--kill", env={"GLOO_SOCKET_IFNAME": "lo"}
    )
    first, second = (trace.sql(f"{UPDATES} AND rank = {rank} ORDER BY 1") for rank in (0, 1))
    assert (len(first), first) == (5, second)


def test_a_named_range_is_counted_and_stays_the_step():
    trace = record([torch_python(), LONG_JOB], "--steps", 7, "--step", "validate", "--kill")
    assert trace.value("SELECT count(*) FROM slices WHERE name = 'validate'") == 7
    totals = trace.report("steps")["totals"]
    assert (totals["step_source"], totals["steps"]) == ("range", 7)


def test_each_start_may_ask_for_steps():
    with recording(case("opencl", "ticks", 10), "--paused") as launcher:
        for number, steps in ((1, 9), (2, 4)):
            assert run(PROF_RUN, "--start", launcher.pid, "--steps", steps).returncode == 0
            wait_until(Path(f"run.{number}.profdb").exists)
            assert Trace(f"run.{number}.profdb").value("SELECT count(*) FROM kernels") == steps


@pytest.mark.parametrize("starts_late", [False, True])
def test_the_edges_of_a_window_are_not_called_start_up_and_shutdown(starts_late):
    with recording(case("opencl", "ticks", 50), *(("--steps", 12) if starts_late else ())) as launcher:
        if not starts_late:
            time.sleep(1)
            assert run(PROF_RUN, "--stop", launcher.pid).returncode == 0
        wait_until(Path("run.profdb").exists)
    trace = Trace("run.profdb")
    text = trace.analyze("steps")
    assert ("start-up" in text, "shutdown" in text, " run: " in text) == (not starts_late, False, False)
    assert (trace.report("steps")["totals"]["start_up_ns"] is None) == starts_late


def test_the_clock_forgets_processes_that_have_ended():
    count = 'ls "$RIDGELINE_SPOOL" | grep -c beats'
    await_one = f"for i in $(seq 300); do {count} >alive && break; sleep 0.1; done"
    await_none = f"for i in $(seq 300); do {count} >/dev/null || exit 0; sleep 0.1; done; exit 1"
    program = shell(f"{await_one} | {{}}; {await_none}", case("opencl", "ticks", 10))
    record(program, "--steps", 5, "--delay", "100s")
    assert Path("alive").read_text() == "1\n"


def test_a_start_by_time_ends_the_wait_for_steps_that_never_come():
    with recording(case("opencl", "ticks", 10), "--steps", 5, "--step", "absent") as launcher:
        assert run(PROF_RUN, "--start", launcher.pid, "--duration", "300ms").returncode == 0
        wait_until(Path("run.profdb").exists)
    assert basis_of(Trace("run.profdb"))[0] == "estimated"


@pytest.mark.parametrize(
    ("unrecorded", "recorded", "expected"),
    [(0.8, 1, 0.8), (1.05, 1.02, 1.05), (8, 10, 0.8), (1.5, 1, None), (0.1, 1, None)],
    ids=["a turn is a step", "noise", "a turn is ten steps", "the timed steps were longer", "or faster than the GPU"],
)
def test_the_clock_counts_only_if_its_steps_were_like_the_recorded_ones(unrecorded, recorded, expected):
    def step(made):
        made.kernel(length=500)
        made.wait()
        made.host_time += 500

    looping(step, 12, "ProfilerStep#{}").trace().analyze("import", "-o", "timed.profdb")
    trace = Trace("timed.profdb")
    step_ns = trace.report("steps")["totals"]["median_ns"]
    timed = {"steps": 40, "unrecorded_ns": round(unrecorded * step_ns), "recorded_ns": round(recorded * step_ns)}
    with closing(sqlite3.connect(trace.path)) as database, database:
        database.executemany("INSERT INTO meta VALUES ('timed_' || ?, ?)", timed.items())
    assert basis_of(trace)[0] == basis_of(trace, "--steps", "3:8")[0] == ("measured" if expected else "estimated")
    if expected:
        assert basis_of(trace)[1] == pytest.approx(expected * step_ns, rel=1e-3)
        added_ns = [row["recording_ns"] for row in trace.rows("steps", "--steps", "3:8")]
        assert added_ns == 6 * [pytest.approx(max(0, 1 - expected) * step_ns, rel=0.01)]


def bars_of(trace, *options):
    """The milliseconds in the summary's bars, by their labels."""
    text = Trace(ROOT / "examples/traces" / trace).analyze("summary", *options)
    return {label: float(ms) for label, ms in re.findall(r"^ +(compute|idle|waits for) .*?([\d.]+) ms", text, re.M)}


def test_what_recording_adds_to_a_loader_is_neither_taken_from_the_kernels_nor_promised_as_a_saving():
    bars = bars_of("slow.profdb.gz")
    assert bars["compute"] == pytest.approx(88.1, abs=0.15)
    [finding] = Trace(ROOT / "examples/traces/slow.profdb.gz").rows("advice", "--match", "data_loading")
    assert 0.9 * bars["idle"] < finding["saving_ns"] / 1e6 <= bars["idle"]


def test_a_function_is_not_waited_for_longer_than_the_gpu_is_said_to_idle():
    bars = bars_of("server.1.profdb.gz", "--phase", "prefill")
    assert 0 < bars["waits for"] < bars["idle"]


def test_a_program_that_ends_too_soon_is_told_what_to_do():
    trace = record([built("examples/opencl_sum")], "--steps", 5)
    assert "or record without --steps" in " ".join(trace.result.stderr.split())


@pytest.mark.parametrize(
    "options", [("--steps", "0"), ("--steps", "1:5"), ("--step", "a"), ("--kill",), ("--steps", "3", "--capture-range")]
)
def test_options_that_cannot_work_are_refused(options):
    result = run(PROF_RUN, *options, "--", "true")
    assert (result.returncode, options[0] in result.stderr) == (125, True)
