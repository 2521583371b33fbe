"""What a report returns."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from subprocess import CompletedProcess
from typing import TYPE_CHECKING, Any

from ridgeline._commands import Error, message_in, run

if TYPE_CHECKING:
    import pandas


class Result:
    """A report, with the keys of `prof-analyze --format json`.

    It prints as it does in a terminal, and shows as tables and charts in a notebook.
    """

    def __init__(
        self,
        report: str,
        flags: Sequence[str],
        operands: Sequence[str],
        *,
        checks: Sequence[Callable[[], None]] = (),
        holding: object = None,
    ) -> None:
        self._command = [report, *flags, "--", *operands]
        # Each form reads the files again, so they must be the same, and be kept in being.
        self._checks, self._holding = checks, holding
        done = self._in_form("json")
        #: All of the JSON. A summary also has `step`, `ledger` and `advice`.
        self.data: dict[str, Any] = json.loads(done.stdout)
        #: Why a diff with `fail_above` does not pass; None if it does.
        self.failed_gate: str | None = message_in(done) if done.returncode != 0 else None

    @property
    def rows(self) -> list[dict[str, Any]]:
        return list(self.data["rows"])

    @property
    def totals(self) -> dict[str, Any]:
        return dict(self.data.get("totals", {}))

    @property
    def warnings(self) -> list[dict[str, Any]]:
        return list(self.data["warnings"])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def to_pandas(self) -> "pandas.DataFrame":
        try:
            import pandas
        except ImportError as missing:
            raise Error("to_pandas needs pandas. Run `pip install pandas`, or use .rows.") from missing
        return pandas.DataFrame(self.rows)

    def to_markdown(self) -> str:
        return self._in_form("markdown").stdout

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._in_form("html").stdout

    @cached_property
    def _text(self) -> str:
        return self._in_form("text").stdout.rstrip("\n")

    def _in_form(self, form: str) -> CompletedProcess[str]:
        for check in self._checks:
            check()
        report, *rest = self._command
        return run("prof-analyze", report, "--format", form, *rest)
