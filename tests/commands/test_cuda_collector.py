"""The real CUDA collector, fed by a fake driver and CUPTI."""

import shutil
import signal
from pathlib import Path

import pytest

from profiler import PROF_RUN, built, case, record, recording, run, window

TORCH_ENTRY_POINTS = [
    "announce_optimizer",
    "attach",
    "begin_launch",
    "count_capture",
    "describe_node",
    "end_launch",
    "find_site",
    "follow_python",
    "is_dormant",
    "is_in_operator",
    "join_group",
    "learn_frames",
    "leave_python",
    "name_thread",
    "place",
    "put_document",
    "report",
    "start",
    "start_late",
    "tolerate_large_integers",
    "wants_beats",
]
NVTX_ENTRY_POINTS = ["ridgeline_nvtx_describe_node", "ridgeline_nvtx_is_in_operator"]
RECORD_BYTES = {12: "208\n", 13: "224\n"}


def cupti(major=13):
    return built(f"tests/fake_cuda/cupti{major}/libcupti.so.{major}")


def record_fake(name, number=0, *options, **keywords):
    return record(case("fake_cuda", name, number), "--cupti", cupti(), *options, **keywords)


def test_a_wait_for_another_stream_names_it_and_its_event():
    assert record_fake("stream_waits").sql("SELECT arguments FROM slices WHERE name LIKE '%Wait%' ORDER BY id") == [
        (None,),
        ('{"stream":9,"wait_on_stream":7,"wait_on_cuda_event_record_corr_id":20,"correlation":29}',),
    ]


def test_kernels_copies_and_calls():
    trace = record_fake("everything")
    columns = "name, duration_ns, grid_x, grid_y, grid_z, block_x, block_y, block_z, registers, shared_bytes"
    assert trace.sql(f"SELECT {columns}, local_bytes, stream, device, launch_id NOT NULL FROM kernels") == 2 * [
        ("void scale<float>(float*, int)", 100, 2, 3, 4, 32, 2, 1, 40, 1024, 16, 7, 0, 1)
    ]
    assert trace.sql("SELECT name, direction, memory, bytes FROM memcpys ORDER BY start_ns") == [
        ("Memcpy HtoD (Pageable -> Device)", "HtoD", "pageable", 1000),
        ("Memcpy DtoH (Device -> Pinned)", "DtoH", "pinned", 2000),
        ("Memcpy DtoD (Device -> Device)", "DtoD", "device", 3000),
    ]
    assert trace.sql("SELECT name, bytes FROM memsets") == [("Memset (Device)", 64)]
    assert {name: (row["calls"], row["failed"]) for name, row in trace.named("api").items()} == {
        "cudaLaunchKernel": (3, 1),
        "cudaMemcpyAsync": (4, 0),
        "cudaMemset": (1, 0),
        "cudaDeviceSynchronize": (1, 0),
    }
    assert trace.warnings() == {"failed_calls": 1}


def test_device_and_its_memory():
    trace = record_fake("everything")
    [device] = trace.rows("devices")
    assert (device["name"], device["sms"], device["memory_bytes"]) == ("Fake GPU", 132, 80 << 30)
    assert (device["peak_memory_bytes"], device["clock_khz"]) == (3500, None)
    assert trace.sql("SELECT bytes, in_use_bytes FROM allocations") == [
        (3000, 3000),
        (500, 3500),
        (-3000, 500),
        (-500, 0),
    ]


def test_graph_nodes_share_their_launch_and_capture_is_no_loss():
    trace = record_fake("graph", 3)
    assert trace.sql("SELECT count(*), count(DISTINCT launch_id), min(graph), max(graph_node) FROM kernels") == [
        (6, 2, 5, 103)
    ]
    assert trace.rows("launches")[0]["launch_ns"] == trace.named("api")["cudaGraphLaunch"]["total_ns"]
    assert trace.warnings() == {}


@pytest.mark.parametrize(("way", "cause"), [(1, "a graph"), (2, "a graph"), (3, "dynamic parallelism")])
def test_launches_from_the_device_make_a_trace_incomplete(way, cause):
    summary = record_fake("device_launches", way, "--capture-range").report("summary")
    [warning] = summary["warnings"]
    assert (warning["code"], summary["totals"]["complete"]) == ("graphs_launched_from_device", False)
    assert cause in warning["message"]


def test_other_graphs_and_modules_do_not():
    assert record_fake("device_launches", 0, "--capture-range").warnings() == {}


def test_a_conditional_graph_may_run_nothing():
    assert record_fake("idle_graph", 1).warnings() == {}
    assert record_fake("idle_graph", 0).warnings() == {"launches_without_work": 1}


def test_a_loop_that_fills_cuptis_buffer_is_a_loss():
    assert record_fake("loop", 349_523).warnings() == {}
    assert record_fake("loop", 349_524).warnings() == {"cupti_records_dropped": 1}


def test_calls_of_newer_releases():
    trace = record_fake("newer_calls")
    calls = {name: row["kind"] for name, row in trace.named("api").items()}
    if calls.pop("cuMemBatchDecompressAsync", None) is None:
        pytest.skip("needs the headers of CUDA 12.8")
    assert calls == {"cudaLaunchKernel": "launch", "cudaExecutionCtxSynchronize": "wait"}
    assert trace.sql("SELECT name, bytes, duration_ns FROM memcpys") == [("Decompress", 5000, 700)]
    assert trace.warnings() == {}


def test_the_details_of_overheads_are_freed():
    trace = record_fake("overheads", 50)
    assert int(trace.result.stdout) < 5
    assert dict(trace.sql("SELECT name, count(*) FROM slices GROUP BY 1")) == {
        "Driver Compiler": 1,
        "Command Buffer Full": 50,
    }


@pytest.mark.parametrize("major", [12, 13])
def test_one_collector_serves_both_releases(major):
    trace = record(case("fake_cuda", "storm", 13000), "--cupti", cupti(major).parent)
    assert trace.result.stdout == RECORD_BYTES[major]
    assert trace.sql("SELECT count(DISTINCT launch_id), sum(duration_ns) FROM kernels") == [(12_000, 1_200_000)]


@pytest.mark.parametrize(
    ("variable", "folder", "major"),
    [
        ("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cu13/lib", 13),
        ("VIRTUAL_ENV", "lib/python3.10/site-packages/nvidia/cuda_cupti/lib", 12),
        ("CONDA_PREFIX", "lib", 13),
        ("CUDA_HOME", "extras/CUPTI/lib64", 12),
    ],
)
def test_cupti_is_found(variable, folder, major):
    (Path("prefix") / folder).mkdir(parents=True)
    shutil.copy(cupti(major), Path("prefix") / folder)
    trace = record(case("fake_cuda", "storm", major * 1000), env={variable: Path("prefix").resolve()})
    assert trace.result.stdout == RECORD_BYTES[major]


def test_the_programs_own_cupti_wins():
    assert record_fake("storm", 13000, env={"OWN_CUPTI": cupti(12)}).result.stdout == RECORD_BYTES[12]


def test_a_library_that_is_only_named_like_cupti_is_passed_over():
    trace = record_fake("storm", 13000, env={"OWN_CUPTI": built("tests/libcupti_floor.so")})
    assert (trace.result.stdout, trace.warnings()) == (RECORD_BYTES[13], {})


def test_cupti_newer_than_the_driver_is_not_used():
    trace = record(case("fake_cuda", "storm", 12040), "--cupti", cupti(13).parent)
    assert trace.warnings() == {"cuda_not_recorded": 1}
    assert "libcupti.so.12" in trace.result.stderr


def test_another_profiler_is_named_and_the_program_runs():
    trace = record_fake("other_profiler")
    assert "Another profiler" in " ".join(trace.result.stderr.split())
    assert not trace.totals()["complete"]


def test_fatal_error_is_reported():
    [warning] = record_fake("fatal_error").report("summary")["warnings"]
    assert warning["code"] == "cupti_failed"
    assert warning["message"].endswith("It broke.")


def test_every_loss_is_counted():
    trace = record_fake("losses")
    assert trace.warnings() == {
        "cupti_records_dropped": 3,
        "launches_without_work": 1,
        "untimed_work": 1,
        "work_without_launch": 1,
    }
    [row] = trace.rows("kernels")
    assert (row["calls"], row["total_ns"], row["min_ns"]) == (3, 200, 100)
    assert trace.value("SELECT count(*) FROM kernels WHERE start_ns IS NULL AND end_ns IS NULL") == 1
    assert trace.value("SELECT complete FROM trace") == 0


@pytest.mark.parametrize("how", [signal.SIGKILL, 0])
def test_death_with_a_buffer_withheld(how):
    trace = record_fake("die_busy", int(how), status=128 + how if how else 0)
    assert trace.totals()["kernels"] == 5
    assert trace.warnings() == {"launches_without_work": 3, "records_withheld": 1} | (
        {"program_killed": 1} if how else {}
    )


def test_finished_work_is_flushed_before_a_kill():
    trace = record_fake("die_drained", int(signal.SIGKILL), status=137)
    assert (trace.totals()["kernels"], trace.warnings()) == (5, {"program_killed": 1})


def test_a_wait_that_never_returns_is_in_the_trace():
    trace = record_fake("hang", status=137)
    assert trace.sql("SELECT name, end_ns FROM slices") == [("cudaDeviceSynchronize", None)]


def test_a_late_record_still_gives_exact_busy_time():
    trace = record_fake("straggler")
    assert trace.totals()["gpu_busy_ns"] == trace.value("SELECT duration_ns FROM kernels WHERE stream = 8")
    assert trace.warnings() == {}


def test_capture_range():
    trace = record_fake("capture_ranges", 1, "--capture-range")
    assert (trace.totals()["kernels"], trace.warnings()) == (7, {})
    assert record_fake("capture_ranges", 1).totals()["kernels"] == 207


def test_idle_time_is_unknown_across_capture_ranges():
    trace = record_fake("capture_ranges", 3, "--capture-range")
    assert (trace.totals()["kernels"], trace.totals()["gpu_idle_ns"]) == (21, None)
    assert trace.warnings() == {"capture_gaps": 2}
    resumed = [start for (start,) in trace.sql("SELECT start_ns FROM slices WHERE name = 'Recording resumed'")]
    steps = [(row["start_ns"], row["start_ns"] + row["span_ns"]) for row in trace.rows("steps")]
    assert (len(resumed), len(steps) > 2) == (2, True)
    assert not any(start < time < end for time in resumed for start, end in steps)


def test_capture_range_that_never_opens_is_explained():
    assert "did not call cudaProfilerStart" in record_fake("graph", 1, "--capture-range").result.stderr


def test_check_tries_cupti():
    result = run(PROF_RUN, "--check", "--cupti", cupti(), env={"LD_LIBRARY_PATH": built("tests/fake_cuda/driver")})
    assert result.stdout.startswith("CUDA    yes  Fake GPU")


@pytest.mark.parametrize(
    ("name", "exports"),
    [
        ("cuda", ["InitializeInjection", "ridgeline_cuda_give_way"]),
        ("nvtx", ["InitializeInjectionNvtx2", "InitializeInjectionNvtxExtension", *NVTX_ENTRY_POINTS]),
        (
            "torch",
            [f"ridgeline_torch_{name}" for name in TORCH_ENTRY_POINTS],
        ),
        (
            "tensors",
            [
                "_ZN3c1022memoryProfilingEnabledEv",
                "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE",
                "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE",
                "ridgeline_tensors_start",
            ],
        ),
        ("opencl", ["clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties"]),
    ],
)
def test_collectors_are_quiet_guests(name, exports):
    library = built(f"lib/ridgeline/libridgeline_{name}.so")
    assert run("nm", "-Dj", "--defined-only", library).stdout.split() == exports
    needed = {
        line.split()[1].split(".")[0] for line in run("objdump", "-p", library).stdout.splitlines() if "NEEDED" in line
    }
    needed -= {"libasan", "libubsan", "libtsan"}
    assert {name for name in needed if not name.startswith("ld-")} <= {"libc", "libm", "libdl", "libpthread"}


def test_a_window_may_end_while_the_program_is_inside_a_call():
    with recording(case("fake_cuda", "waits", 20), "--paused", "--cupti", cupti()) as launcher:
        windows = [window(launcher.pid) for _ in range(2)]
    assert launcher.returncode == 0
    for trace in windows:
        assert trace.value("SELECT count(launch_id) FROM kernels") == trace.totals()["kernels"] > 0
