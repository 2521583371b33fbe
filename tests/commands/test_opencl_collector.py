"""Real OpenCL programs, on whatever device there is."""

import json
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

from profiler import built, case, record, run, script

TRANSFERS = """
SELECT kind, bytes FROM (
  SELECT direction || coalesce(' ' || memory, '') AS kind, coalesce(bytes, mapped_bytes) AS bytes, start_ns, launch_id
  FROM memcpys UNION ALL SELECT 'fill', bytes, start_ns, launch_id FROM memsets)
WHERE launch_id NOT NULL ORDER BY start_ns"""


def test_each_build_of_a_kernel_has_its_own_row():
    trace = record([built("examples/opencl_sum")])
    assert {row["short_name"]: (row["name"], row["calls"]) for row in trace.rows("kernels")} == {
        f"sum [-DT={kind}]": ("sum", 30) for kind in ("int", "float", "double")
    }
    assert [row["calls"] for row in trace.rows("kernels", "--by", "config")] == 9 * [10]
    assert [row["calls"] for row in trace.rows("kernels", "--by", "name")] == [90]
    assert len(trace.rows("kernels", "--match", "DT=int")) == 1
    assert trace.named("api")["clBuildProgram"]["calls"] == 3
    assert trace.rows("devices")[0]["peak_memory_bytes"] == 8 * (2**24 + 2**13)
    assert "sum [-DT=float]" in trace.result.stderr
    assert trace.warnings() == {}


def test_times_are_the_programs_own_on_the_hosts_clock():
    trace = record(case("opencl", "own_times", 30))
    own = [[int(stamp) for stamp in line.split()] for line in trace.result.stdout.splitlines()]
    assert trace.sql("SELECT submitted_ns - queued_ns, start_ns - queued_ns, end_ns - queued_ns FROM kernels") == [
        (submitted - queued, start - queued, end - queued) for queued, submitted, start, end in own
    ]
    assert trace.value("SELECT count(*) FROM kernels WHERE queued_ns BETWEEN launch_start_ns AND launch_end_ns") == 30


def test_pyopencl_script():
    pytest.importorskip("pyopencl")
    trace = record(script("pyopencl_script.py"))
    assert trace.sql("SELECT name, duration_ns FROM kernels") == [
        ("grow", int(ns)) for ns in trace.result.stdout.split()
    ]
    assert (trace.totals()["kernels"], trace.totals()["memcpy_bytes"]) == (20, 2 << 18)


def test_clpeak():
    if shutil.which("clpeak") is None:
        pytest.skip("needs clpeak")
    trace = record(["clpeak", "--kernel-latency"])
    # clpeak reports the mean of start minus queued, in whole microseconds each, after two warm-up launches.
    reported_us = float(re.search(r"latency : ([\d.]+) us", trace.result.stdout)[1])
    waits = [wait for (wait,) in trace.sql("SELECT start_ns - queued_ns FROM kernels ORDER BY start_ns")][2:]
    assert sum(waits) / len(waits) / 1000 == pytest.approx(reported_us, abs=0.1)
    assert trace.totals()["complete"]


def test_the_program_sees_no_change():
    command = case("opencl", "introspect")
    bare = run(*command).stdout
    trace = record(command)
    assert "profiling -7" in bare
    assert trace.result.stdout == bare
    assert trace.value("SELECT count(duration_ns) FROM kernels") == 6
    assert trace.named("api")["clEnqueueNDRangeKernel"]["failed"] == 1
    assert trace.warnings() == {"failed_calls": 1}
    assert "clEnqueueNDRangeKernel gave -53" in trace.result.stderr


def test_buffer_transfers():
    trace = record(case("opencl", "buffers"))
    assert trace.sql(TRANSFERS) == [
        *[("HtoD", 1001), ("DtoH", 1002), ("DtoD device", 1003), ("fill", 1004)],
        *[("HtoD", 120), ("DtoH", 120), ("DtoD device", 120), ("DtoH mapped", 1005), ("HtoD mapped", 1005)],
    ]
    assert trace.totals()["memcpy_bytes"] == 3006 + 360
    assert {row["bytes_per_s"] for row in trace.rows("copies") if row["memory"] == "mapped"} == {None}
    assert trace.sql("SELECT in_use_bytes FROM allocations") == [(65536,), (131072,), (65536,), (0,)]


def test_image_transfers():
    kinds = ["HtoD", "DtoH", *3 * ["DtoD device"], "fill", "DtoH mapped", "HtoD mapped"]
    assert record(case("opencl", "images")).sql(TRANSFERS) == [(kind, 8 * 2 * 16) for kind in kinds]


def test_shared_virtual_memory():
    trace = record(case("opencl", "svm"))
    assert trace.sql(TRANSFERS) == [
        *[("HtoD", 2001), ("DtoH", 2002), ("DtoD device", 2003), ("fill", 2004)],
        *[("DtoH mapped", 2005), ("HtoD mapped", 2005)],
    ]
    assert trace.rows("kernels", "--by", "config")[0]["buffer_bytes"] == [8192 - 1024]


def test_sizes_and_arguments():
    trace = record(case("opencl", "shapes"))
    sizes = "global_x, global_y, global_z, grid_x, grid_y, grid_z, block_x, block_y, block_z"
    assert trace.sql(f"SELECT {sizes} FROM kernels WHERE name = 'shaped'") == [
        (16, 6, 2, 4, 2, 2, 4, 3, 1),
        (16, 6, 1, *6 * [None]),
        9 * (1,),
    ]
    typed, *_, untyped = (json.loads(text)["arguments"] for (text,) in trace.sql("SELECT arguments FROM kernels"))
    assert typed == [
        {"kind": "buffer", "name": "a", "type": "int*", "bytes": 4096},
        {"kind": "scalar", "name": "b", "type": "float2", "bytes": 8, "value": [1.5, -2]},
        {"kind": "scalar", "name": "c", "type": "long", "bytes": 8, "value": -5},
        {"kind": "local", "name": "d", "type": "int*", "bytes": 256},
    ]
    assert untyped == [{"kind": "buffer", "bytes": 4}, {"kind": "scalar", "bytes": 4, "hex": "02010000"}]


def test_threads_with_ordered_and_unordered_queues():
    trace = record(case("opencl", "threads", 64))
    assert trace.sql("SELECT count(DISTINCT launch_id), count(DISTINCT stream) FROM kernels") == [(64 * 300, 64)]
    assert trace.warnings() == {}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSEGV, 0])
@pytest.mark.parametrize("when", ["die_later", "die_after_waiting"])
def test_sudden_death_keeps_finished_kernels(how, when):
    trace = record(case("opencl", when, int(how)), status=128 + how if how else 0)
    assert (trace.totals()["kernels"], trace.totals()["complete"]) == (100, not how)
    assert trace.warnings() == ({"program_killed": 1} if how else {})


def test_exit_waits_for_commands_in_flight():
    trace = record(case("opencl", "exit_in_flight", 20))
    assert (trace.totals()["kernels"], trace.warnings()) == (20, {})


def test_work_in_an_exit_handler():
    trace = record(case("opencl", "work_in_exit_handler"))
    assert (trace.totals()["kernels"], trace.warnings()) == (3, {})


def test_failed_build():
    trace = record(case("opencl", "bad_build"))
    assert json.loads(trace.value("SELECT arguments FROM slices")) == {"options": "-DX", "error": -11}
    assert trace.named("api")["clBuildProgram"]["failed"] == 1
    assert "calls failed" in trace.result.stderr


def test_a_rank_set_midway_does_not_split_the_process():
    trace = record(case("opencl", "rank_set_midway", 2000))
    assert (trace.value("SELECT count(*) FROM processes"), trace.warnings()) == (1, {})


def test_unset_user_event_does_not_hang_the_exit():
    trace = record(case("opencl", "gated", 1))
    assert (trace.totals()["kernels"], trace.warnings()) == (2, {"launches_without_work": 1})


def test_failed_command_is_no_loss():
    trace = record(case("opencl", "gated", -1))
    assert (trace.totals()["kernels"], trace.totals()["complete"]) == (2, True)
    assert trace.warnings() == {"failed_commands": 1}


def test_a_long_wait_in_the_queue_keeps_its_launch():
    trace = record(case("opencl", "stuck_beside_busy"))
    assert trace.value("SELECT max(start_ns - launch_end_ns) FROM kernels") > 2.5e9
    assert (trace.totals()["kernels"], trace.warnings()) == (101, {})


def test_fork_without_exec_records_nothing_twice():
    trace = record(case("opencl", "fork_without_exec"))
    assert (trace.totals()["kernels"], trace.warnings()) == (7, {})


@pytest.mark.parametrize("closes", [1, 2])
def test_closing_the_loader_with_commands_in_flight(closes):
    trace = record([*script("opencl_dlclose.py"), closes])
    assert (trace.totals()["memsets"], trace.warnings()) == (20 * closes, {})


def test_a_loader_that_ignores_layers_is_replaced():
    Path("empty.c").touch()
    assert run("cc", "-shared", "-Wl,-soname,libOpenCL.so.1", "empty.c", "-o", "libOpenCL.so.1").returncode == 0
    assert record(case("opencl", "storm", 5), env={"LD_LIBRARY_PATH": Path.cwd()}).totals()["kernels"] == 5


def test_wait_lists_tell_which_queue_waits_for_which():
    pytest.importorskip("pyopencl")
    program = """
import pyopencl as cl
context = cl.create_some_context(False)
first, second = cl.CommandQueue(context), cl.CommandQueue(context)
kernel = cl.Program(context, "__kernel void nothing() {}").build().nothing
older, newer = kernel(first, (1,), None), kernel(first, (2,), None)
own = kernel(second, (3,), None, wait_for=[newer, older])
by_user = cl.UserEvent(context)
kernel(second, (4,), None, wait_for=[own, by_user])
by_user.set_status(0)
cl.enqueue_barrier(first, wait_for=[cl.enqueue_marker(second)]).wait()
"""
    trace = record([sys.executable, "-c", program])
    (first, _), (_, newer), (second, own), (_, last) = trace.sql("SELECT stream, correlation FROM kernels ORDER BY 2")
    marker = trace.value("SELECT correlation FROM slices WHERE name = 'clEnqueueMarkerWithWaitList'")
    rows = trace.sql("SELECT arguments FROM slices WHERE name = 'Wait list' ORDER BY id")
    waits = [list(json.loads(arguments).values()) for (arguments,) in rows]
    assert [wait[:3] for wait in waits] == [[second, first, newer], [first, second, marker]]
    assert newer < waits[0][3] < own < last < marker < waits[1][3]
    assert trace.warnings() == {}
