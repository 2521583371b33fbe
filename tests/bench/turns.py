"""Jobs that run in processes of their own, and take turns on the GPU.

Processes differ in speed for as long as they live, so a comparison needs several of each kind.
A job is one of real_jobs.py or torch_models.py in shared/workloads, with its arguments joined by "+", or `lora_train`.
"""

import contextlib
import itertools
import json
import os
import statistics
import subprocess
import sys
import time

from harness import PROF_ANALYZE, SHARED, interleaved

FEWEST_STEPS_A_TURN = 4


def lora_train(real_jobs):
    """A fine-tune as PEFT's guides set it up: adapters on every linear layer, and gradient checkpointing."""
    import peft

    model = real_jobs.llama(12).bfloat16()
    model.config.use_cache = False
    model.gradient_checkpointing_enable(gradient_checkpointing_kwargs={"use_reentrant": False})
    model = peft.get_peft_model(model, peft.LoraConfig(r=16, lora_dropout=0.05, target_modules="all-linear"))
    return real_jobs.trainer(model.train(), real_jobs.language_loss(2, 512), amp=True)


def make_step(job, stamps):
    """Each of its steps adds a time to `stamps`. In generation those are its passes."""
    sys.path.insert(0, str(SHARED / "workloads"))
    name, *_ = sys.argv[1:] = job.split("+")
    import real_jobs

    if name == "llama_generate":
        from transformers import LlamaForCausalLM

        call = LlamaForCausalLM.__call__
        LlamaForCausalLM.__call__ = lambda model, **inputs: (stamps.append(time.time()), call(model, **inputs))[1]
        return real_jobs.JOBS[name][0]()
    if name in real_jobs.JOBS:
        step = real_jobs.JOBS[name][0]()
    elif name == "lora_train":
        step = lora_train(real_jobs)
    else:
        import torch_models

        step = torch_models.WORKLOADS[name]("cuda")
    return lambda: (stamps.append(time.time()), step())


def serve_turns(job, profiler=None):
    """Each line of input is a number of seconds, and gets the times of the steps in them."""
    stamps = []
    step = make_step(job, stamps)
    torch = sys.modules.get("torch")
    for line in sys.stdin:
        stamps.clear()
        while len(stamps) < FEWEST_STEPS_A_TURN or stamps[-1] < stamps[0] + float(line):
            step()
            if torch:
                torch.cuda.synchronize()
        if profiler == "torch.profiler":
            profiler = torch.profiler.profile(record_shapes=True)
            profiler.start()
        print(json.dumps(stamps), flush=True)
    if profiler:
        # Stopping it takes seconds, and is not what is measured.
        os._exit(0)


@contextlib.contextmanager
def workers():
    """Gives a function that starts a worker. All end together, since each takes seconds to."""
    started = []

    def start(job, *launcher, under_torch_profiler=False):
        command = [*launcher, sys.executable, __file__, job, *(["torch.profiler"] if under_torch_profiler else [])]
        started.append(subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        return started[-1]

    try:
        yield start
    finally:
        for process in started:
            process.stdin.close()
        for process in started:
            process.wait()


def ask(processes, seconds):
    for process in processes:
        print(seconds, file=process.stdin, flush=True)
    return [json.loads(process.stdout.readline()) for process in processes]


def median_ms(stamps):
    return 1000 * statistics.median(later - earlier for earlier, later in itertools.pairwise(stamps))


def take_turns(kinds, rounds, seconds):
    """From the named lists of workers, the median step of each turn of each kind."""
    everyone = [each for team in itertools.zip_longest(*kinds.values()) for each in team if each]
    times = interleaved({each: lambda each=each: median_ms(*ask([each], seconds)) for each in everyone}, rounds)
    return {name: [ms for each in processes for ms in times[each]] for name, processes in kinds.items()}


def report(*arguments):
    return json.loads(subprocess.check_output([PROF_ANALYZE, *arguments, "--format", "json"]))


if __name__ == "__main__":
    serve_turns(*sys.argv[1:])
