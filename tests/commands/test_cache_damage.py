"""A damaged conversion in the cache is made again."""

import gzip
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from profiler import ROOT, Trace

PAGE_BYTES = 16384


@pytest.fixture
def packed():
    Path("in.gz").write_bytes(gzip.compress((ROOT / "tests/fixtures/h100_graph.v1.profdb").read_bytes(), 1))
    return Trace("in.gz")


def entry():
    [only] = Path("cache/ridgeline").iterdir()
    return only


def rot_last_page_of_work():
    """As a disk would, which leaves the file's times as they were."""
    before = entry().stat()
    with closing(sqlite3.connect(entry())) as database:
        [(root,)] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'work_events'")
    with entry().open("r+b") as file:
        file.seek((root - 1) * PAGE_BYTES + 8)
        file.seek((int.from_bytes(file.read(4), "big") - 1) * PAGE_BYTES)
        file.write(bytes(PAGE_BYTES))
    os.utime(entry(), ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "ask",
    [
        lambda trace: trace.report("kernels"),
        lambda trace: trace.export(),
        lambda trace: trace.analyze("sql", "SELECT id, start_ns FROM kernels", "--format", "csv"),
    ],
)
def test_damage_that_shows_only_when_events_are_read(packed, ask):
    expected = ask(packed)
    rot_last_page_of_work()
    damaged = entry().read_bytes()
    assert ask(packed) == expected
    assert entry().read_bytes() != damaged


def test_a_change_that_no_report_would_notice(packed):
    expected = packed.report("kernels")
    with closing(sqlite3.connect(entry())) as database, database:
        database.execute("UPDATE strings SET text = 'wrong'")
    assert packed.report("kernels") == expected
