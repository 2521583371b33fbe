"""Serves five requests through a stand-in for vLLM or SGLang: serve.py SERVER [FOLDER].

On a GPU it decodes in graphs. With a folder, torch.profiler writes there what the server's own profiler would.
"""

import contextlib
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import torch
from sglang.srt.model_executor.model_runner import ModelRunner
from vllm.v1.worker.gpu_worker import Worker

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WIDTH, HEADS = (4096, 32) if DEVICE == "cuda" else (64, 2)
GRAPH_SIZES = (16, 8, 4)
PROMPT, DECODES = 100, 6
FOLDER = Path(sys.argv[2]) if sys.argv[2:] else None
OPTIONS = {"device": DEVICE, "dtype": torch.bfloat16}


@torch.library.custom_op("vllm::unified_attention", mutates_args=())
def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    heads_first = [each.transpose(0, 1)[None] for each in (query, key, value)]
    return torch.nn.functional.scaled_dot_product_attention(*heads_first, is_causal=True)[0].transpose(0, 1) + 0


class Model:
    def __init__(self):
        self.layers = [[torch.zeros(n * WIDTH, WIDTH, **OPTIONS) for n in (3, 1)] for _ in range(4)]
        self.input = torch.zeros(5 * PROMPT, WIDTH, **OPTIONS)
        self.graphs = {}

    def run(self, tokens):
        x = self.input[:tokens]
        for inward, outward in self.layers:
            mixed = attend(*torch.nn.functional.linear(x, inward).view(tokens, 3, HEADS, -1).unbind(1))
            x = x + torch.nn.functional.linear(mixed.reshape(tokens, WIDTH), outward)
        return x

    def capture(self):
        for size in GRAPH_SIZES if DEVICE == "cuda" else ():
            self.run(size)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                self.graphs[size] = graph, self.run(size)

    def __call__(self, tokens):
        sizes = [size for size in self.graphs if size >= tokens]
        if not sizes:
            return self.run(tokens)
        graph, output = self.graphs[min(sizes)]
        graph.replay()
        return output


@contextlib.contextmanager
def profiled(name):
    if FOLDER is None:
        yield
        return
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    with torch.profiler.profile(record_shapes=True) as profile:
        yield
    profile.export_chrome_trace(str(FOLDER / name))


def vllm_step(model, new, running):
    """`running` has the tokens that each request has so far."""
    cached = SimpleNamespace(
        req_ids=list(running), num_computed_tokens=list(running.values()), is_context_phase=lambda _: False
    )
    scheduled = SimpleNamespace(
        scheduled_new_reqs=[SimpleNamespace(req_id=name, num_computed_tokens=0) for name in new],
        scheduled_cached_reqs=cached,
        num_scheduled_tokens={**dict.fromkeys(running, 1), **dict.fromkeys(new, PROMPT)},
    )
    name = f"execute_context_{len(new)}({len(new) * PROMPT})_generation_{len(running)}({len(running)})"
    with torch.profiler.record_function(name) if FOLDER else contextlib.nullcontext():
        return Worker(model).execute_model(scheduled)


def sglang_step(model, new, running):
    batch = SimpleNamespace(
        forward_mode=SimpleNamespace(name="DECODE" if not new else "MIXED" if running else "EXTEND"),
        batch_size=len(new) + len(running),
        seq_lens_cpu=torch.tensor([tokens + 1 for tokens in running.values()]),
        extend_seq_lens_cpu=[PROMPT] * len(new) + [1] * len(running) if new else None,
        extend_prefix_lens_cpu=[0] * len(new) + list(running.values()) if new else None,
    )
    return ModelRunner(model).forward(batch)


def serve(model, step):
    running = {}
    for new in ["ab", "", "", "cde"] + DECODES * [""]:
        step(model, new, running).argmax(-1).cpu()
        running = {**{name: tokens + 1 for name, tokens in running.items()}, **dict.fromkeys(new, PROMPT)}
        time.sleep(0.002)


with torch.inference_mode():
    served = Model()
    for size in (2 * PROMPT, 3 * PROMPT + 2):
        served.run(size).argmax(-1).cpu()
    with profiled("capture_traces/graph_capture_rank_0.json"):
        served.capture()
    with profiled("rank0.json"):
        serve(served, {"vllm": vllm_step, "sglang": sglang_step}[sys.argv[1]])
