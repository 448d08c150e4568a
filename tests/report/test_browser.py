"""A reader's jobs, in Chromium. Every test also fails on an error in the console, or a request."""

import functools
import io
import itertools
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter, datasets, report
from tests.cli.helpers import run
from tests.report.helpers import SCRIPT, readings, recipes

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
QUICK = {"n_iter": 20, "random_state": 0}
expect.set_options(timeout=30_000)


@functools.cache
def sections():
    documents, known = recipes()
    model = MallowsTopicSegmenter(3, **QUICK).fit(documents, known=known)
    documents["cake 4"] = [
        "flour sugar eggs",
        "eggs and lemon",
        "whisk stir fold",
        "oven bake cool",
    ]
    return report.render(model, documents, title=SCRIPT, notes=[SCRIPT])


@functools.cache
def regimes():
    """Report on a table that has its newest row first, and a hole of 20 days after 100 hours."""
    table = readings(600).rename(columns={"heat": f"$$x$$ {SCRIPT}"})
    table.index += pd.to_timedelta(np.repeat([0, 20], [100, 500]), "D")
    model = InfiniteHMM(layout="series", emission="gaussian", **QUICK)
    model.fit(table, known=np.repeat(["cold", "hot"], 300))
    table.iloc[40] = 9999.5
    table = table[::-1]
    spike = {"start": 559, "stop": 560, "surprise": 50.0, "channel": 0}
    times = dict.fromkeys(["first_time", "last_time"], table.index[559])
    events = pd.DataFrame({"sample": [0]} | spike | times)
    return report.render(model, table, anomalies=events)


@functools.cache
def words():
    lines = ["thedog", "thecat", "adog", "acat", SCRIPT.replace(" ", "")]
    segments = [["the", "dog"], ["thecat"], ["a", "dog"], ["a", "cat"], lines[-1:]]
    model = AdaptorGrammarSegmenter("unigram", **QUICK).fit(lines)
    return report.render(model, lines, segments=segments)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    page, path, faults = browser.new_page(), tmp_path / "report.html", []
    page.on("console", lambda m: m.type in ("log", "info") or faults.append(m.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    own = (path.as_uri(), "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))

    def open_page(content, width=1200):
        path.write_text(content, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return drawn(page)

    yield open_page
    page.close()
    assert not faults


def drawn(page):
    page.wait_for_selector("[aria-busy=true]", state="detached")
    return page


def open_tab(page, view):
    page.click(f"#tabs [href='#view={view}']")
    expect(page.locator("#tabs [aria-current]")).to_have_attribute("href", f"#view={view}")


def download(page, which):
    open_tab(page, "corrections")
    with page.expect_download() as saved:
        page.get_by_role("button", name=f"Download {which}").click()
    path = Path(saved.value.path())
    return path.rename(path.with_name(saved.value.suggested_filename))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


@pytest.mark.parametrize("make", [sections, regimes, words])
def test_every_view_fits_a_phone_and_text_stays_text(make, visit):
    page = visit(make(), width=320)
    n_scripts, texts = page.locator("script").count(), []

    def check():
        assert drawn(page).evaluate("document.documentElement.scrollWidth") <= 320
        assert (page.locator("script").count(), page.locator("img").count()) == (n_scripts, 0)
        texts.append(page.inner_text("main"))

    page.locator(".cell").last.click()
    check()
    for view in ("unusual", "trust", "corrections", "kinds"):
        open_tab(page, view)
        check()
    page.locator("article h3 a").last.click()
    expect(page.locator("h2 .swatch")).to_be_visible()
    check()
    assert "<script>" in "".join(texts)


def test_the_keyboard_leads_to_a_section_in_its_document_and_back(visit):
    page = visit(sections())
    expect(page.locator(".name")).to_have_text(
        [SCRIPT, *(f"cake {n}" for n in (1, 2, 3, 4, 5, 10)), "odd"]
    )
    expect(page.locator("main")).to_contain_text("The usual order is that of the numbers. 100%")
    while not page.locator(".picture :focus").count():
        page.keyboard.press("Tab")
    for key in ("ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h2")).to_have_text("cake 1")
    expect(page.locator(".passage p")).to_have_text(recipes()[0]["cake 1"])
    expect(page.locator("h3:focus")).to_contain_text("Mix")
    page.go_back()
    expect(page.locator("[aria-label='cake 1'] :focus")).to_have_text("2")
    page.go_forward()
    page.click("[rel=next]")
    expect(page.locator("h2")).to_have_text("cake 2")
    page.keyboard.press("Enter")
    expect(page.locator("h2")).to_have_text("cake 3")


def test_search_marks_words_in_any_order_and_next_keeps_to_the_matches(visit):
    page = visit(sections())
    page.fill("#search", '"lemon eggs"')
    expect(page.locator("h2")).to_contain_text("0 of 8")
    page.fill("#search", "LEMON eggs")
    expect(page.locator(".name")).to_have_text(["cake 4"])
    page.fill("#search", "cake 1")
    expect(page.locator(".name")).to_have_text(["cake 1", "cake 10"])
    page.fill("#search", '"cake 1" stir')
    page.click(".name >> nth=0")
    expect(page.locator(".reader mark")).to_have_text(["stir"])
    page.click("[rel=next]")
    expect(page.locator(".title")).to_contain_text(re.compile("cake 10.*2 of 2 that match"))


def test_a_kind_leads_to_its_passages_and_to_the_documents_that_lack_it(visit):
    page = visit(sections())
    page.click(".legend a >> text=Mix")
    expect(page.locator(".passage p")).to_have_text(["whisk stir fold"] * 7)
    page.click("text=1 document lacks it")
    expect(page.locator(".name")).to_have_text(["odd"])


def test_corrections_survive_a_reload_and_make_the_known_table(visit):
    page = visit(sections())
    page.click(".legend a >> text=Mix")
    page.fill("main [name=name]", '=Stir, "well"')
    press(page, "Rename")
    page.click(".reader a >> text=cake 4")
    press(page, "Relabel passage 2")
    page.fill("dialog [name=name]", "Flavour")
    page.keyboard.press("Enter")
    drawn(page.reload() and page)
    expect(page.locator(".segment h3 bdi")).to_have_text(
        ["Buy", "Flavour", '=Stir, "well"', SCRIPT]
    )
    table = pd.read_csv(download(page, "the corrected"))
    assert list(table) == ["sample", "label", "name", "start", "stop", "probability"]
    own = table[table["sample"] == "cake 4"][["name", "start", "stop"]]
    assert own.to_numpy().tolist() == [["Flavour", 1, 2], ['\'=Stir, "well"', 2, 3]]
    assert len(table) == 8

    press(page, "Undo")
    open_tab(page, "overview")
    page.click(".legend a >> text=Flavour")
    page.select_option("main select", "Mix")
    press(page, "Join")
    assert set(pd.read_csv(download(page, "all"))["name"]) == {"Buy", "Mix", SCRIPT}


def test_an_anomaly_leads_to_its_reading_which_does_not_flatten_the_rest(visit):
    page = visit(regimes())
    expect(page.locator("main table").last).to_contain_text(
        "2026-01-05 03:00 to 2026-01-25 04:00a gap"
    )
    open_tab(page, "unusual")
    page.click("main li a")
    expect(drawn(page).locator(".pointed")).to_contain_text("2026-01-02 16:00, row 560")
    expect(page.locator("figcaption").first).to_contain_text("9,999.5◆ lies off the scale")
    picture = imread(io.BytesIO(page.locator(".plot").first.screenshot()))[:120, 80:400, :3]
    assert (picture.max(axis=2) < 0.5).any(axis=1).mean() > 0.5


def test_dragging_zooms_and_pans_and_a_span_is_relabelled_by_its_rows(visit):
    page = visit(regimes())

    def drag(start, stop):
        before, box = page.inner_text(".in-view"), drawn(page).locator(".plot").first.bounding_box()
        page.mouse.move(box["x"] + start * box["width"], box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + stop * box["width"], box["y"] + 50, steps=4)
        page.mouse.up()
        expect(page.locator(".in-view")).not_to_have_text(before)
        return pd.to_datetime(re.findall(r"[\d-]{10} [\d:]{5}", page.inner_text(".in-view")))

    zoomed = drag(0.8, 0.9)
    assert pd.Timedelta(4, "D") < zoomed[1] - zoomed[0] < pd.Timedelta(6, "D")
    page.select_option("#drag", "pans")
    panned = drag(0.5, 0.7)
    assert (abs(zoomed - panned - pd.Timedelta(1, "D")) < pd.Timedelta(4, "h")).all()
    expect(page.locator(".pointed")).to_contain_text("hot")

    press(page, "Relabel what is in view")
    for field, value in zip(page.locator("dialog input").all(), ("11", "20", "fault")):
        field.fill(value)
    press(page, "Apply")
    table = pd.read_csv(download(page, "the corrected"))
    assert table[["name", "start", "stop"]].to_numpy().tolist() == [["fault", 10, 20]]


def test_the_command_learns_from_the_downloaded_table(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pumps = [readings(200).assign(pump=name) for name in ("=pump 1", "pump 2")]
    pd.concat(pumps).rename_axis("time").sort_index(kind="stable").to_csv("pumps.csv")
    command = "regimes pumps.csv --group pump -o runs.csv"
    run(f"{command} --report first.html")
    page, columns = (
        visit(Path("first.html").read_text("utf-8")),
        ["sample", "name", "start", "stop"],
    )
    assert pd.read_csv(download(page, "all"))[columns].equals(pd.read_csv("runs.csv")[columns])

    open_tab(page, "overview")
    page.locator(".picture .cell").first.click()
    press(page, "Relabel")
    page.fill("dialog [name=name]", "-idle")
    press(page, "Apply")
    run(f"{command} --known {download(page, 'the corrected')}")
    assert pd.read_csv("runs.csv")["name"][0] == "'-idle"


def test_words_are_found_as_shown_and_cut_anew(visit):
    page = visit(words())
    page.fill("#search", '"the dog"')
    expect(page.locator(".picture mark")).to_have_text(["the", "dog"])
    open_tab(page, "kinds")
    page.click(".words a >> text=dog")
    expect(page.locator(".name")).to_have_text(["1", "3"])
    open_tab(page, "overview")
    page.click(".name >> text=2")
    for line in ("the rat", "the cat"):
        page.fill("[name=line]", line)
        press(page, "Apply")
    assert download(page, "the corrected").read_text() == "the cat\n"


def test_the_theme_follows_the_system_and_the_button(visit):
    page = visit(sections())
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 25, 28)")
    page.click("#theme")
    expect(drawn(page.reload() and page).locator("body")).to_have_css(
        "background-color", "rgb(255, 255, 255)"
    )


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


def test_a_thousand_long_documents_are_under_fifteen_megabytes(visit):
    documents = datasets.make_documents(1000, n_topics=4, n_units=8, random_state=0).data
    model = MallowsTopicSegmenter(4, **QUICK).fit(documents[:50])
    noise = np.random.default_rng(0)  # 24 MB that hardly compress
    content = report.render(
        model, [[f"{u} {noise.bytes(1500).hex()}" for u in d] for d in documents]
    )
    assert len(content.encode()) < 15e6
    page = visit(content)
    expect(page.locator("header")).to_contain_text("To keep this page small")
    expect(page.locator(".more:visible")).to_have_text("Show more (800 of 1,000 left)")


def test_a_million_rows_are_under_fifteen_megabytes(visit):
    levels = np.tile(np.repeat([0, 5], 250), 2000)
    series = levels[:, None] + np.random.default_rng(0).normal(size=(10**6, 4))
    model = InfiniteHMM(layout="series", emission="gaussian", **QUICK).fit(series[:1000])
    runs = pd.DataFrame({"start": np.arange(0, 10**6, 250), "label": [0, 1] * 2000})
    runs = runs.assign(sample=0, stop=runs["start"] + 250, name=["off", "on"] * 2000, probability=1)
    content = report.render(model, series, segments=runs, anomalies=model.anomalies(series[:1000]))
    assert len(content.encode()) < 15e6
    page = visit(content)
    expect(page.locator(".in-view")).to_have_text("In view: rows 1 to 1,000,000")
    expect(page.locator(".plot")).to_have_count(5)
