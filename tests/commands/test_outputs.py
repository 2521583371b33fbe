"""What outputs may replace, who may read them, and what an interruption leaves."""

import gzip
import os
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
    TIMEOUT_S,
    Trace,
    case,
    leftovers,
    record,
    recording,
    run,
    wait_until,
    words,
)

SOURCE = Path("in.profdb")
# Each is followed by its output's name.
WRITERS = {
    "out.profdb": [PROF_ANALYZE, "import", SOURCE, "--force", "-o"],
    "out.json.gz": [PROF_ANALYZE, "export", SOURCE, "--force", "-o"],
    "out.ranks.json": [PROF_ANALYZE, "ranks", SOURCE, "--force", "-o"],
    "out.svg": [PROF_ANALYZE, "roofline", SOURCE, "--work", "*: flops=1e9; bytes=1e9", "--svg"],
}


@pytest.fixture(autouse=True)
def source(own_folder):
    before = os.umask(0o022)
    # Imported, so that it is read as it is rather than through the cache.
    run(PROF_ANALYZE, "import", ROOT / "tests/fixtures/h100_graph.v1.profdb", "-o", SOURCE)
    SOURCE.chmod(0o644)
    yield
    os.umask(before)


def mode_of(path):
    return Path(path).stat().st_mode & 0o777


def write(name):
    result = run(*WRITERS[name], name)
    assert result.returncode == 0, result.stderr
    return mode_of(name)


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_is_as_private_as_what_it_replaces_and_what_it_is_made_from(name):
    assert write(name) == 0o644
    for mode in (0o600, 0o640, 0o664):
        Path(name).chmod(mode)
        assert write(name) == mode
    SOURCE.chmod(0o640)
    assert write(name) == 0o660
    Path(name).unlink()
    SOURCE.chmod(0o600)
    assert write(name) == 0o600


def test_privacy_carries_through_the_cache():
    Path("in.gz").write_bytes(gzip.compress(SOURCE.read_bytes(), 1))
    for mode in (0o644, 0o600):
        Path("in.gz").chmod(mode)
        Trace("in.gz").export()
        assert mode_of("export.json") == mode


def test_a_private_trace_is_private_while_it_is_recorded_again():
    record(["true"]).path.chmod(0o600)
    with recording(case("nvtx", "ticks", 5), "--force"):
        assert [mode_of(path) for path in Path().glob("run.profdb*")] == 3 * [0o600]
    assert mode_of("run.profdb") == 0o600


def test_a_recovered_trace_is_as_private_as_its_partial_file():
    with recording(case("nvtx", "ticks", 5)) as process:
        process.kill()
    Path("run.profdb.partial").chmod(0o600)
    assert run(PROF_ANALYZE, "import", "run.profdb.partial").returncode == 0
    assert mode_of("run.profdb") == 0o600


def test_a_replaced_trace_keeps_its_access_list():
    nobody, anyone = 65534, 0xFFFFFFFF
    entries = [(0x01, 6, anyone), (0x02, 4, nobody), (0x04, 0, anyone), (0x10, 4, anyone), (0x20, 0, anyone)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(record(["true"]).path, "system.posix_acl_access", access)
    except OSError:
        pytest.skip("needs a file system with access lists")
    assert os.getxattr(record(["true"]).path, "system.posix_acl_access") == access


@pytest.mark.parametrize("through_link", [False, True])
@pytest.mark.parametrize("name", ["train.sh", "model.pt", "config.json", "data.tar.gz", "a.ranks.json", "logo.svg"])
def test_force_replaces_only_an_output_of_the_same_kind(name, through_link):
    content = gzip.compress(b"precious") if name.endswith(".gz") else b'{"precious": 1}'
    Path("target" if through_link else name).write_bytes(content)
    if through_link:
        Path(name).symlink_to("target")
    before = leftovers()
    for command in ([PROF_RUN, "-fo", name, "touch", "ran"], *([*writer, name] for writer in WRITERS.values())):
        result = run(*command)
        assert result.returncode != 0
        assert "is not replaced" in result.stderr or "end" in result.stderr
    assert (Path(name).read_bytes(), leftovers()) == (content, before)


def test_force_knows_a_trace_by_any_name_and_takes_an_empty_file():
    Path("empty").touch()
    for name in (shutil.copy(SOURCE, "earlier"), "empty"):
        assert run(PROF_RUN, "-fo", name, "true").returncode == 0
        assert Trace(name).totals()["command"] == "true"


def test_force_spares_what_the_program_is_given_or_writes():
    Path("job.profdb").write_text("true\n")
    assert run(PROF_RUN, "-fo", "job.profdb", "sh", "job.profdb").returncode == 125
    assert run(PROF_RUN, "-fo", "model.pt", "sh", "-c", "echo weights >model.pt").returncode == 0
    assert (Path("job.profdb").read_text(), Path("model.pt").read_text()) == ("true\n", "weights\n")
    assert Trace("model-2.pt").totals()["complete"]


def test_a_link_is_replaced_and_its_target_kept():
    SOURCE.chmod(0o600)
    before = SOURCE.read_bytes()
    Path("run.profdb").symlink_to(SOURCE)
    Path("dangling.profdb").symlink_to("nothing")
    assert (mode_of(record(["true"]).path), SOURCE.read_bytes()) == (0o600, before)
    assert "--force" in run(PROF_RUN, "-o", "dangling.profdb", "true").stderr


def test_no_output_replaces_an_input():
    Path("job").mkdir()
    Trace(SOURCE).analyze("export", "-o", "job/rank0.json")
    write("out.ranks.json")
    for arguments in (
        ["export", "job", "-fo", "job/rank0.json"],
        ["ranks", "out.ranks.json", "-fo", "out.ranks.json"],
    ):
        assert "one of the inputs" in run(PROF_ANALYZE, *arguments).stderr


def is_writing(process):
    with suppress(OSError):
        targets = [str(file.readlink()) for file in Path(f"/proc/{process.pid}/fd").iterdir()]
        return any(target.startswith(str(Path("out").resolve())) for target in targets)
    return False


@pytest.mark.parametrize(
    ("name", "number", "umask"),
    [
        *(("out.json.gz", number, 0o022) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)),
        # With this mask an export has a name from the start, as it has on NFS.
        ("out.json.gz", signal.SIGTERM, 0),
        *(("out.profdb", number, 0o022) for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)),
    ],
)
def test_an_interrupted_command_leaves_nothing(name, number, umask):
    os.umask(umask)
    Path("out").mkdir()
    if number == signal.SIGKILL:
        try:
            os.close(os.open("out", os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            pytest.skip("needs a file system with unnamed files")
    # Endless to read, so that the command is still writing when the signal comes.
    with closing(sqlite3.connect(SOURCE)) as database:
        columns = ", ".join(row[1] for row in database.execute("PRAGMA table_info(slice_events)"))
        database.executescript(
            f"""CREATE TABLE one AS SELECT * FROM slice_events LIMIT 1; DROP TABLE slice_events;
            CREATE VIEW slice_events AS WITH RECURSIVE ever(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM ever)
            SELECT {columns} FROM ever CROSS JOIN one WHERE n < 0"""
        )
    with subprocess.Popen(words([*WRITERS[name], f"out/{name}"]), stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_writing(process))
            process.send_signal(number)
            process.wait(TIMEOUT_S)
        finally:
            process.kill()
    assert process.returncode in (-number, 128 + number)
    assert list(Path("out").iterdir()) == []
