"""--work, footprints and calibration."""

import json
import os
from pathlib import Path

import pytest

from made_kineto import MadeKineto, f32
from profiler import PROF_ANALYZE, PROF_RUN, ROOT, Trace, built, case, record, run

SUM_WORK = ROOT / "examples/opencl/sum.work.json"
NAME = "void blas::scale<double>(double*, int)"


@pytest.fixture
def trace():
    made = MadeKineto()
    made.kernel(NAME, grid=[10, 2, 1])
    return made.trace()


@pytest.mark.parametrize("pattern", ["scale", "blas::scale", "scale<double>", "sc*", NAME])
def test_a_kernel_is_named_in_several_ways(trace, pattern):
    [row] = trace.rows("roofline", "--work", f"{pattern}: flops = blocks > 5 ? 2*threads : 0; bytes=ceil(grid_x/3)")
    assert (row["basis"], row["flops"], row["bytes"], row["type"]) == ("declared", 2 * 20 * 128, 4, "fp64")


def test_half_of_the_work_is_not_called_none():
    text = Trace(ROOT / "examples/traces/plain.profdb.gz").analyze("roofline", "--work", "transpose: bytes=32*threads")
    assert "For 100% only FLOPs or only bytes are known" in text


def test_work_on_a_device_without_roofs_is_not_called_unknown():
    text = record([built("examples/opencl_sum")]).analyze("roofline", "--work", "*: flops=threads; bytes=8*threads")
    assert "For 100% the work is known, but a roof is missing." in " ".join(text.split())


def test_a_file_as_editors_save_it_and_a_later_declaration_wins(trace):
    entries = [{"name": "*", "flops": 1}, {"name": "scale", "flops": 7, "bytes": "2^10", "type": "fp16"}]
    text = "// Notes\r\n" + json.dumps({"kernels": entries}, indent=1).replace("\n", "\r\n")
    Path("my work.json").write_text(text, encoding="utf-8-sig")
    [row] = trace.rows("roofline", "--work", "my work.json")
    assert (row["flops"], row["bytes"], row["type"]) == (7, 1024, "fp16")


def test_it_supplies_the_kernels_of_an_operator_without_a_model_only():
    made = MadeKineto().call("mine::op", f32(3), kernel="inner").call("aten::relu", f32(3), kernel="inner")
    rows = made.trace().named("roofline", "--work", "inner: bytes=5")
    assert {name: row["bytes"] for name, row in rows.items()} == {"inner": 5, "aten::relu": 24}


@pytest.mark.parametrize(
    ("work", "reason"),
    [("scale: flops=n", "'n' has no value"), ("scale: flops=1/0", "gives inf"), ("scales: flops=1", "names 'scales'")],
)
def test_work_that_cannot_be_used_stays_unknown_and_says_why(trace, work, reason):
    assert [row["basis"] for row in trace.rows("roofline", "--work", work)] == ["unknown"]
    assert reason in " ".join(trace.analyze("roofline", "--work", work).split())


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        ("absent.json", "neither a file nor"),
        ("flops=1", "names no kernel"),
        ("k: flops=...", "not an expression"),
        ("k: flops=1, bytes=2", "semicolons"),
        ("k: speed=1", "not a field"),
        ("k: type=fp32", "needs flops, bytes or both"),
        ("k: flops=1; type=float", "not a type"),
        ("bad.json", "not JSON"),
        ("list.json", "must look like"),
        ("large.json", "too large"),
    ],
)
def test_bad_declarations_are_refused_before_anything_runs(trace, work, reason):
    for name, text in {"bad.json": "{", "list.json": "[]", "large.json": " " * (2 << 20)}.items():
        Path(name).write_text(text)
    reported = run(PROF_ANALYZE, "roofline", trace.path, "--work", work)
    recorded = run(PROF_RUN, "--work", work, "touch", "ran")
    assert (reported.returncode, recorded.returncode, Path("ran").exists()) == (2, 125, False)
    assert reason in reported.stderr
    assert reason in recorded.stderr


def test_cuda_arguments_are_recorded_for_the_kernels_named():
    def recorded(work):
        cupti = built("tests/fake_cuda/cupti13/libcupti.so.13")
        return record(case("fake_cuda", "storm", 13000), "--cupti", cupti, "--work", work)

    trace = recorded("scale: flops=arg1")
    assert json.loads(trace.value("SELECT arguments FROM kernels ORDER BY start_ns LIMIT 1"))["arguments"] == [
        {"kind": "buffer", "type": "float*"},
        {"kind": "scalar", "type": "int", "bytes": 4, "value": 10},
    ]
    [row] = trace.rows("roofline")
    assert (row["calls"], row["flops"], row["local_bytes"]) == (12_000, 10 * sum(range(12_001)), 16)
    assert "spill" in row["notes"]
    assert recorded("other: flops=1").value("SELECT count(arguments) FROM kernels") == 0


def test_the_program_keeps_its_cores_under_openmp_binding():
    trace = record(["nproc"], env={"OMP_PROC_BIND": "true"})
    assert int(trace.result.stdout) == len(os.sched_getaffinity(0))


def test_the_sum_example_from_calibration_to_its_roofline():
    result = run(PROF_RUN, "--calibrate")
    assert result.returncode == 0, result.stderr
    trace = record([built("examples/opencl_sum")])
    [device] = trace.rows("devices")
    assert {name: roof["origin"] for name, roof in device["roofs"].items()}.items() >= {
        name: "calibrated" for name in ("memory", "fp32", "int32")
    }.items()
    assert {(each["direction"], each["memory"]) for each in device["calibration"]["transfers"]} == {
        (direction, memory) for direction in ("HtoD", "DtoH") for memory in ("pinned", "pageable")
    }
    for row in trace.rows("roofline"):
        assert (row["basis"], row["flops"], row["bytes"]) == ("footprint", None, 10 * sum(row["buffer_bytes"]))
    rows = trace.rows("roofline", "--work", SUM_WORK)
    for row in rows:
        assert row["type"] == {"int": "int32", "float": "fp32", "double": "fp64"}[row["short_name"][9:-1]]
        assert row["flops"] == 10 * row["buffer_bytes"][0] / (8 if row["type"] == "fp64" else 4)
        assert row["fits_in_cache"] == (sum(row["buffer_bytes"]) < 2 * device["cache_bytes"])
        assert row["roof"] is not None
    assert len(rows) == 9
    rows = trace.rows("roofline", "--work", "sum [-DT=int]: flops=1")
    assert {(row["short_name"], row["flops"], row["basis"]) for row in rows if row["flops"]} == {
        ("sum [-DT=int]", 10, "footprint")
    }

    # The trace keeps its calibration, and a damaged one is as good as none.
    for remembered in Path("cache/ridgeline/calibration").iterdir():
        remembered.write_text('{"bandwidth": []}')
    assert trace.rows("devices")[0]["calibration"] == device["calibration"]
    assert record(case("opencl", "storm", 1)).rows("devices")[0]["calibration"] is None


def test_calibrating_without_a_device_says_so():
    if Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has one")
    Path("none").mkdir()
    result = run(PROF_RUN, "--calibrate", env={"OCL_ICD_VENDORS": Path("none").resolve()})
    assert (result.returncode, "no device to calibrate" in result.stderr) == (125, True)
