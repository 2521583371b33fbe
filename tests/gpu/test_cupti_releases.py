"""Other releases of CUPTI than the installed one. RIDGELINE_TEST_CUPTI lists their files, separated by colons."""

import os
from pathlib import Path

import pytest
from test_roofline import COPY_BYTES, MULTIPLY_ADD_FLOPS, by_short_name, with_counters

from profiler import built, case, record

pytestmark = [
    pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU"),
    pytest.mark.parametrize("cupti", [path for path in os.environ.get("RIDGELINE_TEST_CUPTI", "").split(":") if path]),
]


def test_kernels_copies_and_memory(cupti):
    # These programs link the runtime statically, so no other CUPTI comes with them.
    trace = record(case("cuda", "memory"), "--cupti", cupti, env={"LD_DEBUG": "files"})
    assert f"calling init: {cupti}" in trace.result.stderr
    assert trace.sql("SELECT name, count(launch_id), min(duration_ns) > 0 FROM kernels") == [("tiny()", 5, 1)]
    assert trace.sql("SELECT direction, bytes FROM memcpys") == [("DtoD", 1 << 20)]
    assert trace.rows("devices")[0]["peak_memory_bytes"] >> 20 == 150
    assert trace.warnings() == {"failed_calls": 1}


def test_graphs(cupti):
    trace = record([built("examples/cuda_graph")], "--cupti", cupti)
    assert trace.sql("SELECT count(*), count(DISTINCT launch_id), count(DISTINCT graph_node) FROM kernels") == [
        (2000, 1020, 50)
    ]
    assert trace.warnings() == {}


def test_counters(cupti):
    if b"cuptiPmSamplingEnable" not in Path(cupti).read_bytes():
        pytest.skip("needs CUPTI 12.6")
    rows = by_short_name(with_counters(case("cuda", "known_work", 200), "--cupti", cupti))
    assert rows["copy_vectors"]["bytes"] == pytest.approx(200 * COPY_BYTES, rel=0.05)
    assert rows["multiply_add"]["flops"] == pytest.approx(200 * MULTIPLY_ADD_FLOPS, rel=0.05)
