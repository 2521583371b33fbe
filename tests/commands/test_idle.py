"""Samples of the host, and the names that they give to idle time."""

import ctypes
import errno
import platform
import re
import struct
import sys
from collections import Counter
from pathlib import Path

import pytest

from made_kineto import f32
from made_steps import looping
from profiler import PROF_ANALYZE, ROOT, Trace, built, record, run, script, torch_python

PYTHON_LOOP = script("host_work.py")


def lines_in(name):
    text = (ROOT / "tests/programs" / name).read_text().splitlines()
    return {found[1]: n for n, line in enumerate(text, 1) if (found := re.search(r"  (?:#|//) (\w+)$", line))}


def record_sampled(command, *options, **keywords):
    if run("sh", "-c", "cat /proc/$$/syscall; exit $?").returncode != 0:
        pytest.skip("the system forbids tracing other processes")
    return record(command, *options, **keywords)


def forbid(number):
    """Makes a system call fail as a container's seccomp profile does."""
    load_number, jump_if_equal, give, allow, fail = 0x20, 0x15, 0x06, 0x7FFF0000, 0x50000 | errno.EPERM
    rules = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, number), (give, 0, 0, fail), (give, 0, 0, allow)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    no_new_privileges, set_seccomp, by_filter, prctl = 38, 22, 2, ctypes.CDLL(None).prctl
    assert prctl(no_new_privileges, 1, 0, 0, 0) == 0
    assert prctl(set_seccomp, by_filter, struct.pack("HP", len(rules), ctypes.addressof(program))) == 0


def folded_stacks(trace):
    assert run(PROF_ANALYZE, "export", trace.path, "-o", "time.folded", "--force").returncode == 0
    lines = Path("time.folded").read_text().splitlines()
    return {stack: int(ns) for stack, _, ns in (line.rpartition(" ") for line in lines)}


def named_functions(trace, least_named=0.9):
    """Those with a tenth of the idle time, each with its main line and state."""
    idle = trace.report("idle")
    assert idle["totals"]["named_ns"] > least_named * idle["totals"]["idle_ns"]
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
    stacks = folded_stacks(trace)
    assert any(stack.endswith(f": serve;host_work.py({lines['fetch']}): fetch") for stack in stacks)


@pytest.mark.parametrize("launcher", [[], ["setarch", "-R"]], ids=["random_addresses", "stack_at_the_very_top"])
def test_a_native_programs_functions_are_named(launcher):
    if run(*launcher, "true").returncode != 0:
        pytest.skip("the system forbids fixed addresses")
    trace, lines = record_sampled([*launcher, built("tests/host_work")]), lines_in("host_work.cpp")
    if "perf_event_open" in trace.analyze("idle"):
        assert [row["line"] for row in trace.rows("idle", "--match", "fetch")][:1] == [lines["fetch"]]
    else:
        # Unwinding takes time, so how much is named depends on the machine and the build.
        named = named_functions(trace, least_named=0.4)
        assert named == {"smooth": (lines["smooth"], "running"), "fetch": (lines["fetch"], "blocked")}


def test_what_happens_while_the_sampler_is_held_up_is_not_given_to_its_neighbours():
    pytest.importorskip("pyopencl")
    trace = record_sampled(script("held_up_sampler.py"))
    seen_ns = trace.value("SELECT sum(duration_ns) FROM samples WHERE stack LIKE '%before%' OR stack LIKE '%after%'")
    assert 0 < seen_ns < 1_000_000_000


def give_up_sampling_the_kernel():
    drop_capability, sys_admin, perfmon = 24, 21, 38
    for capability in (sys_admin, perfmon):
        ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0)


@pytest.mark.parametrize("prepare", [None, give_up_sampling_the_kernel])
def test_work_in_a_system_call_is_not_blamed_on_the_sleep_beside_it(prepare):
    trace = record_sampled([built("tests/host_work"), "in_kernel"], preexec_fn=prepare)
    idle, named_ns = trace.report("idle"), Counter()
    for row in idle["rows"]:
        named_ns[row["function"]] += row["idle_ns"]
    sleep_ns = 6_000_000
    work_ns = idle["totals"]["idle_ns"] - sleep_ns
    assert named_ns["fetch"] < sleep_ns + work_ns / 2
    assert named_ns["map_pages"] > work_ns / 2 or "not sampled" in " ".join(trace.analyze("idle").split())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the calls' numbers are x86's")
@pytest.mark.parametrize(
    ("call", "number", "command", "functions"),
    [
        ("perf_event_open", 298, None, {"fetch"}),
        ("process_vm_readv", 310, PYTHON_LOOP, set()),
        ("process_vm_readv", 310, script("brief_loop.py"), set()),
    ],
)
def test_what_the_system_forbids_is_said_and_the_rest_is_used(call, number, command, functions):
    pytest.importorskip("pyopencl")
    trace = record_sampled(command or [built("tests/host_work")], preexec_fn=lambda: forbid(number))
    assert f"forbids {call}" in " ".join(trace.analyze("idle").split())
    assert {row["function"] for row in trace.rows("idle") if row["share"] > 0.1} - {None} == functions
    assert trace.value("SELECT count(*) FROM kernels") >= 30


def test_native_frames_under_a_line_of_python():
    Path("own.c").write_text("volatile long sum;\nvoid churn(void) { for (long i = 0; i < 1 << 27; ++i) sum += i; }\n")
    assert run("cc", "-g", "-shared", "-fPIC", "own.c", "-o", "own.so").returncode == 0
    Path("calls.py").write_text(
        "import ctypes, time, pyopencl\npyopencl.CommandQueue(pyopencl.create_some_context(False)).finish()\n"
        "time.sleep(0.2)\nctypes.CDLL('./own.so').churn()\n"
    )
    pytest.importorskip("pyopencl")
    if "perf_event_open" in record_sampled([built("tests/host_work")]).analyze("idle"):
        pytest.skip("the system forbids perf_event_open")
    trace = record_sampled([sys.executable, "calls.py"])
    [(stack,)] = trace.sql("SELECT DISTINCT stack FROM samples WHERE function = 'churn'")
    assert re.sub(r"/[^;(]*/", "", stack) == "own.c(2): churn;calls.py(4): <module>"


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
    holders = """SELECT DISTINCT t.name, holder.name FROM samples JOIN threads t USING (tid)
                 JOIN threads holder ON holder.tid = gil_holder_tid WHERE function = 'spin'"""
    assert set(trace.sql(holders)) >= {("spinner0", "spinner1"), ("spinner1", "spinner0")}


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


def test_folded_stacks_have_the_gpu_time_and_the_idle_time_of_the_steady_steps():
    def step(made, *_):
        with made.operator("aten::linear", f32(4)), made.operator("a;b\nc", f32(4)):
            made.host_time += 700
            made.kernel("void product<float>(float*)", 2000)
        made.wait()

    trace = looping(step, marker="ProfilerStep#{}").trace()
    steps = sum(not row["warmup"] for row in trace.rows("steps"))
    stacks = folded_stacks(trace)
    assert stacks == folded_stacks(trace)
    assert stacks[r"gpu;aten::linear;a,b\nc;product"] == steps * 2_000_000
    assert stacks[r"idle;aten::linear;a,b\nc"] == pytest.approx(steps * 700_000, rel=0.01)
