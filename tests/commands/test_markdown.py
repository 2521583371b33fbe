"""--format markdown, as a renderer of GitHub's dialect shows it."""

import re

import pytest

from made_steps import MadeSteps
from profiler import ROOT, Trace

markdown_it = pytest.importorskip("markdown_it")


def rendered(trace, *arguments):
    renderer = markdown_it.MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return renderer.render(trace.analyze(*arguments, "--format", "markdown"))


def test_the_summary_is_a_headline_two_tables_and_a_list():
    html = rendered(Trace(ROOT / "examples/traces/slow.profdb.gz"), "summary")
    assert "<p><strong>A training step takes" in html
    assert re.findall("<(table|ol|pre|h[1-6])>", html) == ["table", "ol", "table"]
    assert re.search(r"<td>idle</td>\n<td[^>]*>[\d.]+ ms</td>\n<td>█+</td>\n<td>data loading", html)
    assert "\\" not in html


@pytest.mark.parametrize(
    "name", ["_a_ __b__ c_d", "*a* `b` ~~c~~", "a|b\\|c", "[a](b) ![c](d)", "# a", "1. a", "a&amp;"]
)
def test_a_name_is_shown_as_it_is(name):
    made = MadeSteps()
    with made.range(name):
        made.kernel()
    assert f"<td>{name.replace('&', '&amp;')}</td>" in rendered(made.trace(), "ranges")
