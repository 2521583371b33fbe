"""PyTorch traces of an H100, made by hand."""

import json
import math
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from profiler import Trace

H100 = {
    "id": 0,
    "name": "NVIDIA H100 80GB HBM3",
    "totalGlobalMem": 85017493504,
    "computeMajor": 9,
    "computeMinor": 0,
    "maxThreadsPerMultiprocessor": 2048,
    "regsPerMultiprocessor": 65536,
    "warpSize": 32,
    "numSms": 132,
    "sharedMemPerMultiprocessor": 233472,
}


@dataclass
class Tensor:
    shape: list
    type: str = "float"
    strides: list = None


def tensors_of(type_name):
    return lambda *shape, strides=None: Tensor(list(shape), type_name, strides)


f32, f64, bf16, i64, flags = map(tensors_of, ["float", "double", "c10::BFloat16", "long int", "bool"])


def described(value):
    """Its shape, type, strides, list types and value, as a recording has them."""
    if isinstance(value, Tensor):
        contiguous = [math.prod(value.shape[axis + 1 :]) for axis in range(len(value.shape))]
        return value.shape, value.type, contiguous if value.strides is None else value.strides, [], ""
    if isinstance(value, tuple):
        shapes, types, strides, *_ = zip(*map(described, value), strict=True)
        return shapes, "TensorList", strides, types, ""
    if value is None:
        return [], "", [], [], ""
    return [], "ScalarList" if isinstance(value, list) else "Scalar", [], [], str(value)


class MadeKineto:
    """Times are microseconds. Kernels run one after another, from 1 ms on."""

    def __init__(self, device=None, **members):
        self.events = []
        self.members = {"schemaVersion": 1, "deviceProperties": [device or H100], **members}
        self.host_time = 0
        self.gpu_time = 1000

    def add(self, category, name, start, length, arguments, pid=9, tid=9):
        fields = {"cat": category, "name": name, "ts": start, "dur": length, "args": arguments}
        self.events.append({"ph": "X", "pid": pid, "tid": tid, **fields})

    @contextmanager
    def operator(self, name, *inputs, **more):
        keys = ["Input Dims", "Input type", "Input Strides", "Input list types", "Concrete Inputs"]
        arguments = dict(zip(keys, zip(*map(described, inputs), strict=True), strict=False))
        start = self.host_time
        self.host_time += 0.01
        yield
        self.host_time += 0.01
        self.add("cpu_op", name, round(start, 2), round(self.host_time - start, 2), {**arguments, **more})

    def kernel(self, name="kernel", length=100, grid=(1000, 1, 1), category="kernel", **more):
        launch = {"correlation": len(self.events) + 1}
        self.add("cuda_runtime", "cudaLaunchKernel", round(self.host_time, 2), 0.01, launch)
        self.host_time += 0.02
        shape = {"grid": grid, "block": [128, 1, 1]} if category == "kernel" else {}
        self.add(category, name, self.gpu_time, length, {**launch, "device": 0, "stream": 7, **shape, **more}, 0, 7)
        self.gpu_time += length

    def call(self, name, *inputs, kernel="kernel", **keywords):
        with self.operator(name, *inputs):
            self.kernel(kernel, **keywords)
        return self

    def save(self, path):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(json.dumps({**self.members, "traceEvents": self.events}))
        return path

    def trace(self):
        return Trace(self.save("made.json"))
