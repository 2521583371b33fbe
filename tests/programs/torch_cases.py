"""PyTorch programs for the tests. Usage: torch_cases.py CASE [ARGUMENTS...]"""

import contextlib
import ctypes
import os
import signal
import sys
import threading

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile, record_function
from torch.utils.data import DataLoader, TensorDataset


def train(profile_path=None):
    """Prints its weights' sum. With a path, torch.profiler watches the range named "measured"."""
    torch.manual_seed(0)
    layers = [nn.Conv2d(3, 4, 3, stride=2), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(2)]
    model = nn.Sequential(
        *layers, nn.TransformerEncoderLayer(9, 3, 16, batch_first=True), nn.Flatten(), nn.Linear(36, 5)
    )
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
    loader = DataLoader(TensorDataset(torch.randn(12, 3, 8, 8), torch.randint(5, (12,))), batch_size=4)
    profiler = profile(activities=[ProfilerActivity.CPU], record_shapes=True)
    with profiler if profile_path else contextlib.nullcontext(), record_function("measured"):
        for images, labels in loader:
            optimizer.zero_grad()
            with torch.autocast("cpu", torch.bfloat16):
                loss = nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimizer.step()
    if profile_path:
        profiler.export_chrome_trace(profile_path)
    print(sum(weights.sum().item() for weights in model.parameters()).hex())


class Squares(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        return torch.ones(7, 7).cumsum(0)


def workers():
    for method in ("fork", "spawn"):
        with record_function(method):
            list(DataLoader(Squares(), batch_size=2, num_workers=2, multiprocessing_context=method))
    thread = threading.Thread(target=lambda: torch.ones(3).cumprod(0))
    thread.start()
    thread.join()


def odd_inputs():
    torch.ones(1, 2, 1, 2, 1, 2, 3, dtype=torch.int8).transpose(1, 6).neg()
    torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]).relu()
    torch.eye(3).to_sparse().sqrt()
    torch.ones(4, 4)[:, torch.tensor([1, 2])]
    torch.cat([torch.ones(1)] * 20_000)
    with contextlib.suppress(RuntimeError):
        torch.ones(2, 3).mm(torch.ones(2, 3))
    elsewhere = record_function("ends elsewhere").__enter__()
    thread = threading.Thread(target=elsewhere.__exit__, args=(None, None, None))
    thread.start()
    thread.join()


def outlasting():
    with record_function("step"):
        with record_function("starter"):
            background = record_function("background").__enter__()
            torch.ones(3)
        torch.ones(300, 300).cumsum(0)
        background.__exit__(None, None, None)


def compiled():
    function = torch.compile(lambda x: x.tanh().sum(), backend="aot_eager")
    for _ in range(3):
        function(torch.ones(5))


def killed():
    with record_function("last words"):
        torch.ones(3).cumsum(0)
        os.kill(os.getpid(), signal.SIGKILL)


def fake_graph(library_path, collector_path):
    """Its operators launch kernels on the fake GPU: once eagerly, three times from a graph, and once unobserved."""
    gpu = ctypes.CDLL(library_path)
    library = torch.library.Library("fake", "DEF")
    library.define("inner(Tensor x, int kernels) -> ()")
    library.define("outer(Tensor x) -> ()")

    def inner(x, kernels):
        for _ in range(kernels):
            gpu.fake_launch()

    library.impl("inner", inner, "CPU")
    library.impl("outer", lambda x: torch.ops.fake.inner(x[0], 2), "CPU")
    gpu.fake_initialize()
    x = torch.ones(2, 3)
    torch.ops.fake.outer(x)
    with record_function("capturing"):
        gpu.fake_begin_capture()
        torch.ops.fake.outer(x)
        gpu.fake_launch()
        gpu.fake_end_capture()
    with record_function("replaying"):
        for _ in range(3):
            gpu.fake_replay()
    ctypes.CDLL(collector_path).ridgeline_cuda_give_way()
    torch.ops.fake.outer(x)


def whole_graph():
    """A training step captured with torch.cuda.graph, and replayed 20 times."""
    layers = [nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Flatten(2), nn.Linear(900, 64)]
    model = nn.Sequential(*layers, nn.TransformerEncoderLayer(64, 4, 128), nn.Flatten(), nn.Linear(1024, 10)).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), capturable=True)
    images, labels = torch.randn(64, 3, 32, 32, device="cuda"), torch.randint(10, (64,), device="cuda")

    def step():
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()

    with torch.cuda.stream(torch.cuda.Stream()):
        step()
        with record_function("eager"):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    with record_function("replays"):
        for _ in range(20):
            graph.replay()
    torch.cuda.synchronize()


def own_profiler():
    """Runs 5 sines on the GPU, then twice 7 under torch.profiler, whose traces it saves, then 3 more."""
    x = torch.zeros(1 << 20, device="cuda")

    def sines(count):
        for _ in range(count):
            x.sin()
        torch.cuda.synchronize()

    sines(5)
    for name in ("first.json", "second.json"):
        with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
            sines(7)
        profiler.export_chrome_trace(name)
    sines(3)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
