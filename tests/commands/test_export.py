"""The Chrome trace, held to what viewers and PyTorch's tools require."""

import gzip
import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from profiler import PROF_ANALYZE, ROOT, Trace, case, record, run

FIXTURE = Trace(ROOT / "tests/fixtures/h100_graph.v1.profdb")


def ns(microseconds):
    return round(microseconds * 1000)


def of_phase(document, phase):
    return [event for event in document["traceEvents"] if event["ph"] == phase]


def assert_well_formed(document):
    """Threads have names and nest properly, and each arrow runs forward between the starts of two slices."""
    named = {(event["pid"], event["tid"]) for event in of_phase(document, "M") if event["name"] == "thread_name"}
    threads = defaultdict(list)
    for event in of_phase(document, "X"):
        threads[event["pid"], event["tid"]].append((ns(event["ts"]), ns(event["ts"]) + ns(event["dur"])))
    assert set(threads) <= named
    for spans in threads.values():
        ends = []
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            ends = [outer for outer in ends if outer > start]
            assert all(end <= outer for outer in ends)
            ends.append(end)
    starts = {(*thread, start) for thread, spans in threads.items() for start, _ in spans}
    tails, heads = ({event["id"]: event for event in of_phase(document, phase)} for phase in "sf")
    assert len(tails) == len(of_phase(document, "s"))
    assert tails.keys() == heads.keys()
    for key, tail in tails.items():
        assert tail["ts"] < heads[key]["ts"]
        assert {(end["pid"], end["tid"], ns(end["ts"])) for end in (tail, heads[key])} <= starts


def test_export_speaks_pytorchs_dialect():
    document = FIXTURE.export()
    assert_well_formed(document)
    slices = of_phase(document, "X")
    counts = Counter(event["cat"] for event in slices)
    assert [counts[name] for name in ("kernel", "gpu_memcpy", "gpu_memset", "user_annotation")] == [2000, 1, 1, 2]
    assert len(of_phase(document, "f")) == 2002
    kernels = [event for event in slices if event["cat"] == "kernel"]
    assert sorted((ns(event["ts"]), ns(event["dur"])) for event in kernels) == sorted(
        FIXTURE.sql("SELECT start_ns, duration_ns FROM kernels")
    )
    assert {"device", "stream", "grid", "block", "registers per thread", "shared memory"} <= set(kernels[0]["args"])
    launches = {event["args"]["correlation"]: event["name"] for event in slices if event["cat"] == "cuda_runtime"}
    assert Counter(launches[event["args"]["correlation"]] for event in kernels) == {
        "cudaLaunchKernel": 1000,
        "cudaGraphLaunch": 1000,
    }
    assert min(launches) > 2**15
    assert document["deviceProperties"][0]["numSms"] == 132
    assert document["baseTimeNanoseconds"] == FIXTURE.value("SELECT origin_unix_ns FROM trace")


@pytest.mark.parametrize(("program", "name", "number"), [("nvtx", "everything", 0), ("opencl", "threads", 4)])
def test_overlapping_events_get_threads_of_their_own(program, name, number):
    trace = record(case(program, name, number))
    document = trace.export()
    assert_well_formed(document)
    assert len(of_phase(document, "X")) == trace.value("SELECT count(end_ns) FROM slices") + trace.totals()["kernels"]


def test_marks_async_ranges_and_losses():
    document = record(case("nvtx", "everything")).export()
    assert [[event["name"] for event in of_phase(document, phase)] for phase in "ibe"] == [
        ["mark"],
        *2 * [["across threads"]],
    ]
    assert [event["name"] for event in of_phase(document, "B")] == ["never ended"]
    assert {warning["code"] for warning in document["ridgeline"]["warnings"]} == {"unfinished_slices", "unmatched_ends"}


def test_filters():
    middle = FIXTURE.value("SELECT start_ns + 1 FROM kernels ORDER BY start_ns LIMIT 1 OFFSET 1500")
    for options, kernels in ((["--range", "graph"], 1000), (["--from", f"{middle}ns"], 500)):
        document = FIXTURE.export(*options)
        assert_well_formed(document)
        assert sum(event["cat"] == "kernel" for event in of_phase(document, "X")) == kernels


def test_output_files():
    FIXTURE.analyze("export")
    [output] = Path().glob("*.json.gz")
    assert json.loads(gzip.decompress(output.read_bytes())) == FIXTURE.export()
    for name, cause in ((output, "--force"), ("missing/x.json", "cannot write"), ("x.csv", "must end in")):
        result = run(PROF_ANALYZE, "export", FIXTURE.path, "-o", name)
        assert (result.returncode, cause in result.stderr) == (2, True)
    assert sorted(path.name for path in Path().iterdir()) == ["cache", "export.json", output.name, "scratch"]
