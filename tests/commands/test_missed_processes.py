"""Children that run as another user or lose the environment."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from profiler import PROF_RUN, Trace, built, case, record, run, shell, words

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# Long enough for prof-run to look at it many times.
STAY_S = 1.5
# In a sanitized build, the fake driver needs the runtime that these two set up.
SANITIZER_SETTINGS = [f"{name}={os.environ[name]}" for name in ("LD_PRELOAD", "LSAN_OPTIONS") if name in os.environ]
EMPTY_ENVIRONMENT = ["env", "-i", *SANITIZER_SETTINGS]


@pytest.fixture
def nobody():
    # setpriv still has root's capabilities when it starts a command, so env starts ours.
    if os.geteuid() != 0 or run(*AS_NOBODY, "env", PROF_RUN, "--version").returncode != 0:
        pytest.skip("needs root, and a build that others can run")


def message_of(trace):
    return trace.value("SELECT message FROM warnings WHERE code = 'processes_not_recorded'")


def loading_the_driver(seconds=STAY_S, then=""):
    driver = built("tests/fake_cuda/driver/libcuda.so.1")
    return [sys.executable, "-c", f"import ctypes, time; ctypes.CDLL('{driver}'); time.sleep({seconds}); {then}"]


@pytest.mark.usefixtures("nobody")
def test_a_child_of_another_user_is_counted_however_brief():
    ranges = case("nvtx", "awkward_names")
    trace = record(shell("{0}; {0}; {1}", [*AS_NOBODY, *ranges], case("nvtx", "forked")))
    assert (trace.warnings()["processes_not_recorded"], trace.totals()["complete"]) == (2, False)
    assert "`nvtx_cases` ran as another user" in message_of(trace)
    assert set(trace.named("ranges")) == {"parent", "child"}


@pytest.mark.usefixtures("nobody")
def test_a_worker_that_drops_root_after_fork_is_counted_for_that_cause():
    trace = record(case("nvtx", "drops_root"))
    assert trace.warnings() == {"processes_not_recorded": 1}
    assert "another user" in message_of(trace)


@pytest.mark.usefixtures("nobody")
def test_another_users_child_that_loads_no_collector_is_seen():
    trace = record([*AS_NOBODY, *EMPTY_ENVIRONMENT, *loading_the_driver()])
    assert trace.warnings() == {"processes_not_recorded": 1}
    assert "another user" in message_of(trace)


@pytest.mark.usefixtures("nobody")
def test_a_process_of_root_is_recorded_by_another_users_prof_run():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shutil.chown(folder, 65534)
        waiting = ["sh", "-c", "echo $RIDGELINE_SPOOL; echo $NVTX_INJECTION64_PATH; cat"]
        arguments = [*AS_NOBODY, PROF_RUN, "-qo", f"{folder}/run.profdb", "--tmp-dir", folder, *waiting]
        with subprocess.Popen(words(arguments), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            kept = {name: process.stdout.readline().strip() for name in ("RIDGELINE_SPOOL", "NVTX_INJECTION64_PATH")}
            run(*case("nvtx", "busy_until_pthread_exit", 10), env=kept)
        trace = Trace(Path(folder) / "run.profdb")
        assert (trace.value("SELECT count(*) FROM slices"), trace.warnings()) == (10, {})


def test_a_child_that_cannot_find_the_spool_is_counted():
    trace = record(["env", "RIDGELINE_SPOOL=elsewhere", *case("nvtx", "awkward_names")])
    assert "--tmp-dir" in message_of(trace)
    assert "Events are missing" in trace.result.stderr


def test_a_child_without_the_environment_counts_only_if_it_uses_a_gpu():
    idle = [sys.executable, "-c", f"import time; time.sleep({STAY_S})"]
    another_user = [*AS_NOBODY, "sleep", 1] if os.geteuid() == 0 else ["true"]
    children = [
        [*EMPTY_ENVIRONMENT, *loading_the_driver()],
        [*EMPTY_ENVIRONMENT, *idle],
        loading_the_driver(),
        another_user,
    ]
    trace = record(shell("{} & {} & {} & {} & wait", *children))
    assert trace.warnings() == {"processes_not_recorded": 1}
    assert "environment" in message_of(trace)


def test_a_child_that_outlives_the_program_is_given_time_to_start_up():
    slow = loading_the_driver(3, f"import subprocess; subprocess.run({words(case('nvtx', 'forked'))})")
    assert set(record(shell("{} &", slow)).named("ranges")) == {"parent", "child"}
