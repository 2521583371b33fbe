"""`prof-analyze report`, in a real browser that has no network."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest

from made_kineto import H100, f32
from made_steps import MadeSteps
from profiler import PROF_ANALYZE, ROOT, record, run

webdriver = pytest.importorskip("selenium.webdriver")

TRACES = ROOT / "examples/traces"
HOSTILE = "</script><!--<img src=x onerror=\"document.title='run'\">'&amp;</td></svg>"


@pytest.fixture(scope="module")
def browser():
    if shutil.which("chromedriver") is None:
        pytest.skip("needs Chromium and its driver")
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1300,900"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # It outlives each test's own folder, and is not built for a sanitizer.
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"), env={**os.environ, "LD_PRELOAD": ""})
    with webdriver.Chrome(service=service, options=options) as driver:
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        yield driver


@pytest.fixture
def show(browser):
    """Opens the page of some traces. By the test's end, it must have fetched nothing and logged nothing."""

    def write_and_open(*traces):
        result = run(PROF_ANALYZE, "report", *traces, "--force", "-o", "page.html")
        assert result.returncode == 0, result.stderr
        browser.get(Path("page.html").resolve().as_uri())
        return browser

    yield write_and_open
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
    assert {url for url in urls if not url.startswith("data:")} == {Path("page.html").resolve().as_uri()}
    assert browser.get_log("browser") == []


def find(page, selector):
    return page.find_element("css selector", selector)


def texts(page, selector):
    return page.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)


def scrolled_to(page, selector):
    element = find(page, selector)
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    return element


def test_the_page_of_a_training_run(show):
    page = show(TRACES / "slow.profdb.gz")
    assert texts(page, "nav a") == [
        "Summary",
        "Timeline",
        "Phases",
        "Steps",
        "Idle",
        "Modules",
        "Roofline",
        "Operators",
        "Kernels",
        "Copies",
    ]
    assert "waiting for data" in find(page, "#summary .conclusion").text
    assert "Set num_workers" in find(page, "#summary ol").text
    assert [title.partition(":")[0] for title in texts(page, "#timeline h3")] == [
        "A usual step",
        "The slowest steady step",
    ]
    assert len(page.find_elements("css selector", "#roofline svg circle")) > 10


def test_two_traces_begin_with_what_changed(show):
    page = show(TRACES / "slow.profdb.gz", TRACES / "fast.profdb.gz")
    assert "times faster" in find(page, "section .conclusion").text
    assert "--amp" in find(page, "#summary").text


def test_a_column_sorts_by_its_numbers_and_not_by_its_text(show):
    made = MadeSteps()
    for name, calls, length in (("b", 300, 9), ("c", 1, 2000), ("a", 2, 800)):
        for _ in range(calls):
            made.kernel(name, length)
    page = show(made.save("made.json"))
    titles = [title.strip() for title in texts(page, "#kernels th")]

    def order_after_click(title):
        scrolled_to(page, f"#kernels th:nth-child({titles.index(title) + 1})").click()
        return "".join(texts(page, f"#kernels td:nth-child({titles.index('Kernel') + 1})"))

    assert [order_after_click(title) for title in ("Mean", "Mean", "Mean", "Kernel")] == ["cab", "bac", "bca", "abc"]


def test_the_timeline_zooms_and_names_what_is_under_the_pointer(show):
    page = show(TRACES / "slow.profdb.gz")
    canvas = scrolled_to(page, "canvas")

    def view():
        return find(page, "output").text, page.execute_script("return arguments[0].toDataURL()", canvas)

    whole = view()
    first_lane = 28 - canvas.size["height"] // 2
    webdriver.ActionChains(page).move_to_element_with_offset(canvas, -400, first_lane).perform()
    assert find(page, "#tip").text.startswith("idle: data loading")
    zoom_in, _, reset = page.find_elements("css selector", ".timeline button")[:3]
    zoom_in.click()
    half = view()
    assert float(half[0].split()[0]) == pytest.approx(float(whole[0].split()[0]) / 2, rel=0.01)
    webdriver.ActionChains(page).drag_and_drop_by_offset(canvas, 200, 0).perform()
    assert (view()[0] == half[0], view()[1] == half[1]) == (True, False)
    origin = webdriver.common.actions.wheel_input.ScrollOrigin.from_element(canvas)
    webdriver.ActionChains(page).scroll_from_origin(origin, 0, -100).send_keys("w").perform()
    assert float(view()[0].split()[0]) == pytest.approx(float(half[0].split()[0]) / 1.35 / 1.5, rel=0.01)
    reset.click()
    assert view() == whole


@pytest.mark.parametrize(("scheme", "is_paper_light"), [("light", True), ("dark", False)])
def test_it_follows_the_readers_theme(browser, show, scheme, is_paper_light):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    body = find(show(TRACES / "slow.profdb.gz"), "body")
    paper, ink = (int(body.value_of_css_property(part).split(",")[1]) for part in ("background-color", "color"))
    assert (paper > 200, ink > 200) == (is_paper_light, not is_paper_light)


def test_a_hostile_name_stays_text(show):
    made = MadeSteps(device={**H100, "name": HOSTILE}, host_name=HOSTILE)
    for step in range(6):
        with made.range(f"ProfilerStep#{step}"), made.range(HOSTILE), made.module(HOSTILE):
            made.work(3000, HOSTILE)
            made.call(HOSTILE, f32(8, 8), kernel=HOSTILE)
            made.call("aten::mm", f32(4096, 4096), f32(4096, 4096), kernel=HOSTILE, length=3000)
            made.wait()
    made.add("python_function", f"{HOSTILE}.py(30): {HOSTILE}", -2, made.host_time + 4, {})
    name = Path(made.save("made.json")).rename("<img src=y>.json")
    page = show(name, name)
    assert (page.title, texts(page, "img")) == (f"{name} - Ridgeline", [])
    assert HOSTILE in texts(page, "#ops td")
    assert HOSTILE in [look[0] for look in json.loads(texts(page, ".timeline script")[0])["looks"]]
    assert "in view" in find(page, "output").text


def test_a_trace_of_endless_variety_stays_under_5_mb(show):
    made, chance = MadeSteps(), random.Random(1)
    for step in range(2):
        with made.range(f"ProfilerStep#{step}"):
            for size in range(1, 6000):
                name = "<&>" * 60 + chance.randbytes(8).hex()
                with made.module(name):
                    made.call("aten::mm", f32(size, 64), f32(64, 64), kernel=name, length=chance.randrange(1, 9))
            made.wait()
    page = show(made.save("made.json"), "made.json")
    assert Path("page.html").stat().st_size < 5_000_000
    assert "in view" in find(page, "output").text
    assert "left out" in find(page, "#kernels").text


def test_a_trace_without_work_still_has_a_page(show):
    assert "true" in find(show(record(["true"]).path), "#summary").text


def test_only_an_earlier_page_is_replaced():
    trace = MadeSteps().call("aten::mm", f32(8, 8), f32(8, 8)).save("made.json")
    assert [run(PROF_ANALYZE, "report", trace, *flags).returncode for flags in ([], [], ["--force"])] == [0, 2, 0]
    Path("made.html").write_text("<!DOCTYPE html><title>My own</title>")
    assert run(PROF_ANALYZE, "report", trace, "--force").returncode == 2
    assert "My own" in Path("made.html").read_text()
