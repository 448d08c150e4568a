"""The page in Chromium. Every test also fails on a console message or a request."""

import io
import itertools
import shutil

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter, datasets, report
from tests.report.helpers import SCRIPT, readings, recipes

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]
QUICK = {"n_iter": 20, "random_state": 0}


def sections():
    documents, known = recipes()
    model = MallowsTopicSegmenter(3, **QUICK).fit(documents, known=known)
    return report.render(model, documents, title=SCRIPT, notes=[SCRIPT])


def regimes():
    table = readings(600).rename(columns={"heat": SCRIPT})
    return report.render(InfiniteHMM(layout="series", **QUICK).fit(table), table)


def words():
    lines = ["thedog", "thecat", "adog", "acat", SCRIPT.replace(" ", "")]
    return report.render(AdaptorGrammarSegmenter("unigram", **QUICK).fit(lines), lines)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    page, path, faults = browser.new_page(), tmp_path / "report.html", []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda r: r.url.startswith((path.as_uri(), "blob:")) or faults.append(r.url))

    def open_page(content, width=1200):
        path.write_text(content, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        page.wait_for_selector("#picture[aria-busy=false]")
        return page

    yield open_page
    page.close()
    assert not faults


@pytest.mark.parametrize("make", [sections, regimes, words])
def test_it_fits_a_phone_and_text_stays_text(make, visit):
    page = visit(make(), width=320)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.locator("#picture button").last.click()
    viewer = page.locator("#viewer")
    expect(viewer).to_be_visible()
    assert viewer.evaluate("box => box.scrollWidth <= box.clientWidth && box.offsetWidth <= 320")
    assert "<script>" in page.inner_text("body").replace(" ", "").replace("\n", "")
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_the_keyboard_leads_to_a_text_and_back(visit):
    page = visit(sections())
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("#picture :focus").count():
            break
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#viewer-body")).to_have_text("whisk stir fold")
    expect(page.locator("#viewer-place")).to_contain_text("cake 1: section 2 of 3")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer-body")).to_have_text("oven bake cool")
    page.keyboard.press("Escape")
    expect(page.locator("#picture :focus")).to_have_attribute("data-segment", "4")
    page.keyboard.press("Tab")
    expect(page.locator("#found :focus")).to_have_count(1)
    page.fill("#search", "ODD")
    expect(page.locator(".sample .name")).to_have_text(["odd"])


def test_an_unusual_moment_leads_to_its_signal(visit):
    page = visit(regimes())
    page.click("#unusual a[data-step='40']")
    expect(page.locator("#viewer .axis bdi")).to_have_text(["row 0", "row 140"])
    expect(page.locator("#viewer .channel")).to_contain_text("to 45")
    page.click("#zoom-in")
    expect(page.locator("#viewer .axis bdi")).to_have_text(["row 7", "row 73"])
    picture = imread(io.BytesIO(page.locator("#viewer canvas").screenshot()))
    spike = np.flatnonzero(picture[20, :, :3].max(axis=1) < 0.7) / picture.shape[1]
    assert spike.mean() == pytest.approx(0.5, abs=0.01)


def in_lab(rgb):
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    to_xyz = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    xyz = to_xyz @ linear / to_xyz.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def test_colour_blind_readers_tell_the_colours_apart(visit):
    documents = [[f"{letter}{letter}{letter}" for letter in "abcdefgh"]] * 4
    model = MallowsTopicSegmenter(8, **QUICK).fit(documents, known=documents)
    page = visit(report.render(model, documents))
    browser_tools = page.context.new_cdp_session(page)
    for vision in ("none", "protanopia", "deuteranopia", "tritanopia"):
        browser_tools.send("Emulation.setEmulatedVisionDeficiency", {"type": vision})
        band = imread(io.BytesIO(page.locator(".band").first.screenshot()))
        colours = [in_lab(band[5, int((n + 0.2) * band.shape[1] / 8), :3]) for n in range(8)]
        nearest = min(np.linalg.norm(a - b) for a, b in itertools.combinations(colours, 2))
        assert nearest > 15, vision  # a difference of 2 can just be seen


def test_a_thousand_long_documents_are_under_ten_megabytes(visit):
    documents = datasets.make_documents(1000, n_topics=4, n_units=8, random_state=0).data
    model = MallowsTopicSegmenter(4, **QUICK).fit(documents[:50])
    noise = np.random.default_rng(0)  # 16 MB that do not compress
    content = report.render(
        model, [[f"{u} {noise.bytes(1000).hex()}" for u in d] for d in documents]
    )
    assert len(content.encode()) < 10**7
    expect(visit(content).locator(".sample")).to_have_count(1000)


def test_a_million_steps_are_under_ten_megabytes(visit):
    levels = np.tile(np.repeat([0, 5], 250), 2000)
    series = levels[:, None] + np.random.default_rng(0).normal(size=(10**6, 4))
    content = report.render(InfiniteHMM(layout="series", **QUICK).fit(series[:1000]), series)
    assert len(content.encode()) < 10**7
    page = visit(content)
    page.locator("#picture button").last.click()
    expect(page.locator("#viewer canvas")).to_have_count(4)
