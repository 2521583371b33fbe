"""The stopwatch with which each program in this folder times its own steps."""

import json
import statistics
import time
from contextlib import contextmanager


class Clock:
    """Wall-clock step times. Read a step's result back to the host before it ends, or a GPU's work is missed."""

    def __init__(self):
        self.times_ms = []
        self.started = 0.0

    def start(self):
        self.started = time.perf_counter()

    def stop(self):
        self.times_ms.append((time.perf_counter() - self.started) * 1000)

    @contextmanager
    def step(self):
        self.start()
        yield
        self.stop()

    def report(self):
        print(json.dumps({"steps": len(self.times_ms), "recorded_ms": round(statistics.median(self.times_ms), 3)}))
