"""Kills of the program and of prof-run, and what is left afterwards."""

import contextlib
import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from profiler import (
    PROF_ANALYZE,
    PROF_RUN,
    TIMEOUT_S,
    Trace,
    case,
    leftovers,
    record,
    recording,
    run,
    shell,
    wait_until,
    words,
)

MOMENTS = {"program": 100, "prof-run": 25, "both": 25}
BACKLOG = 500_000


def recover():
    result = run(PROF_ANALYZE, "import", "run.profdb.partial")
    assert result.returncode == 0, result.stderr
    return Trace("run.profdb")


def finished_kernels():
    return int(re.findall(r"finished=(\d+)\n", "finished=0\n" + Path("log").read_text())[-1])


def state_of(pid):
    stat = Path(f"/proc/{pid}/stat")
    try:
        return stat.read_text().rpartition(") ")[2][0]
    except OSError:
        return "Z"


def require_whole_events(trace, at_least):
    assert trace.value("PRAGMA integrity_check") == "ok"
    totals = trace.totals()
    assert not totals["complete"]
    assert totals["kernels"] >= at_least
    whole = "name = 'empty' AND start_ns <= end_ns AND launch_start_ns <= queued_ns AND global_x = 1"
    assert trace.sql(f"SELECT count(DISTINCT launch_id), total(duration_ns) FROM kernels WHERE {whole}") == [
        (totals["kernels"], totals["kernel_ns"])
    ]
    # Every call has the next correlation id, so a gap or a repeat shows.
    [(calls, ids, spread)] = trace.sql(
        "SELECT count(*), count(DISTINCT correlation), ifnull(max(correlation) - min(correlation) + 1, 0) FROM slices"
    )
    assert calls == ids == spread


@pytest.mark.parametrize(("victim", "seed"), [(victim, n) for victim, count in MOMENTS.items() for n in range(count)])
def test_a_kill_at_any_moment(victim, seed):
    chance = random.Random(f"{victim} {seed}")
    # Rows reach the file only after a second or two.
    is_late = chance.random() < (0.1 if victim == "program" else 0.5)
    moment_s = chance.uniform(1, 3) if is_late else chance.uniform(0, 0.4)
    command = words([PROF_RUN, "-qo", "run.profdb", *shell("echo $$; exec {} 2>log", case("opencl", "batches", 50))])
    Path("log").touch()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as launcher:
        program = int(launcher.stdout.readline())
        time.sleep(moment_s)
        finished = finished_kernels()
        if victim != "program":
            launcher.kill()
            launcher.wait()
        if victim != "prof-run":
            os.kill(program, signal.SIGKILL)
        else:
            wait_until(lambda: finished_kernels() >= finished + 500)
        output = launcher.communicate(timeout=TIMEOUT_S)[0]
    if victim == "prof-run":
        assert output.endswith(f"ticks={finished_kernels() // 50}\n")
    trace = Trace("run.profdb") if victim == "program" else recover()
    require_whole_events(trace, finished)
    assert ("program_killed" if victim == "program" else "recording_interrupted") in trace.warnings()
    assert leftovers() == ["log", "run.profdb"]


@contextlib.contextmanager
def terminated_with_a_backlog(stderr):
    program = shell("kill -STOP $PPID; {}; echo $$", case("opencl", "storm", BACKLOG))
    command = words([PROF_RUN, "-o", "run.profdb", *program])
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True) as launcher:
        pid = next(line for line in launcher.stdout if line.strip().isdigit()).strip()
        wait_until(lambda: state_of(pid) == "Z")
        launcher.terminate()
        launcher.send_signal(signal.SIGCONT)
        yield launcher


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_slow_save_shows_its_progress(is_terminal):
    reader, writer = os.openpty() if is_terminal else os.pipe()
    with open(reader, newline="\n") as messages, terminated_with_a_backlog(writer) as launcher:
        os.close(writer)
        assert "still saving" in messages.readline()
        launcher.send_signal(signal.SIGSTOP)
        time.sleep(2)
        launcher.send_signal(signal.SIGCONT)
        line = messages.readline()
        # A terminal's end is an error.
        with contextlib.suppress(OSError):
            messages.read()
    progress = r"prof-run: saving the trace, ([\d,]+) events? to go"
    erase = r"\r\033\[K"
    assert re.match(f"({erase}{progress})+{erase}(?!{progress})" if is_terminal else progress + r"\.\n", line), line
    counts = [int(count.replace(",", "")) for count in re.findall(progress, line)]
    assert counts == sorted(counts, reverse=True)
    assert 0 < counts[0] < 2.1 * BACKLOG
    assert Trace("run.profdb").totals()["kernels"] == BACKLOG


@pytest.mark.parametrize("scratch_is_wiped", [False, True])
def test_a_scheduler_that_kills_while_a_backlog_is_saved(scratch_is_wiped):
    with terminated_with_a_backlog(subprocess.PIPE) as launcher:
        assert "prof-analyze import run.profdb.partial" in launcher.stderr.readline()
        launcher.kill()
    if scratch_is_wiped:
        shutil.rmtree(*Path("scratch").iterdir())
    trace = recover()
    require_whole_events(trace, BACKLOG)
    assert trace.warnings() == {"recording_interrupted": 1}
    assert leftovers() == ["run.profdb"]


def test_sigterm_with_time_to_save_leaves_one_file():
    program = shell("kill -STOP $PPID; {}; kill -CONT $PPID; kill $$", case("opencl", "storm", BACKLOG))
    result = run(PROF_RUN, "-o", "run.profdb", *program)
    assert (result.returncode, "still saving" in result.stderr) == (128 + signal.SIGTERM, True)
    assert Trace("run.profdb").totals()["kernels"] == BACKLOG
    assert leftovers() == ["run.profdb"]


def kill_the_launcher(program, after_s):
    """Returns how many ticks the program made, which runs on to its own end."""
    with recording(case(program, "ticks", 0 if program == "opencl" else 1)) as process:
        time.sleep(after_s)
        process.kill()
        return int(process.communicate()[0].split("=")[1])


@pytest.mark.parametrize("after_s", [0, 3])
def test_import_recovers_each_range_once(after_s):
    ticks = kill_the_launcher("nvtx", after_s)
    assert "prof-analyze import" in run(PROF_ANALYZE, "run.profdb.partial").stderr
    assert "prof-analyze import" in run(PROF_RUN, "-o", "run.profdb", "true").stderr
    assert run(PROF_ANALYZE, "import", "run.profdb.partial").returncode == 0
    trace = Trace("run.profdb")
    numbers = [int(name) for (name,) in trace.sql("SELECT name FROM slices WHERE depth = 1 ORDER BY start_ns")]
    assert numbers == list(range(len(numbers)))
    assert 0 < len(numbers) <= ticks
    assert trace.value("SELECT count(*) FROM slices WHERE name = 'all'") == 1
    assert trace.warnings()["recording_interrupted"] == 1
    assert leftovers() == ["run.profdb"]


def test_segments_that_are_deleted_unread_are_a_loss():
    program = "kill -STOP $PPID; {}; rm scratch/*/*.segment; kill -CONT $PPID"
    trace = record(shell(program, case("opencl", "storm", 5000)))
    assert (list(trace.warnings()), trace.totals()["complete"]) == (["spool_damaged"], False)
    assert "ran no kernel" not in " ".join(trace.result.stderr.split())


def test_import_notices_a_missing_segment():
    run(PROF_RUN, "-o", "run.profdb", *shell("kill -STOP $PPID; {}; kill -KILL $PPID", case("opencl", "storm", 5000)))
    max(Path("scratch").glob("*/*.segment")).unlink()
    trace = recover()
    assert (trace.warnings()["spool_damaged"], trace.value("SELECT start_ns FROM trace")) == (1, 0)


def test_force_discards_an_interrupted_recording_with_its_spool():
    kill_the_launcher("nvtx", 0)
    record(["true"])
    assert leftovers() == ["run.profdb"]


def test_import_without_the_spool_keeps_the_partial_file():
    kill_the_launcher("nvtx", 0)
    Path("scratch").rename("moved")
    assert run(PROF_ANALYZE, "import", "run.profdb.partial", env={"TMPDIR": "."}).returncode == 0
    assert Trace("run.profdb").warnings() == {"spool_damaged": 1, "recording_interrupted": 1}
    assert Path("run.profdb.partial").exists()
