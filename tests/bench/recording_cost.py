"""What a plain recording adds to a step, beside torch.profiler, and how near the estimate of the bare step is.

Usage: tests/bench/recording_cost.py FOLDER [JOB...]
FOLDER gets the traces. turns.py says what a JOB is.
"""

import statistics
import sys
from pathlib import Path

from harness import PROF_RUN, with_quartiles
from turns import ask, report, take_turns, workers

# The most that we may add, of what torch.profiler with shapes adds.
TARGETS = {"lenet": 0.5, "gpt_micro": 0.5, "llama_generate": 0.55, "lora_train": 0.55}
# The jobs of a group start together, and fit an H200. Each has its processes of each kind, and its rounds.
GROUPS = (
    {"lenet": (3, 10), "gpt_micro": (3, 8), "vgg16": (2, 6), "small_matmul": (2, 6)},
    {"llama_generate": (3, 6), "lora_train": (2, 4)},
    {"lstm_train": (2, 4), "gpt_small": (2, 4), "moe_train": (1, 4), "convnext_train": (1, 3), "python_bound": (2, 4)},
    {"llama_train+sdpa": (1, 3), "fsdp_train": (1, 3), "jax_train": (2, 5), "flex_attention": (1, 3)}
    | dict.fromkeys(["triton_kernels", "cupy_solver", "conv_bf16", "pointwise", "pointwise_graph"], (1, 3)),
)
SECONDS_A_TURN = 0.05
BUSY_SHARE_OF_GPU_BOUND = 0.9


def trace_of(folder, job, number):
    return Path(folder, f"{job}-{number}.profdb")


def start_kinds(start, folder, job, count):
    kinds = {
        "bare": [start(job) for _ in range(count)],
        "recorded": [start(job, PROF_RUN, "-qf", "-o", trace_of(folder, job, i), "--") for i in range(count)],
    }
    if job in TARGETS:
        kinds["torch.profiler"] = [start(job, under_torch_profiler=True) for _ in range(count)]
    return kinds


def print_costs(job, times):
    print(f"{job}:", "; ".join(f"{with_quartiles(each, 3)} ms {kind}" for kind, each in times.items()))
    if job in TARGETS:
        bare, ours, theirs = map(statistics.median, times.values())
        print(f"  we add {(ours - bare) / (theirs - bare):.2f} of what torch.profiler adds (target {TARGETS[job]})")


def print_estimate(bare_ms, traces):
    reports = [report("steps", trace) for trace in traces]
    recorded, estimate = (
        statistics.median(each["totals"][key] for each in reports) / 1e6 for key in ("median_ns", "unrecorded_step_ns")
    )
    gpu = statistics.median(row["span_ns"] - row["idle_ns"] for row in reports[0]["rows"]) / 1e6
    target = 5 if gpu >= BUSY_SHARE_OF_GPU_BOUND * bare_ms else 10
    print(f"  {recorded:.3f} ms in the trace, and {estimate:.3f} estimated without it:", end=" ")
    print(f"{estimate / bare_ms - 1:+.1%} (target {target}%)", flush=True)


def measure(folder, group):
    with workers() as start:
        teams = {job: start_kinds(start, folder, job, count) for job, (count, _) in group.items()}
        ask([process for kinds in teams.values() for processes in kinds.values() for process in processes], 0)
        times = {job: take_turns(teams[job], rounds, SECONDS_A_TURN) for job, (_, rounds) in group.items()}
    for job, (count, _) in group.items():
        print_costs(job, times[job])
        print_estimate(statistics.median(times[job]["bare"]), [trace_of(folder, job, i) for i in range(count)])


def main(folder, *jobs):
    for group in GROUPS:
        measure(folder, {job: plan for job, plan in group.items() if job in jobs or not jobs})


if __name__ == "__main__":
    main(*sys.argv[1:])
