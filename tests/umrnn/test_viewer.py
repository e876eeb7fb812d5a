import itertools
import json
import math
import re
from copy import deepcopy

import pytest
import torch
from playwright.sync_api import expect, sync_playwright

from train_harness.run import Run
from umrnn import analysis_job
from umrnn.explanation import Explanation, Neuron, Pattern
from umrnn.files import lines, models, sequences, sn, text
from umrnn.model import SatRNN
from umrnn.position_report import Request
from umrnn.source import Source
from umrnn.spaces.model import SpaceModel
from umrnn.stacked import StackedRNN
from umrnn.study import Trace
from umrnn.tables import Events, Position, Table
from umrnn.training import DEFAULT
from umrnn.viewer import page as viewer
from umrnn.viewer.blocks import Code, Graph, Track
from umrnn.vocabulary import Vocabulary

MARKUP = "</script><script>window.ran = 1</script><!-- <img src=x onerror=\"window.ran = 1\"> $style 'quoted' &amp;"
TEXT = f"{MARKUP}\nnaïve 日本 ".encode() + b"\x00\xff\n" + b"<page>\n  <title>Light</title>\n  <revision>\n" * 5
DEPTH = 8
WIDE, NARROW = 1280, 600
VISITS = itertools.count()  # a new query reloads the page, and more cheaply than leaving it does
both_widths = pytest.mark.parametrize("width", [NARROW, WIDE])


class OwnPage:
    def check(self, model, tokens, trace):
        pass

    def __call__(self, study):
        table = Table(MARKUP, ["what", "events", "where", "zero"], [[MARKUP, Events([97]), Position(7), -0.0]])
        study.show("Own <b>page</b>", MARKUP, table)
        symbols = [chr(byte) for byte in f"{MARKUP}é".encode()]
        marked = [int(t < 2) for t in range(len(symbols))]
        track = Track(
            MARKUP, [MARKUP], MARKUP, ["0", MARKUP], True, False, symbols, [False] * len(symbols), marked, marked
        )
        study.show("Program", Code(MARKUP, MARKUP), track, Graph(MARKUP, 2, [(0, 1, MARKUP), (1, 1, "a/b")]))


def analyse(folder, model, data, depth=DEPTH):
    models.save(model, folder / "m.pt")
    settings = DEFAULT, Trace(depth=depth), Request(), sn.Format(decimals=0), {"own": OwnPage()}
    analysis_job.analyze(Run(folder / "run", quiet=True), Source(str(folder / "m.pt")), data, *settings)
    return folder / "run"


def text_file(folder, contents):
    (folder / "<b>.txt").write_bytes(contents)
    return text.file(folder / "<b>.txt")


@pytest.fixture(scope="module")
def model(random_rnn):
    return random_rnn(12, dtype=torch.float32)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer")
    return analyse(folder, model, text_file(folder, TEXT))


@pytest.fixture(scope="module")
def tab(system_program):
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-smooth-scrolling", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=system_program("chromium"), args=flags)
        tab = browser.new_page(offline=True)
        tab.problems = []
        tab.on("pageerror", lambda error: tab.problems.append(error.message))
        tab.on("console", lambda message: tab.problems.append(message.text))
        tab.on(
            "request", lambda request: request.url.startswith(("file:", "data:")) or tab.problems.append(request.url)
        )
        yield tab


@pytest.fixture
def visit(tab, folder):
    """Opens a page afresh at a selection. Any error, console message or request fails the test."""

    def open_at(fragment="", width=WIDE, where=folder):
        tab.set_viewport_size({"width": width, "height": 720})
        tab.goto(f"{(where / viewer.FILE).as_uri()}?{next(VISITS)}#{fragment}")
        return settled(tab)

    yield open_at
    problems, tab.problems = tab.problems, []
    assert not problems


@pytest.fixture
def visit_other(visit, tmp_path, monkeypatch):
    """Analyses another model, without the plots, and opens its page."""
    monkeypatch.setattr(analysis_job, "_report_sparsity", lambda study: None)

    def open_other(model, data, fragment="", width=WIDE, **settings):
        data = text_file(tmp_path, data) if isinstance(data, bytes) else data
        return visit(fragment, width, analyse(tmp_path, model, data, **settings))

    return open_other


def settled(page):
    page.wait_for_function("() => document.getElementById('predictions').ariaBusy !== 'true'", timeout=120_000)
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def expect_position(page, t):
    expect(page.locator("#details h2")).to_contain_text(f"Position {t:,}:")


def number(shown):
    return float(shown.replace("−", "-"))


def as_shown(value):
    return pytest.approx(float(value), rel=6e-3, abs=2e-5)


def rows(page, table):
    """Each row's effect, by what its last link would choose."""
    found = page.locator(f"#{table} tbody tr").evaluate_all(
        "rows => rows.map(({ cells }) => [cells[3].firstChild.dataset.key, cells[2].textContent])"
    )
    return {choice(json.loads(key)): number(effect) for key, effect in found}


def choice(changes):
    if "from" in changes:
        return changes["from"]
    kind, source, destination = changes["ablate"].split("-")
    return Neuron(int(source)) if kind == "n" else Pattern(kind, int(source), int(destination))


def expect_effects_of(page, ours):
    """The tables begin with what Python ranks first, and every figure in them is Python's."""
    effects, inputs = ours.inputs(), rows(settled(page), "inputs")
    assert list(inputs) == effects.abs().argsort(descending=True)[:5].tolist()
    assert inputs == {offset: as_shown(effects[offset]) for offset in inputs}
    for table, ranked in (("neurons", ours.neurons(4)), ("patterns", ours.patterns(4))):
        listed = rows(page, table)
        assert listed == {part: as_shown(-ours.ablate(part).change) for part in listed}
        assert list(listed.values())[:4] == [as_shown(-ours.ablate(each.pattern).change) for each in ranked]


# What the page says


def test_users_text_is_shown_as_text(visit):
    page = visit("t=0")
    assert page.locator("#text").text_content().startswith(f"{MARKUP}\nnaïve 日本 00ff\n<page>")
    assert "<b>.txt" in page.locator("#facts").text_content()
    expect(page.locator("#warning")).to_contain_text("worse than a uniform guess")
    page.get_by_role("link", name="Own <b>page</b>").click()
    expect(page.locator("#page > p, #page caption, #page td:first-child")).to_have_text([MARKUP] * 3)
    expect(page.locator("#page td").last).to_have_text("0")
    assert page.evaluate("window.ran") is None
    page.locator("#page").get_by_role("link", name="7").click()
    expect_position(page, 7)


def test_the_page_explains_as_python_does(visit, model):
    page, bits = visit("t=0"), model.surprisal(TEXT)
    for t in (0, 15, 36, len(TEXT) - 2):
        ours = Explanation(model, TEXT, t, DEPTH)
        page.evaluate("(t) => { location.hash = `t=${t}`; }", t)
        expect(page.locator("#prediction")).to_contain_text(re.compile(f"Position {t:,}:.*{bits[t]:#.3g} bits"))
        expect_effects_of(page, ours)
        for offset, neurons, flow in ours.chains(3):
            found = page.evaluate("(offset) => predictionsView.trace.gradient.chains(3, offset)", offset)
            flows = {tuple(node["unit"] for node in chain["nodes"]): chain["flow"] for chain in found}
            assert flows[neurons] == as_shown(flow)


def test_an_open_bracket_helps_a_saturated_neuron_that_remembers_it(visit_other):
    wx, wy = torch.tensor([[20.0, -20.0, 0.0]]), torch.tensor([[-3.0], [3.0], [0.0]])
    latch = SatRNN.of(wx, torch.tensor([[8.0]]), torch.zeros(1), wy, torch.zeros(3), Vocabulary.of("()x"))
    page = visit_other(latch, b"(xxxx)xx" * 4, "t=12")
    (offset, effect), *_ = rows(page, "inputs").items()
    assert abs(Explanation(latch, b"(xxxx)xx" * 4, 12).input_gradients()[4]) < 1e-6
    assert offset == 4
    assert effect == as_shown(6)  # the two logits change places
    expect(page.locator("#inputs tbody tr").first.locator("span.for")).to_be_visible()


def test_the_diagram_shows_the_rows_and_the_first_chain_of_the_tables(visit, model):
    page = visit("t=39&from=3")
    names, effects = (page.locator(f"#diagram tbody th:{end}-child").all_text_contents() for end in ("first", "last"))
    listed = rows(page, "neurons")
    assert (names, list(map(number, effects))) == ([f"h{unit + 1}" for (unit,) in listed], list(listed.values()))
    assert list(listed.values()) == sorted(listed.values(), key=abs, reverse=True)

    def row_under(dot):
        height = dot.bounding_box()["y"]
        labels = page.locator("#diagram tbody tr").all()
        return sum(row.bounding_box()["y"] < height for row in labels) - 1

    chain = [names[row_under(dot)] for dot in page.locator("#diagram .chain.lead circle").all()]
    first = page.locator("#chains tbody tr").first
    distinct = [name for name, last in zip(chain, [None, *chain], strict=False) if name != last]
    assert len(chain) == 4
    assert first.locator("a").all_text_contents() == distinct

    def effect_of(silenced):
        state = model.states(model.tokens(TEXT[:36]))[-1]
        for t in range(36, 40):
            state = model.states(torch.tensor([TEXT[t]]), state)[-1].detach().clone()
            state[[model.unit_names.index(name) for name in silenced.get(t, [])]] = 0
        return -model.surprisal(TEXT)[39] * math.log(2) - model.read_out(state).log_softmax(0)[TEXT[40]].item()

    on_chain = {t: [name] for t, name in enumerate(chain, 36)}
    assert number(first.locator("td").nth(2).text_content()) == as_shown(effect_of(on_chain))
    square = page.locator(f"#diagram td[title^='{names[0]} at offset 2 ']").get_attribute("title")
    assert number(square.split()[-1]) == as_shown(effect_of({37: names[:1]}))


def test_removing_an_output_pattern_leaves_the_resting_support(visit, model):
    page, ours = visit("t=39"), Explanation(model, TEXT, 39, DEPTH)
    effects = page.evaluate(
        "destination => range(UNITS).map((source) => predictionsView.trace.effect({kind: 'y', source, destination}))",
        TEXT[40],
    )
    assert min(effects) > 0
    assert effects == [as_shown(-ours.ablate(Pattern("y", j, TEXT[40])).change) for j in range(model.hidden)]


# Keys and clicks


@both_widths
def test_clicking_a_byte_explains_it_and_the_address_links_to_that(visit, width):
    page = visit("t=0", width)
    page.locator("#text span").nth(40).click()
    expect_position(page, 39)
    offset = list(rows(settled(page), "inputs"))[1]
    page.get_by_role("link", name="chains", exact=True).nth(1).click()
    expect(page.locator("#chains h3")).to_contain_text(f"at offset {offset}")
    expect(page.locator("#diagram .chain.lead circle")).to_have_count(offset + 1)
    shown = settled(page).locator("#details").text_content()
    expect(visit(page.url.partition("#")[2], width).locator("#details")).to_have_text(shown)


@both_widths
def test_keys_move_through_the_text_and_back_undoes_each_run_of_them(visit, width):
    page = visit("t=93", width)
    page.locator("#text span").nth(90).click()
    press(page, *["ArrowRight"] * 3)
    expect_position(page, 92)
    for t in (89, 93):
        page.go_back()
        expect_position(page, t)
    for key, t in (("End", len(TEXT) - 2), ("Home", 0), ("ArrowLeft", 0)):
        press(page, key)
        expect_position(page, t)
        expect(page.locator("#text .chosen")).to_be_in_viewport()
    page.locator("#text span").nth(TEXT.index(b"<title>")).click()
    press(page, "ArrowDown")
    expect_position(page, TEXT.index(b"<revision>") - 1)


@both_widths
def test_the_surprises_are_ranked(visit, model, width):
    ranked = model.surprisal(TEXT).argsort(descending=True, stable=True).tolist()
    page = visit("", width)
    expect_position(page, ranked[0])
    expect(page.locator("#prediction")).to_contain_text("The most surprising of")
    page.locator("#surprises a").nth(3).click()
    expect_position(page, ranked[3])
    for keys, rank in ((["n"], 4), (["n", "n"], 6), (["p"], 5), (["Home", "n"], 5)):
        press(page, *keys)
        expect_position(page, ranked[rank])
        expect(page.locator("#surprises [aria-current=true]")).to_contain_text(f"{rank + 1}. ")


@both_widths
def test_find_takes_keys_counts_highlights_and_leads_back(visit, width):
    page, query = visit("t=200", width), "<title>Li"
    ends = [match.end() - 2 for match in re.finditer(query.encode(), TEXT)]
    press(page, "/")
    page.keyboard.type(f"{query}n")
    expect(page.locator("#found")).to_have_text("Not found")
    press(page, "Backspace")
    expect(page.locator("#found")).to_have_text("5 found")
    assert "".join(page.locator("#text .found").all_text_contents()) == query * 5
    for key, n in (("Enter", 2), ("Enter", 3), ("Enter", 4), ("Enter", 0), ("Shift+Enter", 4)):
        press(page, key)
        expect_position(page, ends[n])
        expect(page.locator("#found")).to_contain_text(f"{n + 1} of 5")
    press(page, "Tab", "Enter")
    expect(page.locator("#find-previous")).to_be_focused()
    expect_position(page, ends[3])
    page.get_by_role("link", name="back to 200").click()
    expect_position(page, 200)
    page.locator("#find").click(click_count=3)
    page.keyboard.type("日本")
    press(page, "Enter", "Escape", "ArrowRight")
    expect_position(page, TEXT.index("日本".encode()) + 5)
    press(page, "Escape")
    expect(page.locator("#text .found")).to_have_count(0)


@both_widths
def test_a_neurons_label_ablates_that_neuron_in_sight(visit, model, width):
    page = visit("t=39", width)
    label = page.locator("#diagram tbody a").nth(2)
    name = label.text_content()
    label.click()
    expect(page.locator("#ablation h2")).to_have_text(f"Without {name}")
    expect(page.locator("#ablation")).to_be_in_viewport(ratio=1)
    expect(page.locator("#legend")).to_contain_text(f"state of {name} ")
    cut, unit = deepcopy(model).requires_grad_(False), model.unit_names.index(name)
    cut.wx[unit], cut.wh[unit], cut.bh[unit] = 0, 0, 0
    tokens = model.tokens(TEXT[:40])
    before = model(tokens)[0][-1].softmax(0)
    after = cut(tokens[39 - DEPTH :], model.states(tokens[: 39 - DEPTH])[-1])[0][-1].softmax(0)
    best = int(after.argmax())
    expect(page.locator("#ablation h3")).to_have_text(["Actual byte", "The model's guesses"])
    guess = f"The model's guesses{model.outputs.labels[best]} {before[best]:.1%} → {after[best]:.1%}"
    expect(page.locator("#ablation")).to_contain_text(guess)
    page.locator("#patterns").get_by_role("link", name="ablate").last.click()
    expect(page.locator("#ablation h2")).to_contain_text("→")
    expect(page.locator("#ablation")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="restore").click()
    expect(page.locator("#ablation")).to_be_hidden()
    page.locator("#neurons").get_by_role("link", name=f"{name}-").click()
    expect(page.locator("#chosen h2")).to_have_text(f'"{name}-"')
    page.get_by_role("link", name="see it on the text").click()
    expect(page.locator("#ablation h2")).to_have_text(f"Without {name}")


@both_widths
def test_keys_scroll_the_details_and_enter_keeps_the_focus(visit, width):
    page = visit("t=39", width)
    expect(page.locator("#active")).not_to_be_in_viewport()
    press(page, "d", "PageDown", "PageDown")
    expect(page.locator("#patterns")).not_to_be_empty()
    page.wait_for_function("() => scrollY + document.getElementById('details').scrollTop > 0")
    expect_position(page, 39)
    chains = page.get_by_role("link", name="chains", exact=True)
    chains.first.focus()
    press(page, "Tab", "Tab", "Enter")
    expect(page.locator("#inputs tbody tr").nth(1)).to_have_attribute("aria-current", "true")
    expect(chains.nth(1)).to_be_focused()
    press(page, "Tab", "Enter")
    expect(page.locator("#event-list")).to_be_focused()


def test_the_diagrams_labels_stay_whole_on_a_narrow_page(visit_other, model):
    page = visit_other(model, TEXT[:200], "t=150&from=60", NARROW, depth=60)
    diagram = page.locator("#diagram")
    diagram.scroll_into_view_if_needed()
    assert diagram.evaluate("(box) => box.scrollLeft") > 0
    for label in page.locator("#diagram thead b, #diagram tbody tr:first-child th > *").all():
        expect(label).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW


def test_the_plots_are_in_the_page_and_a_mangled_link_still_opens(visit):
    page = visit("view=sparsity")
    assert page.locator("#page img").evaluate_all("images => images.map(image => image.naturalWidth)") == [800] * 5
    page = visit("view=x&t=99999999&from=-1&neuron=12&ablate=h-99-0&event=%")
    expect(page.locator("#details h2")).to_contain_text("Position")
    expect(page.locator("#ablation")).to_be_hidden()


# Events


@both_widths
def test_the_three_panels_show_the_sn_file(visit, folder, width):
    written = re.findall(r'^"(.+)" "(.+)" (\d+)\.$', (folder / sn.PATTERNS).read_text(), re.MULTILINE)
    page, event = visit("view=events", width), "The input is 'e'."
    for least, keys in ((2, "++"), (0, "--")):
        press(page, *keys)
        inputs = {source for source, _, strength in written if source.startswith("The in") and int(strength) >= least}
        expect(page.locator("#event-list h3").first).to_contain_text(f"{len(inputs)}/256 with patterns")
        expect(page.locator(".chips").first.locator(".greyed")).to_have_count(256 - len(inputs))
    press(page, "/", "e", "Enter")
    expect(page.locator(".chips button:visible")).to_have_count(2)
    fan_out = {to: strength for source, to, strength in written if source == event}
    shown = [page.locator(f"#fan-out {cells}").all_text_contents() for cells in (".event", "td:nth-child(3)")]
    assert dict(zip(*shown, strict=True)) == fan_out
    press(page, "o")
    expect(page.locator("#chosen h2")).to_have_text(f'"{shown[0][0]}"')
    expect(page.locator("#event-list .chosen")).to_be_in_viewport()  # though the search does not find it
    page.locator("#fan-in tr", has_text=re.compile(event)).get_by_role("link", name="ablate").click()
    expect(page.locator("#ablation h2")).to_have_text(f"Without 'e' → {shown[0][0]}")
    page.go_back()
    expect(page.locator("#fan-in")).to_be_visible()


def test_following_the_strongest_pattern_sees_through_rounding(visit, model):
    weights = model.wx.detach()
    rounded = (2 * weights.abs() + 0.5).floor()
    tied = [b for b in range(ord("a"), ord("z")) if rounded[:, b].argmax() != weights[:, b].abs().argmax()]
    page = visit("view=events")
    assert tied
    for b in tied[:3]:
        press(page, "Escape", "/", chr(b), "Enter", "o")
        j = int(weights[:, b].abs().argmax())
        expect(page.locator("#chosen h2")).to_have_text(f'"h{j + 1}{"+" if weights[j, b] > 0 else "-"}"')


def test_a_fan_says_what_the_filter_hides_and_no_support_is_negative(visit):
    page = visit("view=events&event=h1%2B&least=9")
    expect(page.locator("#fan-in")).to_contain_text(re.compile(r"(\d+) patternsThe filter hides \1 weaker than 9"))
    page.locator("#fan-in").get_by_role("link", name="Show all").click()
    expect(page.locator("#fan-in table")).to_be_visible()
    for _ in range(4):
        press(page, "ArrowRight")
        expect(page.locator("#chosen")).to_contain_text(re.compile(r"resting support \d"))


@both_widths
def test_the_chosen_event_is_in_sight(visit, width):
    page = visit("view=events&event=The+output+is+0xFF.", width)
    press(page, "1", "2")
    expect(page.locator("#event-list .chosen")).to_be_in_viewport(ratio=1)


# Other cells and data


def stacked(cell, units, inputs, outputs=None):
    torch.manual_seed(0)
    model = StackedRNN(cell, units, inputs, outputs).requires_grad_(False)
    for weights in model.parameters():
        weights *= 2
    return model


def sequence_file(folder, inputs, targets):
    records = (json.dumps({"inputs": x, "targets": y}) for x, y in zip(inputs, targets, strict=True))
    (folder / "data.jsonl").write_text("\n".join(records))
    return sequences.load(folder / "data.jsonl")


def explanation(model, data, t, depth=DEPTH):
    return Explanation(model, data.readings(model)[0].data, t, depth)


def test_a_stack_of_every_cell_explains_as_python_does(visit_other):
    contents = TEXT[:90]
    model = stacked(["lstm", "relu", "gru", "tanh"], [3, 4, 3, 2], Vocabulary.of(sorted(set(contents))))
    page, ours = visit_other(model, contents, "t=70"), Explanation(model, contents, 70, DEPTH)
    expect_effects_of(page, ours)
    expect(page.get_by_role("link", name="Events")).to_have_count(0)  # a ReLU has no Universal Model
    every_chain = page.evaluate("() => predictionsView.trace.gradient.chains(Infinity, 1).map(({ flow }) => flow)")
    assert sum(every_chain) == pytest.approx(ours.input_gradients()[1].item(), rel=1e-3)
    strongest = page.evaluate("() => predictionsView.trace.gradient.chains(3, 1).map(({ flow }) => flow)")
    assert strongest == every_chain[:3]


def test_a_reduced_model_explains_as_python_does(visit_other):
    contents = TEXT[:90]
    torch.manual_seed(0)
    model = SpaceModel(3, 4, Vocabulary.of(sorted(set(contents))))
    for weights in model.parameters():
        weights.data.normal_(0, 0.7)
    page, ours = visit_other(model, contents, "t=70"), Explanation(model, contents, 70, DEPTH)
    expect_effects_of(page, ours)
    every_chain = page.evaluate("() => predictionsView.trace.gradient.chains(Infinity, 1).map(({ flow }) => flow)")
    assert sum(every_chain) == pytest.approx(ours.input_gradients()[1].item(), rel=1e-3)


def test_separate_sequences_show_their_own_targets(visit_other, tmp_path):
    model = stacked("gru", [5], Vocabulary.indices(3), Vocabulary.indices(2))
    inputs = [[0, 1, 2, 2, 1, 0, 1], [2, 0, 0, 1, 2, 1, 1]] * 2
    data = sequence_file(tmp_path, inputs, [[None, 1, None, None, 0, 1, 0]] * 4)
    page = visit_other(model, data, "t=19")
    expect_effects_of(page, explanation(model, data, 19))
    expect(page.locator("#prediction")).to_contain_text("of 16. Traced over 6 steps")
    expect(page.locator("#text div")).to_have_text(["".join(map(str, each)) for each in inputs])
    expect(page.locator("#text .chosen")).to_have_attribute("data-target", "1")
    for key, t in (("ArrowLeft", 18), ("ArrowLeft", 15), ("ArrowLeft", 13), ("Home", 1), ("ArrowDown", 8)):
        press(page, key)
        expect_position(page, t)


def test_lines_of_words_and_an_lstms_events(visit_other, tmp_path):
    model = stacked("lstm", [4, 3], Vocabulary.of(["<s>", "</s>", "the", "cat", "saw", "dog"]))
    (tmp_path / "lines.txt").write_text("the cat saw the dog\nthe dog saw the cat\n")
    data = lines.load(tmp_path / "lines.txt", start="<s>", end="</s>")
    page = visit_other(model, data, "t=0", NARROW)
    press(page, "/")
    page.keyboard.type("saw the cat")
    press(page, "Enter", "Escape")
    expect(page.locator("#details h2")).to_have_text("Position 10: 'the' then 'cat'")
    ours = explanation(model, data, 10)
    expect_effects_of(page, ours)
    expect(page.locator("#text div").last.locator("span")).to_have_text(
        ["<s>", "the", "dog", "saw", "the", "cat", "</s>"]
    )
    press(page, "2", "/")
    page.keyboard.type("L2.c1+")
    press(page, "Enter")
    expect(page.locator("#fan-in td:first-child")).to_have_text(["L2.g1+ with L2.i1+", "L2.c1+ with L2.f1+"])
    expect(page.locator("#fan-in").get_by_role("link", name="ablate")).to_have_count(0)  # the cell's own wiring
    press(page, "i")
    source = page.locator("#fan-in .event").first.text_content()
    page.locator("#fan-in").get_by_role("link", name="ablate").first.click()
    effect = page.locator("#ablation p span").text_content()
    assert number(effect) == as_shown(-ours.ablate(f"{source[:-1]}:L2.g1").change)


def test_real_valued_inputs_and_targets(visit_other, tmp_path):
    model = stacked("relu", [6], Vocabulary.indices(2), Vocabulary.indices(2))
    data = sequence_file(tmp_path, torch.randn(4, 6, 2).tolist(), [[[0.5, -1.5]]] * 3 + [[[None, 2.5]]])
    page = visit_other(model, data, "t=23")
    ours = explanation(model, data, 23)
    expect_effects_of(page, ours)
    expect(page.locator("#prediction .guesses")).to_contain_text(f"'1' {ours.logits[1]:#.3g}actual 2.50")
    expect(page.locator("#facts")).to_contain_text("MSE")


def test_a_published_lstm_with_an_embedding(visit_other, shared_data):
    suites = shared_data.parent / "suites"
    darwin = models.load(suites / "lstm_darwin.npz", vocab=str(suites / "lstm_darwin.vocab.json")).model
    contents = b"It is interesting to see how the species vary"
    page, ours = visit_other(darwin, contents, "t=38", depth=5), Explanation(darwin, contents, 38, 5)
    effects, neurons = ours.inputs(), rows(page, "neurons")
    assert rows(page, "inputs") == {d: as_shown(effects[d]) for d in effects.abs().topk(5).indices.tolist()}
    assert list(neurons.items())[:6] == [(n, as_shown(-ours.ablate(n).change)) for n, *_ in ours.neurons(6)]


def test_a_program_is_shown_as_text_with_its_variables_coloured(visit):
    page = visit("view=program")
    expect(page.locator("#page pre")).to_have_text([MARKUP, MARKUP])
    expect(page.locator(".track .text")).to_have_text(f"{MARKUP}é")
    shades = page.locator(".track .text span").evaluate_all(
        "(all) => all.map((s) => getComputedStyle(s).backgroundColor)"
    )
    assert [shade.endswith(", 0)") for shade in shades[:4]] == [False, False, True, True]
    expect(page.locator(".graph circle")).to_have_count(2)
    expect(page.locator(".graph title")).to_have_text(["0", "1", MARKUP, "a/b"])
    assert page.evaluate("() => window.ran") is None


# Limits


def test_a_model_of_over_128_units(visit_other, random_rnn):
    large = random_rnn(131, Vocabulary.of(sorted(set(TEXT[:90]))), torch.float32)
    page = visit_other(large, TEXT[:90], "t=50", NARROW, depth=5)
    ours = Explanation(large, TEXT[:90], 50, 5)
    expect_effects_of(page, ours)
    page.locator("#any-neuron").focus()
    press(page, "End")
    expect(page.locator("#ablation h2")).to_have_text("Without h131")
    assert rows(settled(page), "neurons")[Neuron(130)] == as_shown(-ours.ablate("h131").change)
    page.set_viewport_size({"width": WIDE, "height": 720})
    page.locator("#diagram").get_by_role("link", name="h131").click()
    expect(page.locator("#legend")).to_contain_text("state of h131")


def test_a_text_past_the_limit_is_cut_and_the_page_says_so(visit_other, random_rnn):
    small, long = random_rnn(4, dtype=torch.float32), TEXT * 400
    page = visit_other(small, long, "t=4094&find=revision", depth=4)
    press(page, "ArrowRight")
    expect(page.locator("#paging")).to_contain_text("Positions 4,095 to 8,190")
    expect(page.locator("#text .found")).to_have_count(8 * long[4096:8192].count(b"revision"))
    press(page, "End", "ArrowRight")
    expect_position(page, viewer.MAX_POSITIONS - 1)
    expect(page.locator("#paging")).to_contain_text(f"of {len(long) - 1:,}. This page holds the first 131,072.")
    expect_effects_of(page, Explanation(small, long, viewer.MAX_POSITIONS - 1, 4))


def test_states_and_patterns_past_their_limits_are_cut_and_the_page_says_so(visit_other, model, monkeypatch):
    monkeypatch.setattr(viewer, "MAX_NUMBERS", 300)
    monkeypatch.setattr(viewer, "MAX_PATTERNS", 2)
    page = visit_other(model, TEXT)
    expect(page.locator("#paging")).to_contain_text("This page holds the first 150.")
    press(page, "2", "/", "e", "Enter")
    for panel in ("#pattern-count", "#fan-out"):
        expect(page.locator(panel)).to_contain_text("This page holds the strongest 2.")


def test_weights_past_their_limit_are_left_out_and_the_page_says_so(visit_other, model, monkeypatch):
    monkeypatch.setattr(viewer, "MAX_WEIGHTS", 100)
    page = visit_other(model, TEXT[:50])
    expect(page.locator("#warning")).to_contain_text("at most 100 weights")
    expect(page.locator("#tabs a").first).to_have_text("Events")
    expect(page.locator("#fan-in tbody tr").first).to_be_visible()
