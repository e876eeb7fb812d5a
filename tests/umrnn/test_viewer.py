import re

import pytest
import torch
from playwright.sync_api import expect, sync_playwright

from train_harness.run import Run
from umrnn import analysis_job
from umrnn.explanation import Explanation, Neuron, Pattern
from umrnn.files import models, sn, text
from umrnn.position_report import Request
from umrnn.source import Source
from umrnn.study import Events, Position, Table, Trace
from umrnn.training import DEFAULT

MARKUP = "</script><script>window.ran = 1</script><!-- <img src=x onerror=\"window.ran = 1\"> $style 'quoted' &amp;"
TEXT = f"{MARKUP}\nnaïve 日本 ".encode() + b"\x00\xff\n" + text.sample().data.tobytes() * 5
DEPTH = 20


class OwnPage:
    def check(self, model, tokens, trace):
        pass

    def __call__(self, study):
        table = Table(MARKUP, ["what", "events", "where"], [[MARKUP, Events([97]), Position(7)]])
        study.show("Own <b>page</b>", MARKUP, table)


@pytest.fixture(scope="module")
def model(random_rnn):
    return random_rnn(12, dtype=torch.float32)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    models.save(model, folder / "m.pt")
    (folder / "<b>.txt").write_bytes(TEXT)
    settings = DEFAULT, Trace(depth=DEPTH), Request(), sn.Format(), {"own": OwnPage()}
    analysis_job.analyze(
        Run(folder, quiet=True), Source(str(folder / "m.pt")), text.file(folder / "<b>.txt"), *settings
    )
    return folder


@pytest.fixture(scope="module")
def tab(system_program):
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=system_program("chromium"), args=flags)
        tab = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True)
        tab.problems = []
        tab.on("pageerror", lambda error: tab.problems.append(error.message))
        tab.on("console", lambda message: tab.problems.append(message.text))
        tab.on(
            "request", lambda request: request.url.startswith(("file:", "data:")) or tab.problems.append(request.url)
        )
        yield tab


@pytest.fixture
def visit(tab, folder):
    """Opens the page afresh at a selection. Any error, console message or request fails the test."""

    def open_at(fragment=""):
        tab.goto("about:blank")
        tab.goto(f"{(folder / 'sn-view.html').as_uri()}#{fragment}")
        return tab

    yield open_at
    problems, tab.problems = tab.problems, []
    assert not problems


def heading(page):
    return page.locator("#details h2")


def test_users_text_is_shown_as_text(visit):
    page = visit("t=0")
    assert page.locator("#text").text_content().startswith(f"{MARKUP}\nnaïve 日本 00ff\n<page>")
    assert "<b>.txt" in page.locator("#facts").text_content()
    expect(page.locator("#warning")).to_contain_text("worse than a uniform guess")
    page.get_by_role("link", name="Own <b>page</b>").click()
    expect(page.locator("#page > p, #page caption, #page td:first-child")).to_have_text([MARKUP] * 3)
    assert page.evaluate("window.ran") is None
    page.locator("#page").get_by_role("link", name="7").click()
    expect(heading(page)).to_contain_text("Position 7:")


@pytest.mark.parametrize("t", [0, 15, 36, 4100, len(TEXT) - 2])
def test_the_page_traces_as_python_does(visit, model, t):
    ours = Explanation(model, TEXT, t, DEPTH)
    page = visit(f"t={t}")
    found = page.evaluate("""() => {
        const { trace } = predictionsView, parts = [...trace.patterns(10), ...trace.neurons(2)];
        const effects = parts.map((p) => [trace.attribution(p).size, trace.estimate(p), trace.change(p)]);
        return { parts, effects, inputs: trace.inputs, chains: trace.chains(8) };
    }""")
    parts = [
        Neuron(p["source"]) if p["kind"] == "n" else Pattern(p["kind"], p["source"], p["destination"])
        for p in found["parts"]
    ]
    assert parts[:10] == [ranked.pattern for ranked in ours.patterns(10)]
    assert found["effects"] == [pytest.approx(list(ours.ablate(part)), abs=1e-4) for part in parts]
    assert found["inputs"] == pytest.approx(ours.inputs().tolist(), abs=1e-4)
    chains = [(c["offset"], tuple(c["neurons"]), pytest.approx(c["flow"], abs=1e-4)) for c in found["chains"]]
    assert list(map(tuple, ours.chains(8))) == chains
    expect(heading(page)).to_contain_text(f"{model.surprisal(TEXT)[t]:#.3g} bits")


def test_clicking_a_byte_explains_it_and_the_address_links_to_that(visit, model):
    page = visit("t=0")
    page.locator("#text span").nth(40).click()
    expect(heading(page)).to_contain_text("Position 39:")
    strongest = int(Explanation(model, TEXT, 39, DEPTH).inputs().abs().argmax())
    page.get_by_role("link", name="chains").first.click()
    expect(page.locator("#details")).to_contain_text(f"Strongest chains from offset {strongest}")
    expect(page.locator("#diagram .chain.lead circle")).to_have_count(strongest + 1)
    expect(page.locator(".pending")).to_have_count(0)
    shown = page.locator("#details").text_content()
    expect(visit(page.url.partition("#")[2]).locator("#details")).to_have_text(shown)


def test_the_keyboard_moves_through_the_text(visit):
    page = visit("t=4094")
    for key, t in (
        ("ArrowRight", "4,095"),
        ("Home", "0"),
        ("ArrowLeft", "0"),
        ("n", "1"),
        ("End", f"{len(TEXT) - 2:,}"),
    ):
        page.keyboard.press(key)
        expect(heading(page)).to_contain_text(f"Position {t}:")
    page.keyboard.press("/")
    page.keyboard.type("<title>Li")
    page.keyboard.press("Enter")
    at = TEXT.index(b"<title>Li") + 8
    expect(heading(page)).to_contain_text(f"Position {at - 1}:")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowDown")
    expect(heading(page)).to_contain_text(f"Position {TEXT.index(b'<revision>') + 7}:")


def test_the_three_panels_show_the_sn_file(visit, folder):
    written = re.findall(r'^"(.+)" "(.+)" (\d+)\.$', (folder / sn.PATTERNS).read_text(), re.MULTILINE)
    page, event = visit("view=events"), "The input is 'e'."
    for least in (0, 2):
        page.locator("#strength").fill(str(least))
        inputs = {source for source, _, strength in written if source.startswith("The in") and int(strength) >= least}
        expect(page.locator("#event-list h3").first).to_contain_text(f"{len(inputs)}/256 with patterns")
        expect(page.locator(".chips").first.locator(".greyed")).to_have_count(256 - len(inputs))
    page.locator("#strength").fill("0")
    page.locator("#search").fill("e")
    expect(page.locator(".chips button:visible")).to_have_count(2)
    page.keyboard.press("Enter")
    fan_out = sorted(((to, int(n)) for source, to, n in written if source == event), key=lambda pair: -pair[1])
    expect(page.locator("#fan-out .event")).to_have_text([to for to, _ in fan_out])
    page.keyboard.press("o")
    expect(page.locator("#chosen h2")).to_have_text(f'"{fan_out[0][0]}"')
    page.locator("#fan-in tr", has_text=re.compile(event)).get_by_role("link", name="ablate").click()
    expect(page.locator("#details table").first).to_contain_text(f"'e' → {fan_out[0][0]}")
    page.go_back()
    expect(page.locator("#fan-in")).to_be_visible()


def test_a_neuron_colours_the_text(visit):
    page = visit("view=events&event=h3-")
    page.get_by_role("link", name="see it on the text").click()
    expect(page.locator("#legend")).to_contain_text("h3")


def test_the_plots_are_in_the_page_and_a_mangled_link_still_opens(visit):
    page = visit("view=sparsity")
    assert page.locator("#page img").evaluate_all("images => images.map(image => image.naturalWidth)") == [800] * 5
    expect(heading(visit("view=x&t=99999999&from=-1&neuron=12&ablate=h-99-0&event=%"))).to_contain_text("Position")
