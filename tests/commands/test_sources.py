"""The user's own lines and modules, from recordings and from imported Python frames."""

from pathlib import Path

from made_kineto import f32
from made_steps import looping
from profiler import LINES_SCRIPT, PROF_ANALYZE, Trace, line_of, lines_case, record, run, torch_python

ENGINE = "autograd::engine::evaluate_function: "


def calls_by(trace, grouping, key, name):
    return {row[key]: row["calls"] for row in trace.rows("ops", "--by", grouping) if row["name"] == name}


def test_lines_and_modules_of_forward_backward_and_item():
    recorded = record(lines_case("train", 300))
    assert run(PROF_ANALYZE, "import", recorded.path, "-o", "again.profdb").returncode == 0
    recorded.export()
    for trace in (recorded, Trace("again.profdb"), Trace("export.json")):
        expected = {
            "aten::addmm": {"linear": 600},
            "aten::tanh": {"tanh": 600},
            "aten::sigmoid": {"sigmoid": 300},
            ENGINE + "AddmmBackward0": {"linear": 600},
            "aten::mm": {"linear": 900},
            "aten::tanh_backward": {"tanh": 600},
            "SumBackward0": {"sum": 300},
            "aten::item": {"item": 300, "rare item": 6},
        }
        for name, calls in expected.items():
            assert calls_by(trace, "source", "line", name) == {line_of(line): count for line, count in calls.items()}
        assert {row["file"] for row in trace.rows("ops", "--by", "source")} == {str(LINES_SCRIPT), None}
        for name in ("aten::addmm", "AddmmBackward0"):
            assert calls_by(trace, "module", "module", name) == {f"Model.blocks.{i}.linear": 300 for i in (0, 1)}
        assert calls_by(trace, "module", "module", "aten::sigmoid") == {"Model": 300}
        assert calls_by(trace, "module", "module", "aten::item") == {None: 306}
    totals = [
        sum(row["self_cpu_ns"] for row in recorded.rows("ops", "--by", by)) for by in ("name", "source", "module")
    ]
    assert totals == 3 * totals[:1]
    assert f"torch_lines.py:{line_of('linear')} " in recorded.analyze("ops", "--by", "source")
    assert "Model.blocks.*.linear " in recorded.analyze("ops", "--by", "module")
    assert recorded.value("SELECT count(*) FROM slices WHERE stack NOT NULL") == 0
    collections = "SELECT count(*) FROM slices WHERE category = 'python_gc' AND duration_ns > 0 AND name LIKE '%2'"
    assert recorded.value(collections) >= 1


def test_stacks_are_read_in_the_first_steps_and_then_seldom():
    trace = record(lines_case("train", 2000))
    reads = "SELECT count(*) FROM slices WHERE category = 'overhead' AND name = 'Reading Python''s stack' AND {}"
    ends = [end for (end,) in trace.sql("SELECT end_ns FROM slices WHERE name LIKE 'Optimizer.step%' ORDER BY 1")]
    first_reads = trace.value(reads.format(f"start_ns BETWEEN 0 AND {ends[0]}"))
    assert 0 < trace.value(reads.format(f"start_ns > {ends[999]}")) < first_reads


def test_a_rare_branch_is_told_by_the_caller_of_a_shared_helper():
    calls = calls_by(record(lines_case("rare_branch")), "source", "line", "aten::cos")
    assert calls == {line_of("rare branch"): 40, line_of("usual branch"): 19_960}


def test_a_rare_call_has_its_own_line_and_module():
    trace = record(lines_case("rare_calls"))
    heads = "SELECT module, line, count(*) FROM slices WHERE name = 'aten::addmm' AND module != 'Heads.body'"
    assert trace.sql(heads + " GROUP BY 1, 2") == [
        ("Heads.twin", line_of("either head"), 5),
        ("Heads.usual", line_of("same head elsewhere"), 5),
        ("Heads.usual", line_of("either head"), 4985),
        ("Heads.wide", line_of("wide head"), 5),
    ]


def test_what_takes_a_freed_address_does_not_take_its_line_or_name():
    trace = record(lines_case("short_lives"))
    cells = trace.sql("SELECT file, line, count(*) FROM slices WHERE name = 'aten::cos' GROUP BY 1, 2")
    assert cells == [(f"cell{number}.py", number + 1, 20) for number in range(10)]
    for name, kind in (("aten::tanh", "Kind"), ("aten::sigmoid", "Lasting")):
        assert calls_by(trace, "module", "module", name) == {f"{kind}{number}": 20 for number in range(10)}


def test_a_command_has_lines_and_the_code_that_it_generates_has_its_callers():
    trace = record([torch_python(), "-c", "import torch\nx = torch.ones(3).cos()\nexec('x.sin()', {'x': x})"])
    sites = trace.sql("SELECT name, file, line FROM slices WHERE name IN ('aten::cos', 'aten::sin') ORDER BY 1")
    assert sites == [("aten::cos", "<string>", 2), ("aten::sin", "<string>", 3)]


def test_torchscript_has_the_line_that_called_it():
    assert calls_by(record(lines_case("traced")), "source", "line", "aten::sigmoid")[line_of("traced")] == 40


def test_names_follow_a_model_that_changes():
    assert calls_by(record(lines_case("prune")), "module", "module", "aten::tanh") == {
        "Model.blocks.0": 2,
        "Model.blocks.1": 1,
    }


def test_recomputed_operators_have_their_own_lines_and_gradients_their_forwards():
    trace = record(lines_case("recompute"))
    assert calls_by(trace, "source", "line", "aten::addmm") == {line_of("linear"): 4}
    assert calls_by(trace, "source", "line", "aten::sin") == {line_of("cos"): 1}


def test_stacks():
    trace = record(lines_case("train", 2), "--stacks")
    [(stack,)] = trace.sql("SELECT DISTINCT stack FROM slices WHERE name = 'aten::sigmoid'")
    frames = stack.split(";")
    assert frames[0] == f"{LINES_SCRIPT}({line_of('sigmoid')}): forward"
    assert frames[-2] == f"{LINES_SCRIPT}({line_of('sum')}): train"
    assert "_call_impl" in frames[1]


def test_a_loader_that_only_waits_has_its_line():
    trace = record(lines_case("load"))
    assert trace.sql("SELECT DISTINCT line FROM slices WHERE name LIKE 'enumerate(DataLoader)%'") == [
        (line_of("loader"),)
    ]


def test_code_that_is_all_installed_has_no_lines():
    Path("site-packages").mkdir()
    Path("site-packages/tool.py").write_text("import torch; torch.ones(3).cumsum(0)")
    trace = record([torch_python(), Path("site-packages/tool.py").resolve()])
    assert calls_by(trace, "source", "file", "aten::cumsum") == {None: 1}
    assert "only from installed packages" in trace.analyze("ops", "--by", "source")


def test_imported_frames_give_the_function_and_the_module():
    assert run(*lines_case("profiled_by_pytorch", "theirs.json", "train", 3)).returncode == 0
    trace = Trace("theirs.json")
    for name in ("aten::tanh", "aten::tanh_backward"):
        assert calls_by(trace, "source", "line", name) == {line_of("block"): 6}
        assert calls_by(trace, "module", "module", name) == {f"Model_0.Block_{i}": 3 for i in (0, 1)}
    assert calls_by(trace, "source", "line", "aten::sigmoid") == {line_of("model"): 3}


def test_findings_and_the_summary_name_the_line():
    def at(line):
        return {"Source file": "/home/me/train.py", "Source line": line}

    def step(made):
        made.work(900)
        with made.operator("aten::relu", f32(1000), **at(12)):
            made.kernel(length=1000)
        with made.operator("aten::item", f32(), **at(88)):
            made.wait()

    trace = looping(step, marker="ProfilerStep#{}").trace()
    [finding] = trace.rows("advice", "--match", "synchronization")
    assert (finding["file"], finding["line"]) == ("/home/me/train.py", 88)
    assert finding["evidence"].endswith("in aten::item at train.py:88.")
    summary = trace.analyze("summary")
    assert ("train.py:88" in summary, "train.py:12" in summary) == (True, True)
    assert {(row["file"], row["line"]) for row in trace.rows("ops", "--list")} == {("/home/me/train.py", 12)}


def test_data_loading_names_the_imported_frame_around_it():
    def step(made):
        made.work(5000, "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__")
        made.kernel(length=1000)

    made = looping(step, marker="ProfilerStep#{}")
    made.add("python_function", "train.py(30): main", -2, made.host_time + 4, {})
    made.add("python_function", "torch/utils/x.py(7): run", -1, made.host_time + 2, {})
    [finding] = made.trace().rows("advice", "--match", "data_loading")
    assert (finding["line"], finding["evidence"].endswith("(train.py:30).")) == (30, True)
