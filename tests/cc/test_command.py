"""`python -m cc`."""

import json

import pytest

from cc.__main__ import main
from cc.api import run_program
from cc.bootstrap import installed
from tensor_computer.__main__ import main as machine
from tensor_computer.isa.files import load_program

ECHO = r"""
#include <stdio.h>
int main(int count, char **arguments) {
    for (int c; (c = getchar()) != EOF;) putchar(c + 1);
    fprintf(stderr, "%s %s\n", arguments[0], arguments[2]);
    return 256 + count;
}"""
WRITE = r"""
#include <stdio.h>
int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "w");
        putchar(file ? 'y' : 'n');
        if (file) fputs("left open", file);
    }
}"""


@pytest.fixture
def cc(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, on a source that is saved as a.c. Gives the status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(source, *arguments):
        (tmp_path / "a.c").write_text(source)
        return main(["a.c", *arguments]), *capfd.readouterr()

    return run


def test_run_passes_on_streams_arguments_and_status_without_torch(command, tmp_path):
    installed()  # a first use would import stage 0
    (tmp_path / "echo.c").write_text(ECHO)
    finished = command("echo.c", "--run", "--", "a", "-b c", stdin="HAL", python=["-X", "importtime"])
    assert (finished.returncode, finished.stdout, finished.stderr.splitlines()[-1]) == (3, "IBM", "echo -b c")
    imported = {line.split()[-1] for line in finished.stderr.splitlines()}
    assert "numpy" in imported
    assert not {"torch", "pcpp"} & imported
    assert [path.name for path in tmp_path.iterdir()] == ["echo.c"]


def test_outputs_run_on_the_machine(cc, command, tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers" / "two.h").write_text("int two(void);")
    (tmp_path / "b.c").write_text("int two(void) { return 1 + ONE; }")
    source, options = (
        "#include <two.h>\nint main(void) { return two() * N; }",
        ["-Iheaders", "-D", "N=21", "b.c", "-DONE"],
    )
    assert cc(source, *options) == cc(source, *options, "-S", "-o", "a.asm") == (0, "", "")
    assert load_program("a.bin") == load_program("a.asm")
    assert cc(source, *options, "-S")[1] == (tmp_path / "a.asm").read_text()
    assert "return two() * N;" in cc(source, *options, "-UN", "-E")[1]
    assert json.loads(command("run", "a.bin", "--json", module="tensor_computer").stdout)["result"] == 42


def test_files_stay_in_the_named_folder(cc, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "link").symlink_to(tmp_path)
    paths = ["in.txt", "../out.txt", str(tmp_path / "out.txt"), "link/out.txt"]
    assert cc(WRITE, "--run", "--files", "folder", "--", *paths) == (0, "ynnn", "")
    assert (tmp_path / "folder" / "in.txt").read_text() == "left open"
    _, output, errors = cc(WRITE, "--run", "--", *paths)
    assert output == "ynnn"
    assert "'in.txt' existed only in memory" in errors
    assert {path.name for path in tmp_path.iterdir()} == {"a.c", "folder"}


def test_a_host_file_that_was_not_offered_gets_a_note(cc):
    source = """#include <stdio.h>
    int main(void) { fclose(fopen("./t", "w")); return remove("./t") + !fopen("a.c", "r"); }"""
    assert cc(source, "--run") == (1, "", "cc: note: 'a.c' was out of reach; --files FOLDER opens a folder\n")


def test_errors_are_one_diagnostic_and_lose_nothing(cc, tmp_path):
    (tmp_path / "a.bin").write_text("earlier")
    (tmp_path / "other.c").write_text("precious")
    assert cc("int x = y;") == (2, "", "a.c:1:9: error: 'y' is not declared\nint x = y;\n        ^\n")
    for arguments in (["-o", "a.c"], ["-o", "other.c"], ["absent.c"], ["--", "argument"], ["--stack", "999999999"]):
        status, _, errors = cc("int main(void) {}", *arguments)
        assert (status, errors.count("\n")) == (2, 1)
    assert [(tmp_path / name).read_text() for name in ("a.bin", "other.c")] == ["earlier", "precious"]


def test_a_fault_names_its_function_and_keeps_earlier_lines(cc):
    source = 'int puts(); static int get(int *p) { return *p; } int main(void) { puts("before"); return get(0); }'
    status, output, errors = cc(source, "--run")
    assert (status, output) == (139, "before\n")
    assert errors.startswith("in get: fault at PC")


@pytest.mark.parametrize("body", ["char a[2 << 20]; a[sizeof a - 1] = 7; return a[sizeof a - 1];", "return f(200000);"])
def test_a_stack_overflow_names_the_option(cc, body):
    source = f"int f(int n) {{ return n ? f(n - 1) | n % 8 : 0; }} int main(void) {{ {body} }}"
    assert "--stack" in cc(source, "--run")[2]
    assert cc(source, "--run", "--stack", "4000000")[0] == 7


def test_a_long_run_gives_the_same_result_as_host_code(cc):
    source = r"""
    #include <setjmp.h>
    #include <stdio.h>
    jmp_buf back;
    unsigned hash;
    void mix(int i) {
        int cells[i % 3 + 1];
        cells[0] = hash = hash * 31 + i;
        if (cells[0] % 1000 == 0) longjmp(back, 1);
    }
    int main(void) {
        static int i, jumps;
        if (setjmp(back)) jumps++;
        while (i < 15000000) mix(i++);
        printf("%u %d\n", hash, jumps);
    }"""
    output = cc(source, "--run", "-o", "a.bin")[1]
    assert output.encode() == run_program(load_program("a.bin")).output
    assert "had not halted" in cc(source, "--run", "--max-steps", "1000")[2]


@pytest.mark.parametrize("options", [("-o", "a.h"), ("-E", "-o", "a.h"), ("-E", "-o", "b.c")])
def test_no_c_source_is_overwritten(cc, tmp_path, options):
    (tmp_path / "a.h").write_text("int x;")
    (tmp_path / "b.c").write_text("int x;")
    assert cc('#include "a.h"\nint main(void) { return x; }', *options)[0] == 2
    assert (tmp_path / options[-1]).read_text() == "int x;"


def test_an_exclusive_open_keeps_a_file_that_exists(cc, tmp_path):
    (tmp_path / "kept").write_text("mine")
    assert cc(WRITE.replace('"w"', '"wx"'), "--run", "--files", ".", "--", "kept", "new") == (0, "ny", "")
    assert (tmp_path / "kept").read_text() == "mine"


def test_a_function_can_be_verified(cc, tmp_path, capfd):
    assert cc("int twice(int x) { return x + x; }\nint other(void) { return 0; }", "--function", "twice") == (0, "", "")
    (tmp_path / "shift.asm").write_text("SHL R0, R0, 1")
    assert [machine(["verify", name, "shift.asm"]) for name in ("a.bin", "a.c")] == [0, 2]
    assert "a.c: is C source" in capfd.readouterr().err
