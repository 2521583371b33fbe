"""The stopwatch with which each program in this folder times its own steps."""

import json
import statistics
import time
from contextlib import contextmanager


class Clock:
    """Wall-clock step times. Read a step's result back to the host before it ends, or a GPU's work is missed."""

    def __init__(self, with_loading=False):
        """With loading, a step lasts from the end of the one before it, so that it holds the wait for its batch."""
        self.with_loading = with_loading
        self.times_ms = []
        self.started = 0.0

    def start(self):
        if not (self.with_loading and self.times_ms):
            self.started = time.perf_counter()

    def stop(self):
        now = time.perf_counter()
        self.times_ms.append((now - self.started) * 1000)
        self.started = now

    @contextmanager
    def step(self):
        self.start()
        yield
        self.stop()

    def report(self, **more):
        median_ms = round(statistics.median(self.times_ms), 3)
        print(json.dumps({"steps": len(self.times_ms), "recorded_ms": median_ms, **more}))
