"""`import ridgeline`, on the built commands."""

import os
import re
import signal
import sys
from pathlib import Path

import pytest

import ridgeline
from made_kineto import f32
from made_steps import looping
from profiler import PROF_ANALYZE, PROF_RUN, ROOT, Trace, case, run, torch_python, words

pytestmark = pytest.mark.usefixtures("commands_on_path")


def training(length=2000):
    def step(made):
        made.call("aten::mm", f32(4096, 4096), f32(4096, 4096), kernel="sgemm", length=length)
        made.call("aten::relu", f32(4096, 4096), kernel="relu", length=100)
        made.wait()

    return looping(step, marker="ProfilerStep#{}")


@pytest.fixture
def trace():
    return ridgeline.open(training().save("-train.json"))


def test_every_command_that_reads_a_trace_is_a_method():
    commands = re.findall(r"^  (\w+) ", run(PROF_ANALYZE, "--help").stdout.partition("Subcommands:")[2], re.MULTILINE)
    assert {name for name in vars(ridgeline.Trace) if not name.startswith("_")} == set(commands) - {"import"}


def test_a_result_is_the_commands_json_and_prints_as_its_text(trace):
    result, command = trace.ops(by="shape", limit=1, from_="0s", reverse=False, sort=None), Trace(trace.path)
    options = ["--by", "shape", "--limit", "1", "--from", "0s"]
    assert result.data == command.report("ops", *options)
    assert str(result) == command.analyze("ops", *options).rstrip()
    assert result.to_markdown() == command.analyze("ops", *options, "--format", "markdown")
    assert [row["name"] for row in result] == ["aten::mm"]
    assert (trace.steps(all_steps=True).totals["steps"], result.warnings) == (6, [])


def test_rows_become_a_data_frame(trace):
    pytest.importorskip("pandas")
    assert trace.kernels().to_pandas().set_index("name")["total_ns"].to_dict() == {"sgemm": 12e6, "relu": 6e5}


def test_pandas_is_optional(trace, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ridgeline.Error, match="pip install pandas"):
        trace.kernels().to_pandas()


def test_operands_and_repeated_options(trace):
    assert trace.sql("-- all of them\nSELECT count(*) AS n FROM kernels").rows == [{"n": 12}]
    assert trace.explain(2).rows[0]["name"] == trace.explain("relu").rows[0]["name"] == "relu"
    totals = trace.critical(faster=["sgemm=2", "relu=2"]).totals
    assert totals["replayed_ns"] - totals["predicted_ns"] == pytest.approx(1_050_000, rel=0.01)


def test_a_gate_tells_why_it_fails(trace):
    slower = training(3000).save("slower.json")
    assert trace.diff(slower, fail_above=5, gate="gpu").failed_gate == "GPU time grew by more than 5%."
    assert ridgeline.open(slower).diff(trace, fail_above=5).failed_gate is None


def test_files_are_written_and_not_replaced_unasked(trace):
    assert "sgemm" in trace.export("timeline.json").read_text()
    assert "What changed" in trace.report("page.html", trace).read_text()
    with pytest.raises(ridgeline.Error, match="exists"):
        trace.report("page.html")
    assert "What changed" not in trace.report("page.html", force=True).read_text()


def test_a_trace_outlives_a_change_of_folder(trace, monkeypatch):
    result = trace.kernels()
    monkeypatch.chdir("scratch")
    assert "sgemm" in str(result)


@pytest.mark.parametrize("opened", ["runs/train.json", "runs"])
def test_a_later_run_under_the_same_name_is_not_taken_for_the_earlier(opened):
    os.mkdir("runs")
    training().save("runs/train.json")
    before = ridgeline.open(opened)
    kernels = before.kernels()
    Path("runs/train.log").write_text("Other files do not count.")
    assert "12.0 ms" in kernels.to_markdown()

    training(3000).save("runs/train.json")
    after = ridgeline.open(opened)
    for use in (
        kernels.to_markdown,
        before.kernels,
        lambda: after.diff(before),
        lambda: before.report("a.html", after),
    ):
        with pytest.raises(ridgeline.Error, match="has changed since it was opened"):
            use()
    assert (kernels.rows[0]["total_ns"], after.kernels().rows[0]["total_ns"]) == (12e6, 18e6)


def test_errors_have_the_commands_words(trace):
    with pytest.raises(ridgeline.Error, match=r"missing\.profdb"):
        ridgeline.open("missing.profdb")
    with pytest.raises(ridgeline.Error, match="--colour"):
        trace.ops(colour="red")
    with pytest.raises(ridgeline.Error, match="no such table"):
        trace.sql("SELECT * FROM nowhere")


def test_a_loss_is_a_warning():
    whole = Path(training().save("cut.json"))
    whole.write_bytes(whole.read_bytes()[:-500])
    with pytest.warns(ridgeline.IncompleteTrace, match=r"cut\.json"):
        ridgeline.open(whole)


def test_recording_another_program():
    first, second = (ridgeline.record(words(case("opencl", "storm", count))) for count in (5, 7))
    assert [each.summary().totals["kernels"] for each in (first, second)] == [5, 7]
    assert ridgeline.record(words(case("opencl", "storm", 3)), "100%h.profdb").path.name == "100%h.profdb"
    with pytest.raises(ridgeline.Error, match="wrote no"):
        ridgeline.record(["true"], "100%h.profdb")
    assert ridgeline.open("100%h.profdb").summary().totals["kernels"] == 3


def test_a_program_that_fails_keeps_its_trace_and_one_that_is_missing_leaves_none():
    with pytest.raises(ridgeline.Error, match="status 127"):
        ridgeline.record(["no-such-program"])
    assert list(Path().glob("*.profdb")) == []
    with pytest.raises(ridgeline.ProgramFailed) as failure:
        ridgeline.record(["sh", "-c", "exit 3"])
    assert failure.value.status == failure.value.trace.summary().totals["exit_status"] == 3


def test_capturing_a_part_of_this_program():
    program = """
import torch, ridgeline
x = torch.ones(3).cumprod(0)
for operator in (x.cumsum, x.softmax):
    with ridgeline.capture() as window:
        operator(0)
    print(*{row["name"] for row in window.trace.ops()} & {"aten::cumprod", "aten::cumsum", "aten::softmax"})
"""
    result = run(PROF_RUN, "--paused", "--", torch_python(), "-c", program)
    assert result.stdout.split() == ["aten::cumsum", "aten::softmax"], result.stderr


def test_capturing_needs_a_paused_prof_run():
    with pytest.raises(ridgeline.Error, match="--paused"), ridgeline.capture():
        pass


def test_the_wheels_commands_leave_no_mark_of_python_on_the_program():
    probe = ["sh", "-c", "grep SigIgn /proc/self/status; echo ${LC_CTYPE-unset}"]
    shim = [sys.executable, "-c", "from ridgeline._entry_points import prof_run; prof_run()"]
    locale = ["env", "-u", "LC_ALL", "-u", "LC_CTYPE", "LANG=C"]
    ignored, locale_name = run(*locale, *shim, "--", *probe).stdout.splitlines()
    mask = int(ignored.split()[1], 16)
    assert (mask >> (signal.SIGPIPE - 1) & 1, mask >> (signal.SIGXFSZ - 1) & 1, locale_name) == (0, 0, "unset")


def test_the_gate_for_ci():
    loop = "import time, torch\nwhile True:\n    with torch.profiler.record_function('step'):\n"
    for folder, seconds in (("base", 0.01), ("changed", 0.03)):
        os.mkdir(folder)
        Path(folder, "train.py").write_text(f"{loop}        torch.ones(9).sum(), time.sleep({seconds})\n")
    result = run(ROOT / "examples/ci/gate.sh", "base", "changed", torch_python(), "train.py")
    assert (result.returncode, "**The gate fails.**" in Path("gate.md").read_text()) == (1, True), result.stderr
    assert "What changed" in Path("gate.html").read_text()
