"""Functions as task programs, linking, and libc where gcc cannot judge it."""

import io
import math

import pytest

from cc.api import CompileError, Options, compile_function, compile_program, preprocess, run_program, to_assembly
from tensor_computer.discrete.computer import Computer
from tensor_computer.discrete.devices.dma import Dma
from tensor_computer.discrete.devices.files import HostFiles
from tensor_computer.discrete.devices.rings import Console, Peripheral
from tensor_computer.discrete.devices.screen import Screen
from tensor_computer.discrete.machine import run
from tensor_computer.isa.devices import Port
from tensor_computer.isa.opcodes import LOADS, STORES, Op

GCD = "int gcd(int a, int b) { while (b) { int rest = a % b; a = b; b = rest; } return a; }"
SORT = """
#include <stdlib.h>
static int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
void sort(int *values, unsigned count) { qsort(values, count, sizeof(int), order); }
int depth(int n) { return n ? 1 + depth(n - 1) : 0; }
"""


def test_a_function_is_called_as_a_task_is():
    program = compile_function(GCD)
    assert (str(program.signature), run(program, 84, 1_000_002).result) == ("(a, b) -> result", math.gcd(84, 1_000_002))
    program = compile_function(SORT, "sort")
    assert (str(program.signature), run(program, [3, -1, 2]).arrays) == ("(values[])", [[-1, 2, 3]])
    assert run(compile_function(SORT), 50_000).result == 50_000


@pytest.mark.parametrize(
    "source",
    [
        "int f(char c) { return c; }",
        "int f(int *p) { return *p; }",
        "int f(char *p, int n) { return n; }",
        "long long f(int x) { return x; }",
        "int f(int a, int b, int c, int d, int e) { return e; }",
        "static int f(int x) { return x; }",
    ],
)
def test_a_function_outside_the_convention_is_refused(source):
    with pytest.raises(CompileError):
        compile_function(source)


def test_locals_stay_in_registers_constants_fold_and_comparisons_branch():
    assert not {each.op for each in compile_function(GCD).code} & {*LOADS, *STORES, Op.PUSH, Op.CALL, Op.SLT}
    folded = compile_function("int f(int x) { return x + (sizeof(int) * 3 - 20 % 8); }")
    assert [(each.op, each.imm) for each in folded.code] == [(Op.ADD, 8), (Op.HALT, 0)]
    largest = compile_function("int f(int a, int b) { return a > b ? a : b; }")
    assert [each.op for each in largest.code] == [Op.CMP, Op.JGT, Op.MOV, Op.HALT]


def test_only_what_is_used_is_linked():
    program = compile_program(
        '#include <stdio.h>\nint idle(void) { return printf(""); } int main() { puts("_printf"); }'
    )
    assert "_puts" in program.labels
    assert not {"_idle", "_printf", "_malloc", "_fopen"} & program.labels.keys()


def test_assembly_without_main_keeps_every_definition():
    assert {"_gcd:", "_unused.0:"} <= {*to_assembly(f"{GCD} static int unused;").split()}


def test_libc_keeps_its_own_functions_but_takes_a_program_s_allocator():
    source = """
    int puts(const char *); char *strdup(const char *), arena[9];
    int strlen(int x) { return 2 * x; }
    void *malloc(unsigned size) { return arena; }
    int main(void) { puts(strdup("copy")); return strlen(arena[0]); }"""
    assert run_program(compile_program(source))[:2] == (2 * ord("c"), b"copy\n")


def test_the_heap_runs_out_cleanly_and_sorting_goes_on():
    source = f"""{SORT}
    int main(void) {{
        int megabytes = 0, values[] = {{5, 1, 4, 2, 8, 3, 9}}, sorted = 1;
        while (malloc(1 << 20)) megabytes++;
        for (int size = 1 << 20; size; size /= 2) while (malloc(size)) continue;
        sort(values, 7);
        for (int i = 1; i < 7; i++) sorted &= values[i - 1] < values[i];
        return sorted * megabytes;
    }}"""
    assert run_program(compile_program(source)).status >= 60


@pytest.mark.parametrize(("is_terminal", "writes"), [(True, 3000), (False, 1001)])
def test_long_output_goes_in_blocks_except_to_a_terminal(is_terminal, writes):
    class Output(io.BytesIO):
        calls = 0

        def isatty(self):
            return is_terminal

        def write(self, contents):
            self.calls += 1
            return super().write(contents)

    output = Output()
    program = compile_program('int puts(); int main(void) { for (int i = 0; i < 3000; i++) puts("x"); }')
    Computer(program, devices=[HostFiles(Console(stdout=output))]).run()
    assert (output.getvalue(), output.calls) == (b"x\n" * 3000, writes)


def test_a_failed_assertion():
    source = '#include <assert.h>\nint printf(); int main(int n) { printf("before"); assert(n == 2); }'
    assert run_program(compile_program(source))[:3] == (134, b"before", "<source>:2: main: assertion failed: n == 2\n")
    assert run_program(compile_program(source, options=Options(defines=["NDEBUG"]))).status == 0


def test_preprocessed_text_lexes_as_the_tokens_did():
    assert preprocess("#define PLUS +\n#define ID(x) x\na+PLUS ID(b)ID(c)\n\nID(/)ID(*)") == b"a+ + b c\n/ *\n"


def test_devices():
    source = """
    #include <devices.h>
    int from[2] = {5, 6}, to[2];
    int main(void) {
        TC_SCREEN[2][3][1] = tc_read(TC_PORT_KEYBOARD);
        TC_WORD(TC_REGISTER_DMA_SOURCE) = (int)from;
        TC_WORD(TC_REGISTER_DMA_TARGET) = (int)to;
        TC_WORD(TC_REGISTER_DMA_COUNT) = 2;
        tc_write(TC_PORT_KEYBOARD, to[1]);
        return TC_PERIPHERAL(TC_PORT_KEYBOARD, TC_FIELD_WAITING);
    }"""
    keyboard, screen = Peripheral(Port.KEYBOARD), Screen()
    keyboard.feed([200, 1, 1])
    assert Computer(compile_program(source), devices=[keyboard, screen, Dma()]).run().result == 2
    assert (keyboard.drain(), screen.pixels[2, 3].tolist()) == ([6], [0, 200, 0])


def test_the_gpu():
    from tensor_computer.gpu.device import Gpu

    source = """
    #include <devices.h>
    int values[] = {3, 4, 5}, sum;
    int main(void) {
        int commands[][4] = {
            {TC_GPU_OP_LOAD, (int)values, 0, 3}, {TC_GPU_OP_REDUCE_SUM, 0, 3, 3}, {TC_GPU_OP_STORE, 3, (int)&sum, 1}};
        for (int i = 0; i < 3; i++) tc_gpu_command(commands[i], 0);
        tc_gpu_sync();
        return sum;
    }"""
    assert Computer(compile_program(source), devices=[Gpu()]).run().result == 12
