"""Frameworks that reach CUDA by ways of their own."""

import importlib.util
from pathlib import Path

import pytest

from profiler import Trace, record, run, script

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")

LAUNCHES = 37


def record_framework(name):
    if importlib.util.find_spec(name) is None:
        pytest.skip(f"needs {name}")
    trace = record([*script("frameworks.py"), name, LAUNCHES], env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"})
    print(trace.result.stderr)
    assert trace.totals()["complete"]
    assert trace.value("SELECT count(*) FROM kernels WHERE launch_id IS NULL") == 0
    return trace


@pytest.mark.parametrize(("name", "blocks"), [("cupy", 4096), ("triton", 1024)])
def test_a_kernel_of_ones_own(name, blocks):
    shapes = "SELECT grid_x, block_x, count(*) FROM kernels WHERE name = 'raise_by_one' GROUP BY 1, 2"
    assert record_framework(name).sql(shapes) == [(blocks, 256, LAUNCHES)]


def test_jaxs_own_profile_has_the_kernels_of_our_recording():
    if importlib.util.find_spec("jax") is None:
        pytest.skip("needs jax")
    # Both runs must use the kernels that one compilation chose.
    settings = {
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "JAX_COMPILATION_CACHE_DIR": Path("cache").resolve(),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": 0,
    }
    result = run(*script("jax_profile.py"), "logs", env=settings)
    assert result.returncode == 0, result.stderr
    theirs, ours = Trace("logs").named("kernels"), record(script("jax_profile.py"), env=settings).named("kernels")
    for name, row in theirs.items():
        assert ours[name]["calls"] >= row["calls"] * 11 // 8
        assert ours[name]["median_ns"] == pytest.approx(row["median_ns"], rel=0.1, abs=1500)


def test_jax():
    [step] = [row for row in record_framework("jax").rows("kernels") if row["calls"] > 1]
    assert (step["calls"], "fusion" in step["name"]) == (LAUNCHES, True)
