"""`make bench` keeps each section's figures, resumes, and measures what a process really takes."""

import pytest

from benchmarks.__main__ import update
from benchmarks.page import Page, sections
from benchmarks.processes import Job, cost, floor, print_costs, python


def write(folder, name, body):
    (folder / f"{name}.py").write_text(f'"""About {name}.\n\nMore."""\nQUICK = True\nTITLE = "{name.upper()}"\n{body}')


def test_a_section_keeps_its_figures_unless_it_is_measured_again(tmp_path):
    folder, path = tmp_path / "suite", tmp_path / "page.md"
    folder.mkdir()

    def bench(resume=False, **bodies):
        for name, body in bodies.items():
            write(folder, name, body)
        found = sections(folder)
        return update(Page(path, found), [each for each in found if each.name in bodies], resume=resume)

    assert bench(b="print('b: 1')", a="print('a: 1')", c="print('c: 1')") == []
    first = path.read_text()
    assert first.index("## A\n\nAbout a.\n\n`python") < first.index("a: 1") < first.index("## B")
    assert bench(a="print('a: 2'); 1 / 0", b="print('b: 2')", c="print('Skipped: no peer.')") == ["a"]
    assert path.read_text() == first.replace("b: 1", "b: 2")
    bench(resume=True, b="print('b: 3')", d="print('d: 1')")
    assert "b: 2" in path.read_text()
    assert "d: 1" in path.read_text()


def test_a_process_is_run_at_both_sizes_and_must_succeed(tmp_path, capsys):
    log = tmp_path / "log"
    line = python(f"open('{log}', 'a').write(open('{{n}}.txt').read() + ' ')")
    print_costs("Title", [Job("job", line, *floor(), 2, "marks", {"{n}.txt": lambda n: "x" * n})])
    assert {*log.read_text().split()} == {"x" * 2, "x" * 20}
    assert "2 marks" in capsys.readouterr().out
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        cost(python("1 / {n}"), 0, tmp_path)
