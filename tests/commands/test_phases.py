"""Every nanosecond of a run belongs to one phase."""

import pytest

from made_steps import MadeSteps
from profiler import PROF_ANALYZE, ROOT, record, run, torch_python

PROGRAM = ROOT / "tests/programs/torch_phases.py"
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"


def phases_of(trace, *options):
    phases = trace.report("steps", *options)["totals"]["phases"]
    assert sum(phase["total_ns"] for phase in phases) == trace.totals(*options)["wall_ns"]
    return {phase["phase"]: (phase["count"], phase["total_ns"]) for phase in phases}


def trainer(between=lambda made, step: None, marker=None):
    """After a second of start-up, 20 steps of 1 ms with two evaluations of three steps."""
    made = MadeSteps()
    made.work(1_000_000, "importing")
    for step in range(1, 21):
        with made.range(marker.format(step) if marker else "other"):
            made.work(90, LOADER)
            made.call("aten::mm", kernel="forward", length=300)
            made.call("autograd::engine::evaluate_function: MmBackward0", kernel="backward", length=600)
            made.wait()
            made.work(5, "Optimizer.step#SGD.step")
            between(made, step)
        for _ in range(3 if step % 10 == 0 and not marker else 0):
            made.work(90, LOADER)
            made.call("aten::bmm", kernel="infer", length=200)
            made.wait()
    return made.trace()


@pytest.mark.parametrize(("name", "phase"), [("torch.save (saving)", "checkpoint"), ("writing", "pause")])
def test_a_checkpoint_is_in_no_step(name, phase):
    trace = trainer(lambda made, step: made.work(3_000_000, name) if step == 12 else None)
    phases = phases_of(trace)
    assert (phases["training"][0], phases["evaluation"][0]) == (20, 6)
    assert (phases["start_up"][1], phases[phase]) == (1_000_000_000, (1, pytest.approx(3e9, rel=1e-3)))
    summary = trace.analyze("summary")
    assert "A training step takes 1.00 ms" in summary
    assert (
        f"The 4.02 s recorded: before the first step 1.00 s, training 20.0 ms, evaluation 1.77 ms, {phase} 3.00 s."
        in summary
    )
    assert "bmm" not in summary


def test_a_checkpoint_is_cut_out_of_a_profilers_step():
    trace = trainer(lambda made, step: made.work(3e6, "torch.save (saving)") if step == 12 else None, "ProfilerStep#{}")
    assert phases_of(trace)["checkpoint"] == (1, pytest.approx(3e9, rel=1e-3))
    assert max(row["span_ns"] for row in trace.rows("steps")) < 1_010_000


@pytest.mark.parametrize(("name", "period"), [(LOADER, 12), ("reading", 4)])
def test_a_loaders_stall_or_one_that_keeps_coming_belongs_to_its_step(name, period):
    trace = trainer(lambda made, step: made.work(500_000, name) if step % period == 1 and step > 1 else None)
    assert "pause" not in phases_of(trace)
    assert max(row["span_ns"] for row in trace.rows("steps")) > 500_000_000


def test_a_phase_selects_in_any_report_and_steps_keep_their_numbers():
    trace = trainer()
    assert [row["step"] for row in trace.rows("steps", "--phase", "evaluation")] == [11, 12, 13, 24, 25, 26]
    assert [row["step"] for row in trace.rows("steps", "--from", "1.0195s")] == [23, 24, 25, 26]
    calls = {name: row["calls"] for name, row in trace.named("kernels", "--phase", "evaluation").items()}
    assert calls == {"infer": 6}
    assert trace.named("ops", "--phase", "training")["aten::mm"]["calls"] == 20
    assert "aten::bmm" not in trace.named("ops", "--phase", "training")
    totals = trace.totals("--phase", "evaluation")
    assert (totals["gpu_busy_ns"], totals["wall_ns"]) == (1_200_000, phases_of(trace)["evaluation"][1])
    assert totals["gpu_idle_ns"] < totals["wall_ns"] - totals["gpu_busy_ns"]
    assert "An evaluation step takes" in trace.analyze("summary", "--phase", "evaluation")
    assert [row["span_ns"] for row in trace.rows("steps", "--phase", "start_up")] == [1_000_000_000]
    phases_of(trace, "--from", "0.5s", "--to", "1.0123s")
    phases_of(trace, "--steps", "9:14")


@pytest.mark.parametrize(("phase", "message"), [("decode", "no decode phase"), ("train", "one of start_up, warm_up")])
def test_a_phase_must_exist(phase, message):
    result = run(PROF_ANALYZE, "kernels", trainer().path, "--phase", phase)
    assert (result.returncode, message in result.stderr) == (2, True)


def test_a_reason_for_warm_up_is_named_with_the_part_that_it_explains():
    made = MadeSteps()
    for step in range(6):
        with made.range(f"ProfilerStep#{step}"):
            if step == 0:
                made.api("cuModuleLoadData", 200_000)
                made.work(800_000)
            made.kernel(length=1000)
            made.wait()
    [first, *_] = made.trace().rows("steps")
    assert (first["phase"], first["warmup_reason"], first["warmup_reason_ns"]) == ("warm_up", "loading kernels", 2e8)
    assert "warm-up 1.00 s (loading kernels 200 ms)" in made.trace().analyze("summary")


def test_real_pytorch_marks_its_checkpoints_and_evaluations():
    trace = record([torch_python(), PROGRAM], "--memory")
    report = trace.report("steps")
    assert (report["totals"]["steps"], len(report["rows"]), report["totals"]["memory_growth_bytes"]) == (36, 48, 0)
    assert [row["phase"] for row in report["rows"][16:32]] == ["training"] * 12 + ["evaluation"] * 4
    count, total_ns = phases_of(trace)["checkpoint"]
    assert (count, total_ns >= 300_000_000) == (1, True)
    assert trace.value("SELECT count(*) FROM slices WHERE name = 'torch.save (saving)'") == 1


def test_saving_in_every_step_is_part_of_the_step():
    trace = record([torch_python(), PROGRAM, "results"])
    # The last before each evaluation is in no step.
    assert phases_of(trace).get("checkpoint", (0, 0))[0] <= 4


def test_growing_memory_is_told_with_the_line_that_holds_it():
    trace = record([torch_python(), PROGRAM, "leak"], "--memory")
    assert trace.report("steps")["totals"]["memory_growth_bytes"] == pytest.approx(1e6, rel=0.1)
    [line] = [number for number, text in enumerate(PROGRAM.read_text().splitlines(), 1) if text.endswith("# leaks")]
    for report in ("summary", "steps", "memory"):
        text = trace.analyze(report)
        assert ("memory grows by 1." in text, f"from aten::empty (torch_phases.py:{line})" in text) == (True, True)


def test_a_cache_that_fills_is_not_told_as_growth():
    trace = record([torch_python(), PROGRAM, "cache"], "--memory")
    assert trace.report("steps")["totals"]["memory_growth_bytes"] == 0


def test_steps_that_overflow_still_count():
    trace = record([torch_python(), PROGRAM, "scaled"])
    assert trace.value("SELECT count(*) FROM slices WHERE name LIKE 'Optimizer.step%'") < 30
    assert trace.report("steps")["totals"]["steps"] == 36
