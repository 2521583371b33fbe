"""Size limits, full disks and read-only ones."""

import shlex
from pathlib import Path

import pytest

from profiler import PROF_ANALYZE, PROF_RUN, Trace, built, case, leftovers, record, run, shell, words

LAUNCHES = 200_000


def with_mount(arguments, script):
    """Runs the script with `disk` mounted, which no other process sees."""
    Path("disk").mkdir(exist_ok=True)
    if run("unshare", "-rm", "mount", "-t", "tmpfs", "none", "disk").returncode != 0:
        pytest.skip("needs a mount namespace")
    return run("unshare", "-rm", "sh", "-ec", f"mount {arguments} disk; {script}")


def on_a_small_disk(megabytes, *arguments):
    command = shlex.join(words([PROF_RUN, *arguments]))
    script = f"{command} || status=$?; ls disk >left; cp disk/*.profdb . || true; exit ${{status:-0}}"
    return with_mount(f"-t tmpfs -o size={megabytes}m none", script)


def storm_then(script):
    return shell("{}; " + script, case("opencl", "storm", LAUNCHES))


def require_kept_or_counted(trace, causes):
    warnings = trace.warnings()
    stored = trace.totals()["kernels"] + trace.named("api")["clEnqueueNDRangeKernel"]["calls"]
    assert 1000 < stored < 2 * LAUNCHES <= stored + sum(warnings.get(cause, 0) for cause in causes)
    assert trace.value("PRAGMA integrity_check") == "ok"
    assert not trace.totals()["complete"]


def test_max_size_keeps_the_start_and_counts_the_rest():
    trace = record(case("opencl", "storm", 100_000), "--max-size", "2MB")
    assert 1_300_000 < trace.path.stat().st_size <= 2_000_000
    stored = trace.totals()["kernels"] + trace.named("api")["clEnqueueNDRangeKernel"]["calls"]
    assert stored + trace.warnings()["size_limit_reached"] >= 200_000
    assert set(trace.warnings()) == {"size_limit_reached"}
    assert not trace.totals()["complete"]


def test_a_spool_that_cannot_grow_costs_only_events():
    trace = record(shell("ulimit -f 100; {}", case("nvtx", "awkward_names")))
    assert trace.warnings()["spool_records_dropped"] == 1
    assert len(trace.rows("ranges")) == 5


def test_max_size_holds_when_names_fill_the_trace():
    trace = record(case("opencl", "varied_arguments", 50_000), "--max-size", "2MB")
    assert trace.path.stat().st_size <= 2_000_000
    assert "size_limit_reached" in trace.warnings()


def test_a_spool_disk_without_useful_room_is_refused():
    command = shlex.join(words([PROF_RUN, "--tmp-dir", "disk", "echo", "ran"]))
    result = with_mount("-t tmpfs -o size=4m none", f"head -c 4100000 /dev/zero >disk/fill; {command}")
    assert (result.returncode, result.stdout, "No space left" in result.stderr) == (125, "", True)


def test_a_file_size_limit_is_a_full_disk():
    result = run(*shell("ulimit -f 8000; exec {}", [PROF_RUN, "-o", "run.profdb", *storm_then("exit 0")]))
    assert result.returncode == 0, result.stderr
    require_kept_or_counted(Trace("run.profdb"), ["disk_full"])


def test_no_file_size_limit_kills_prof_run():
    outcomes = set()
    for blocks in (0, 1, 64, 600, 1374, 1375, 1500):
        result = run(*shell(f"ulimit -f {blocks}; exec {{}}", [PROF_RUN, "-qfo", "run.profdb", "echo", "ran"]))
        outcomes.add((result.returncode, result.stdout, "ulimit -f" in result.stderr, *leftovers()))
    assert outcomes == {(125, "", True), (0, "ran\n", False, "run.profdb")}


@pytest.mark.parametrize("trap", ["", "trap '' XFSZ;"])
def test_a_small_soft_limit_is_the_programs_alone(trap):
    probe = ["grep", "-hE", "SigBlk|SigIgn|Max file size", "/proc/self/status", "/proc/self/limits"]
    script = trap + "ulimit -S -f 1; exec {}"
    recorded = run(*shell(script, [PROF_RUN, "-o", "run.profdb", *probe]))
    assert (recorded.returncode, recorded.stdout) == (0, run(*shell(script, probe)).stdout)
    assert Trace("run.profdb").totals()["complete"]


@pytest.mark.parametrize("command", [["export", "-o", "out.json"], ["import", "-o", "out.profdb"]])
def test_a_file_size_limit_is_an_error_of_prof_analyze(command):
    trace = record(case("opencl", "storm", 1000))
    result = run(*shell("ulimit -f 64; exec {}", [PROF_ANALYZE, *command, trace.path]))
    assert (result.returncode, "cannot write" in result.stderr, leftovers()) == (2, True, ["run.profdb"])


@pytest.mark.parametrize(
    ("options", "causes"),
    [
        (["-o", "disk/run.profdb"], ["disk_full"]),
        (["-o", "run.profdb", "--tmp-dir", "disk"], ["spool_records_dropped"]),
        (["-o", "disk/run.profdb", "--tmp-dir", "disk"], ["disk_full", "spool_records_dropped"]),
    ],
)
def test_a_disk_that_the_recording_fills_keeps_room_for_the_programs_result(options, causes):
    program = storm_then("sleep 2; head -c 300000 /dev/zero >disk/result")
    result = on_a_small_disk(10, *options, *program)
    assert result.returncode == 0, result.stderr
    require_kept_or_counted(Trace("run.profdb"), causes)
    assert set(Path("left").read_text().split()) <= {"result", "run.profdb"}


@pytest.mark.parametrize("spool", ["disk", "scratch"])
def test_a_disk_that_the_program_fills(spool):
    storms = [case("opencl", "storm", count) for count in (2000, LAUNCHES - 2000)]
    program = shell("{}; cat /dev/zero >disk/checkpoint; {}; exit 0", *storms)
    result = on_a_small_disk(30, "-o", "disk/run.profdb", "--tmp-dir", spool, *program)
    assert (result.returncode, "No space left" in result.stderr) == (0, True), result.stderr
    require_kept_or_counted(Trace("run.profdb"), ["disk_full", "spool_records_dropped"])


def test_a_trace_with_no_room_for_its_second_sweep_is_kept_and_swept_when_read():
    program = shell("{1}; {0}; {0}; {0}; {0}", case("fake_cuda", "storm", 13_000), case("fake_cuda", "straggler"))
    cupti = built("tests/fake_cuda/cupti13/libcupti.so.13")
    result = on_a_small_disk(10, "-o", "disk/run.profdb", "--cupti", cupti, *program)
    assert (result.returncode, Path("left").read_text()) == (0, "run.profdb\n"), result.stderr
    assert "Next: prof-analyze" in result.stderr
    trace = Trace("run.profdb")
    assert trace.value("SELECT value FROM meta WHERE key = 'derived_version'") == 0
    assert (trace.totals()["kernels"], trace.warnings()) == (48_005, {})


def test_a_disk_that_is_full_already_is_refused_before_the_program_runs():
    command = shlex.join(words([PROF_RUN, "-o", "disk/run.profdb", "touch", "ran"]))
    for free_kb in (0, 700, 1000):
        script = f"head -c {10_240 - free_kb}K /dev/zero >disk/old; {command} || ls disk"
        result = with_mount("-t tmpfs -o size=10m none", script)
        assert (result.stdout, "the disk is full" in result.stderr, Path("ran").exists()) == ("old\n", True, False)


def test_a_finished_trace_takes_no_more_room_than_its_size():
    status = record(["true"]).path.stat()
    assert status.st_blocks * 512 < status.st_size + 100_000


def test_a_read_only_folder_holds_a_trace_that_every_command_reads():
    Path("archive").mkdir()
    trace = record(case("opencl", "storm", 5))
    trace.analyze("export", "-o", "archive/run.json")
    trace.path.rename("archive/run.profdb")
    reports = [
        f"{report} disk/{name}" for report in ("summary", "advice", "ranks") for name in ("run.profdb", "run.json")
    ]
    reports += ["sql disk/run.profdb 'SELECT * FROM kernels ORDER BY name'", "export disk/run.profdb -o out.json"]
    result = with_mount(
        "--bind -o ro archive", "; ".join(f"{shlex.quote(str(PROF_ANALYZE))} {each}" for each in reports)
    )
    assert result.returncode == 0, result.stderr
    result = with_mount("--bind -o ro archive", shlex.join(words([PROF_RUN, "-o", "disk/new.profdb", "true"])))
    assert (result.returncode, "Read-only file system" in result.stderr) == (125, True)
