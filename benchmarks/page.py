"""The page of benchmarks. It also stores the results: a comment before each section says what source it measured."""

import ast
import hashlib
import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from train_harness.storage import write_atomically

ROOT = Path(__file__).resolve().parents[1]
MEASURED = ("benchmarks", "cc", "conf", "extraction", "tensor_computer", "train_harness", "umrnn")
STORED = re.compile(r"^<!-- (\w+) (\w+) -->\n(.*?)(?=^<!-- \w+ \w+ -->$|\Z)", re.MULTILINE | re.DOTALL)
INTRODUCTION = """\
# Benchmarks

`make bench` measures these figures and writes this page. Each peer runs beside ours, on the same cores. A section
says so if the machine was busy with other work.

| Command | Measures |
|---|---|
| `python -m benchmarks` | The quick sections, as `make bench` does |
| `python -m benchmarks --all` | The slow ones too |
| `python -m benchmarks SECTION...` | Only these, as `make bench SECTIONS=...` does |
| `python -m benchmarks --resume` | Only those not yet measured on this very source |

A section keeps its figures if it is not run, fails, or lacks its peer. A module in `benchmarks/` gets one by setting
`TITLE`, and is quick if it sets `QUICK = True`. The section is its docstring's first paragraph, and all that it prints.

In the tables of commands, every figure is of a whole process. Each table starts from an empty cache, so a *first run*
compiles whatever the rows above it did not. *Beside* is a peer on the larger input or, where there is none, a floor.
"""


class Section(NamedTuple):
    """A benchmark that has a place on the page."""

    path: Path
    title: str
    quick: bool
    summary: str

    @property
    def name(self) -> str:
        """Its module's."""
        return self.path.stem


def sections(folder: Path) -> list[Section]:
    """A folder's benchmarks, read without importing them: whole commands first, and then by title."""
    found = []
    for path in folder.glob("*.py"):
        source = path.read_text(encoding="utf-8")
        title, quick = (re.search(line, source, re.MULTILINE) for line in (r'^TITLE = "(.*)"', r"^QUICK = True\b"))
        if title or quick:
            summary = (ast.get_docstring(ast.parse(source)) or "").partition("\n\n")[0]
            found.append(Section(path, title[1] if title else path.stem, bool(quick), summary))
    return sorted(found, key=lambda section: (not section.name.endswith("_commands"), section.title.lower()))


def source_digest() -> str:
    """A hash of all that is measured."""
    digest = hashlib.sha256()
    for path in sorted(path for folder in MEASURED for path in (ROOT / folder).rglob("*.*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def hardware() -> str:
    """The processor, and how many of its cores may be used."""
    details = Path("/proc/cpuinfo")
    name = re.search(r"^model name\s*: (.*)", details.read_text(), re.MULTILINE) if details.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{name[1] if name else platform.machine()}, {cores} core{'' if cores == 1 else 's'}"


class Page:
    """A page of these sections, in this order."""

    def __init__(self, path: Path, order: Sequence[Section]) -> None:
        self.path, self.order = path, order
        text = path.read_text(encoding="utf-8") if path.exists() else ""
        self.stored = {name: (digest, body.strip()) for name, digest, body in STORED.findall(text)}

    def digest_of(self, section: Section) -> str | None:
        """That of the source which its figures were measured on."""
        return self.stored[section.name][0] if section.name in self.stored else None

    def record(self, section: Section, output: str, digest: str, *, busy: bool) -> None:
        """Replace a section's figures, and write the page."""
        origin = f"`python -m benchmarks {section.name}`, on {hardware()}{', busy with other work' if busy else ''}."
        self.stored[section.name] = digest, "\n\n".join([f"## {section.title}", section.summary, origin, output])
        measured = [(each.name, *self.stored[each.name]) for each in self.order if each.name in self.stored]
        parts = (f"<!-- {name} {source} -->\n{body}\n" for name, source, body in measured)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path, "\n".join([INTRODUCTION, *parts]))
