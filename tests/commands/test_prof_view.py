"""prof-view as a command. tests/gui drives its window."""

import os
import struct
from pathlib import Path

import pytest

from profiler import PROF_ANALYZE, ROOT, built, run

FIXTURE = ROOT / "tests/fixtures/h100_graph.v1.profdb"


def view(*arguments, **variables):
    environment = {
        "DISPLAY": "",
        "WAYLAND_DISPLAY": "",
        "QT_QPA_PLATFORM": "",
        "XDG_CONFIG_HOME": Path.cwd() / "config",
    }
    return run(built("bin/prof-view"), *arguments, env=environment | variables)


def screenshot(*arguments, **variables):
    result = view(*arguments, "--screenshot", "view.png", **variables)
    assert (result.returncode, result.stderr) == (0, "")
    return Path("view.png").read_bytes()


def size_of(png):
    return struct.unpack(">II", png[16:24])


def test_every_pane_and_option_gives_a_picture_of_its_own():
    panes = [["--pane", name] for name in ("timeline", "kernels", "ops", "copies", "roofline")]
    others = [[], ["--theme", "dark"], ["--colour", "bound"], ["--find", "launch"], ["--from", "1ms"]]
    others += [["--view", "0:1ms"], ["--select-step", "1"], ["--critical-path"]]
    pictures = [screenshot(FIXTURE, *options) for options in panes + others] + [screenshot()]
    assert len(set(pictures)) == len(pictures)
    assert {size_of(picture) for picture in pictures} == {(1600, 1000)}
    assert not Path("config").exists()


def test_a_screenshot_waits_for_the_finished_view():
    assert len({screenshot(FIXTURE, "--pane", "kernels", "--find", "Graph") for _ in range(3)}) == 1


def test_a_dense_screen_gets_more_pixels():
    assert size_of(screenshot(FIXTURE, "--size", "1000x600", QT_SCALE_FACTOR=2, QT_QPA_PLATFORM="offscreen")) == (
        2000,
        1200,
    )


def test_it_shares_conversions_with_prof_analyze():
    Path("run.json").write_text('[{"ph":"X","name":"a","pid":1,"tid":1,"ts":0,"dur":5}]')
    assert run(PROF_ANALYZE, "run.json").returncode == 0
    cache = Path(os.environ["XDG_CACHE_HOME"])
    [converted] = cache.rglob("*.profdb")
    screenshot("run.json")
    assert list(cache.rglob("*.profdb")) == [converted]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([FIXTURE], "there is no display"),
        (["missing.profdb", "--screenshot", "view.png"], "cannot read missing.profdb"),
        ([FIXTURE, "--screenshot", "view.jpg"], "ends in .png"),
        ([FIXTURE, "--screenshot", "no/view.png"], "cannot write"),
        ([FIXTURE, "--pane", "kernel"], "kernels"),
        ([FIXTURE, "--from", "5"], "is not a time"),
        ([FIXTURE, "--view", "2s:1s"], "a time and a later one"),
        ([FIXTURE, "--select-step", "9999", "--screenshot", "view.png"], "there is no step 9999"),
        ([FIXTURE, "--from", "5h", "--screenshot", "view.png"], "outside the trace"),
    ],
)
def test_bad_input_gets_one_line(arguments, message):
    result = view(*arguments)
    assert result.returncode == 2
    [line] = result.stderr.splitlines()
    assert message in line
    assert not Path("view.png").exists()
