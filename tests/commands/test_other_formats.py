"""Files that are no traces are named, with their remedy."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import tarfile
import zipfile
from pathlib import Path

import pytest

from profiler import PROF_ANALYZE, Trace, run

TRACE = json.dumps([{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 1, "dur": 1}]).encode()
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + 64 * b"0" + b"\nsize 12\n"
ANNEXED = "../.git/annex/objects/aa/bb/KEY/KEY"


def tarred(name="trace.json", layout=tarfile.PAX_FORMAT):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", format=layout) as archive:
        archive.addfile(tarfile.TarInfo(name))
    return content.getvalue()


def zipped(name="trace.json"):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(name, TRACE)
    return content.getvalue()


FILES = [
    ("a.tar", tarred("[1].json", tarfile.GNU_FORMAT), "a tar archive", "tar -xf a.tar"),
    ("a.json.gz", gzip.compress(tarred()), "a tar archive", "tar -xf"),
    ("a.tar.xz", lzma.compress(tarred()), "a tar archive", "tar -xf"),
    ("a.zip", zipped(), "a zip archive", "unzip"),
    ("a.json.xz", lzma.compress(TRACE), "xz", "xz -dk"),
    ("a.json.bz2", bz2.compress(TRACE), "bzip2", "bzip2 -dk"),
    ("a.7z", b"7z\xbc\xaf\x27\x1c\0\4", "a 7z archive", "7z x"),
    ("a.pt", zipped("model/data.pkl"), "torch.save", "prof-run"),
    ("a.profdb", LFS, "a Git LFS pointer", "git lfs pull"),
    ("lfs.nsys-rep", LFS, "a Git LFS pointer", "git lfs pull"),
    ("annex.json", b"/annex/objects/KEY\n", "a git-annex pointer", "git annex get"),
    ("page.json", b"\n\n<!DOCTYPE html>\n<html>", "an HTML page", "raw file"),
    ("a.qdrep", b"\1\2\3", "Nsight Systems", "nsys export"),
    ("a.ncu-rep", b"NVR\0\2\0\0\0", "Nsight Compute", "--counters"),
    ("a.pftrace", 3 * (b"\n{" + bytes(ord("{"))), "Perfetto", "traceconv json"),
    ("a.xplane.pb", b"\n\2\x08\1", "a profile of JAX or TensorFlow", "Copy it again"),
    ("a.pickle", pickle.dumps({"segments": [], "device_traces": []}), "memory snapshot", "--memory"),
]


def refusal(*arguments):
    result = run(PROF_ANALYZE, *arguments)
    assert result.returncode == 2
    return result.stderr


@pytest.mark.parametrize(("name", "content", "what", "remedy"), FILES, ids=[file[0] for file in FILES])
def test_it_is_named_alone_and_in_a_folder(name, content, what, remedy):
    Path("job").mkdir()
    for path in (name, f"job/{name}"):
        Path(path).write_bytes(content)
    message = refusal(name)
    assert (what in message, remedy in message) == (True, True), message
    assert refusal("import", name, "-o", "out.profdb") == message
    assert what in refusal("job")


def test_a_link_to_what_git_annex_has_not_fetched():
    Path("a.json").symlink_to(ANNEXED)
    assert "git annex get a.json" in refusal("a.json")
    assert "git annex get a.json" in refusal("ranks", "a.json")


@pytest.mark.parametrize("report", ["summary", "ranks"])
def test_ranks_that_are_such_files_are_named_in_the_warning(report):
    Path("job").mkdir()
    files = {"0.json": TRACE, "1.json.gz": LFS, "2.json.xz": lzma.compress(TRACE), "code.tar": tarred()}
    for name, content in files.items():
        Path("job", name).write_bytes(content)
    Path("job/3.json").symlink_to(ANNEXED)
    [warning] = [each for each in Trace("job").report(report)["warnings"] if each["code"] == "files_skipped"]
    assert warning["count"] == 3
    for words in ("1.json.gz (a Git LFS pointer", "2.json.xz (compressed with xz", "3.json (a git-annex pointer"):
        assert words in warning["message"]
