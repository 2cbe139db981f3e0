import re
import shutil

import pytest

from trueerror.report.charts.style import PALETTE
from trueerror.report.labels import legible

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")

PHONE, LAPTOP = {"width": 375, "height": 700}, {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def tab(browser):
    # With the page's own policy set aside, markup that slipped through would run and be seen.
    context = browser.new_context(viewport=PHONE, bypass_csp=True, offline=True)
    yield context.new_page()
    context.close()


def test_every_page_stands_alone_and_fits_a_phone(tab, pages):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    for name, path in pages.items():
        tab.goto(path.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= 375, name
        cut_off = "[...document.querySelectorAll('.te-table')].filter(e => e.scrollWidth > e.parentNode.clientWidth)"
        assert tab.evaluate(cut_off + ".length") == 0, name
        assert tab.evaluate("[window.ran, document.querySelector('script, img, iframe, a')]") == [
            None,
            None,
        ], name
    assert requests == [path.as_uri() for path in pages.values()]


@pytest.mark.parametrize("name", ["classes", "many"])
def test_labels_stay_text(tab, pages, labels, name):
    tab.goto(pages[name].as_uri())
    shown = tab.inner_text("article")
    assert [label for label in labels if legible(label) not in shown] == []


def test_a_right_to_left_name_does_not_reorder_the_numbers_after_it(tab, results, labels):
    from dataclasses import replace

    tab.set_viewport_size(LAPTOP)
    tab.set_content(replace(results["plan"], summary=f"{labels[0]} 0.8 [0.7, 0.9]")._repr_html_())
    name, interval = (tab.locator(f"h1 {part}").bounding_box() for part in ("bdi", ".te-ci"))
    assert name["x"] + name["width"] < interval["x"]


def test_the_first_screen_has_the_verdict_the_scores_and_the_warnings(tab, risks):
    import trueerror as te

    truth, scores = risks(40)
    tab.set_viewport_size(LAPTOP)
    tab.set_content(te.evaluate(truth, y_score=scores["old"])._repr_html_())
    for part in ("h1", ".te-forest", ".te-warnings"):
        box = tab.locator(part).first.bounding_box()
        assert box["y"] + box["height"] < LAPTOP["height"]


def test_a_point_sits_where_its_value_says(tab, pages, results):
    tab.goto(pages["graded"].as_uri())
    scale, point = (tab.locator(part).first.bounding_box() for part in (".te-scale svg", ".te-scale circle"))
    place = (point["x"] + point["width"] / 2 - scale["x"]) / scale["width"]
    assert place == pytest.approx(results["graded"]["mean"].value, abs=0.005)


def _luminance(colour):
    channels = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize(
    ("scheme", "media", "is_dark"),
    [("light", "screen", False), ("dark", "screen", True), ("dark", "print", False)],
)
def test_text_is_legible_in_the_dark_and_on_paper(tab, pages, scheme, media, is_dark):
    tab.emulate_media(color_scheme=scheme, media=media)
    tab.goto(pages["pair"].as_uri())
    paper = _luminance(tab.eval_on_selector(".trueerror", "e => getComputedStyle(e).backgroundColor"))
    assert (paper < 0.1) == is_dark
    for part, style in (("h1", "color"), (".te-caption", "color"), (".te-only text", "fill")):
        ink = _luminance(tab.eval_on_selector(part, f"e => getComputedStyle(e).{style}"))
        assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5, part


def test_the_page_and_matplotlib_share_their_colours(tab, pages):
    tab.goto(pages["plan"].as_uri())
    read = "(e, names) => names.map(name => getComputedStyle(e).getPropertyValue('--te-' + name))"
    assert tab.eval_on_selector(".trueerror", read, list(PALETTE)) == list(PALETTE.values())


def test_the_notebook_view_styles_nothing_but_itself(tab, results):
    host = (
        "<div id=host><h1>a</h1><p class=te-lead><b>b</b></p><table><tr><td>c</table><svg><path/></svg></div>"
    )
    read = """() => [...document.querySelectorAll('html, body, #host *')].map(e => {
        const style = getComputedStyle(e);
        return [...style].filter(p => !/height|block-size|origin/.test(p)).map(p => style.getPropertyValue(p)).join();
    })"""
    tab.set_content(host)
    before = tab.evaluate(read)
    tab.set_content(host + results["regression"]._repr_html_())
    assert tab.evaluate(read) == before
