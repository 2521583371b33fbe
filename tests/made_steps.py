"""PyTorch traces of a host that feeds one stream, in which waiting and idling follow from the work."""

from contextlib import contextmanager

from made_kineto import MadeKineto, f32

LAUNCH_US = 5


class MadeSteps(MadeKineto):
    """Times are microseconds. Work starts as its launch returns, or when the work before it ends."""

    def __init__(self, **members):
        super().__init__(**members)
        self.gpu_time = 0

    @contextmanager
    def range(self, name):
        start = self.host_time
        yield
        self.add("user_annotation", name, round(start, 2), round(self.host_time - start, 2), {})

    @contextmanager
    def module(self, name):
        """As torch.profiler shows a module's call, given with_stack=True."""
        start = self.host_time
        self.host_time += 1
        yield
        self.host_time += 1
        self.add("python_function", f"nn.Module: {name}", round(start, 2), round(self.host_time - start, 2), {})

    def work(self, length, name=None):
        """On the host."""
        with self.range(name or "work"):
            self.host_time += length

    def api(self, name, length, **arguments):
        self.add("cuda_runtime", name, round(self.host_time, 2), round(length, 2), arguments)
        self.host_time += length

    def kernel(self, name="kernel", length=100, grid=(1320, 1, 1), category="kernel", **more):
        launch = {"correlation": len(self.events) + 1}
        self.api("cudaLaunchKernel" if category == "kernel" else "cudaMemcpyAsync", LAUNCH_US, **launch)
        start = max(self.gpu_time, self.host_time)
        shape = {"grid": grid, "block": [128, 1, 1]} if category == "kernel" else {}
        self.add(category, name, round(start, 2), length, {**launch, "device": 0, "stream": 7, **shape, **more}, 0, 7)
        self.gpu_time = start + length

    def upload(self, length, size, memory="Pageable"):
        self.kernel(f"Memcpy HtoD ({memory} -> Device)", length, category="gpu_memcpy", bytes=size)

    def wait(self):
        self.api("cudaDeviceSynchronize", max(1, self.gpu_time - self.host_time))


def looping(step, count=6, marker=None):
    made = MadeSteps()
    for number in range(count):
        if marker:
            with made.range(marker.format(number)):
                step(made)
        else:
            step(made)
    return made


def batches(launches, between_waits):
    made = MadeSteps()
    for number in range(1, launches + 1):
        made.kernel()
        if number % between_waits == 0 or number == launches:
            made.wait()
    return made


def noisy_run(
    chance, sizes, noise, varies=False, shuffles=False, shows_sizes=True, hiccups=0, slower_gpu=0, slower_host=0
):
    """A step for each size. The GPU's time and the host's each have this much noise, and a hiccup is ten steps long."""
    made = MadeSteps()
    stalled = chance.sample(range(len(sizes)), hiccups)
    for number, size in enumerate(chance.sample(sizes, len(sizes)) if shuffles else sizes):
        usual_us = 5 * (size if varies else 200)
        side = size if varies and shows_sizes else 512
        with made.range(f"ProfilerStep#{number}"):
            made.work(usual_us * (0.1 * chance.gauss(1, noise) + 1.1 * slower_host + 10 * (number in stalled)))
            length = round(usual_us * (1 + slower_gpu) * chance.gauss(1, noise), 2)
            made.call("aten::mm", f32(side, side), f32(side, side), length=length)
            made.wait()
    return made
