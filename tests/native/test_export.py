"""The export command, with its files built and run as a user would."""

import os
import runpy
import subprocess

import pytest

from cc.__main__ import main as cc
from cc.api import compile_program, run_program
from tensor_computer.__main__ import main
from tensor_computer.discrete.devices.folders import Folder
from tensor_computer.isa.files import save_program
from tensor_computer.native import export as native_export
from tensor_computer.native import on_stack_replacement
from tests.conformance.engine_native import STRICT
from tests.sample_programs import BUBBLE_SORT

AWKWARD = ["R1", "int", "rate %", "rate", "result", "*/ \\n#error ??/", "", "größe", "9", "EOF", "a_length", "x" * 999]
COPY = r"""
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
static jmp_buf back;
static int descending(const void *a, const void *b) { return *(const char *)b - *(const char *)a; }
int main(int count, char **words) {
    char text[40] = {0};
    if (setjmp(back)) return 7;
    FILE *file = fopen(words[1], "w+");
    for (int c; (c = getchar()) != EOF;) fputc(c, file);
    fseek(file, 1, SEEK_SET);
    qsort(text, fread(text, 1, sizeof text, file), 1, descending);
    fclose(file);
    printf("%d %s %d\n", count, text, fopen("absent", "r") == NULL);
    longjmp(back, 1);
}
"""
REACH = """
#include <fcntl.h>
#include <unistd.h>
int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        char found[] = {open(paths[i], O_RDONLY) < 0 ? '-' : 'r', open(paths[i], O_CREAT | O_TRUNC) < 0 ? '-' : 'w',
                        unlink(paths[i]) ? '-' : 'x', ' '};
        write(1, found, sizeof found);
    }
}
"""
REACHED = {
    "new": "-wx",
    "below/../below/new": "-wx",
    "inward": "rwx",
    "{folder}/kept": "rwx",
    "../secret": "---",
    "{folder}/../secret": "---",
    "../folder2/new": "---",
    "up/secret": "---",
    "outward": "--x",
    "dangling": "--x",
    "pipe": "--x",
    "below": "---",
    "..": "---",
}


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_command(source, *options):
        (tmp_path / "program.asm").write_text(source, encoding="utf-8")
        return main(["export", "program.asm", *options])

    return run_command


def shell(command, stdin=""):
    done = subprocess.run(command, shell=True, input=stdin, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def build(system_program):
    """Builds an export of each form, with a caller in C where it is only a function, and gives the output."""
    system_program("gcc")

    def run_build(export, source, form, arguments):
        cross = form.endswith("aarch64")
        gcc = f"{system_program('aarch64-linux-gnu-gcc')} -static" if cross else "gcc"
        name = "f" + form.removesuffix("aarch64")
        assert export(source, "-o", name, *["--target", "aarch64"] * cross) == 0
        listed = ", ".join(arguments.split())
        caller = f'#include <stdio.h>\n#include "f.h"\nint main(void) {{ int32_t r; int s = tc_f({listed}, &r);'
        caller += ' printf("%d\\n", r); return s; }'
        if name != "f":
            sources = "f.c" if name == "f.c" else f"{name} -xc -"
            assert shell(f"{gcc} -Wall -Werror {sources} -o f", caller) == (0, "", "")
        return shell(f"{system_program('qemu-aarch64') if cross else ''} ./f {arguments}")

    return run_build


@pytest.mark.parametrize("form", ["", ".c", ".s", ".o", "aarch64", ".saarch64", ".oaarch64"])
def test_a_learned_python_remainder_gives_3_at_minus_7(export, build, repository, form):
    source = (repository / "benchmarks/native_programs/remainder.asm").read_text()
    assert build(export, source, form, "-7") == (0, "3\n", "")


@pytest.mark.parametrize("form", [".c", ".s"])
@pytest.mark.parametrize("names", [AWKWARD[:4], AWKWARD[4:8], AWKWARD[8:]], ids=range(3))
def test_any_names_give_code_that_builds(export, build, form, names):
    source = "".join(f'.argument "{name}"\n' for name in names) + '.result "int"\nMOV R0, 7'
    assert build(export, source, form, "1 2 3 4") == (0, "7\n", "")


def test_an_executable_takes_arrays_and_names_its_faults(export, system_program):
    system_program("cc")
    assert export(BUBBLE_SORT, "-o", "sort") == 0
    assert [shell(f"./sort '{text}'")[1] for text in ("3,-1,2", "[3, 1]", "[]")] == ["[-1, 2, 3]\n", "[1, 3]\n", "[]\n"]
    for bad in ("", "1,", "1.5", "4294967296", "[1", "1 2"):
        assert shell(f"./sort {bad}")[::2] == (2, shell("./sort")[2])
    assert "usage: ./sort values,..." in shell("./sort")[2]
    assert export("NOP\nRAM_LOAD R0, R1", "-o", "load") == 0
    assert shell("./load 0 16") == (1, "", "fault at PC 1: bad address 0x10\n")


def test_a_c_program_keeps_its_arguments_files_and_exit_status(tmp_path, monkeypatch, system_program):
    monkeypatch.chdir(tmp_path)
    save_program(compile_program(COPY), "copy.bin")
    assert main(["export", "copy.bin", "--to", "c"]) == 0
    assert shell(f"{system_program('gcc')} -fsanitize=undefined copy.c -o copy") == (0, "", "")
    assert shell("TC_FILES=. ./copy kept.txt more", "-acb") == (7, "3 cba 1\n", "")
    assert (tmp_path / "kept.txt").read_text() == "-acb"


@pytest.mark.parametrize("engine", ["machine", "taken over", "exported"])
def test_a_program_reaches_only_the_folder_that_is_named(tmp_path, monkeypatch, capfd, system_program, engine):
    folder = tmp_path / "folder"
    for each in (folder / "below", tmp_path / "folder2"):
        each.mkdir(parents=True)
    for each in (folder / "kept", tmp_path / "secret"):
        each.write_text("text")
    for link, target in {"inward": "kept", "outward": "../secret", "dangling": "../new", "up": ".."}.items():
        (folder / link).symlink_to(target)
    os.mkfifo(folder / "pipe")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reach.c").write_text(REACH)
    paths = [path.format(folder=folder) for path in REACHED]
    if engine == "machine":
        output = run_program(compile_program(REACH), paths, files=Folder(folder)).output.decode()
    elif engine == "taken over":
        monkeypatch.setattr(on_stack_replacement, "STEPS_TO_START", 0)
        monkeypatch.setattr(on_stack_replacement, "STEPS_PER_INSTRUCTION", 0)
        assert cc(["reach.c", "--run", "--files", "folder", "--", *paths]) == 0
        output = capfd.readouterr().out
    else:
        assert [cc(["reach.c"]), main(["export", "reach.bin", "-o", "exported.c"])] == [0, 0]
        assert shell(f"{system_program('gcc')} {' '.join(STRICT)} exported.c -o reach") == (0, "", "")
        _, output, errors = shell("env -u TC_FILES ./reach secret new")
        assert (output, errors.count("TC_FILES")) == ("--- --- ", 1)
        output = shell(f"TC_FILES=folder ./reach {' '.join(paths)}")[1]
    assert dict(zip(REACHED, output.split(), strict=True)) == REACHED
    assert ((tmp_path / "secret").read_text(), (tmp_path / "new").exists()) == ("text", False)


def test_an_export_reads_a_redirected_file_whole_and_knows_a_terminal(tmp_path, monkeypatch, system_program):
    monkeypatch.chdir(tmp_path)
    system_program("cc")
    source = "#include <unistd.h>\nint main(void) { char text[9]; return isatty(0) ? 99 : read(0, text, 9); }"
    save_program(compile_program(source), "count.v2.bin")
    assert main(["export", "count.v2.bin"]) == 0
    (tmp_path / "lines").write_text("a\nb\n")
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
        keys.write(b"\n")
        assert subprocess.call("./count.v2", stdin=stdin) == 99
    assert shell("./count.v2 < lines")[0] == 4


def test_exported_streams_behave_as_gcc_s_do(tmp_path, monkeypatch, repository, system_program):
    monkeypatch.chdir(tmp_path)
    source = repository / "tests/cc/programs/streams.c"
    save_program(compile_program(source), "streams.bin")
    assert main(["export", "streams.bin", "-o", "exported.c"]) == 0
    exported, direct = (
        shell(f"{system_program('gcc')} -w '{each}' && TC_FILES=. ./a.out") for each in ("exported.c", source)
    )
    assert exported == direct
    assert direct[1]


def test_an_object_that_uses_the_console_gets_it_from_its_header(export, system_program):
    assert export("IO_READ R0, 3\nADD R0, R0, 1\nIO_WRITE R0, 3", "-o", "next.o") == 0
    caller = '#define TC_PORTS\n#include "next.h"\nint main(void) { return tc_next(0, 0, 0, 0, NULL); }'
    assert shell(f"{system_program('gcc')} next.o -xc - -o next", caller) == (0, "", "")
    assert shell("./next", "a") == (0, "b", "")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("NOP", ["--linker", "no-such-cc"], "The linker no-such-cc was not found"),
        ("NOP", ["--linker", "false"], "false failed"),
        ("NOP", ["-o", "f.exe"], "give --to"),
        ("NOP", ["-o", "program.asm", "--to", "c"], "is also an input"),
        ("IO_READ R0, 2\nGPU_SYNC", ["-o", "f.o"], "uses the timer (PC 0) and the GPU (PC 1), which an export lacks"),
    ],
)
def test_refusals_name_their_cause_and_write_nothing(export, tmp_path, capsys, source, options, message):
    assert export(source, *options) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["program.asm"]


def test_a_user_s_own_source_is_not_overwritten(export, tmp_path):
    (tmp_path / "f.h").write_text("int mine;")
    assert export("NOP", "-o", "f.o") == 2
    assert (tmp_path / "f.h").read_text() == "int mine;"
    assert [export("NOP", "-o", "f.o", "--force"), export("NOP", "-o", "f.o")] == [0, 0]


FAULTING = r"""
#include <errno.h>
#include <stdio.h>
int main(void) {
    const char *paths[] = {"missing", "folder", "log/inside", "../outside"};
    fputs("kept", fopen("log", "w"));
    for (int i = 0; i < 4; i++) printf("%d ", fopen(paths[i], i ? "w" : "r") ? 0 : errno);
    for (int i = 0; i < 1500; i++) printf("\n%d", i);
    return *(volatile int *)0;
}"""


@pytest.mark.parametrize("engine", ["machine", "executable", "c"])
def test_a_c_program_knows_why_a_file_failed_and_a_fault_loses_no_output(tmp_path, monkeypatch, capfd, engine):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder").mkdir()
    (tmp_path / "a.c").write_text(FAULTING)
    status, output = cc(["a.c", "--run", "--files", ".", "-o", "a.bin"]), capfd.readouterr().out
    if engine != "machine":
        (tmp_path / "log").unlink()
        assert main(["export", "a.bin", "-o", "exported.c" if engine == "c" else "a.out", "--to", engine]) == 0
        status, output, _ = shell(f"{'gcc exported.c &&' if engine == 'c' else ''} TC_FILES=. ./a.out")
    assert (status, output.split()) == (139, ["2", "21", "20", "13", *map(str, range(1500))])
    assert (tmp_path / "log").read_text() == "kept"


@pytest.mark.parametrize(("machine", "target"), [("arm64", "aarch64"), ("AMD64", "x86-64")])
def test_the_default_target_under_other_names_for_it(monkeypatch, machine, target):
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert runpy.run_path(native_export.__file__)["HOST"] == target
