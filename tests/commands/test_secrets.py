"""Tokens and passwords reach no file and no report."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from profiler import PROF_ANALYZE, PROF_RUN, ROOT, Trace, case, leftovers, record, recording, run, shell, wait_until

GIVEN = "serve --api-key MadeUp1 --db=postgres://me:MadeUp2@localhost/x --epochs 3"
SHOWN = "serve --api-key REDACTED --db=postgres://me:REDACTED@localhost/x --epochs 3"


def files_with_secrets():
    return [str(path) for path in Path().rglob("*") if path.is_file() and b"MadeUp" in path.read_bytes()]


def test_the_program_gets_its_secrets_and_the_trace_does_not():
    trace = record(["env", "HF_TOKEN=MadeUp0", "sh", "-c", f"echo $HF_TOKEN {GIVEN}"])
    assert trace.result.stdout == f"MadeUp0 {GIVEN}\n"
    assert trace.value("SELECT command FROM trace") == f"env HF_TOKEN=REDACTED sh -c 'echo $HF_TOKEN {SHOWN}'"
    assert ("MadeUp" in trace.result.stderr, files_with_secrets()) == (False, [])


def test_nor_do_the_partial_file_and_the_spool():
    retitled = shell("exec -a 'worker --token MadeUp3' {}", case("nvtx", "ticks", 5))[2]
    with recording(["bash", "-c", retitled]):
        wait_until(lambda: list(Path("scratch").glob("*/*.segment")))
        assert (Path("run.profdb.partial").exists(), files_with_secrets()) == (True, [])
    assert Trace("run.profdb").value("SELECT name FROM processes") == "worker"


@pytest.mark.parametrize(
    "arguments",
    [["HF_TOKEN=MadeUp", "true"], [GIVEN], ["serve --token MadeUp"], ["--token=MadeUp", "true"]],
)
def test_a_mistyped_command_is_not_repeated_with_its_secrets(arguments):
    result = run(PROF_RUN, *arguments)
    assert ("REDACTED" in result.stderr, "MadeUp" in result.stderr) == (True, False), result.stderr


def test_a_secret_does_not_name_the_trace():
    run(PROF_RUN, "true", "https://localhost/get?token=MadeUp&file=a.py")
    assert leftovers() == ["true.profdb"]


def test_an_older_trace_is_shown_without_its_secrets_and_stays_as_it_is():
    old = Trace("old.profdb")
    run(PROF_ANALYZE, "import", ROOT / "tests/fixtures/h100_graph.v1.profdb", "-o", old.path)
    with closing(sqlite3.connect(old.path)) as database, database:
        database.execute("UPDATE meta SET value = ? WHERE key = 'command'", [GIVEN])
        database.execute("UPDATE process_list SET name = ?", [GIVEN])
        database.execute("INSERT INTO strings VALUES (100000, ?)", [json.dumps({"cmd": GIVEN})])
        database.execute("UPDATE work_events SET arguments = 100000")
    before = old.path.read_bytes()
    assert old.totals()["command"] == SHOWN
    assert "MadeUp" not in old.analyze("summary")
    for query in (
        "SELECT substr(command, 1) AS text FROM trace",
        "SELECT value AS text FROM meta WHERE key = 'command'",
        "SELECT name AS text FROM processes",
        "SELECT DISTINCT json_extract(arguments, '$.cmd') AS text FROM kernels",
    ):
        assert old.rows("sql", query) == [{"text": SHOWN}]
    assert SHOWN in json.dumps(old.export())
    assert run(PROF_ANALYZE, "import", old.path, "-o", "new.profdb").returncode == 0
    assert (files_with_secrets(), old.path.read_bytes()) == (["old.profdb"], before)


def test_an_imported_files_commands_and_environment_are_redacted():
    arguments = {"command_line": GIVEN, "env": {"WANDB_API_KEY": "MadeUp4", "HOME": "/home/me"}, "token": "7f"}
    events = [
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": GIVEN}},
        {"ph": "M", "name": "process_labels", "pid": 1, "args": {"labels": "https://localhost/?token=MadeUp5"}},
        {"ph": "X", "name": "job", "pid": 1, "tid": 1, "ts": 1, "dur": 1, "args": arguments},
    ]
    job = {"rank": 0, "init_method": "redis://:MadeUp6@localhost"}
    Path("in.json").write_text(json.dumps({"distributedInfo": job, "traceEvents": events}))
    [row] = Trace("in.json").rows("sql", "SELECT arguments, (SELECT name FROM processes) AS process FROM slices")
    environment = {"WANDB_API_KEY": "REDACTED", "HOME": "/home/me"}
    assert json.loads(row["arguments"]) == {"command_line": SHOWN, "env": environment, "token": "7f"}
    Trace("in.json").export()
    assert (row["process"], files_with_secrets()) == (SHOWN, ["in.json"])
