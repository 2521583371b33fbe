"""prof-run's options, signals, children and failures."""

import os
import pty
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from profiler import PROF_ANALYZE, PROF_RUN, Trace, case, leftovers, record, recording, run, shell, wait_until, words


def test_streams_and_status_are_the_programs():
    trace = record(["sh", "-c", "cat; echo err >&2; exit 7"], status=7, stdin=None, input="in\n")
    assert trace.result.stdout == "in\n"
    assert trace.result.stderr.startswith("err\n")
    assert (trace.totals()["exit_status"], trace.totals()["complete"]) == (7, True)
    assert leftovers() == ["run.profdb"]


def test_the_program_inherits_no_descriptor_or_signal_state():
    probe = ["sh", "-c", "ls /proc/self/fd; grep -E 'SigBlk|SigIgn' /proc/self/status"]
    assert record(probe).result.stdout == run(*probe).stdout


def test_options_end_at_the_program():
    result = run(PROF_RUN, "-qo", "x.profdb", "--delay", "0", "echo", "--force", "-o", "--", "y")
    assert (result.stdout, result.stderr) == ("--force -o -- y\n", "")
    assert leftovers() == ["x.profdb"]


def test_the_trace_holds_no_environment():
    assert b"hunter2" not in record(case("opencl", "storm", 5), env={"SECRET": "hunter2"}).path.read_bytes()


def test_an_empty_recording_is_explained():
    text = " ".join(record(["true"]).result.stderr.split())
    assert "No process initialised CUDA or OpenCL" in text
    assert "prof-run --check" in text
    assert "failed, with status 1" in record(["false"], status=1).result.stderr
    assert "before --delay" in record(case("opencl", "storm", 5), "--delay", "1h").result.stderr


def test_check():
    result = run(PROF_RUN, "--check")
    assert result.returncode == 0
    assert "\nOpenCL  yes" in result.stdout
    Path("no-vendors").mkdir()
    assert "\nOpenCL  no" in run(PROF_RUN, "--check", env={"OCL_ICD_VENDORS": "no-vendors"}).stdout
    assert leftovers() == ["no-vendors"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "no/such/folder.profdb"], "No such file or directory"),
        (["-o", "/proc/x.profdb"], "cannot write /proc/x.profdb"),
        (["-o", "scratch"], "not a regular file"),
        (["-o", "/dev/null", "--force"], "not a regular file"),
        (["-o", "%q{RIDGELINE_UNSET}"], "RIDGELINE_UNSET"),
        (["-o", "%z"], "unknown % code"),
        (["--tmp-dir", "missing"], "--tmp-dir"),
        (["--delay", "soon"], "not a time"),
        (["--duration", "0"], "more than zero"),
        (["--max-size", "10"], "at least 1MB"),
        (["--cupti", "missing"], "does not exist"),
        (["--bogus"], "--bogus"),
    ],
)
def test_bad_options_fail_before_anything_runs(options, cause):
    result = run(PROF_RUN, *options, "--", "touch", "ran")
    assert result.returncode == 125
    [message] = result.stderr.splitlines()
    assert cause in message
    assert leftovers() == []


@pytest.mark.parametrize(
    ("program", "status", "cause"),
    [
        ("ridgeline-no-such-program", 127, "not on PATH"),
        ("./missing", 127, "no such file"),
        ("plain", 127, "./plain"),
        ("./plain", 126, "not executable"),
        ("./scratch", 126, "folder"),
        ("./no-interpreter", 127, "interpreter"),
    ],
)
def test_a_program_that_cannot_start(program, status, cause):
    Path("plain").touch()
    Path("no-interpreter").write_text("#!/no/such/shell\n")
    Path("no-interpreter").chmod(0o755)
    result = run(PROF_RUN, program)
    assert result.returncode == status
    [message] = result.stderr.splitlines()
    assert cause in message
    assert leftovers() == ["no-interpreter", "plain"]


def test_output_names():
    result = run(
        "sh", "-c", f"echo $$; exec {shlex.quote(str(PROF_RUN))} -o 'é ?#%h-%p-%q{{JOB}}%%' true", env={"JOB": 9}
    )
    name = f"é ?#{socket.gethostname()}-{result.stdout.strip()}-9%"
    assert Trace(name).totals()["complete"]
    for _ in range(2):
        run(PROF_RUN, "true", "dir/train.py")
    assert leftovers() == ["train-2.profdb", "train.profdb", name]


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ("job.profdb", ["job.profdb", "job.rank1.profdb", "job.rank2.profdb"]),
        ("job_{rank}.profdb", ["job_0.profdb", "job_1.profdb", "job_2.profdb"]),
        ("%q{{RANK}}", ["0", "1", "2"]),
        ("%h", [socket.gethostname(), *(f"{{stem}}.rank{rank}{{suffix}}" for rank in (1, 2))]),
    ],
)
def test_ranks_that_are_given_one_name_each_keep_a_trace(given, names):
    host = Path(socket.gethostname())
    if given == "%h" and re.search(r"(?<![0-9])0*[12](?![0-9])", host.name):
        pytest.skip("this host's name holds a rank's number")
    for rank in range(3):
        place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 3}
        assert run(PROF_RUN, "-fo", given.format(rank=rank), "true", env=place).returncode == 0
    assert leftovers() == sorted(name.format(stem=host.stem, suffix=host.suffix) for name in names)


def test_a_name_that_only_seems_to_hold_the_rank_is_shared_too():
    rank_2 = ["env", "RANK=2", PROF_RUN, "-fo", "gpt2.profdb", "true"]
    assert run(PROF_RUN, "-fo", "gpt2.profdb", *rank_2, env={"RANK": 0, "WORLD_SIZE": 4}).returncode == 0
    assert leftovers() == ["gpt2.profdb", "gpt2.rank2.profdb"]


def test_an_existing_file_is_replaced_only_with_force():
    Path("run.profdb").write_text("precious")
    result = run(PROF_RUN, "-o", "run.profdb", "true")
    assert (result.returncode, "--force" in result.stderr) == (125, True)
    assert run(PROF_RUN, "-o", "run.profdb", "--force", "./missing").returncode == 127
    assert Path("run.profdb").read_text() == "precious"
    assert record(["true"]).totals()["complete"]


def test_children_and_their_ranks():
    storm = case("opencl", "storm", 10)
    trace = record(shell("RANK=0 {0} & RANK=1 {0}; wait; exec {0}", storm))
    assert trace.sql("SELECT rank, count(DISTINCT launch_id) FROM kernels GROUP BY pid ORDER BY rank") == [
        (None, 10),
        (0, 10),
        (1, 10),
    ]
    assert len(trace.rows("devices")) == 1


def test_a_child_that_outlives_the_program_is_followed():
    trace = record(shell("{} &", case("opencl", "stuck_beside_busy")))
    assert (trace.totals()["kernels"], trace.warnings()) == (101, {})


def test_a_process_that_replaces_itself_keeps_both_lives():
    trace = record(case("opencl", "exec_after_work", 7))
    assert trace.sql("SELECT count(DISTINCT pid), count(DISTINCT launch_id) FROM kernels") == [(1, 17)]
    assert trace.warnings() == {}


def test_a_daemon_is_followed_though_it_closes_every_descriptor():
    trace = record(case("opencl", "daemonize", 4))
    assert (trace.totals()["kernels"], trace.warnings()) == (104, {})


def test_a_nested_recording_takes_its_part_and_the_outer_one_says_so():
    inner = [PROF_RUN, "-o", "inner.profdb", "--", *case("opencl", "storm", 7)]
    outer = record(shell("{0}; {1}; {0}", case("opencl", "storm", 10), inner))
    assert (Trace("inner.profdb").totals()["kernels"], Trace("inner.profdb").warnings()) == (7, {})
    assert (outer.totals()["kernels"], outer.totals()["complete"]) == (20, False)
    assert outer.warnings() == {"nested_recording": 1}


def test_recordings_at_once_stay_apart():
    counts = range(2000, 2008)
    commands = [[PROF_RUN, "--", *case("opencl", "storm", count)] for count in counts]
    assert run(*shell(len(counts) * "{} & " + "wait", *commands)).returncode == 0
    traces = [Trace(name) for name in leftovers()]
    assert sorted(trace.totals()["kernels"] for trace in traces) == list(counts)
    assert all(trace.warnings() == {} for trace in traces)


def test_paths_with_spaces_and_other_letters():
    folder = Path("Läufe 実験 'a'").resolve()
    folder.mkdir()
    program = shutil.copy(case("opencl", "storm")[0], folder / "größe 2")
    result = run(PROF_RUN, "--tmp-dir", folder, program, "storm", 5, cwd=folder)
    [trace] = folder.glob("*.profdb")
    assert (result.returncode, Trace(trace).totals()["kernels"]) == (0, 5)
    assert Trace(trace).value("SELECT name FROM processes") == "größe 2"
    next_command = shlex.split(result.stderr.split("Next: ")[1])
    assert run(PROF_ANALYZE, *next_command[1:], cwd=folder).returncode == 0


def test_a_daemon_that_records_nothing_is_not_waited_for():
    trace = record(shell("sleep 600 >/dev/null 2>&1 & echo $!"))
    os.kill(int(trace.result.stdout), signal.SIGKILL)
    assert trace.warnings() == {"processes_left_running": 1}


def test_children_that_prof_run_inherits_are_not_the_programs():
    result = run("bash", "-c", f"exec 2> >(cat); exec {shlex.quote(str(PROF_RUN))} -o run.profdb true")
    assert "Saved run.profdb" in result.stdout
    assert Trace("run.profdb").warnings() == {}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR2])
def test_signals_reach_the_program_and_the_trace_survives(number):
    with recording(case("nvtx", "ticks", 5)) as process:
        process.send_signal(number)
        assert process.wait() == 128 + number
    trace = Trace("run.profdb")
    assert trace.warnings()["program_killed"] == 1
    assert "0" in trace.named("ranges")


def test_ctrl_c_reaches_the_program_once():
    counter = "trap 'echo caught' INT; echo ready; sleep 1 & wait; sleep 0.5 & wait"
    controller, terminal = pty.openpty()
    arguments = words(["setsid", "--ctty", "--wait", PROF_RUN, "-o", "run.profdb", "sh", "-c", counter])
    with subprocess.Popen(arguments, stdin=terminal, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        os.write(controller, b"\x03")
        assert process.stdout.read() == "caught\n"
    assert (process.returncode, Trace("run.profdb").totals()["complete"]) == (0, True)


def test_ctrl_c_stops_the_script_around_prof_run():
    script = f"{PROF_RUN} -qo run.profdb sh -c 'echo ready; exec sleep 60'; echo next"
    controller, terminal = pty.openpty()
    arguments = ["setsid", "--ctty", "--wait", "bash", "-c", script]
    with subprocess.Popen(arguments, stdin=terminal, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        os.write(controller, b"\x03")
        assert process.stdout.read() == ""
    assert (Trace("run.profdb").totals()["exit_status"], leftovers()) == (130, ["run.profdb"])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGXCPU])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_to_prof_run_or_to_the_whole_job_arrives_once(send, number):
    counter = f"""import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [{number:d}])
print("ready", flush=True)
signal.sigwait([{number:d}])
print("first", flush=True)
print(signal.sigtimedwait([{number:d}], 0.5))"""
    with recording([sys.executable, "-c", counter]) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        wait_until(lambda: len(children.read_text().split()) == 2)
        # Held back, or two deliveries could merge into one.
        if send is os.killpg:
            process.send_signal(signal.SIGSTOP)
        send(process.pid, number)
        assert process.stdout.readline() == "first\n"
        process.send_signal(signal.SIGCONT)
        assert (process.stdout.read(), process.wait()) == ("None\n", 0)


@pytest.mark.parametrize(("status", "is_complete"), [(128 + signal.SIGSEGV, False), (128 + signal.SIGINT, True)])
def test_a_crash_that_a_script_reports(status, is_complete):
    assert record(["sh", "-c", f"exit {status}"], status=status).totals()["complete"] == is_complete


def test_a_file_that_takes_the_name_during_the_run_is_kept():
    result = run(PROF_RUN, "-qo", "run.profdb", "sh", "-c", "echo precious >run.profdb")
    assert (result.returncode, "run-2.profdb" in result.stderr) == (0, True)
    assert (Path("run.profdb").read_text(), Trace("run-2.profdb").totals()["complete"]) == ("precious\n", True)


def test_a_trace_whose_folder_is_renamed_can_be_recovered():
    Path("old").mkdir()
    result = run(PROF_RUN, "-o", "old/run.profdb", *shell("mv old new; {}", case("opencl", "storm", 100)))
    assert (result.returncode, "was moved or deleted" in result.stderr) == (125, True)
    assert run(PROF_ANALYZE, "import", "new/run.profdb.partial").returncode == 0
    assert not Trace("new/run.profdb").totals()["complete"]


def test_delay_and_duration_leave_the_program_running():
    run(*case("opencl", "ticks"))  # compiles its kernel, which must not outlast the window
    with recording(case("opencl", "ticks", 10), "--delay", "3s", "--duration", "500ms") as process:
        wait_until(Path("run.profdb").exists)
        trace = Trace("run.profdb")
        assert process.poll() is None
        ticks = int(process.communicate()[0].split("=")[1])
    assert process.returncode == 0
    assert 0 < trace.totals()["kernels"] < ticks
    assert trace.value("SELECT min(launch_start_ns) FROM kernels") >= 3e9
    assert (trace.totals()["complete"], trace.totals()["exit_status"]) == (True, None)
    assert leftovers() == ["run.profdb"]


def test_spool_is_private_and_goes_where_it_is_told():
    Path("elsewhere").mkdir()
    with recording(case("nvtx", "ticks", 5), "--tmp-dir", "elsewhere"):
        [spool] = Path("elsewhere").iterdir()
        assert spool.stat().st_mode & 0o077 == 0
        assert "another prof-run" in run(PROF_RUN, "-o", "run.profdb", "--force", "true").stderr
        assert "still being recorded" in run(PROF_ANALYZE, "run.profdb").stderr
    assert leftovers() == ["elsewhere", "run.profdb"]


def test_busy_children_of_a_busy_program_lose_nothing():
    trace = record(case("nvtx", "busy_forks", 30_000))
    assert trace.sql("SELECT count(end_ns) FROM slices GROUP BY pid ORDER BY 1") == [(30_000,)] * 4 + [(120_000,)]
    assert (trace.warnings(), leftovers()) == ({}, ["run.profdb"])


def test_a_busy_program_may_end_by_pthread_exit():
    trace = record(case("nvtx", "busy_until_pthread_exit", 30_000))
    assert (trace.result.stdout, trace.value("SELECT count(*) FROM slices")) == ("left in the buffer", 30_000)
