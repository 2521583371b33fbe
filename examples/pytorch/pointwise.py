"""Runs one chain of pointwise operators three ways: eagerly, compiled into one kernel, and replayed from a graph."""

import sys

import torch

REPEATS = 100


def chain(x: torch.Tensor) -> torch.Tensor:
    return torch.relu(torch.sin(torch.cos(x)))


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("This example needs an NVIDIA GPU.")
    x = torch.randn(1 << 22, device="cuda")
    compiled = torch.compile(chain)
    torch.testing.assert_close(compiled(x), chain(x))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        chain(x)

    for name, run in (("eager", lambda: chain(x)), ("compiled", lambda: compiled(x)), ("graphed", graph.replay)):
        with torch.profiler.record_function(name):
            for _ in range(REPEATS):
                run()
            torch.cuda.synchronize()


if __name__ == "__main__":
    main()
