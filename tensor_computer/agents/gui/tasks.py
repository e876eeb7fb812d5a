"""Tasks: the pages of MiniWoB++, the project's own, and a user's."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensor_computer.agents.gui.page import Fields
from train_harness.errors import UserError, needs_extra
from train_harness.suggestions import suggestion

OWN_PAGES = Path(__file__).with_name("pages")


@dataclass(frozen=True)
class Task:
    """A page that makes up an episode from a seed, and rewards its end."""

    path: Path

    @property
    def name(self) -> str:
        """Its name in results."""
        return self.path.stem

    @property
    def reference(self) -> str:
        """What `find_task` takes to find it again."""
        return self.name if self.path.parent in _folders() else str(self.path)

    @property
    def setup(self) -> str:
        """The script that gives a page from outside MiniWoB++ its `core` object."""
        if self.path.is_relative_to(_miniwob()):
            return ""
        return (_miniwob() / "core" / "core.js").read_text() + ";core.startEpisode();"

    def instruction(self, utterance: Any) -> tuple[str, Fields]:
        """The request and its fields, from what the page's `core.getUtterance` gave."""
        from miniwob.fields import FIELD_EXTRACTORS

        match utterance:
            case {"utterance": str(request), "fields": dict(fields)}:
                return request, tuple((key, str(value)) for key, value in fields.items())
            case str(request):
                with suppress(ValueError):
                    return request, tuple(FIELD_EXTRACTORS.get(self.reference, lambda _: ())(request))
        raise UserError(f"{self.reference}: no request and fields can be read from {utterance!r:.80}.")


def find_task(name: str) -> Task:
    """The task of this name, or the one in this HTML file."""
    if name.lower().endswith((".html", ".htm")):
        if not Path(name).is_file():
            raise UserError(f"{name}: no such file. A task is a local page, or the name of one from MiniWoB++.")
        return Task(Path(name).resolve())
    pages = {path.stem: path for folder in _folders() for path in folder.glob("*.html")}
    if name not in pages:
        raise UserError(f"There is no browser task named {name}. {suggestion(name, pages)}")
    return Task(pages[name])


def _folders() -> tuple[Path, Path]:
    return _miniwob() / "miniwob", OWN_PAGES


def _miniwob() -> Path:
    with needs_extra("gui"):
        import miniwob
    return Path(miniwob.__file__).with_name("html")
