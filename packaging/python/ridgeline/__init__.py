"""Ridgeline's profiler and reports, from Python.

trace = ridgeline.record(["python", "train.py"])
print(trace.advice())
trace.ops(by="shape").to_pandas()
"""

from ridgeline._cluster import ranks
from ridgeline._commands import Error
from ridgeline._notebook import load_ipython_extension
from ridgeline._recording import ProgramFailed, Window, capture, record
from ridgeline._result import Result
from ridgeline._trace import IncompleteTrace, Trace, open

__all__ = [
    "Error",
    "IncompleteTrace",
    "ProgramFailed",
    "Result",
    "Trace",
    "Window",
    "capture",
    "load_ipython_extension",
    "open",
    "ranks",
    "record",
]
