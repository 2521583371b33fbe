"""`ranks` for a job of many traces, on one machine or on a Dask cluster."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ridgeline._commands import AnyPath, Error, Option, flags_of, run
from ridgeline._result import Result

if TYPE_CHECKING:
    from distributed import Client


def ranks(traces: Iterable[AnyPath], client: "Client | None" = None, **options: Option) -> Result:
    """Which rank waits for which, from a trace for each rank or host.

    With a Dask client, its workers read a trace each. They need this package, and the traces at the same paths.
    """
    paths = [os.path.abspath(trace) for trace in ([traces] if isinstance(traces, str | os.PathLike) else traces)]
    if client is None:
        reading = flags_of({name: options.pop(name, None) for name in ("all_steps", "from_", "to")})
        results = [_result_of(*paths, flags=reading)]
    elif options.keys() & {"from_", "to"}:
        raise Error("a time counts from the start of the earliest trace, which no worker knows. Leave out the client.")
    else:
        reading = flags_of({"all_steps": options.pop("all_steps", True)})
        results = client.gather(client.map(_result_of, paths, flags=reading, pure=False))
    scratch = tempfile.TemporaryDirectory()
    saved = []
    for number, result in enumerate(results):
        saved.append(os.path.join(scratch.name, f"{number}.ranks.json"))
        Path(saved[-1]).write_bytes(result)
    return Result("ranks", flags_of(options), saved, holding=scratch)


def _result_of(*traces: str, flags: list[str]) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "some.ranks.json")
        run("prof-analyze", "ranks", *flags, "-o", str(saved), "--", *traces)
        return saved.read_bytes()
