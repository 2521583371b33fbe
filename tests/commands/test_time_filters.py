"""Ranges of time that tile a run add up to the whole, in every report that takes them."""

import itertools
import json
import os
import random
import re
from collections import Counter

import pytest

from made_kineto import MadeKineto, bf16, f32
from profiler import PROF_ANALYZE, run

SEEDS = range(int(os.environ.get("RIDGELINE_FILTER_SEEDS", "5")))
STEPS = 6
STREAMS = (7, 8, 9)


class MadeStreams(MadeKineto):
    """Times are microseconds. Each stream runs its work in order, and they lag by different amounts."""

    def __init__(self, seed):
        super().__init__()
        self.chance = random.Random(seed)
        self.free = dict.fromkeys(STREAMS, 0)
        self.held = 0
        self.step_starts = []
        for step in range(STEPS):
            self.step(step)

    def launch(self, name, category="kernel", **more):
        stream = self.chance.choice(STREAMS)
        launch = {"correlation": len(self.events) + 1}
        call = "cudaLaunchKernel" if category == "kernel" else "cudaMemcpyAsync"
        self.add("cuda_runtime", call, round(self.host_time, 2), 2, launch)
        self.host_time += self.chance.choice((3, 3, 40))
        starts_early = category == "kernel" and self.chance.random() < 0.2
        start = round(max(self.free[stream] - 5 * starts_early, self.host_time), 2)
        length = self.chance.randrange(10, 30 * (stream - 5))
        shape = {"grid": [2000, 1, 1], "block": [128, 1, 1]} if category == "kernel" else {}
        self.add(category, name, start, length, {**launch, "device": 0, "stream": stream, **shape, **more}, 0, stream)
        self.free[stream] = start + length

    def product(self):
        side = self.chance.choice((1024, 2048))
        with self.operator("aten::mm", bf16(side, side), bf16(side, side)):
            if self.chance.random() < 0.5:
                with self.operator("aten::fill_", f32(64), 0):
                    self.launch("fill")
            for _ in range(self.chance.randrange(1, 4)):
                self.launch("gemm")

    def unmodelled(self):
        start = self.host_time
        self.host_time += 0.01
        with self.operator("mine::cell", f32(8)):
            self.launch("cell")
            self.product()
            self.launch("cell")
        self.host_time += 0.01
        self.add("python_function", "nn.Module: Cell_0", round(start, 2), round(self.host_time - start, 2), {})

    def collective(self):
        with self.operator("c10d::allreduce_", (f32(1000),)):
            self.launch("ncclDevKernel_AllReduce")

    def upload(self):
        with self.operator("aten::copy_", f32(100), f32(100)):
            size = self.chance.randrange(-self.held // 2, 1000)
            self.held += size
            taken = {
                "Device Type": 1,
                "Device Id": 0,
                "Addr": len(self.events),
                "Bytes": size,
                "Total Allocated": self.held,
            }
            self.events.append({"ph": "i", "name": "[memory]", "pid": 9, "tid": 9, "ts": self.host_time, "args": taken})
            self.launch("Memcpy HtoD (Pinned -> Device)", "gpu_memcpy", bytes=400)

    def step(self, number):
        start = self.host_time
        self.step_starts.append(round(1000 * start))
        parts = [self.product, self.product, self.unmodelled, self.collective, self.upload, lambda: self.launch("bare")]
        for part in self.chance.sample(2 * parts, 12):
            part()
        end = round(max(self.host_time, *self.free.values())) + 2
        self.add("cuda_runtime", "cudaDeviceSynchronize", round(self.host_time, 2), round(end - self.host_time, 2), {})
        self.host_time = end + 1
        self.add("user_annotation", f"ProfilerStep#{number}", start, self.host_time - start, {})


# For each report: the keys that tell its rows apart, and those that add up.
SUMS = {
    "summary": ("name", "calls total_ns"),
    "kernels": ("name", "calls total_ns"),
    "launches": ("name", "calls joined_calls launch_ns delay_ns queue_ns total_ns"),
    "copies": ("direction memory", "calls bytes total_ns"),
    "api": ("name", "calls total_ns"),
    "ranges": ("name", "calls host_ns gpu_calls gpu_ns"),
    "devices": ("device", "busy_ns"),
    "ops": ("name", "calls cpu_total_ns self_cpu_ns gpu_total_ns self_gpu_ns"),
    "ops --by shape": ("name shapes", "calls self_cpu_ns self_gpu_ns"),
    "modules": ("module", "calls self_gpu_ns gpu_total_ns flops"),
    "ops --tree --limit 0": ("kind", ""),
    "ops --list": ("start_ns stream", "duration_ns"),
    "roofline": ("name shapes basis", "calls gpu_ns kernel_ns waiting_ns flops bytes"),
    "roofline --work bare:flops=threads": ("name basis", "calls gpu_ns flops"),
    "explain gemm": ("name operator shapes", "calls total_ns"),
    "ranks": ("rank", "kernel_ns compute_ns communication_ns exposed_ns"),
}
TOTALS = {
    "summary": "wall_ns kernels kernel_ns memcpys memcpy_bytes memcpy_ns gpu_busy_ns waiting_ns communication_bound_ns",
    "roofline": "kernel_ns covered_ns",
}


def tiles(cuts):
    edges = [None, *sorted(cuts), None]
    return [
        [*(["--from", f"{start}ns"] if start else []), *(["--to", f"{end}ns"] if end else [])]
        for start, end in itertools.pairwise(edges)
    ]


def limits_of(options):
    limits = dict(zip(options[::2], (int(text[:-2]) for text in options[1::2]), strict=True))
    return limits.get("--from", 0), limits.get("--to", 1e18)


@pytest.fixture(params=SEEDS)
def made(request):
    return MadeStreams(request.param)


def anywhere(made):
    """Three moments at random, and two exactly at the start and the end of a kernel."""
    kernel = made.chance.choice([event for event in made.events if event["name"] == "gemm"])
    edges = {round(1000 * kernel["ts"]), round(1000 * (kernel["ts"] + kernel["dur"]))}
    return tiles(edges | set(made.chance.sample(range(1, 1000 * made.host_time), 3)))


def sums(trace, report, options):
    command, *more = report.split()
    result = run(PROF_ANALYZE, command, trace.path, *more, *options, "--format", "json")
    if command == "explain" and "no kernel" in result.stderr:
        return Counter()
    assert result.returncode == 0, result.stderr
    output = json.loads(result.stdout)
    identity, amounts = SUMS[report]
    found = Counter({key: output["totals"][key] for key in TOTALS.get(report, "").split()})
    for row in output["rows"]:
        # An operator that the time cuts is in one range and its kernels in several, so only those add up in a tree.
        for key in amounts.split() or ["calls", "gpu_total_ns"] * (row["kind"] == "kernel"):
            found[str([row[name] for name in identity.split()]), key] += row[key] or 0
    return +found


def test_counts_and_times_add_up(made):
    trace, parts = made.trace(), anywhere(made)
    for report in SUMS:
        whole = sums(trace, report, [])
        assert whole, report
        assert sum((sums(trace, report, part) for part in parts), Counter()) == whole, report


def test_a_range_has_whole_calls_and_so_their_rates(made):
    trace = made.trace()
    calls = trace.rows("sql", "SELECT gpu_ns, gpu_start_ns FROM slices WHERE name = 'aten::mm'")
    assert calls
    for part in anywhere(made):
        first, last = limits_of(part)
        inside = [call for call in calls if first <= call["gpu_start_ns"] < last]
        rows = [row for row in trace.rows("roofline", *part) if row["name"] == "aten::mm"]
        assert sum(row["calls"] for row in rows) == len(inside)
        assert sum(row["gpu_ns"] + row["waiting_ns"] for row in rows) == sum(call["gpu_ns"] for call in inside)


def test_an_export_has_the_work_that_runs_in_its_time(made):
    trace = made.trace()

    def work_in(*options):
        events = trace.export(*options)["traceEvents"]
        work = (event for event in events if event.get("cat") in ("kernel", "gpu_memcpy"))
        return {(event["args"]["stream"], round(1000 * event["ts"]), round(1000 * event["dur"])) for event in work}

    whole = work_in()
    for part in anywhere(made):
        first, last = limits_of(part)
        assert work_in(*part) == {(tid, start, ns) for tid, start, ns in whole if start < last and start + ns > first}


def test_the_peak_of_memory_is_the_highest_of_the_parts(made):
    trace = made.trace()
    peaks = [trace.report("memory", *part)["totals"]["peak_bytes"] or 0 for part in anywhere(made)]
    assert max(peaks) == trace.report("memory")["totals"]["peak_bytes"] > 0


def test_steps_add_up_when_the_ranges_meet_between_them(made):
    trace = made.trace()
    parts = tiles(made.chance.sample(made.step_starts[2:-1:2], 2))
    keys = ("start_ns", "span_ns", "compute_ns", "communication_ns", "copy_ns", "idle_ns", "launches")

    def steps_in(*options):
        return [[row[key] for key in keys] for row in trace.rows("steps", *options)]

    assert len(steps_in()) == STEPS
    assert [step for part in parts for step in steps_in(*part)] == steps_in()
    for part in parts:
        steps = trace.report("steps", *part)
        assert trace.report("advice", *part)["totals"].items() >= steps["totals"].items()
        compared = trace.report("diff", trace.path, *part)["totals"]
        assert (compared["verdict"], compared["before_steps"]) == (
            "same",
            sum(not row["warmup"] for row in steps["rows"]),
        )


def test_no_report_with_a_time_filter_is_left_out_here():
    commands = re.findall(
        r"^  (\w+) {2,}", run(PROF_ANALYZE, "--help").stdout.partition("Subcommands")[2], re.MULTILINE
    )
    filtered = {command for command in commands if "--from" in run(PROF_ANALYZE, command, "--help").stdout}
    of_steps = {"steps", "advice", "idle", "critical", "diff"}
    assert filtered == {report.split()[0] for report in SUMS} | of_steps | {"export", "memory"}
