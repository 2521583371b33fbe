"""Samples of the host, and the names that they give to idle time."""

import re
from collections import Counter

import pytest

from made_kineto import f32
from made_steps import looping
from ridgeline import PROF_ANALYZE, ROOT, Trace, built, record, run, script, torch_python

PYTHON_LOOP = script("host_work.py")


def lines_in(name):
    text = (ROOT / "tests/programs" / name).read_text().splitlines()
    return {found[1]: n for n, line in enumerate(text, 1) if (found := re.search(r"  (?:#|//) (\w+)$", line))}


def record_sampled(command, *options):
    trace = record(command, *options)
    if trace.value("SELECT count(*) FROM samples") == 0 and not options:
        readable = run("sh", "-c", "cat /proc/$$/syscall").returncode == 0
        assert not readable
        pytest.skip("the system forbids reading other processes")
    return trace


def named_functions(trace):
    """Those with a tenth of the idle time, each with its main line and state."""
    idle = trace.report("idle")
    # A busy machine starves the sampler, so the real target is a benchmark's.
    assert idle["totals"]["named_ns"] > 0.5 * idle["totals"]["idle_ns"]
    shares, places = Counter(), {}
    for row in idle["rows"]:
        shares[row["function"]] += row["share"]
        if row["state"] != "descheduled":
            places.setdefault(row["function"], (row["line"], row["state"]))
    return {
        name: places[name] for name, share in shares.items() if share > 0.1 and name not in (None, "main", "<module>")
    }


def test_a_python_programs_functions_are_named_also_on_the_thread_that_it_waits_for():
    pytest.importorskip("pyopencl")
    trace, lines = record_sampled(PYTHON_LOOP), lines_in("host_work.py")
    assert named_functions(trace) == {"tokenise": (lines["tokenise"], "running"), "fetch": (lines["fetch"], "blocked")}
    first = trace.rows("advice")[0]
    assert first["rule"] == "host_code"
    assert "fetch" in {function["name"] for function in first["facts"]["functions"]}
    assert "waits for  " in trace.analyze("summary")
    totals = trace.report("critical", "--faster", "fetch=2")["totals"]
    assert totals["replayed_ns"] - totals["predicted_ns"] > 2_500_000
    assert run(PROF_ANALYZE, "import", trace.path, "-o", "again.profdb").returncode == 0
    assert Trace("again.profdb").rows("idle") == trace.rows("idle")
    assert "tokenise" not in str(trace.export())


def test_a_native_programs_functions_are_named():
    trace, lines = record_sampled([built("tests/host_work")]), lines_in("host_work.cpp")
    if "perf_event_open" in trace.analyze("idle"):
        assert [row["line"] for row in trace.rows("idle", "--match", "fetch")][:1] == [lines["fetch"]]
    else:
        assert named_functions(trace) == {"smooth": (lines["smooth"], "running"), "fetch": (lines["fetch"], "blocked")}


def test_sampling_can_be_turned_off():
    trace = record_sampled([built("tests/host_work")], "--no-samples")
    assert trace.value("SELECT count(*) FROM samples") == 0
    assert "no samples of the host" in trace.analyze("idle")
    totals = trace.report("advice")["totals"]
    assert totals["unjudged_ns"] > totals["step_ns"] / 2


def test_threads_have_their_python_names_and_wait_for_the_gil():
    program = """
import threading, time, torch
def spin():
    end = time.monotonic() + 0.5
    while time.monotonic() < end: pass
crew = [threading.Thread(target=spin, name=f"spinner{k}") for k in range(2)]
[each.start() for each in crew], [each.join() for each in crew], torch.ones(1)
"""
    with open("crew.py", "w") as file:
        file.write(program)
    trace = record_sampled([torch_python(), "crew.py"])
    states = trace.sql("SELECT DISTINCT t.name, state FROM samples JOIN threads t USING (tid) WHERE function = 'spin'")
    assert set(states) >= {(f"spinner{k}", state) for k in range(2) for state in ("running", "gil")}


def test_without_samples_operators_are_named_and_the_rows_add_up_to_the_ledger():
    def step(made, *_):
        with made.operator("aten::slow", f32(4)):
            made.host_time += 700
            made.kernel()
        made.wait()
        made.work(300)

    trace = looping(step, marker="ProfilerStep#{}").trace()
    idle = trace.report("idle")
    assert sum(row["idle_ns"] for row in idle["rows"]) == pytest.approx(
        trace.report("summary")["ledger"]["idle_ns"], abs=9
    )
    assert (idle["rows"][0]["operator"], idle["rows"][0]["idle_ns"]) == ("aten::slow", pytest.approx(700_000, rel=0.01))
    assert idle["totals"]["idle_ns"] - idle["totals"]["named_ns"] == pytest.approx(300_000, rel=0.2)
