"""A trace, with a method for each report."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path

from ridgeline._commands import AnyPath, Error, Option, flags_of, run
from ridgeline._result import Result


class IncompleteTrace(UserWarning):
    """Events were lost, so a report's figures may be too low."""


class Trace:
    """Keyword arguments are the options of `prof-analyze`: `limit=5`, `all_steps=True`, `from_="1.5s"`."""

    def __init__(self, path: AnyPath) -> None:
        self.path = Path(os.path.abspath(path))
        # Any query imports the file if it must, and tells what is wrong with it.
        self._opened = self._read_times()
        for warning in self._opened.warnings:
            if warning["is_loss"]:
                warnings.warn(f"{self.path.name}: {warning['message']}", IncompleteTrace, stacklevel=3)

    def summary(self, **options: Option) -> Result:
        """Where a step's time goes, and what to fix first."""
        return self._report("summary", options)

    def steps(self, **options: Option) -> Result:
        """Every step, and the phases of the run."""
        return self._report("steps", options)

    def advice(self, **options: Option) -> Result:
        """What to change, and what it would save."""
        return self._report("advice", options)

    def idle(self, **options: Option) -> Result:
        """The functions, lines and operators that the GPU waited for."""
        return self._report("idle", options)

    def critical(self, **options: Option) -> Result:
        """What decides how long a step takes. `faster="aten::mm=2"` predicts a change."""
        return self._report("critical", options)

    def kernels(self, **options: Option) -> Result:
        """GPU time for each kernel."""
        return self._report("kernels", options)

    def ops(self, **options: Option) -> Result:
        """CPU and GPU time for each operator, or with `by="shape"`, `"source"` or `"module"`."""
        return self._report("ops", options)

    def modules(self, **options: Option) -> Result:
        """GPU time and FLOPs in each module of the model."""
        return self._report("modules", options)

    def roofline(self, **options: Option) -> Result:
        """What bounds each operator and kernel, and how near it comes."""
        return self._report("roofline", options)

    def memory(self, **options: Option) -> Result:
        """The peak of memory, and what held it."""
        return self._report("memory", options)

    def copies(self, **options: Option) -> Result:
        """Copies by direction and kind of memory."""
        return self._report("copies", options)

    def launches(self, **options: Option) -> Result:
        """What launching each kernel costs."""
        return self._report("launches", options)

    def api(self, **options: Option) -> Result:
        """Time in each API call."""
        return self._report("api", options)

    def ranges(self, **options: Option) -> Result:
        """Time in each of the program's own ranges."""
        return self._report("ranges", options)

    def ranks(self, **options: Option) -> Result:
        """Which rank waits for which."""
        return self._report("ranks", options)

    def devices(self, **options: Option) -> Result:
        """The devices, and their roofs."""
        return self._report("devices", options)

    def explain(self, kernel: str | int, **options: Option) -> Result:
        """A kernel in plain words. Give its name, a regular expression, or its row's number in `kernels`."""
        return self._report("explain", options, str(kernel))

    def diff(self, later: "Trace | AnyPath | None" = None, /, **options: Option) -> Result:
        """What changed from this trace to a later one, or between the parts that `before` and `after` name."""
        return self._report("diff", options, later=later)

    def sql(self, query: str, **options: Option) -> Result:
        """A query on the trace's views."""
        return self._report("sql", options, query)

    def report(self, output: AnyPath, later: "Trace | AnyPath | None" = None, **options: Option) -> Path:
        """Writes one HTML page. With a later trace, the page is about that one, and begins with what changed."""
        return self._write("report", output, options, later)

    def export(self, output: AnyPath, **options: Option) -> Path:
        """Writes a Chrome trace, or folded stacks if the name ends in .folded."""
        return self._write("export", output, options)

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"ridgeline.open({str(self.path)!r})"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _read_times(self) -> Result:
        return Result("sql", [], [str(self.path), "SELECT origin_unix_ns, start_ns, end_ns FROM trace"])

    def _require_same_run(self) -> None:
        if self._read_times().rows != self._opened.rows:
            raise Error(
                f"{self.path} has changed since it was opened. Open it again. To compare runs, give each its own name."
            )

    def _with(self, later: AnyPath | None) -> "list[Trace]":
        return [self] if later is None else [self, later if isinstance(later, Trace) else Trace(later)]

    def _report(self, name: str, options: Mapping[str, Option], *operands: str, later: AnyPath | None = None) -> Result:
        traces = self._with(later)
        checks = [trace._require_same_run for trace in traces]
        return Result(name, flags_of(options), [*map(os.fspath, traces), *operands], checks=checks)

    def _write(
        self, command: str, output: AnyPath, options: Mapping[str, Option], later: AnyPath | None = None
    ) -> Path:
        traces = self._with(later)
        for trace in traces:
            trace._require_same_run()
        run("prof-analyze", command, *flags_of({**options, "output": output}), "--", *map(os.fspath, traces))
        return Path(output)


def open(path: AnyPath) -> Trace:
    """Anything that prof-analyze reads: a .profdb, another profiler's trace, or a folder with one for each rank."""
    return Trace(path)
