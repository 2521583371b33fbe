"""prof-run --steps on a real GPU."""

from pathlib import Path

import pytest

from profiler import record, torch_python

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")

REPLAYS = """
import torch
x = torch.ones(1 << 27, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    for _ in range(20):
        x.mul_(1.0)
while True:
    graph.replay()
    torch.cuda.Event().record()
    torch.cuda.current_stream().synchronize()
"""


def test_a_graph_that_runs_as_the_window_closes_keeps_its_times_and_operators():
    trace = record([torch_python(), "-c", REPLAYS], "--steps", 10, "--kill")
    # A loop without marks gets one more turn, in case the window cuts the first.
    assert trace.sql("SELECT operator, count(*) FROM kernels GROUP BY 1") == [("aten::mul_", 11 * 20)]
    assert trace.value("SELECT max(duration_ns) / avg(duration_ns) FROM kernels") < 5
    assert trace.warnings() == {}
