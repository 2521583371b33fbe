"""Work that the GPU itself starts. The long loops fail if another process uses the GPU, even without a profiler."""

from pathlib import Path

import pytest

from profiler import PROF_RUN, ROOT, Trace, record, run

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")


def compile_cases(folder, *options):
    source = ROOT / "tests/programs/cuda_device_cases.cu"
    result = run(
        "nvcc", "-arch=native", "-rdc=true", *options, "-I", ROOT / "examples/cuda", source, "-o", folder / "cases"
    )
    assert result.returncode == 0, result.stderr
    return folder / "cases"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_cases(tmp_path_factory.mktemp("device"))


def test_a_graph_launched_from_the_device_is_a_loss(program):
    trace = record([program, "device_graph"])
    assert [row["short_name"] for row in trace.rows("kernels")] == ["launch_graph"]
    assert (trace.warnings(), trace.totals()["complete"]) == ({"graphs_launched_from_device": 1}, False)


def test_dynamic_parallelism_is_a_loss(program, tmp_path):
    trace = record([compile_cases(tmp_path, "-DDYNAMIC_PARALLELISM"), "nested"])
    assert [row["short_name"] for row in trace.rows("kernels")] == ["launch_kernel"]
    assert trace.warnings() == {"graphs_launched_from_device": 1}
    assert record([program, "nested"]).warnings() == {}


@pytest.mark.parametrize("iterations", [5, 200_000])
def test_every_iteration_of_a_loop_is_recorded(program, iterations):
    trace = record([program, "loop", iterations])
    assert (trace.totals()["kernels"], trace.totals()["complete"]) == (2 * iterations, True)


def test_a_finished_loop_survives_a_kill(program):
    assert record([program, "loop_and_die", 5], status=137).totals()["kernels"] == 10


def test_a_loop_too_long_for_cupti_is_a_loss(program):
    # CUPTI may also make the graph fail then.
    run(PROF_RUN, "-o", "run.profdb", "--", program, "loop", 720_000)
    trace = Trace("run.profdb")
    print(trace.totals()["kernels"], trace.warnings())
    assert trace.totals()["kernels"] < 1_440_000
    assert (trace.warnings()["cupti_records_dropped"], trace.totals()["complete"]) == (1, False)
