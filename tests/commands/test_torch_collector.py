"""Real PyTorch on the CPU, recorded with no change to the script."""

import json
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest

from profiler import (
    PROF_ANALYZE,
    ROOT,
    Trace,
    built,
    case,
    fake_cupti_for_torch,
    record,
    run,
    shell,
    torch_case,
    torch_python,
)


def operators(trace):
    """Counts each operator of the measured range with its inputs. Numbers are compared as numbers."""
    query = """SELECT s.name, s.category, s.arguments
        FROM slices s, (SELECT * FROM slices WHERE name = 'measured' LIMIT 1) m
        WHERE s.start_ns >= m.start_ns AND s.end_ns <= m.end_ns AND s.category != 'overhead'"""
    counts = Counter()
    for row in trace.rows("sql", query):
        arguments = json.loads(row["arguments"] or "{}") if row["category"] == "cpu_op" else {}
        inputs = [arguments.get(key, []) for key in ("Input Dims", "Input type", "Input Strides")]
        scalars = [
            text.replace("True", "true").replace("False", "false") for text in arguments.get("Concrete Inputs", [])
        ]
        counts[row["name"], row["category"], json.dumps(inputs), tuple(map(rounded, scalars))] += 1
    return counts


def rounded(text):
    """PyTorch prints 1.0 as "1.", and the reals of a list with six digits."""
    words = text.strip("[]").split(", ") if text else []
    return tuple(f"{float(word):.4g}" if word[-1:].isdigit() or word.endswith(".") else word for word in words)


def test_operators_and_results_equal_those_without_us():
    bare = run(*torch_case("train", "theirs.json"))
    assert bare.returncode == 0, bare.stderr
    trace = record(torch_case("train"))
    theirs = Trace("theirs.json")
    assert trace.result.stdout == bare.stdout
    assert (trace.warnings(), "aten::" in trace.result.stderr) == ({}, True)
    ours, expected = operators(trace), operators(theirs)
    assert len(expected) > 300
    assert ours == expected

    def calls(each):
        return {row["name"]: row["calls"] for row in each.rows("ops", "--range", "measured")}

    assert calls(trace) == calls(theirs)
    links = """SELECT b.name, f.name AS forward, count(*) FROM slices b LEFT JOIN slices f ON f.id = b.forward_id
        WHERE b.forward_id GROUP BY 1, 2"""
    assert trace.rows("sql", links) == theirs.rows("sql", links)
    assert ("ConvolutionBackward0", "aten::convolution", 3) in trace.sql(links)


def test_a_script_that_profiles_itself_keeps_its_trace_and_ours():
    trace = record(torch_case("train", "theirs.json"))
    assert (operators(trace), trace.warnings()) == (operators(Trace("theirs.json")), {})


def test_workers_and_threads():
    trace = record(torch_case("workers"))
    main = trace.value("SELECT pid FROM slices WHERE name = 'fork'")
    per_worker = trace.sql("SELECT count(*), pid FROM slices WHERE name = 'aten::cumsum' GROUP BY pid")
    assert [(count, pid != main) for count, pid in per_worker] == 4 * [(4, True)]
    assert trace.sql("SELECT pid, tid <> pid FROM slices WHERE name = 'aten::cumprod'") == [(main, 1)]
    assert trace.named("ops")["enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"]["calls"] == 10
    assert trace.totals()["complete"]


def test_odd_inputs():
    trace = record(torch_case("odd_inputs"))

    def inputs(name):
        arguments = json.loads(trace.value(f"SELECT arguments FROM slices WHERE name = '{name}' AND depth = 0"))
        return [arguments[key] for key in ("Input Dims", "Input Strides", "Input type")]

    assert inputs("aten::neg") == [[[1, 3, 1, 2, 1, 2, 2]], [[24, 1, 12, 6, 6, 3, 12]], ["signed char"]]
    assert inputs("aten::relu") == [[None], [None], ["float"]]
    assert inputs("aten::sqrt") == [[[3, 3]], [None], ["float"]]
    assert inputs("aten::index")[0] == [[4, 4], [[], [2]]]
    assert inputs("aten::mm")[0] == [[2, 3], [2, 3]]
    assert trace.value("SELECT duration_ns > 0 AND tid = pid FROM slices WHERE name = 'ends elsewhere'")
    assert trace.warnings() == {"operator_inputs_dropped": 1}


def test_self_times_add_up_around_an_annotation_that_outlasts_its_start():
    rows = record(torch_case("outlasting")).named("ops", "--range", "step")
    assert rows["background"]["self_cpu_ns"] == 0
    assert sum(row["self_cpu_ns"] for row in rows.values()) == rows["step"]["cpu_total_ns"]


def test_compiling_is_one_operator_and_hides_what_it_traces():
    trace = record(torch_case("compiled"))
    [row] = trace.rows("ops", "--match", "compiling")
    assert (row["calls"], row["self_cpu_ns"]) == (1, row["cpu_total_ns"])
    assert trace.value("SELECT count(*) FROM slices WHERE name = 'aten::tanh' AND depth <= 1") == 3


def test_exporting_and_make_fx_hide_what_they_trace():
    trace = record(torch_case("traced_only"))
    calls = {name: row["calls"] for name, row in trace.named("ops").items() if "tanh" in name or "tracing" in name}
    assert calls == {"torch.export (tracing)": 1, "make_fx (tracing)": 1, "aten::tanh": 1}
    assert trace.result.stdout.count("aten.tanh.default") == 2


def test_dynamo_does_not_compile_our_wrappers():
    program = torch_case("tracing_while_compiled")
    assert record(program).result.stdout == run(*program).stdout != ""


def test_nothing_of_the_programs_is_kept_alive():
    alive = record(torch_case("discarded")).result.stdout
    assert alive == str(dict.fromkeys(["buffer", "class", "code", "module", "tensor"], False)) + "\n"


@pytest.mark.parametrize("options", [[], ["--paused"]])
def test_a_program_with_one_thread_has_one_at_each_fork(options):
    one_thread = {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1}
    assert record(torch_case("forks"), *options, env=one_thread).result.stdout == "[1, 1, 1, 1, 1] []\n"


@pytest.mark.parametrize("task", [{"SLURM_PROCID": 0}, {"SLURM_PROCID": 1, "SLURM_STEP_NUM_TASKS": 2}, {"RANK": 0}])
def test_workers_have_the_ranks_of_their_group_and_other_processes_have_none(task):
    variables = [f"{name}={value}" for name, value in {**task, "GLOO_SOCKET_IFNAME": "lo"}.items()]
    trace = record(["env", *variables, *torch_case("spawned_ranks")])
    ranks = "SELECT DISTINCT rank FROM slices WHERE name = '{}' ORDER BY 1"
    # Also before they join it.
    assert trace.sql(ranks.format("aten::cumprod")) == [(0,), (1,)]
    assert trace.sql(ranks.format("aten::cos")) == trace.sql(ranks.format("aten::cumsum")) == [(None,)]
    shapes = "SELECT rank, json_extract(arguments, '$.\"Input Dims\"') FROM slices WHERE name = 'aten::sin' ORDER BY 1"
    assert trace.sql(shapes) == [(0, "[[1]]"), (1, "[[2]]")]
    jobs = trace.sql("SELECT distributed_info FROM processes WHERE rank NOT NULL ORDER BY rank")
    assert [json.loads(job) for (job,) in jobs] == [{"rank": rank, "world_size": 2} for rank in (0, 1)]


def test_the_environment_gives_a_rank_and_the_jobs_size_but_not_to_a_batch_script():
    program = case("opencl", "storm", 1)
    trace = record(shell("SLURM_PROCID=0 {0}; SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=4 {0}", program))
    jobs = trace.sql("SELECT rank, json_extract(distributed_info, '$.world_size') FROM processes ORDER BY 1")
    assert jobs == [(None, None), (2, 4)]
    assert trace.export()["distributedInfo"] == {"rank": 2, "world_size": 4}


def test_integers_beyond_63_bits_work_as_they_do_without_us():
    """PyTorch before 2.9 needs our help with them; RIDGELINE_TORCH_PYTHON chooses the release."""
    trace = record(torch_case("large_integers"))
    assert trace.result.stdout == run(*torch_case("large_integers")).stdout
    assert str([(1 << 63) + 5] * 2) in trace.result.stdout
    arguments = json.loads(trace.value("SELECT arguments FROM slices WHERE name = 'aten::clamp'"))
    assert (arguments["Input Dims"][0], arguments["Concrete Inputs"]) == ([2], ["", "", ""])


@pytest.mark.parametrize("way", ["PYTHONPATH", "-I"])
def test_cuda_attaches_the_operator_collector_to_a_python_without_our_path(way):
    python, *program = torch_case("late", built("tests/fake_cuda/libfake_steps.so"))
    start = ["env", "PYTHONPATH=.", python] if way == "PYTHONPATH" else [python, way]
    trace = record([*start, *program], "--cupti", fake_cupti_for_torch())
    [(operator, inputs, module, file)] = trace.sql("SELECT operator, operator_inputs, module, file FROM kernels")
    assert (operator, "[[2,3]]" in inputs, module, file) == ("fake::work", True, "Work", str(program[0]))
    assert (trace.result.stdout, trace.warnings()) == ("", {})


def test_a_triton_kernel_is_an_operator_with_its_line_and_the_work_of_its_ir():
    program = torch_case("triton_launches", built("tests/fake_cuda/libfake_steps.so"))
    trace = record(program, "--cupti", fake_cupti_for_torch())
    assert trace.sql("SELECT operator, file FROM kernels") == 2 * [("triton::softmax", str(program[1]))]
    rows = trace.rows("roofline")
    assert (sum(row["calls"] for row in rows), sum(row["bytes"] for row in rows)) == (2, 8 * 40 * 1024)


def test_cuda_attaches_the_operator_collector_to_a_program_without_pytorchs_python():
    program = [torch_python(), ROOT / "tests/programs/torch_library.py", built("tests/fake_cuda/libfake_steps.so")]
    trace = record(program, "--cupti", fake_cupti_for_torch())
    arguments = json.loads(trace.value("SELECT arguments FROM slices WHERE name = 'aten::copy_'"))
    assert (arguments["Input Dims"], arguments["Concrete Inputs"]) == ([[4, 7], [1, 7], []], ["", "", "True"])
    assert (trace.rows("ops", "--match", "upsample"), trace.warnings()) == ([], {})


def test_a_python_without_our_path_that_never_starts_cuda_makes_the_trace_incomplete():
    program = [torch_python(), "-I", "-c", "import time, torch; torch.ones(1); time.sleep(1)"]
    trace = record(program)
    assert (trace.warnings(), trace.totals()["complete"]) == ({"operators_not_recorded": 1}, False)
    assert "PYTHONPATH" in trace.result.stderr


def test_inductors_compilers_leave_the_trace_complete():
    trace = record(torch_case("compiler_pool"))
    assert (trace.result.stdout, trace.warnings()) == ("3\n", {})


def test_a_kill_keeps_operators_and_shows_where_it_was():
    trace = record(torch_case("killed"), status=128 + signal.SIGKILL)
    assert [trace.named("ops")[name]["unfinished"] for name in ("last words", "aten::cumsum")] == [1, 0]


def test_replayed_kernels_belong_to_the_operators_that_captured_them():
    libraries = [built("tests/fake_cuda/libfake_steps.so"), built("lib/ridgeline/libridgeline_cuda.so")]
    trace = record(torch_case("fake_graph", *libraries), "--cupti", fake_cupti_for_torch())
    assert run(PROF_ANALYZE, "import", trace.path, "-o", "again.profdb").returncode == 0
    for each in (trace, Trace("again.profdb")):
        rows = each.named("ops", "--by", "shape")
        keys = ("calls", "replayed_calls", "self_gpu_ns", "gpu_total_ns")
        assert {name: [row[key] for key in keys] for name, row in rows.items() if row["gpu_total_ns"]} == {
            "fake::inner": [3, 3, 800, 800],
            "fake::outer": [3, 3, 0, 800],
            "replaying": [1, 0, 0, 900],
            "(no operator)": [3, 0, 300, 300],
        }
        assert rows["fake::inner"]["shapes"] == [[3], []]
    tree = [
        (row["depth"], row["name"][:11], row["calls"]) for row in trace.rows("ops", "--tree") if row["gpu_total_ns"]
    ]
    assert tree[:4] == [(0, "replaying", 1), (1, "fake::outer", 3), (2, "fake::inner", 3), (3, "void scale<", 6)]
    assert trace.warnings() == {"gave_way_to_profiler": 1}


def test_no_ops_and_the_example():
    example = [torch_python(), ROOT / "examples/pytorch/network.py", "cpu"]
    assert record(example).named("ops")["forward"]["calls"] == 20
    assert record(example, "--no-ops").rows("ops") == []


@pytest.mark.parametrize("source", ["__version__ = '0.4'", "import sys; sys.modules[__name__] = 3"])
def test_an_unknown_pytorch_runs_and_is_reported(source):
    Path("torch.py").write_text(source)
    trace = record([sys.executable, "-c", "import torch; print('ran')"])
    assert (trace.result.stdout, trace.warnings()) == ("ran\n", {"operators_not_recorded": 1})
    assert "cannot be read safely" in trace.result.stderr


def test_python_sees_its_own_path_and_sitecustomize():
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("print('own ran')")
    command = [sys.executable, "-c", "import sys, sitecustomize; print(sys.path, sitecustomize.__file__)"]
    environment = {"PYTHONPATH": Path("own").resolve()}
    assert record(command, env=environment).result.stdout == run(*command, env=environment).stdout
    assert run(sys.executable, "-m", "venv", "--without-pip", "venv").returncode == 0
    quiet = record(["venv/bin/python", "-c", "import sys; print(sys.path)"], "--quiet").result
    assert (quiet.stdout, quiet.stderr) == (run("venv/bin/python", "-c", "import sys; print(sys.path)").stdout, "")
