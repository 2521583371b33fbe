"""Spools and traces that were cut short, overwritten, or made by another version."""

import os
import random
import shutil
import signal
import sqlite3
import struct
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from profiler import (
    PROF_ANALYZE,
    PROF_RUN,
    ROOT,
    Trace,
    built,
    case,
    fixture_in_current_format,
    lines_case,
    record,
    run,
    shell,
    words,
)
from report_forms import for_trace, report_forms

SEEDS = range(int(os.environ.get("RIDGELINE_DAMAGE_SEEDS", "40")))
OTHER_COMMANDS = [
    ["export", "{trace}", "-fo", "out.json"],
    ["report", "{trace}", "-fo", "out.html"],
    ["summary", "{trace}", "--from", "300ms", "--to", "700ms"],
]
EXTREMES = (0, 1, -1, 255, 2**31 - 1, 2**32, 2**53, 2**62, 2**63 - 1, -(2**63))


def interrupt(*programs):
    """Leaves everything that the programs recorded in the spool, which it returns."""
    script = shell("kill -STOP $PPID; " + len(programs) * "{}; " + "kill -KILL $PPID", *programs)
    cupti = built("tests/fake_cuda/cupti13")
    command = words([PROF_RUN, "-o", "run.profdb", "--memory", "--cupti", cupti, *script])
    assert subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode == -signal.SIGKILL
    [spool] = Path("scratch").glob("ridgeline-*")
    return spool


def of_every_kind():
    return (
        case("fake_cuda", "everything"),
        case("opencl", "shapes"),
        case("nvtx", "awkward_names"),
        lines_case("train", 2),
    )


def recover():
    return run(PROF_ANALYZE, "import", "run.profdb.partial", "--force")


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def committed_bytes(segment):
    return struct.unpack_from("I", segment.read_bytes(), 12)[0]


def require_a_report_or_one_message(result, seed):
    assert result.returncode in (0, 2), (seed, result)
    if result.returncode == 2:
        [message] = result.stderr.splitlines()
        assert "internal error" not in message, (seed, result)
        assert "damaged" in message or "not a Ridgeline trace" in message or "no " in message, (seed, result)


def report(form, trace):
    return run(PROF_ANALYZE, *for_trace(form, trace))


@pytest.mark.parametrize(
    "damage",
    [
        lambda segment: os.truncate(segment, 0),
        lambda segment: os.truncate(segment, 50),
        lambda segment: os.truncate(segment, committed_bytes(segment) // 2),
        lambda segment: overwrite(segment, 0, bytes(4096)),
        lambda segment: overwrite(segment, 0, b"garbage!"),
        lambda segment: overwrite(segment, 8, b"\x63"),
        lambda segment: overwrite(segment, 1000, bytes(500)),
    ],
)
def test_a_damaged_segment_costs_only_its_own_events(damage):
    spool = interrupt(case("opencl", "storm", 5000))
    damage(sorted(spool.glob("*.segment"), key=committed_bytes)[-2])
    assert recover().returncode == 0
    trace = Trace("run.profdb")
    assert trace.warnings()["spool_damaged"] == 1
    assert 0 < trace.totals()["kernels"] + trace.value("SELECT count(*) FROM slices") < 10_000


def test_a_damaged_control_file_is_named_and_nothing_is_deleted():
    spool = interrupt(case("opencl", "storm", 5))
    os.truncate(spool / "control", 20)
    assert "damaged control file" in " ".join(recover().stderr.split())
    assert (Path("run.profdb.partial").exists(), any(spool.glob("*.segment"))) == (True, True)


def test_a_spool_of_another_version_is_left_for_that_version():
    spool = interrupt(case("opencl", "storm", 5))
    original = (spool / "control").read_bytes()
    overwrite(spool / "control", 8, b"\x63")
    result = recover()
    assert (result.returncode, "another version of Ridgeline" in result.stderr) == (2, True)
    (spool / "control").write_bytes(original)
    assert (recover().returncode, Trace("run.profdb").totals()["kernels"]) == (0, 5)


@pytest.mark.parametrize(("size", "cause"), [(0, "empty"), (40_000, "damaged or cut short")])
def test_a_partial_file_that_is_cut_short(size, cause):
    interrupt(case("opencl", "storm", 5))
    os.truncate("run.profdb.partial", size)
    result = recover()
    assert (result.returncode, cause in result.stderr) == (2, True)


@pytest.mark.parametrize("missing_bytes", [1, 2000])
def test_a_trace_that_lacks_part_of_its_last_page(missing_bytes):
    path = record(case("opencl", "storm", 5)).path
    os.truncate(path, path.stat().st_size - missing_bytes)
    result = run(PROF_ANALYZE, path)
    assert (result.returncode, "cut short" in result.stderr) == (2, True)


def test_random_damage_to_a_spool():
    spool = interrupt(*of_every_kind())
    files = {path: path.read_bytes() for path in (Path("run.profdb.partial"), *sorted(spool.glob("[c0-9]*")))}
    for seed in SEEDS:
        chance = random.Random(seed)
        spool.mkdir(exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
        for segment in sorted(spool.glob("*.segment")):
            value = struct.pack("q", chance.choice(EXTREMES))[: chance.choice((1, 4, 8))]
            overwrite(segment, chance.randrange(0, committed_bytes(segment), len(value)), value)
        result = recover()
        assert result.returncode == 0, (seed, result.stderr)
        assert Trace("run.profdb").value("PRAGMA integrity_check") == "ok"
        for form in chance.sample(report_forms() + OTHER_COMMANDS, 4):
            require_a_report_or_one_message(report(form, "run.profdb"), seed)


def change_a_cell(path, chance):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        table = chance.choice([name for name in tables if database.execute(f"SELECT 1 FROM {name}").fetchone()])
        column = chance.choice(database.execute(f"SELECT name FROM pragma_table_info('{table}')").fetchall())[0]
        old = chance.choice(database.execute(f'SELECT "{column}" FROM {table}').fetchall())[0]
        new = chance.choice((*EXTREMES, None, "text"))
        if isinstance(old, bytes):
            place = chance.randrange(len(old) + 1)
            new = old[:place] + chance.choice((b"", 9 * b"\xff" + b"\x01", chance.randbytes(1))) + old[place + 1 :]
        with suppress(sqlite3.IntegrityError):
            database.execute(f'UPDATE OR IGNORE {table} SET "{column}" = ? WHERE "{column}" IS ?', (new, old))


@pytest.mark.parametrize("seed", range(12))
def test_damaged_steps_are_refused_or_harmless(seed):
    shutil.copy(fixture_in_current_format(), "damaged.profdb")
    chance = random.Random(seed)
    with closing(sqlite3.connect("damaged.profdb", isolation_level=None)) as database:
        for number, records in database.execute("SELECT rowid, records FROM step_blocks").fetchall():
            damaged = bytearray(records)
            for _ in range(1 + seed % 4):
                damaged[chance.randrange(len(damaged))] = chance.randrange(256)
            database.execute("UPDATE step_blocks SET records = ? WHERE rowid = ?", (damaged, number))
    for name in ("summary", "steps"):
        result = report([name, "{trace}"], "damaged.profdb")
        assert result.returncode == 0 or (result.returncode, "damaged" in result.stderr) == (2, True)


@pytest.mark.parametrize("name", ["summary", "advice"])
def test_a_launch_on_a_lane_that_is_missing(name):
    shutil.copy(fixture_in_current_format(), "damaged.profdb")
    with closing(sqlite3.connect("damaged.profdb", isolation_level=None)) as database:
        database.execute("UPDATE work_events SET launch_lane = 1000000000")
    result = report([name, "{trace}"], "damaged.profdb")
    assert (result.returncode, "damaged or cut short (it refers to things that are missing)" in result.stderr) == (
        2,
        True,
    )


def test_random_damage_to_a_trace():
    programs = of_every_kind()
    recorded = record(shell(len(programs) * "{}; ", *programs), "--memory", "--cupti", built("tests/fake_cuda/cupti13"))
    traces = (recorded.path, fixture_in_current_format(), ROOT / "tests/fixtures/h100_graph.v1.profdb")
    damaged = Path("damaged.profdb")
    for seed in SEEDS:
        chance = random.Random(seed)
        shutil.copy(chance.choice(traces), damaged)
        if seed % 4 == 0:
            overwrite(damaged, chance.randrange(damaged.stat().st_size), chance.randbytes(4096))
        else:
            change_a_cell(damaged, chance)
        for form in report_forms() + OTHER_COMMANDS:
            require_a_report_or_one_message(report(form, damaged), seed)


def test_the_forms_that_are_damaged_are_those_of_the_registry():
    forms = [" ".join(for_trace(form, "T")) for form in report_forms()]
    assert {"summary T", "ops T --by module", "ops T --tree", "explain T 1", "diff T T", "devices T"} <= set(forms)
