"""What `cmake --install` and the packages hold, used away from the build."""

import re
import shutil
from pathlib import Path

import pytest

from profiler import BUILD, ROOT, built, case, lines_case, run

COMMANDS = ("prof-run", "prof-analyze", "prof-view")
# For tools that load no collector: troff has faults of its own under AddressSanitizer.
UNSANITIZED = {"LD_PRELOAD": ""}


def succeed(*arguments, **keywords):
    result = run(*arguments, **keywords)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def require_working_tools(prefix):
    for program, table, query in (
        (case("opencl", "storm", 5), "kernels", "count(*) = 5"),
        (lines_case("train", 2), "slices", "count(*) > 0"),
    ):
        succeed(prefix / "bin/prof-run", "-fo", "run.profdb", "--", *program)
        answer = succeed(
            prefix / "bin/prof-analyze", "sql", "run.profdb", f"SELECT {query} AS ok FROM {table}", "--format", "csv"
        )
        assert answer.split() == ["ok", "1"]
    assert str(BUILD) not in succeed(prefix / "bin/prof-run", "-fo", "run.profdb", "sh", "-c", "env | grep ridgeline_")


def test_an_installation_can_be_moved():
    succeed("cmake", "--install", BUILD, "--prefix", Path("first").resolve(), "--component", "tools")
    prefix = Path("first").rename("zweiter Ort, größer").resolve()
    require_working_tools(prefix)
    assert sorted(path.name for path in (prefix / "bin").iterdir()) == ["prof-analyze", "prof-run"]
    result = run(prefix.rename("a:b") / "bin/prof-run", "true")
    assert (result.returncode, "colon" in result.stderr) == (125, True)
    assert run("a:b/bin/prof-run", "--check").returncode == 1


def test_debian_packages_keep_qt_apart():
    built("bin/prof-view")
    succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd(), env=UNSANITIZED)
    [tools], [viewer] = Path().glob("ridgeline_*.deb"), Path().glob("ridgeline-viewer_*.deb")
    needs = succeed("dpkg-deb", "--field", tools, "Depends")
    assert ("libsqlite3" in needs, "qt" in needs) == (True, False)
    assert "libqt6widgets" in succeed("dpkg-deb", "--field", viewer, "Depends")
    prefix = Path("root/usr").resolve()
    succeed("dpkg-deb", "--extract", tools, "root")
    require_working_tools(prefix)
    succeed("dpkg-deb", "--extract", viewer, "root")
    succeed(prefix / "bin/prof-view", "run.profdb", "--screenshot", "view.png")
    assert succeed("desktop-file-validate", prefix / "share/applications/prof-view.desktop") == ""
    for command in COMMANDS:
        assert "SYNOPSIS" in succeed("man", "-M", prefix / "share/man", command, env=UNSANITIZED)
        assert (prefix / "share/bash-completion/completions" / command).exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_the_man_page_has_every_command_and_option(command):
    program = built(f"bin/{command}")
    usage = succeed(program, "--help")
    subcommands = re.findall(r"^  (\w+) ", usage.lower().partition("subcommands:")[2], re.MULTILINE)
    usage += "".join(succeed(program, name, "--help") for name in subcommands)
    page = run(
        "man",
        "--warnings",
        "-l",
        ROOT / f"packaging/man/{command}.1",
        env={"MANWIDTH": 1000, "LC_ALL": "C", **UNSANITIZED},
    )
    assert page.stderr == ""
    assert set(re.findall(r"--[a-z-]+", page.stdout)) == set(re.findall(r"--[a-z-]+", usage))
    assert [name for name in subcommands if not re.search(rf"^ +(\w+, )*{name}\b", page.stdout, re.MULTILINE)] == []


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("prof-analyze r", "roofline ranges ranks report"),
        ("prof-analyze ops x --t", "--to --tree"),
        ("prof-analyze kernels x --t", "--to"),
        ("prof-analyze ops x --by s", "shape source"),
        ("prof-analyze x.profdb --format ", "csv html json markdown text"),
        ("prof-analyze ops ", ""),
        ("prof-run --co", "--counter-interval --counters"),
        ("prof-run -o x -f --ou", "--output"),
        ("prof-run -o ", ""),
        ("prof-run -o x -f prof-a", "prof-analyze"),
        ("prof-run --delay 1s -- prof-analyze ro", "roofline"),
        ("prof-view --theme ", "light dark"),
    ],
)
def test_bash_completion(line, offered):
    built(f"bin/{line.split()[0]}")
    script = """
        . /usr/share/bash-completion/bash_completion; . "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"; COMP_POINT=${#COMP_LINE}
        _ridgeline "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
    """
    path = f"{BUILD}/bin:{Path(shutil.which('sed')).parent}"
    output = succeed("bash", "-c", script, ROOT / "packaging/completion.bash", *line.split(" "), env={"PATH": path})
    assert set(output.split()) == set(offered.split())
