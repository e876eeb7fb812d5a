"""A task's episodes in the browser. The machine's events become the browser's own input; moves are simulated."""

import base64
import io
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from tensor_computer.agents.gui.browser import PATIENCE_SECONDS, Browser, BrowserError, Command, ScriptError
from tensor_computer.agents.gui.page import (
    HEIGHT,
    WHEEL_PIXELS,
    WIDTH,
    Action,
    Button,
    Element,
    Fields,
    Key,
    Page,
    Sees,
    Trace,
    mouse_parts,
)
from tensor_computer.agents.gui.tasks import Task
from tensor_computer.isa.devices import Port
from train_harness.errors import UserError

ACTION_MILLISECONDS = 500  # on the page's clock, so MiniWoB's usual 10 seconds allow 19 actions
ATTEMPTS = 3
NAMED_KEYS = {8: ("Backspace", 8, ""), 9: ("Tab", 9, ""), 10: ("Enter", 13, "\r"), 27: ("Escape", 27, "")}
NAMED_KEYS |= {Key.ARROW_UP: ("ArrowUp", 38, ""), Key.ARROW_DOWN: ("ArrowDown", 40, "")}
MODIFIERS = {Button.CTRL: 2, Button.SHIFT: 8}  # as DevTools numbers them
PLAIN_WINDOW = 1024, 768
TASK_EPOCH = 1_577_880_000  # noon on 1 January 2020, so that a seed fixes an episode. A plain page gets today.


class Episode(NamedTuple):
    """What fixes an episode. Some pages keep wordings or layouts of their own for the `test` mode.

    With `fields`, the page is a plain one: it is loaded afresh, makes no request of its own, and gives no reward.
    """

    seed: str = ""
    mode: str = ""
    fields: Fields | None = None

    @property
    def window(self) -> tuple[int, int]:
        """The width and height."""
        return (WIDTH, HEIGHT) if self.fields is None else PLAIN_WINDOW


def training_episode(seed: int, number: int) -> Episode:
    """An episode to learn from."""
    return Episode(f"{seed}/{number}", "train")


def held_out_episode(seed: int, number: int) -> Episode:
    """An episode that no learning sees."""
    return Episode(f"{seed}/held out/{number}", "test")


class Tab:
    """One episode at a time. A browser that crashes or hangs is replaced, and the episode replayed to where it was."""

    page: Page

    def __init__(self, patience: float = PATIENCE_SECONDS, visible: bool = False) -> None:
        self.patience, self.visible = patience, visible
        self.browser: Browser | None = None
        self.history: list[Action] = []  # of this episode
        self.actions, self.seconds = 0, 0.0  # of all episodes
        self.restarts: list[str] = []  # the cause of each
        self._shown: Task | None = None
        self._instructions: dict[Episode, tuple[str, Fields]] = {}  # of the task shown
        self._held, self._opened = False, time.time()
        self._simulated: tuple[Episode, Trace] | None = None  # where `simulate` left the page

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self, task: Task, episode: Episode, sees: Sees = "elements") -> None:
        """Begin an episode."""
        self.task, self.episode, self.sees, self.history = task, episode, sees, []
        self._persist(self._begin, afresh=True)

    def act(self, action: Action) -> None:
        """Deliver input, and look again."""
        self._persist(lambda browser: self._deliver(browser, action))
        self.history.append(action)
        self.actions += 1

    def simulate(self, episode: Episode, trace: Trace, looking: bool = True) -> Page:
        """The page after some moves, in an episode of the task last started. Unless `looking`, only its reward."""

        def run(browser: Browser) -> None:
            known, done = self._simulated or (None, ())
            goes_on = known == episode and trace[: len(done)] == done
            if not goes_on and episode not in self._instructions:
                self._instruct(browser, episode, self.sees != "elements")
                goes_on, done = True, ()
            start = None if goes_on else [episode.seed, episode.mode, ACTION_MILLISECONDS, self.sees != "elements"]
            given = [start, trace[len(done) :] if goes_on else trace, ACTION_MILLISECONDS, looking]
            self.episode, self._simulated = episode, (episode, trace)
            self._look(browser, f"tcSimulator.run(...{json.dumps(given)})", looking)

        self.history = []
        self._persist(run)
        self.actions += 1
        return self.page

    def is_faithful(self) -> bool:
        """Whether `simulate` can work all of the page's controls."""
        return self.evaluate("tcSimulator.isFaithful()")

    def evaluate(self, script: str) -> Any:
        """The value of some JavaScript in the page."""
        return self._persist(lambda browser: browser.evaluate(script))

    def screenshot(self) -> bytes:
        """The pixels, whatever the program sees."""
        return self._persist(_capture)

    def close(self) -> None:
        """Stop the browser. The next episode starts another."""
        if self.browser:
            self.browser.close()
        self.browser = self._shown = None

    def _persist(self, work: Callable[[Browser], Any], afresh: bool = False) -> Any:
        started = time.perf_counter()
        for _ in range(ATTEMPTS):
            try:
                if not self.browser:
                    self.browser = Browser(self.patience, self.visible)
                    self.browser.send(("Page.enable", {}), ("Emulation.setFocusEmulationEnabled", {"enabled": True}))
                    if not afresh:
                        self._begin(self.browser)
                        for action in self.history:
                            self._deliver(self.browser, action)
                result = work(self.browser)
            except BrowserError as error:
                self.close()
                self.restarts.append(str(error))
                culprit = "the page's script" if isinstance(error, ScriptError) else "the browser"
            else:
                self.seconds += time.perf_counter() - started
                return result
        raise UserError(f"{self.task.reference}: {culprit} failed {ATTEMPTS} times in a row: {self.restarts[-1]}")

    def _begin(self, browser: Browser) -> None:
        episode, self._simulated = self.episode, None
        if self._shown != self.task or episode.fields is not None:
            self._load(browser, is_plain=episode.fields is not None)
        browser.send(*self._pointer(0))  # or the last episode's pointer would hover over this one
        self._instruct(browser, episode, painted=self.sees != "elements")
        self._look(browser, "tcObserver.look()")

    def _load(self, browser: Browser, is_plain: bool) -> None:
        screen = dict(zip(("width", "height"), self.episode.window, strict=True), deviceScaleFactor=1, mobile=False)
        browser.send(("Emulation.setDeviceMetricsOverride", screen))
        if is_plain:  # what the last episode stored would change this one
            browser.send(("Page.navigate", {"url": "about:blank"}))
            browser.send(("Storage.clearDataForOrigin", {"origin": "file://", "storageTypes": "all"}))
        clock = f"({script('clock.js')})({1000 * int(self._opened if is_plain else TASK_EPOCH)})"
        (added,) = browser.send(
            ("Page.addScriptToEvaluateOnNewDocument", {"source": f"{clock};sessionStorage.clear()"})
        )
        browser.send(("Page.navigate", {"url": self.task.path.as_uri()}))
        browser.evaluate("document.readyState === 'complete' || new Promise(f => addEventListener('load', f))")
        browser.send(("Page.removeScriptToEvaluateOnNewDocument", added))
        browser.evaluate(("" if is_plain else self.task.setup) + script("observer.js") + script("simulator.js"))
        self._shown, self._instructions = None if is_plain else self.task, {}

    def _instruct(self, browser: Browser, episode: Episode, painted: bool) -> None:
        if episode.fields is None:
            given = json.dumps([episode.seed, episode.mode, ACTION_MILLISECONDS, painted])
            utterance, pictures = browser.evaluate(f"tcSimulator.start(...{given})")
            request, fields = self.task.instruction(utterance)
            self._instructions[episode] = request, (*fields, *((f"picture {n}", p) for n, p in enumerate(pictures)))
        else:
            browser.evaluate(f"tcObserver.wait({ACTION_MILLISECONDS})")
            self._instructions[episode] = ", ".join(f"{key}: {value}" for key, value in episode.fields), episode.fields

    def _deliver(self, browser: Browser, action: Action) -> None:
        commands = [c for port, word in action for c in (self._pointer if port == Port.MOUSE else _key)(word)]
        types = {params["type"] for _, params in commands}
        for batch in zip(commands) if "mouseMoved" in types else [commands]:  # or a drag's stages would be merged
            browser.send(*batch)
        settled = "tcObserver.settled()" if "mouseWheel" in types else f"tcObserver.wait({ACTION_MILLISECONDS})"
        self._look(browser, f"Promise.resolve({settled}).then(() => tcObserver.look())")

    def _look(self, browser: Browser, source: str, looking: bool = True) -> None:
        rows, reward = json.loads(browser.evaluate(source))
        elements = tuple(map(Element._make, rows)) if self.sees != "pixels" else ()
        pixels = _capture(browser) if self.sees != "elements" and looking and reward is None else b""
        self.page = Page(*self._instructions[self.episode], elements, pixels, reward)

    def _pointer(self, word: int) -> Iterator[Command]:
        x, y, buttons = mouse_parts(word)
        was_held, self._held = self._held, bool(buttons & Button.LEFT)
        if buttons & (Button.WHEEL_UP | Button.WHEEL_DOWN):
            down = WHEEL_PIXELS if buttons & Button.WHEEL_DOWN else -WHEEL_PIXELS
            event = {"type": "mouseWheel", "deltaX": 0, "deltaY": down}
        elif self._held != was_held:
            event = {"type": "mousePressed" if self._held else "mouseReleased", "button": "left", "clickCount": 1}
        else:
            event = {"type": "mouseMoved", "button": "left" if self._held else "none"}
        modifiers = sum(bit for key, bit in MODIFIERS.items() if buttons & key)
        yield "Input.dispatchMouseEvent", event | {"x": x, "y": y, "modifiers": modifiers}


def _key(point: int) -> Iterator[Command]:
    letter = chr(point)
    usual = ord(letter.upper()) if letter.isascii() and (letter.isalnum() or letter == " ") else 0
    key, code, text = NAMED_KEYS.get(point, (letter, usual, letter))
    down = {"commands": ["selectAll"]} if point == Key.SELECT_ALL else {"text": text}
    yield "Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "windowsVirtualKeyCode": code} | down
    yield "Input.dispatchKeyEvent", {"type": "keyUp", "key": key, "windowsVirtualKeyCode": code}


def _capture(browser: Browser) -> bytes:
    from PIL import Image

    browser.evaluate("document.documentElement.classList.remove('unpainted')")
    (picture,) = browser.send(("Page.captureScreenshot", {"optimizeForSpeed": True}))
    return Image.open(io.BytesIO(base64.b64decode(picture["data"]))).convert("RGB").tobytes()


def script(name: str) -> str:
    """One of this package's files of JavaScript."""
    return Path(__file__).with_name(name).read_text()
