"""Calls the fake libraries, and annotates as XLA and NCCL do: `fake_programs.py FOLDER_OF_FAKES CASE`."""

import ctypes
import sys
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_float, c_int, c_int64, c_uint64
from pathlib import Path

FAKES = Path(sys.argv[1])
M, N, K = 384, 256, 128
FLOAT, HALF, BFLOAT = 0, 2, 14
ONE, ZERO = (c_float * 2)(1), (c_float * 2)()

gpu = ctypes.CDLL(FAKES / "libfake_steps.so")
gpu.fake_initialize()


def array(*values, kind=c_int64):
    return (kind * len(values))(*values)


def library(name):
    """Loaded after CUDA has started, as CuPy does."""
    loaded = ctypes.CDLL(FAKES / f"libraries/lib{name}.so")
    gpu.fake_start_library()
    return loaded


def blas():
    on_host, on_device = array(0), array(1)
    cublas, wide = library("cublas"), c_int64
    cublas.cublasSaxpy_v2(on_host, M)
    cublas.cublasDscal_v2_64(on_host, wide(1 << 33))
    cublas.cublasSgemv_v2(on_host, 1, M, N, ONE, 0, M, 0, 1, ONE)
    cublas.cublasCgemm_v2(on_device, 0, 0, M, N, K, 8, 0, M, 0, K, 8)
    cublas.cublasSsyrk_v2(on_host, 0, 0, N, K, ONE, 0, N, ZERO)
    cublas.cublasStrsm_v2(on_host, 1, 0, 0, 0, M, N)
    cublas.cublasGemmEx(on_host, 0, 0, M, N, K, ONE, 0, BFLOAT, M, 0, BFLOAT, K, ONE, 0, FLOAT, M, 68)
    shared = (0, HALF, M, wide(M * K), 0, HALF, K, wide(0))
    cublas.cublasGemmStridedBatchedEx(on_host, 0, 0, M, N, K, ONE, *shared, ZERO, 0, HALF, M, wide(M * N), 3, 68)
    m, n, k, batches = (array(*sizes, kind=c_int) for sizes in ((2, 3), (5, 7), (11, 13), (1, 4)))
    cublas.cublasSgemmGroupedBatched(on_host, 0, 0, m, n, k, *[0] * 8, 2, batches)


def other_libraries():
    handle = array(0)
    left, right, output = (array(HALF, 0, *sizes, 0, 1, 0) for sizes in ((K, M), (K, N), (M, N)))
    transposed = array(68, FLOAT, 0, 1)
    library("cublasLt").cublasLtMatmul(handle, transposed, ONE, 0, left, 0, right, ZERO, 0, output, 0, output)
    cufft, plan = library("cufft"), c_int()
    cufft.cufftPlan2d(byref(plan), 64, 256, 0x2A)
    cufft.cufftExecR2C(plan)
    library("cusparse").cusparseSpMV(handle, 0, ONE, array(M, N, 1000), array(N), ZERO, array(M), FLOAT)
    images, weights, result = array(2, 8, 16, 16), array(4, 8, 3, 3), array(2, 4, 16, 16)
    library("cudnn").cudnnConvolutionForward(handle, ONE, images, 0, weights, *[0] * 6, result)
    cudnn_graph(library("cudnn"))


def cudnn_graph(cudnn):
    """A convolution of float32 with a stride of 2."""
    images, weights, result, operation, graph, plan = (c_int64(8 * number) for number in range(1, 7))

    def link(descriptor, attribute, other):
        cudnn.cudnnBackendSetAttribute(descriptor, attribute, 15, c_int64(1), byref(other))

    tensors = {704: (images, (2, 8, 16, 16)), 703: (weights, (4, 8, 3, 3)), 705: (result, (2, 4, 8, 8))}
    for attribute, (tensor, sizes) in tensors.items():
        for setting, values in {901: array(FLOAT), 902: array(*sizes), 906: array(attribute)}.items():
            cudnn.cudnnBackendSetAttribute(tensor, setting, 3, c_int64(len(values)), values)
        link(operation, attribute, tensor)
    link(graph, 801, operation)
    link(plan, 401, graph)
    cudnn.cudnnBackendExecute(array(0), plan)


@contextmanager
def annotated(domain, message, fields):
    annotations = ctypes.CDLL(FAKES / "libfake_annotations.so")
    names = array(*(name.encode() for name in fields), kind=c_char_p)
    texts = array(*(value.encode() if isinstance(value, str) else None for value in fields.values()), kind=c_char_p)
    numbers = array(*(0 if isinstance(value, str) else value for value in fields.values()), kind=c_uint64)
    annotations.fake_push(domain.encode(), message.encode(), c_uint64(len(fields)), names, texts, numbers)
    yield
    annotations.fake_pop(domain.encode())


def instruction(name):
    hlo, called, locations = (Path(__file__).parent.parent / f"fixtures/xla/{name}.hlo").read_text().split("\n\n\n")
    return annotated("TSL", f"Thunk:#hlo_op={name}#", {"Source locations": locations, "HLO": hlo, "Called HLO": called})


def xla():
    """The whole backward pass is in a command buffer, which is captured in the first step."""
    cudnn, shared = library("cudnn"), {"Common source locations": "\n/jobs/net.py:22:8[&lt;module&gt;]\n"}
    for step in range(10):
        with annotated("TSL", "XlaModule:#hlo_module=jit_up,program_id=1#", shared):
            for name in ("lookup", "product", "attention"):
                with instruction(name):
                    gpu.fake_launch()
            with instruction("loop"), instruction("update"):
                gpu.fake_launch()
            with annotated("TSL", "Thunk:#hlo_op=command_buffer_1#", {}):
                if step == 0:
                    capture_backward_pass(cudnn)
                gpu.fake_replay()


def capture_backward_pass(cudnn):
    gpu.fake_begin_capture()
    for name in ("slice", "reduction"):
        with instruction(name):
            gpu.fake_launch()
    with instruction("convolution"):
        cudnn_graph(cudnn)
    gpu.fake_end_capture()


def nccl():
    communicator = {"NCCL communicator ID": 77}
    with annotated("NCCL", "ncclCommInitRank", {**communicator, "No. of ranks": 4}):
        pass
    with annotated("NCCL", "ncclAllGather", {**communicator, "Message size [bytes]": 1000}):
        gpu.fake_launch()
    with annotated("NCCL", "ncclGroupStart", {}):
        pass
    for size in (300, 400):
        with annotated("NCCL", "ncclAllReduce", {**communicator, "Message size [bytes]": size}):
            pass
    with annotated("NCCL", "ncclGroupEnd", {}):
        gpu.fake_launch()
    with annotated("own", "load", {"file": 'a"b', "rows": 12}):
        pass


globals()[sys.argv[2]]()
