"""Chromium, driven by the DevTools protocol over a private socket.

No port is opened. Chromium exits when the socket closes, so it ends with this process even if that is killed.
"""

import json
import os
import shutil
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from train_harness.errors import UserError

NAMES = ("chromium", "chromium-browser", "google-chrome")
PATIENCE_SECONDS = 30.0
FLAGS = (
    "--remote-debugging-pipe",
    "--host-resolver-rules=MAP * ~NOTFOUND",  # numeric addresses too, so only files can be opened
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",  # WebRTC sends to addresses without resolving them
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # as the headless shell spells it
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-crash-reporter",
    "--disable-extensions",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",  # which take a second of CPU to load
    "--disable-gpu",
    "--disable-quic",
    "--disable-smooth-scrolling",
    "--disable-sync",
    "--hide-scrollbars",
    "--no-first-run",
)

Command = tuple[str, dict[str, Any]]


class BrowserError(Exception):
    """The browser has crashed, hung or refused a command."""


class ScriptError(BrowserError):
    """JavaScript has thrown an exception."""


def find_chromium() -> str:
    """The browser's path."""
    if path := next(filter(None, map(shutil.which, NAMES)), None):
        return path
    raise UserError("No chromium was found on PATH. On Debian, install it with: sudo apt install chromium")


@cache
def _sandbox_flags() -> list[str]:
    """Chromium has no sandbox for root, and refuses to start unless it is told to do without."""
    if os.geteuid() != 0:
        return []
    print("Warning: Chromium has no sandbox for root. Open only pages that you trust, or change user.", file=sys.stderr)
    return ["--no-sandbox"]


class Browser:
    """One process with a fresh profile and one tab, which the first command opens."""

    def __init__(self, patience: float = PATIENCE_SECONDS, visible: bool = False) -> None:
        path, flags = find_chromium(), [*([] if visible else ["--headless"]), *FLAGS, *_sandbox_flags()]
        self._profile = tempfile.TemporaryDirectory(prefix="tc-browser-", ignore_cleanup_errors=True)
        self._log = Path(self._profile.name, "log")
        self._socket, theirs = socket.socketpair()
        # Its temporary files go with the profile, and its language orders the parts of a date box.
        environment = os.environ | {"TMPDIR": self._profile.name, "LANGUAGE": "en_US"}
        with theirs:
            self.pid = os.posix_spawn(
                path,
                [path, *flags, f"--user-data-dir={self._profile.name}", "--no-startup-window"],
                environment,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, theirs.fileno(), 3),
                    (os.POSIX_SPAWN_DUP2, 3, 4),
                    (os.POSIX_SPAWN_OPEN, 2, str(self._log), os.O_WRONLY | os.O_CREAT, 0o600),
                    (os.POSIX_SPAWN_DUP2, 2, 1),
                ],
                setsid=True,  # Ctrl-C is for the run, and one signal reaches all of the browser's processes
            )
        self._socket.settimeout(patience)
        self._unread, self._sent = b"", 0
        self._session: dict[str, str] = {}

    def send(self, *commands: Command) -> list[Any]:
        """Send commands to the tab all at once, and wait for their results."""
        if not self._session:
            (target,) = self._exchange(("Target.createTarget", {"url": "about:blank"}))
            (self._session,) = self._exchange(("Target.attachToTarget", target | {"flatten": True}))
        return self._exchange(*commands)

    def evaluate(self, script: str) -> Any:
        """The value of some JavaScript, awaited if it is a promise."""
        (answer,) = self.send(("Runtime.evaluate", {"expression": script, "returnByValue": True, "awaitPromise": True}))
        if thrown := answer.get("exceptionDetails"):
            raise ScriptError(thrown["exception"].get("description", thrown["text"]).partition("\n")[0])
        return answer["result"].get("value")

    def close(self) -> None:
        """End every process of the browser, and remove its profile."""
        self._socket.close()
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        self._profile.cleanup()

    def _exchange(self, *commands: Command) -> list[Any]:
        numbers = range(self._sent, self._sent + len(commands))
        self._sent = numbers.stop
        messages = (
            json.dumps({"id": number, "method": method, "params": params} | self._session) + "\0"
            for number, (method, params) in zip(numbers, commands, strict=True)
        )
        results: dict[int, Any] = {}
        try:
            self._socket.sendall("".join(messages).encode())
            while len(results) < len(commands):
                message = self._receive()
                if "error" in message:
                    raise BrowserError(message["error"]["message"])
                if message.get("method") == "Inspector.targetCrashed":
                    raise BrowserError("the tab crashed")
                if message.get("id", -1) in numbers:
                    results[message["id"]] = message["result"]
        except TimeoutError:
            raise BrowserError("it stopped answering") from None
        except OSError:
            last_words = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise BrowserError(f"it exited. {last_words}".strip()) from None
        return [results[number] for number in numbers]

    def _receive(self) -> dict[str, Any]:
        while b"\0" not in self._unread:
            if not (more := self._socket.recv(1 << 16)):
                raise ConnectionResetError
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)
