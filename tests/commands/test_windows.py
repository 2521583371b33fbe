"""Recording on demand: --paused, --start and --stop."""

import os
import subprocess
from pathlib import Path

import pytest

from profiler import (
    PROF_ANALYZE,
    PROF_RUN,
    TIMEOUT_S,
    Trace,
    built,
    case,
    fake_cupti_for_torch,
    line_of,
    lines_case,
    record,
    recording,
    run,
    wait_until,
    window,
)

MB = 1 << 20


def program_under(launcher):
    return int(Path(f"/proc/{launcher}/task/{launcher}/children").read_text().split()[0])


def traces():
    return sorted(path.name for path in Path().glob("*.profdb*"))


def refusal(*arguments):
    result = run(PROF_RUN, *arguments)
    assert (result.returncode, result.stdout) == (125, "")
    return result.stderr


def test_each_window_is_a_finished_trace_while_the_program_runs_on():
    with recording(case("opencl", "ticks", 5), "--paused") as launcher:
        assert "Begin with --start" in refusal("--stop", launcher.pid)
        assert traces() == []
        windows = [window(launcher.pid), window(program_under(launcher.pid))]
        assert "run.2.profdb is finished" in refusal("--stop", launcher.pid)
        assert run(PROF_RUN, "--start", launcher.pid, "--duration", "500ms").returncode == 0
        assert "already" in refusal("--start", launcher.pid)
        wait_until(Path("run.3.profdb").exists)
        windows.append(Trace("run.3.profdb"))
        assert launcher.poll() is None
        _, said = launcher.communicate(timeout=TIMEOUT_S)
    assert (launcher.returncode, said.count("Saved run.")) == (0, 3)
    assert "Saved run.1.profdb" in windows[0].result.stderr
    assert (traces(), os.listdir("scratch")) == ([f"run.{number}.profdb" for number in (1, 2, 3)], [])
    last_end = 0
    for trace in windows:
        [(start, end)] = trace.sql("SELECT start_ns, end_ns FROM trace")
        assert last_end < start <= trace.value("SELECT min(launch_start_ns) FROM kernels")
        assert (trace.warnings(), trace.totals()["exit_status"]) == ({}, None)
        assert trace.totals()["kernels"] == trace.named("api")["clEnqueueNDRangeKernel"]["calls"] > 0
        # Its buffer is older than any window.
        assert trace.report("memory")["totals"]["peak_bytes"] == 4096
        last_end = end


def test_a_window_that_is_open_at_the_end_is_saved():
    with recording(case("opencl", "ticks", 5), "--paused") as launcher:
        assert run(PROF_RUN, "--start", launcher.pid).returncode == 0
    assert (traces(), Trace("run.1.profdb").totals()["exit_status"]) == (["run.1.profdb"], 0)


def test_earlier_traces_are_never_replaced():
    Path("run.1.profdb").write_text("precious")
    with recording(case("opencl", "ticks", 5), "--paused") as launcher:
        assert window(launcher.pid, 0).path.name == "run.2.profdb"
    assert Path("run.1.profdb").read_text() == "precious"


def test_a_run_that_was_not_paused_can_be_stopped_and_started():
    with recording(case("opencl", "ticks", 5)) as launcher:
        assert Path(run(PROF_RUN, "--stop", launcher.pid).stdout.strip()).name == "run.profdb"
        assert window(launcher.pid).totals()["kernels"] > 0
    assert traces() == ["run.2.profdb", "run.profdb"]


def test_a_later_window_survives_a_kill_of_the_launcher():
    with recording(["env", "RANK=2", "WORLD_SIZE=4", *case("opencl", "ticks", 5)], "--paused") as launcher:
        first = window(launcher.pid)
        assert run(PROF_RUN, "--start", launcher.pid).returncode == 0
        launcher.kill()
        launcher.communicate(timeout=TIMEOUT_S)
    assert run(PROF_ANALYZE, "import", "run.2.profdb.partial").returncode == 0
    second = Trace("run.2.profdb")
    assert "recording_interrupted" in second.warnings()
    jobs = "SELECT DISTINCT rank, json_extract(distributed_info, '$.world_size') FROM processes"
    assert first.sql(jobs) == second.sql(jobs) == [(2, 4)]
    end = first.value("SELECT end_ns FROM trace")
    assert second.value(f"SELECT count(*) FROM kernels WHERE start_ns <= {end}") == 0


def test_no_window_no_trace():
    result = record(["sh", "-c", "exit 3"], "--paused", status=3).result
    assert ("there is no trace" in result.stderr, traces(), os.listdir("scratch")) == (True, [], [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--start", "x"], "not a process id"),
        (["--stop", 1 << 23], "there is no process"),
        (["--start", 1 << 23, "--memory"], "cannot go with --start"),
        (["--start", 1 << 23, "true"], "runs no program"),
        (["--paused", "--delay", 1, "true"], "one or the other"),
        (["--paused", "-o", "missing/run.profdb", "true"], "missing"),
    ],
)
def test_bad_usage(arguments, message):
    assert message in refusal(*arguments)


def test_a_process_that_is_not_under_prof_run():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        assert "does not run under prof-run" in refusal("--start", stranger.pid)


def test_a_pytorch_server_keeps_the_operators_of_a_graph_captured_while_paused():
    server = lines_case("serve", built("tests/fake_cuda/libfake_steps.so"))
    with recording(server, "--paused", "--memory", "--cupti", fake_cupti_for_torch()) as launcher:
        windows = [window(launcher.pid) for _ in range(2)]
    for trace in windows:
        assert trace.sql("SELECT DISTINCT operator, line FROM kernels") == [("fake::work", line_of("captured"))]
        assert trace.sql("SELECT DISTINCT line FROM slices WHERE name = 'aten::cumsum' AND depth = 0") == [
            (line_of("served"),)
        ]
        held = {row["name"]: row["bytes"] for row in trace.rows("memory")}
        assert (held["(not traced)"], held["aten::cumsum"] // MB) == (5 * MB, 1)
        assert trace.totals()["complete"]
