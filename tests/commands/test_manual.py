"""The manual says what the commands do."""

import doctest
import re
from pathlib import Path

import pytest

from manual import COLUMNS, PAGES, blocks_in, examples_in, is_shown_as, lay_out_a_checkout, output_of
from profiler import PROF_ANALYZE, PROF_RUN, ROOT, built, run, torch_python


def pages_with(language):
    pages = [page for page in PAGES if blocks_in(page, language)]
    return pytest.mark.parametrize("page", pages, ids=[str(page.relative_to(ROOT)) for page in pages])


@pytest.fixture
def checkout(commands_on_path, monkeypatch):
    built("examples/opencl_sum")
    monkeypatch.setenv("PATH", str(Path(torch_python()).parent), prepend=":")
    monkeypatch.setenv("COLUMNS", str(COLUMNS))
    lay_out_a_checkout()


@pages_with("console")
@pytest.mark.usefixtures("checkout")
def test_commands_print_what_is_shown(page):
    for example in examples_in(page):
        output = output_of(example.command)
        assert example.varies or is_shown_as(output, example.shown), f"$ {example.command}\n{output}"


@pages_with("pycon")
@pytest.mark.usefixtures("checkout")
def test_python_prints_what_is_shown(page):
    pytest.importorskip("pandas")
    text = "\n".join(block for _, block in blocks_in(page, "pycon"))
    session = doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session).failed == 0


def test_commands_that_cannot_run_here_use_real_options():
    helps = {"prof-run": run(PROF_RUN, "--help").stdout, "prof-view": run(built("bin/prof-view"), "--help").stdout}
    commands = [
        found
        for page in PAGES
        for _, block in blocks_in(page, "sh")
        for found in re.findall(r"(prof-\w+)(.*?)(?: -- | #|$)", block, re.MULTILINE)
    ]
    assert commands
    for program, arguments in commands:
        usage = helps.get(program) or run(PROF_ANALYZE, arguments.split()[0], "--help").stdout
        assert set(re.findall(r"--[a-z-]+", arguments)) <= set(re.findall(r"--[a-z-]+", usage)), arguments


def prose_of(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]*))?\)", prose_of(page)):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
