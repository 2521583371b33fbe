"""Operators from library calls, XLA's instructions and NCCL's messages, and the lines of native programs."""

import json
import shutil

from profiler import ROOT, built, record, run, script

M, N, K = 384, 256, 128
PRODUCT, INPUTS, OUTPUT = 2 * M * N * K, M * K + K * N, M * N
SOLVER = ROOT / "tests/fake_cuda/solver.cpp"


def record_on_fake_gpu(command, *options):
    trace = record(command, "--cupti", built("tests/fake_cuda/cupti13/libcupti.so.13"), *options)
    assert trace.warnings() == {}
    return trace


def record_case(name, *options):
    if name in ("xla", "nccl"):
        built("tests/fake_cuda/libfake_annotations.so")
    return record_on_fake_gpu([*script("fake_programs.py"), built("tests/fake_cuda"), name], *options)


def work_of_a_call(trace, *options):
    rows = trace.named("roofline", *options)
    return {name: (row["flops"] / row["calls"], row["bytes"] / row["calls"]) for name, row in rows.items()}


def solver_line(comment):
    [number] = [n for n, line in enumerate(SOLVER.read_text().splitlines(), 1) if line.endswith(f"// {comment}")]
    return number


def test_cublas_at_every_level():
    assert work_of_a_call(record_case("blas")) == {
        "cublasSaxpy": (2 * M, 12 * M),
        "cublasDscal": (1 << 33, 16 << 33),
        "cublasSgemv": (2 * OUTPUT, 4 * (OUTPUT + M + 2 * N)),
        "cublasCgemm": (4 * PRODUCT, 8 * (INPUTS + OUTPUT)),
        "cublasSsyrk": (N * N * K, 4 * (N * K + N * N / 2)),
        "cublasStrsm": (N * OUTPUT, 4 * (N * N / 2 + 2 * OUTPUT)),
        "cublasGemmEx": (PRODUCT, 2 * INPUTS + 8 * OUTPUT),
        "cublasGemmStridedBatchedEx": (3 * PRODUCT, 2 * (3 * (M * K + OUTPUT) + K * N)),
        "cublasSgemmGroupedBatched": (2 * (110 + 4 * 273), 4 * (22 + 55 + 10 + 4 * (39 + 91 + 21))),
    }


def test_the_other_libraries():
    assert work_of_a_call(record_case("other_libraries")) == {
        "cublasLtMatmul": (PRODUCT, 2 * (INPUTS + OUTPUT)),
        "cufftExecR2C": (2.5 * 64 * 256 * 14, 4 * 64 * 256 + 8 * 64 * 129),
        "cusparseSpMV": (2000, 4 * (2000 + M + 1 + N + M)),
        "cudnnConvolutionForward": (2 * 512 * 288, 4 * (512 * 12 + 288)),
        "cudnn::convolution": (2 * 128 * 288, 4 * (4096 + 288 + 512)),
    }


def test_without_operators_libraries_are_left_alone():
    assert record_case("blas", "--no-ops").sql("SELECT operator, count(*) FROM kernels") == [(None, 9)]


def test_a_linked_programs_calls_have_their_changing_sizes_and_their_lines():
    trace = record_on_fake_gpu([built("tests/fake_cuda/fake_solver")])
    assert trace.result.stdout == "3\n"
    products = trace.rows("roofline", "--match", "cublas")
    assert sorted(row["flops"] for row in products) == [2 * m * 20 * 30 for m in (100, 200, 300)]
    step = [solver_line(comment) for comment in ("product", "own", "inlined")]
    lines = [(str(SOLVER), line) for line in (*3 * step, solver_line("freed"))]
    assert trace.sql("SELECT file, line FROM kernels ORDER BY start_ns") == lines
    assert "solver.cpp:" in trace.analyze("kernels")
    by_line = {row["line"]: row["self_gpu_ns"] for row in trace.rows("ops", "--by", "source") if row["self_gpu_ns"]}
    assert by_line == {**dict.fromkeys(step, 300), solver_line("freed"): 100}


def test_a_program_without_lines_has_none():
    shutil.copy(built("tests/fake_cuda/fake_solver"), "stripped")
    assert run("strip", "stripped").returncode == 0
    assert record_on_fake_gpu(["./stripped"]).sql("SELECT DISTINCT file, line FROM kernels") == [(None, None)]


def test_a_footprint_is_of_live_allocations_and_gives_no_efficiency():
    rows = record_on_fake_gpu([built("tests/fake_cuda/fake_solver")]).rows("roofline", "--match", "scale")
    found = {(row["calls"], row["basis"], row["bytes"], row["efficiency"]) for row in rows}
    assert found == {(6, "footprint", 6 << 20, None), (1, "unknown", None, None)}


def test_declared_work_replaces_an_operators_model_only_if_it_names_it_exactly():
    declared = ("--work", "cublasSaxpy: flops=7*arg0_elements; bytes=arg1_0", "--work", "*scal: flops=1")
    rows = record_case("blas", *declared).named("roofline")
    assert [rows["cublasSaxpy"][key] for key in ("basis", "flops", "bytes")] == ["declared", 7 * M, M]
    assert rows["cublasDscal"]["basis"] == "modelled"


def test_xlas_instructions_have_their_work_also_from_a_command_buffer():
    trace = record_case("xla")
    batch = 32 * 256 * 64
    work = work_of_a_call(trace)
    assert work.pop("xla::loop_add_fusion")[1] == 4 * (2 * 4 * batch + 1000 * 64 + batch)
    assert work == {
        "xla::gemm_fusion_dot": (2 * 64 * 256 * 256 * 32, 2 * (2 * batch + 64 * 256 * 256)),
        "xla::__cudnn$fmhaSoftmax": (2 * batch * 256, 2 * 2 * batch + 4 * 32 * 256),  # one tensor is all three inputs
        "xla::loop_dynamic_update_slice_fusion": (0, 2 * 4 * batch + 4),
        "xla::loop_dynamic_slice_fusion": (1, 2 * 4 * batch + 4),
        "xla::input_reduce_fusion": (64**3, 4 * (64**3 + 64**2)),
        "cudnn::convolution": (2 * 128 * 288, 4 * (4096 + 288 + 512)),
    }
    assert trace.report("roofline")["totals"]["coverage"] == 1


def test_xlas_instructions_have_the_users_lines_their_modules_and_their_pass():
    trace = record_case("xla")
    sites = {row[0]: row[1:] for row in trace.sql("SELECT DISTINCT operator, file, line, module FROM kernels")}
    assert sites["xla::gemm_fusion_dot"] == ("/jobs/net.py", 10, "jit(up)/Net/SelfAttention_0")
    assert sites["xla::loop_add_fusion"] == ("/jobs/net.py", 9, "jit(up)/Net")
    assert sites["cudnn::convolution"] == ("/jobs/net.py", 8, "jit(up)/Net/Conv_1")
    steps = trace.report("steps")
    assert (steps["totals"]["phase"], len(steps["rows"])) == ("training", 10)


def test_nccls_messages_have_their_sizes_and_other_payloads_are_kept():
    trace = record_case("nccl")
    inputs = dict(trace.sql("SELECT name, arguments FROM slices WHERE name LIKE 'nccl::%' OR name = 'load'"))
    assert json.loads(inputs.pop("load"))["payload"] == {"file": 'a"b', "rows": 12}
    found = {name: json.loads(arguments) for name, arguments in inputs.items()}
    assert {name: (each["Input Dims"][0], each["Concrete Inputs"][1:]) for name, each in found.items()} == {
        "nccl::AllGather": ([1000], ["4", "77"]),
        "nccl::AllReduce": ([700], ["4", "77"]),
    }
    assert trace.sql("SELECT operator FROM kernels ORDER BY start_ns") == [("nccl::AllGather",), ("nccl::AllReduce",)]
