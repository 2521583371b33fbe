"""The peak of memory, and what held it."""

import random
import signal

import pytest

from made_kineto import MadeKineto
from profiler import PROF_ANALYZE, Trace, built, case, line_of, lines_case, record, run

MB = 1 << 20
GB = 1 << 30


def holders(trace, *options):
    return [(row["name"], row["line"], row["bytes"], row["allocations"]) for row in trace.rows("memory", *options)]


def test_a_known_peak_is_attributed_to_its_lines():
    recorded = record(lines_case("peak"), "--memory")
    assert run(PROF_ANALYZE, "import", recorded.path, "-o", "again.profdb").returncode == 0
    for trace in (recorded, Trace("again.profdb")):
        assert sorted(holders(trace)) == [
            ("aten::cat", line_of("whole"), 36 * MB, 1),
            ("aten::ones", line_of("parts"), 36 * MB, 3),
            ("aten::zeros", line_of("kept"), 10 * MB, 1),
        ]
        totals = trace.report("memory")["totals"]
        assert [totals[key] for key in ("peak_bytes", "operator", "line", "out_of_memory")] == [
            82 * MB,
            "aten::cat",
            line_of("whole"),
            False,
        ]
        [(start, end)] = trace.sql("SELECT start_ns, end_ns FROM slices WHERE name = 'aten::cat'")
        assert start < totals["peak_ns"] < end
    assert "the peak is 86.0 MB of tensors" in recorded.result.stderr
    assert "Next: prof-analyze memory" in recorded.result.stderr
    before = recorded.value("SELECT min(start_ns) FROM slices WHERE name = 'aten::ones'")
    assert [row[1:3] for row in holders(recorded, "--to", f"{before}ns")] == [
        (line_of("gone"), 40 * MB),
        (line_of("kept"), 10 * MB),
    ]
    later = recorded.value("SELECT start_ns FROM slices WHERE name = 'aten::clone'")
    assert {row[1] for row in holders(recorded, "--from", f"{later}ns")} == {line_of("kept"), line_of("later")}


def test_a_holders_line_is_never_a_guess():
    trace = record(lines_case("two_loops"), "--memory")
    assert holders(trace) == [("aten::zeros", line_of("second loop"), 12_000, 3)]
    assert trace.analyze("memory", "--format", "csv").startswith("name,file,line,bytes,")


def test_an_allocator_that_reports_nothing_is_named():
    trace = record(lines_case("peak"), "--memory", env={"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"})
    assert (trace.warnings(), "cudaMallocAsync" in trace.result.stderr) == ({"memory_not_recorded": 1}, True)


def test_without_the_option_it_says_how():
    trace = record(lines_case("peak"))
    assert (trace.rows("memory"), trace.report("memory")["totals"]["peak_bytes"]) == ([], None)
    assert "prof-run --memory" in trace.analyze("memory")


def test_pytorchs_own_trace_gives_the_same_peak_while_we_listen_too():
    ours = record(lines_case("profiled_by_pytorch", "theirs.json", "peak"), "--memory")
    for trace in (ours, Trace("theirs.json")):
        rows = trace.named("memory", "--by", "name")
        assert {name: row["bytes"] // MB for name, row in rows.items()} == {
            "aten::cat": 36,
            "aten::ones": 36,
            "aten::zeros": 10,
        }


@pytest.mark.parametrize(("ending", "status"), [("dies", 1), ("caught", 0), ("killed", 128 + signal.SIGKILL)])
def test_running_out(ending, status):
    trace = record(lines_case("out_of_memory", ending), "--memory", status=status)
    totals = trace.report("memory")["totals"]
    assert (totals["peak_bytes"], totals["out_of_memory"]) == (70 * MB, ending == "dies")
    assert totals["refused_bytes"] == (None if ending == "killed" else 20 * MB * GB)
    lines = ["held"] if ending == "dies" else ["earlier", "held"]
    assert [row[1] for row in holders(trace)] == list(map(line_of, lines))
    if ending == "dies":
        assert f"aten::repeat (torch_lines.py:{line_of('greedy')}) asked for" in " ".join(trace.result.stderr.split())


def test_a_forked_child_stays_away_from_the_allocators_lock():
    trace = record(lines_case("fork_while_allocating"), "--memory")
    assert trace.value("SELECT count(DISTINCT pid) FROM slices") == 6
    assert trace.value("SELECT count(DISTINCT pid) FROM tensor_allocations") == 1


class MadeMemory(MadeKineto):
    def __init__(self, in_use=0):
        super().__init__()
        self.in_use = in_use

    def report(self, size, address=None, name="[memory]", reserved=79 * GB):
        self.in_use += size if name == "[memory]" else 0
        totals = {"Total Allocated": self.in_use, "Total Reserved": reserved}
        arguments = {"Device Type": 1, "Device Id": 0, "Bytes": size, "Addr": address, **totals}
        fields = {"cat": "cpu_instant_event", "name": name, "ts": round(self.host_time, 2), "args": arguments}
        self.events.append({"ph": "i", "s": "t", "pid": 9, "tid": 9, **fields})


@pytest.mark.parametrize(
    ("wanted", "reserved", "reason"),
    [
        (30, 62, "more than the device's 85.0 GB"),
        (10, 75, "not in one piece"),
        (18, 70, "spare part was in pieces"),
        (10, 62, "other processes had the rest"),
    ],
)
def test_why_a_gpu_ran_out(wanted, reserved, reason):
    made = MadeMemory(in_use=20 * GB)
    with made.operator("aten::mm"):
        made.report(40 * GB, 1000, reserved=reserved * GB)
        made.kernel()
    with made.operator("aten::softmax"):
        made.report(wanted * GB, name="[OutOfMemory]", reserved=reserved * GB)
    trace = made.trace()
    assert holders(trace) == [("aten::mm", None, 40 * GB, 1), ("(not traced)", None, 20 * GB, None)]
    totals = trace.report("memory")["totals"]
    assert (totals["operator"], totals["reserved_bytes"], totals["device"]) == ("aten::softmax", reserved * GB, 0)
    assert reason in " ".join(trace.analyze("memory").split())


@pytest.mark.parametrize(("then", "size"), [("aten::conv2d", 1), ("aten::mm", 50)])
def test_a_refusal_that_the_program_got_over_leaves_the_peak(then, size):
    made = MadeMemory()
    with made.operator("aten::mm"):
        made.report(40 * GB, 1000)
        made.report(-40 * GB, 1000)
    with made.operator("aten::conv2d"):
        made.report(90 * GB, name="[OutOfMemory]")
    with made.operator(then):
        made.report(size * GB, 2000)
    totals = made.trace().report("memory")["totals"]
    assert (totals["out_of_memory"], totals["refused_bytes"]) == (False, 90 * GB)
    assert holders(made.trace()) == [("aten::mm", None, max(40, size) * GB, 1)]


def test_holders_equal_a_replay_across_tiles():
    chance = random.Random(8)
    made, live, history = MadeMemory(), {}, []
    for _ in range(50_000):
        name = f"op{chance.randrange(5)}"
        with made.operator(name):
            address = chance.randrange(60)
            if address in live:
                made.report(-live.pop(address)[1], address)
            else:
                live[address] = name, chance.randrange(1, 1 << 20)
                made.report(live[address][1], address)
            history.append((round(made.host_time * 1000), made.in_use, tuple(live.values())))
    trace = made.trace()
    for first, last in [(0, 49_999), (100, 200), (30_000, 49_999), (45_000, 45_001)]:
        when, peak, alive = max(history[first : last + 1], key=lambda state: state[1])
        report = trace.report("memory", "--from", f"{history[first][0] + 1}ns", "--to", f"{history[last][0] + 1}ns")
        assert (report["totals"]["peak_bytes"], report["totals"]["peak_ns"]) == (peak, max(when, history[first][0] + 1))
        expected = {name: sum(size for owner, size in alive if owner == name) for name, _ in alive}
        assert {row["name"]: row["bytes"] for row in report["rows"]} == expected


def test_plain_programs_use_their_allocations():
    cuda = record(case("fake_cuda", "everything"), "--cupti", built("tests/fake_cuda/cupti13/libcupti.so.13"))
    assert [(row["bytes_each"], row["allocations"]) for row in cuda.rows("memory")] == [(3000, 1), (500, 1)]
    opencl = record(case("opencl", "buffers"))
    assert [(row["bytes_each"], row["allocations"], row["allocator"]) for row in opencl.rows("memory")] == [
        (65536, 2, "driver")
    ]
