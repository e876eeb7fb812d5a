"""Invalid, unsupported and damaged sources end in a diagnostic."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from cc.api import CompileError, Text, compile_program, run_program, to_assembly

PROGRAMS = Path(__file__).parent / "programs"
PLACED = r"\S+:\d+:\d+: error: .*\n.*\n\s*\^$"


def within(body):
    return f"struct S {{ int a; const int c; int b : 2; }} s; int f(int), *p, x, a[2]; void g(void) {{ {body} }}"


FLEXIBLE = "struct F { int n; char text[]; };"
INVALID = {
    FLEXIBLE + 'struct F all[] = {{4, "a long text"}, {5, "b"}};': "a flexible array cannot be initialized inside",
    FLEXIBLE + "struct F all[2] = {[0].text[3] = 1};": "a flexible array cannot be initialized inside",
    FLEXIBLE + "struct { struct F f; int x; } s = {{1, {2}}, 3};": "a flexible array cannot be initialized inside",
    FLEXIBLE + "void g(void) { struct F f = {.text[9] = 1}; }": "only a static object's flexible array",
    "int x = 1": "expected ';' at the end of the file",
    "int x; char x;": "conflicting types for 'x'",
    "int x = 1; int x = 2;": "redefinition of 'x'",
    "int x; static int x;": "static declaration of 'x'",
    "int x; int y = x;": "must be constant",
    "int x = 1 / 0;": "must be constant",
    "int a[-1];": "length is negative",
    "int n; int a[n];": "length must be constant",
    "int a[2] = {1, 2, 3};": "too many initializers",
    "int a[2] = {[2] = 1};": "outside the array",
    'char a[2] = "abc";': "too long",
    "struct S { int a; } s = {.b = 1};": "no member named 'b'",
    "struct S { int a, a; };": "duplicate member 'a'",
    "struct S { struct S s; };": "cannot have the type 'struct S'",
    "struct S { int a : 33; };": "not a valid width",
    "struct S { int n, a[], b; };": "must be the last member",
    "struct S; union S *u;": "already the tag",
    "struct S s;": "cannot have the type",
    "enum { A, A };": "redeclaration of 'A'",
    "long short x;": "cannot be combined",
    "static extern int x;": "more than one storage class",
    "size x;": "unknown type name 'size'",
    "int f(void)[2];": "cannot return",
    "int f(void, int);": "cannot be void",
    "int f(int a, int a);": "redeclaration of 'a'",
    "void f(void) {} void f(void) {}": "redefinition of 'f'",
    "int x = 09;": "invalid number",
    "int x = 99999999999999999999;": "does not fit",
    "int x = '';": "empty character",
    'char *s = "open;': "missing closing quote",
    "int x = 1 @ 2;": "stray character",
    "/* open": "unterminated comment",
    '_Static_assert(0, "why");': "static assertion failed",
    "#if 1": "#if without #endif",
    "#endif": "#endif without #if",
    "#if 1\n#else\n#else\n#endif": "#else after #else",
    "#if 1 +\n#endif": "expected an expression",
    "#error stop here": "#error stop here",
    "#frobnicate": "unknown directive",
    "#include <absent.h>": "cannot find 'absent.h'",
    "#define F(a, a)": "duplicate macro parameter",
    "#define F(a) #b": "not followed by a macro parameter",
    "#define F(a) a\nint x = F(1, 2);": "too many arguments",
    "#define F(a) a\nint x = F(1;": "unterminated arguments",
    "#define F(a, b) a##b\nint x = F(+, /);": "not give a valid token",
    within("y = 1;"): "'y' is not declared",
    within("1 = x;"): "not an lvalue",
    within("(x + 1)++;"): "not an lvalue",
    within("(char)x = 1;"): "not an lvalue",
    within("a = p;"): "cannot assign to 'int[2]'",
    within("s.c = 1;"): "read-only",
    within("s = s;"): "read-only",
    within("s.z;"): "no member named 'z'",
    within("s->a;"): "expected a pointer",
    within("&s.b;"): "bit-field has no address",
    within("x = s;"): "cannot convert 'struct S' to 'int'",
    within("x = g();"): "cannot convert 'void' to 'int'",
    within("p + p;"): "invalid operands to '+'",
    within("x[1];"): "can be subscripted",
    within("x();"): "not a function",
    within("f();"): "too few arguments",
    within("f(1, 2);"): "too many arguments",
    within("if (s) ;"): "expected a number or a pointer",
    within("x ? s : 1;"): "the branches have the types",
    within("int y; int y;"): "redeclaration of 'y'",
    within("register int y; &y;"): "register variable",
    within("int v[x] = {1};"): "cannot be initialized",
    within("goto in; int v[x]; in:;"): "jumps into the scope",
    within("break;"): "not within a loop or switch",
    within("switch (x) continue;"): "not within a loop",
    within("case 1:;"): "not within a switch",
    within("switch (x) { case 1: case 1:; }"): "duplicate case",
    within("switch (x) { case x:; }"): "expected a constant",
    within("goto nowhere;"): "'nowhere' is not defined",
    within("l: l:;"): "duplicate label",
    within("_Generic(x, char: 1);"): "no association",
}

UNSUPPORTED = {
    "float x;": "floating point is not supported: 'float'",
    "long double x;": "'double'",
    "int x = 1.5;": "floating point is not supported: '1.5'",
    "int x = 1e3;": "'1e3'",
    "#include <float.h>": "floating point is not supported, so there is no float.h",
    "#include <math.h>\nint x = sqrt(4);": "2:9: error: floating point is not supported",
    "_Atomic int x;": "'_Atomic' is not supported",
    "_Thread_local int x;": "'_Thread_local' is not supported",
    "int x __attribute__((aligned(64)));": "attribute 'aligned' is not supported",
    "__attribute__((constructor)) void f(void) {}": "attribute 'constructor' is not supported",
    "struct __attribute__((packed)) S { int a : 3; };": "bit-fields in a packed struct",
    "#pragma pack(1)": "#pragma pack is not supported",
    "enum { A = 1LL << 40 };": "wider than 32 bits",
    within('__asm__("nop");'): "'__asm__' is not supported",
    within("l: p = &&l;"): "labels as values",
    within("__builtin_alloca(x);"): "'__builtin_alloca' is not supported",
    within("int h(void) { return 1; }"): "cannot be defined here",
}

NESTED = {  # before, opening, core, closing, after
    "parentheses": ("int x = ", "(", "1", ")", ";"),
    "negations": ("int f(int x) { return ", "- ", "x", "", "; }"),
    "sums": ("int f(int x) { return x", "", "", "^x", "; }"),
    "conjunctions": ("int f(int x) { return x", "", "", "&&x", "; }"),
    "conditionals": ("int f(int x) { return ", "x?x:", "x", "", "; }"),
    "assignments": ("void f(int x) { ", "x+=", "x", "", "; }"),
    "calls": ("int f(int x) { return ", "f(", "x", ")", "; }"),
    "members": ("struct L { struct L *n; } *l; void f(void) { l", "", "", "->n", "; }"),
    "blocks": ("void f(void) ", "{", "", "}", ""),
    "loops": ("void f(int x) { ", "while (x) ", ";", "", "}"),
    "else-if": ("void f(int x) { ", "if (x) f(1); else ", ";", "", "}"),
    "statement expressions": ("void f(void) { ", "({", "1", ";})", "; }"),
    "pointers": ("int ", "*", "x", "", ";"),
    "arrays": ("int x", "", "", "[1]", " = {1};"),
    "parameters": ("void f", "(int ", "", ")", ";"),
    "structs": ("", "struct {", "int x;", "} s;", ""),
    "braces": ("int x = ", "{", "1", "}", ";"),
    "#if": ("#if ", "(", "1", ")", "\n#endif"),
}


def diagnostic(*sources):
    with pytest.raises(CompileError) as caught:
        to_assembly(*sources)
    return str(caught.value)


@pytest.mark.parametrize(("source", "message"), INVALID.items(), ids=INVALID.values())
def test_invalid_under_gcc_too(source, message, system_program):
    judge = [system_program("gcc"), "-m32", "-std=c11", "-pedantic-errors", "-fsyntax-only", "-xc", "-"]
    assert subprocess.run(judge, input=source.encode(), capture_output=True, check=False).returncode
    found = diagnostic(source)
    assert message in found
    assert re.search(PLACED, found)


@pytest.mark.parametrize(("source", "message"), UNSUPPORTED.items(), ids=UNSUPPORTED.values())
def test_what_is_left_out_is_refused_by_name(source, message):
    assert message in diagnostic(source)


def test_the_caret_is_under_the_mistake():
    assert diagnostic(Text("a.c", 'int f(void) {\r\n\treturn *"é" + y;\r\n}'.encode())) == (
        "a.c:2:17: error: 'y' is not declared\n\treturn *\"é\" + y;\n\t              ^"
    )


def test_link_errors_have_a_place():
    assert diagnostic("int f(void);\nint main(void) { return f(); }").startswith(
        "<source>:2:25: error: undefined reference to 'f'"
    )
    assert diagnostic("int x = 1;", Text("b.c", b"int x;")).startswith(
        "b.c:1:5: error: 'x' is defined in more than one"
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int x;", "no file defines the function 'main'"),
        ("char big[70 << 20]; int main(void) { return *big; }", "do not fit"),
        (
            "int f(int); int main(void) {" + "f(1);" * 33_000 + "} int f(int x) { return x; }",
            "the machine holds 65,536",
        ),
    ],
    ids=["no main", "data", "code"],
)
def test_a_program_that_cannot_be_loaded(source, message):
    with pytest.raises(CompileError, match=message):
        compile_program(source)


@pytest.mark.parametrize("parts", NESTED.values(), ids=NESTED)
def test_nesting_compiles_until_it_meets_a_limit(parts):
    before, opening, core, closing, after = parts
    to_assembly(before + opening * 1000 + core + closing * 1000 + after)
    assert "deep" in diagnostic(before + opening * 13_000 + core + closing * 13_000 + after)


def test_runaway_preprocessing(tmp_path):
    (tmp_path / "a.h").write_text('#include "b.h"\n#include "b.h"')
    (tmp_path / "b.h").write_text('#include "a.h"')
    assert "#include nested more than" in diagnostic(tmp_path / "a.h")
    assert "cannot find" in diagnostic('#include "/dev/zero"')
    assert "macros nested more than" in diagnostic("#define F(x) x\n" + "F(" * 1000 + ")" * 1000)
    assert "too large" in diagnostic("#define D(x) x x x x\n" + "D(" * 30 + "1" + ")" * 30)


@pytest.mark.parametrize("name", ["declarations", "preprocessor", "statements", "structs"])
def test_truncated_and_mutated_sources(name):
    path, generator, refused = PROGRAMS / f"{name}.c", random.Random(name), 0
    words = re.findall(rb"\w+|\W", path.read_bytes())
    for trial in range(20):
        place = generator.randrange(len(words))
        rest = [generator.choice([*words, generator.randbytes(2)]), *words[place + 1 :]] if trial % 4 else []
        try:
            compile_program(Text(str(path), b"".join(words[:place] + rest)))
        except CompileError as error:
            refused += bool(re.search(PLACED, str(error)))
    assert refused >= 10


@pytest.mark.parametrize(("mark", "end"), [("", "\r\n"), ("\ufeff", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_line_ends_and_byte_order_marks(mark, end):
    lines = [
        "#include <stdio.h> // é",
        "#define TEXT \\",
        '"日本\\',
        '語"',
        "int main(void) { puts(TEXT); return __LINE__; }",
    ]
    assert run_program(compile_program(mark + end.join(lines)))[:2] == (5, "日本語\n".encode())


def test_other_encodings():
    assert "save it as UTF-8" in diagnostic(Text("a.c", "int x;".encode("utf-16")))
    assert run_program(compile_program(Text("a.c", b'int main(void) { return *"\xe9"; } // \xe9'))).status == 0xE9
