"""A task's episodes in the real browser. The machine's events become the browser's own input."""

import base64
import io
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from tensor_computer.agents.gui.browser import PATIENCE_SECONDS, Browser, BrowserError, Command, ScriptError
from tensor_computer.agents.gui.page import HEIGHT, WIDTH, Action, Button, Element, Page, Sees, mouse_parts
from tensor_computer.agents.gui.tasks import Task
from tensor_computer.isa.devices import Port
from train_harness.errors import UserError

ACTION_MILLISECONDS = 500  # on the page's clock, so MiniWoB's usual 10 seconds allow 19 actions
WHEEL_PIXELS = 60
ATTEMPTS = 3
NAMED_KEYS = {8: ("Backspace", 8, ""), 9: ("Tab", 9, ""), 10: ("Enter", 13, "\r"), 27: ("Escape", 27, "")}


class Episode(NamedTuple):
    """What fixes an episode. Some pages keep wordings or layouts of their own for the `test` mode."""

    seed: str
    mode: str


def training_episode(seed: int, number: int) -> Episode:
    """An episode to learn from."""
    return Episode(f"{seed}/{number}", "train")


def held_out_episode(seed: int, number: int) -> Episode:
    """An episode that no learning sees."""
    return Episode(f"{seed}/held out/{number}", "test")


class Tab:
    """One episode at a time. A browser that crashes or hangs is replaced, and the episode replayed to where it was."""

    page: Page

    def __init__(self, patience: float = PATIENCE_SECONDS) -> None:
        self.patience = patience
        self.browser: Browser | None = None
        self.history: list[Action] = []  # of this episode
        self.actions, self.seconds = 0, 0.0  # of all episodes
        self.restarts: list[str] = []  # the cause of each
        self._shown: Task | None = None
        self._held = False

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

    def screenshot(self) -> bytes:
        """The pixels, whatever the program sees."""
        return self._persist(_capture)

    def close(self) -> None:
        """Stop the browser. The next episode starts another."""
        if self.browser:
            self.browser.close()
        self.browser = self._shown = None

    def _persist(self, work: Callable[[Browser], bytes | None], afresh: bool = False) -> bytes:
        started = time.perf_counter()
        for _ in range(ATTEMPTS):
            try:
                if not self.browser:
                    self.browser = Browser(self.patience)
                    _prepare(self.browser)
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
                return result or b""
        raise UserError(f"{self.task.reference}: {culprit} failed {ATTEMPTS} times in a row: {self.restarts[-1]}")

    def _begin(self, browser: Browser) -> None:
        if self._shown != self.task:
            browser.send(("Page.navigate", {"url": self.task.path.as_uri()}))
            browser.evaluate("document.readyState === 'complete' || new Promise(f => addEventListener('load', f))")
            browser.evaluate(self.task.setup + _script("observer.js"))
            self._shown = self.task
        browser.send(*self._pointer(0))  # or the last episode's pointer would hover over this one
        utterance = browser.evaluate(f"observer.start(...{json.dumps(self.episode)})")
        self._instruction = self.task.instruction(utterance)
        self._look(browser, scrolled=False)

    def _deliver(self, browser: Browser, action: Action) -> None:
        commands = [c for port, word in action for c in (self._pointer if port == Port.MOUSE else _key)(word)]
        browser.send(*commands)
        self._look(browser, scrolled=any(params["type"] == "mouseWheel" for _, params in commands))

    def _look(self, browser: Browser, scrolled: bool) -> None:
        rows, reward = json.loads(browser.evaluate(f"observer.look({ACTION_MILLISECONDS}, {int(scrolled)})"))
        elements = tuple(Element(*row) for row in rows) if self.sees != "pixels" else ()
        pixels = _capture(browser) if self.sees != "elements" and reward is None else b""
        self.page = Page(*self._instruction, elements, pixels, reward)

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
        yield "Input.dispatchMouseEvent", event | {"x": x, "y": y}


def _key(point: int) -> Iterator[Command]:
    key, code, text = NAMED_KEYS.get(point, (chr(point), 0, chr(point)))
    yield "Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": text}
    yield "Input.dispatchKeyEvent", {"type": "keyUp", "key": key, "windowsVirtualKeyCode": code}


def _prepare(browser: Browser) -> None:
    screen = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
    browser.send(
        ("Page.enable", {}),
        ("Emulation.setDeviceMetricsOverride", screen),
        ("Emulation.setFocusEmulationEnabled", {"enabled": True}),
        ("Page.addScriptToEvaluateOnNewDocument", {"source": _script("clock.js")}),
    )


def _capture(browser: Browser) -> bytes:
    from PIL import Image

    (picture,) = browser.send(("Page.captureScreenshot", {"optimizeForSpeed": True}))
    return Image.open(io.BytesIO(base64.b64decode(picture["data"]))).convert("RGB").tobytes()


def _script(name: str) -> str:
    return Path(__file__).with_name(name).read_text()
