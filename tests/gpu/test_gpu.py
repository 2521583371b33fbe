"""The suite that needs an NVIDIA GPU."""

import importlib.util
import json
import signal
import time
from pathlib import Path

import pytest

from profiler import PROF_RUN, SHARED, Trace, built, case, record, recording, run, script, torch_python, wait_until

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")


def workloads():
    if not (SHARED / "workloads").exists():
        pytest.skip("needs ../shared/workloads")
    return SHARED / "workloads"


def counts(trace):
    return {row["short_name"]: row["calls"] for row in trace.rows("kernels")}


def test_check_finds_the_gpu():
    result = run(PROF_RUN, "--check")
    assert result.stdout.startswith("CUDA    yes"), result.stdout


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_launch_storm_has_every_kernel_joined(runtime):
    assert run("nvcc", "-O2", "-cudart", runtime, workloads() / "launch_storm.cu", "-o", "storm").returncode == 0
    trace = record(["./storm"])
    assert trace.sql("SELECT count(*), count(DISTINCT launch_id), min(name) FROM kernels") == [
        (301_000, 301_000, "tiny(int*)")
    ]
    assert trace.value("SELECT count(*) FROM slices WHERE name LIKE '%Launch%'") == 301_000
    assert trace.warnings() == {}


def test_vgg16_matches_torch_profiler():
    if importlib.util.find_spec("torch") is None:
        pytest.skip("needs PyTorch")
    command = [*script("torch_kernel_counts.py"), workloads(), "vgg16"]
    expected = json.loads(run(*command, "profiler").stdout)
    trace = record([*command, "capture-range"], "--capture-range")
    work = "SELECT name FROM kernels UNION ALL SELECT name FROM memcpys UNION ALL SELECT name FROM memsets"
    assert dict(trace.sql(f"SELECT name, count(*) FROM ({work}) GROUP BY name")) == expected
    assert trace.value("SELECT count(*) FROM kernels WHERE local_bytes IS NULL") == 0
    assert trace.warnings() == {}


def test_opencl_example_on_nvidia():
    Path("vendors").mkdir()
    Path("vendors/nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    trace = record([built("examples/opencl_sum")], env={"OCL_ICD_VENDORS": Path("vendors").resolve()})
    assert counts(trace) == {f"sum [-DT={kind}]": 30 for kind in ("int", "float", "double")}
    assert trace.sql("SELECT api, name LIKE 'NVIDIA%' FROM devices") == [("OpenCL", 1)]
    assert trace.value("SELECT count(*) FROM kernels WHERE start_ns < launch_start_ns") == 0
    # A blocking copy ends before its call returns, which bounds the clock's error from the other side.
    assert trace.value("SELECT max(end_ns - launch_end_ns) FROM memcpys WHERE direction = 'DtoH'") < 20_000
    assert trace.warnings() == {}


def test_driver_api_program():
    trace = record(script("cuda_driver.py"))
    assert trace.sql("SELECT name, count(launch_id), grid_x, grid_y, block_x, shared_bytes FROM kernels") == [
        ("from_ptx", 25, 4, 2, 64, 128)
    ]
    assert trace.named("api")["cuLaunchKernel"]["calls"] == 25
    assert trace.totals()["memcpy_bytes"] == 4096
    assert trace.warnings() == {}


def test_graph_nodes_share_their_launch():
    trace = record([built("examples/cuda_graph")])
    assert trace.sql("SELECT count(*), count(DISTINCT launch_id), count(DISTINCT graph_node) FROM kernels") == [
        (2000, 1020, 50)
    ]
    [replayed] = trace.rows("launches", "--range", "graph")
    assert (replayed["calls"], replayed["launch_ns"]) == (1000, trace.named("api")["cudaGraphLaunch"]["total_ns"])
    assert trace.warnings() == {}


def test_pinned_and_pageable_copies():
    rows = record([built("examples/cuda_pinned")]).rows("copies")
    assert {(row["direction"], row["memory"]): row["bytes"] for row in rows} == {
        (direction, memory): 10 << 26 for direction in ("HtoD", "DtoH") for memory in ("pinned", "pageable")
    }


def test_ranges_get_their_kernels():
    ranges = record([built("examples/cuda_fusion")]).named("ranges")
    assert (ranges["unfused"]["gpu_calls"], ranges["fused"]["gpu_calls"]) == (60, 20)


def test_resources_and_occupancy():
    trace = record(case("cuda", "occupancy"))
    rows = trace.rows("kernels", "--by", "config")
    recorded = {
        (row["short_name"], row["registers"], row["block"][0], row["shared_bytes"], row["blocks_per_sm"])
        for row in rows
        if "hungry" in row["name"]
    }
    printed = [line.split() for line in trace.result.stdout.splitlines()]
    # A thread is given at least 16 registers, however few it needs.
    assert recorded == {(f"hungry<{n}>", max(int(regs), 16), *map(int, rest)) for n, regs, *rest in printed}
    [spills] = [row for row in rows if row["short_name"] == "spills"]
    assert (spills["grid"], spills["block"], spills["local_bytes"]) == ([2, 3, 4], [8, 4, 2], 256)
    assert {row["local_bytes"] for row in rows if row["short_name"] == "hungry<4>"} == {0}


def test_memory_failed_launch_and_reset():
    trace = record(case("cuda", "memory"))
    assert trace.rows("devices")[0]["peak_memory_bytes"] >> 20 == 150
    assert trace.value("SELECT in_use_bytes FROM allocations ORDER BY time_ns DESC LIMIT 1") < 1 << 20
    assert counts(trace) == {"tiny": 5}
    assert trace.sql("SELECT direction, bytes FROM memcpys") == [("DtoD", 1 << 20)]
    assert trace.sql("SELECT bytes FROM memsets") == [(4096,)]
    assert trace.named("api")["cudaLaunchKernel"]["failed"] == 1
    assert trace.warnings() == {"failed_calls": 1}


def test_withheld_records_keep_their_ranges():
    trace = record(case("cuda", "long_beside_short"))
    ranges = trace.named("ranges")
    assert (ranges["long"]["gpu_calls"], ranges["short"]["gpu_calls"]) == (20_001, 20_000)
    assert trace.totals("--range", "long")["gpu_busy_ns"] == pytest.approx(3e9, rel=0.01)
    assert trace.warnings() == {}


@pytest.mark.parametrize("ranges", [1, 3])
def test_capture_range(ranges):
    trace = record(case("cuda", "capture_ranges", ranges), "--capture-range")
    assert counts(trace) == {"spin": ranges, "tiny": 7 * ranges}
    assert trace.warnings() == ({"capture_gaps": 2} if ranges > 1 else {})


def test_delay_and_duration():
    with recording(case("cuda", "ticks", 1), "--delay", "3s", "--duration", "1s") as process:
        wait_until(Path("run.profdb").exists)
        time.sleep(0.5)
        assert process.poll() is None
    trace = Trace("run.profdb")
    assert process.returncode == 0
    assert 3e9 <= trace.value("SELECT min(launch_start_ns) FROM kernels") < 3.5e9
    assert trace.warnings() == {}


def test_threads():
    trace = record(case("cuda", "threads", 16))
    assert trace.sql("SELECT count(DISTINCT launch_id), count(DISTINCT stream) FROM kernels") == [(32_000, 16)]
    assert trace.warnings() == {}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSEGV, 0])
def test_death_after_the_gpu_drained(how):
    trace = record(case("cuda", "die_drained", int(how)), status=128 + how if how else 0)
    assert counts(trace) == {"tiny": 1000}
    assert trace.warnings() == ({"program_killed": 1} if how else {})


@pytest.mark.parametrize("how", [signal.SIGKILL, 0])
def test_death_while_busy_counts_what_is_missing(how):
    trace = record(case("cuda", "die_busy", int(how)), status=128 + how if how else 0)
    assert trace.totals()["kernels"] + trace.warnings()["launches_without_work"] == 11
    assert not trace.totals()["complete"]


def test_exit_while_busy_accounts_for_every_launch():
    trace = record(case("cuda", "exit_busy"))
    assert counts(trace)["tiny"] == 10
    assert trace.totals()["kernels"] + trace.warnings().get("launches_without_work", 0) == 11


def test_faulting_kernel():
    trace = record(case("cuda", "fault"), status=1)
    assert trace.totals()["kernels"] + trace.warnings().get("launches_without_work", 0) == 6
    assert trace.named("api")["cudaDeviceSynchronize"]["failed"] == 1


def test_memory_of_expandable_segments():
    command = [torch_python(), script("cuda_segments.py")[1]]
    environment = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
    plain = record(command, env=environment)
    _, most_reserved, reserved = map(int, plain.result.stdout.split())
    assert reserved < most_reserved
    # The driver also holds the variables of the modules that it loads.
    assert plain.rows("devices")[0]["peak_memory_bytes"] == pytest.approx(most_reserved, abs=1 << 20)
    last = plain.value("SELECT in_use_bytes FROM allocations WHERE bytes > 1e6 ORDER BY time_ns DESC LIMIT 1")
    assert last == pytest.approx(reserved, abs=1 << 20)
    tensors = record(command, "--memory", env=environment)
    totals = tensors.report("memory")["totals"]
    assert [totals["peak_bytes"], totals["peak_reserved_bytes"]] == list(map(int, tensors.result.stdout.split()))[:2]
