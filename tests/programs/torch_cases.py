"""PyTorch programs for the tests. Usage: torch_cases.py CASE [ARGUMENTS...]"""

import contextlib
import ctypes
import gc
import importlib
import os
import signal
import sys
import threading
import time
import warnings
import weakref
from pathlib import Path
from types import SimpleNamespace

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


def traced_only():
    """Runs one tanh, after tracing others."""
    from torch.fx.experimental.proxy_tensor import make_fx

    model, x = nn.Tanh(), torch.ones(5)
    exported = torch.export.export(model, (x,))
    graph = make_fx(model, tracing_mode="fake")(x)
    print(exported.graph, graph.code)
    model(x)


def tracing_while_compiled():
    """Prints how many frames Dynamo looked at."""
    from torch.fx.experimental.proxy_tensor import make_fx

    gc.disable()  # or it also looks at whatever callbacks a collection happens to run
    torch.compile(lambda x: make_fx(lambda y: y.sin())(x + 1)(x), backend="eager")(torch.ones(2))
    print(torch._dynamo.utils.counters["frames"])


def compiler_pool():
    """Has one of Inductor's compiling processes do a job."""
    from torch._inductor.compile_worker.subproc_pool import SubprocPool

    pool = SubprocPool(1)
    print(pool.submit(abs, -3).result())
    pool.shutdown()


def discarded():
    """Prints which of the things that it has let go of are still alive."""
    held = {}

    def backend(graph, _):
        held["buffer"] = weakref.ref(buffer := torch.ones(3))
        return lambda *inputs: (buffer[0], graph(*inputs))[1]

    def use_and_let_go():
        names = {"nn": nn}
        exec("class Model(nn.Module):\n def forward(self, x): return x.tanh()", names)
        model, x = nn.Sequential(names["Model"]()), torch.ones(3)
        things = {"code": model[0].forward.__code__, "class": type(model[0]), "module": model[0], "tensor": x}
        held.update({name: weakref.ref(thing) for name, thing in things.items()})
        model(x)
        with torch.no_grad():
            torch.compile(nn.Sequential(nn.Linear(3, 3), nn.ReLU()), backend=backend)(torch.ones(3))

    use_and_let_go()
    torch._dynamo.reset()
    gc.collect()
    print({name: reference() is not None for name, reference in sorted(held.items())})


def forks():
    """Prints how many threads it had at each fork, and what Python warned of."""
    x, threads = torch.ones(1), []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(5):
            for _ in range(10_000):
                x.neg()
            time.sleep(0.02)
            if (child := os.fork()) == 0:
                os._exit(0)
            threads.append(len(os.listdir("/proc/self/task")))
            os.waitpid(child, 0)
    print(threads, [str(warning.message) for warning in caught])


def spawned_rank(rank):
    torch.ones(3).cumprod(0)
    meeting = "file://" + os.path.abspath("meeting")
    torch.distributed.init_process_group("gloo", init_method=meeting, rank=rank, world_size=2)
    torch.ones(rank + 1).sin()
    list(DataLoader(Squares(), batch_size=8, num_workers=1, multiprocessing_context="fork"))
    torch.distributed.destroy_process_group()


def spawned_ranks():
    torch.ones(3).cos()
    # Long enough for the launcher to store this process with the rank of its environment.
    time.sleep(1.5)
    torch.multiprocessing.start_processes(spawned_rank, nprocs=2, start_method="fork")


def large_integers():
    """Prints results, and the error for an integer that does not fit."""
    large = 1 << 63
    print(torch.full((2,), large + 5, dtype=torch.uint64).tolist(), torch.ones(2).fill_(2 * large - 1))
    x = torch.ones(2, requires_grad=True)
    x.clamp(max=large).sum().backward()
    print(x.grad, x.add(x, alpha=large).detach(), x.masked_fill(x > 0, large).detach())
    for _ in range(2):
        try:
            print(torch.ones(2, dtype=torch.int64).fill_(large))
        except RuntimeError as error:
            print(error)


def triton_launches(library_path):
    """Launches and captures a kernel through a stand-in for the parts of Triton that we wrap."""
    gpu = ctypes.CDLL(library_path)
    gpu.fake_initialize()
    Path("triton/compiler").mkdir(parents=True)
    Path("triton/compiler/compiler.py").write_text(
        "class CompiledKernel:\n  module = None\n  def _init_handles(self): self._run = self.launcher"
    )
    sys.path.insert(0, ".")
    kernel = importlib.import_module("triton.compiler.compiler").CompiledKernel()
    kernel.name, kernel.launcher = "softmax", lambda *_: gpu.fake_launch()
    kernel.asm = {"ttir": (Path(__file__).parent.parent / "fixtures/triton/softmax.ttir").read_text()}
    function = SimpleNamespace(launch_metadata=None, __module__="own")
    kernel.src = SimpleNamespace(fn=function, signature={"x": "*fp32", "y": "*fp32", "WIDTH": "constexpr"})
    kernel._init_handles()
    x = torch.ones(100, 1024)
    kernel._run(10, 1, 1, "stream", x, x, 1024)
    gpu.fake_begin_capture()
    kernel._run(30, 1, 1, "stream", x, x, 1024)
    gpu.fake_end_capture()
    gpu.fake_replay()


def late(library_path):
    """Starts the fake GPU, under a mode that must see nothing of ours, and runs a module that launches on it."""
    gpu = ctypes.CDLL(library_path)
    gpu.fake_launch.restype = None
    library = torch.library.Library("fake", "DEF")
    library.define("work(Tensor x) -> ()")
    library.impl("work", lambda _: gpu.fake_launch(), "CPU")

    class Printing(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), keywords=None):
            print(function)
            return function(*arguments, **(keywords or {}))

    class Work(nn.Module):
        def forward(self, x):
            torch.ops.fake.work(x)

    x = torch.ones(2, 3)
    with Printing():
        gpu.fake_initialize()
    Work()(x)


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
