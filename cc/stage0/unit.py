"""Code for statements, functions and static objects, in the form that the linker takes.

A frame, from low addresses to high: the arguments, the last lowest; the return address; the caller's FP; the locals.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pcpp
from pycparser import CParser, c_ast

from cc.stage0.expressions import Expressions
from cc.stage0.scope import Place
from cc.stage0.types import SubsetError, in_words
from tensor_computer.isa.semantics import WORD_BYTES

FIRST_ARGUMENT = -3 * WORD_BYTES


def compile_sources(sources: Sequence[str], include_folders: Sequence[Path]) -> str:
    """The assembly of some files that lie in the include folders, taken as one unit."""
    preprocessor, text = pcpp.Preprocessor(), io.StringIO()
    for folder in (Path(__file__).with_name("include"), *include_folders):
        preprocessor.add_path(str(folder))
    preprocessor.parse("".join(f'#include "{source}"\n' for source in sources))
    preprocessor.write(text)
    if preprocessor.return_code:
        raise RuntimeError("stage 0 could not preprocess the compiler")
    return Unit().assembly(CParser().parse(text.getvalue()))


class Unit(Expressions):
    """Compiles one syntax tree."""

    def __init__(self) -> None:
        super().__init__()
        self.frame_size, self.epilogue = 0, ""
        self.breaks: list[str] = []
        self.continues: list[str] = []

    def assembly(self, tree: c_ast.FileAST) -> str:
        """The whole unit's definitions."""
        for node in tree.ext:
            if isinstance(node, c_ast.FuncDef):
                self._function(node)
            elif isinstance(node, c_ast.Typedef):
                self.scope.types[node.name] = self.scope.type_of(node.type)
            else:
                self._global(node)
        for contents, label in self.strings.items():
            self._object(label, len(contents), f".byte {', '.join(map(str, contents))}")
        return "".join(f"{line}\n" for line in self.code)

    def _object(self, label: str, size: int, contents: str) -> None:
        self.emit(f";@ object {label} {size}", ".data", f".align {WORD_BYTES}", f"{label}:", contents)

    def _global(self, node: c_ast.Decl) -> None:
        declared, label = self.scope.type_of(node.type), f"_{node.name}"
        if node.name:
            self.scope.objects[node.name] = Place(declared, label)
        if not node.name or declared.kind == "function" or "extern" in node.storage:
            return
        if not node.init:
            self._object(label, declared.size, f".zero {declared.size}")
            return
        values = node.init.exprs if isinstance(node.init, c_ast.InitList) else [node.init]
        if (declared.base if declared.kind == "array" else declared).size != WORD_BYTES:
            raise SubsetError(node, "initializers other than words")
        words = [
            self.string(each) if getattr(each, "type", None) == "string" else str(self.scope.constant(each))
            for each in values
        ]
        self._object(label, WORD_BYTES * len(words), f".word {', '.join(words)}")

    def _function(self, node: c_ast.FuncDef) -> None:
        self._global(node.decl)
        parameters = [each for each in node.decl.type.args.params if getattr(each, "name", None)]
        heading = "; ".join(["int", *(f"int {each.name}" for each in parameters)])
        self.emit(f";@ function _{node.decl.name} {heading}", ".text", f"_{node.decl.name}:", "PUSH FP", "MOV FP, SP")
        start, self.frame_size, self.epilogue = len(self.code), 0, next(self.labels)
        with self._block():
            for position, each in enumerate(parameters):
                place = Place(self.scope.type_of(each.type), "FP", FIRST_ARGUMENT - WORD_BYTES * position)
                self.scope.objects[each.name] = place
            self._statement(node.body)
        self.code.insert(start, f"ADD SP, SP, {self.frame_size}")
        self.emit(f"{self.epilogue}:", "MOV SP, FP", "POP FP", "RET")

    @contextmanager
    def _block(self) -> Iterator[None]:
        self.scope.objects = self.scope.objects.new_child()
        yield
        self.scope.objects = self.scope.objects.parents

    def _statement(self, node: c_ast.Node | None) -> None:
        match node:
            case None | c_ast.EmptyStatement():
                pass
            case c_ast.Compound():
                with self._block():
                    self._statements(node.block_items)
            case c_ast.DeclList():
                self._statements(node.decls)
            case c_ast.Decl():
                self._local(node)
            case c_ast.If():
                self._if(node)
            case c_ast.For() | c_ast.While() | c_ast.DoWhile():
                with self._block():
                    self._loop(node)
            case c_ast.Switch():
                self._switch(node)
            case c_ast.Break():
                self.emit(f"JMP {self.breaks[-1]}")
            case c_ast.Continue():
                self.emit(f"JMP {self.continues[-1]}")
            case c_ast.Return():
                self._statement(node.expr)
                self.emit(f"JMP {self.epilogue}")
            case _:
                self.value(node)

    def _statements(self, nodes: list[c_ast.Node] | None) -> None:
        for node in nodes or ():
            self._statement(node)

    def _local(self, node: c_ast.Decl) -> None:
        if node.storage:
            raise SubsetError(node, "storage classes within a function")
        declared = self.scope.type_of(node.type)
        self.scope.objects[node.name] = Place(declared, "FP", self.frame_size)
        self.frame_size += in_words(declared.size)
        if node.init:
            self.value(c_ast.Assignment("=", c_ast.ID(node.name, node.coord), node.init))

    def _if(self, node: c_ast.If) -> None:
        otherwise, end = next(self.labels), next(self.labels)
        self.branch(node.cond, False, otherwise)
        self._statement(node.iftrue)
        if node.iffalse:
            self.emit(f"JMP {end}")
        self.emit(f"{otherwise}:")
        self._statement(node.iffalse)
        self.emit(f"{end}:")

    def _loop(self, node: c_ast.For | c_ast.While | c_ast.DoWhile) -> None:
        top, step, test, end = (next(self.labels) for _ in range(4))
        self._statement(getattr(node, "init", None))
        if not isinstance(node, c_ast.DoWhile):
            self.emit(f"JMP {test}")
        self.emit(f"{top}:")
        self.breaks.append(end)
        self.continues.append(step)
        self._statement(node.stmt)
        self.breaks.pop()
        self.emit(f"{self.continues.pop()}:")
        self._statement(getattr(node, "next", None))
        self.emit(f"{test}:")
        self.branch(node.cond or c_ast.Constant("int", "1"), True, top)
        self.emit(f"{end}:")

    def _switch(self, node: c_ast.Switch) -> None:
        cases = {next(self.labels): case for case in node.stmt.block_items}
        default = end = next(self.labels)
        self.value(node.cond)
        for label, case in cases.items():
            if isinstance(case, c_ast.Case):
                self.emit(f"CMP R0, {self.scope.constant(case.expr)}", f"JEQ {label}")
            else:
                default = label
        self.emit(f"JMP {default}")
        self.breaks.append(end)
        for label, case in cases.items():
            self.emit(f"{label}:")
            self._statements(case.stmts)
        self.emit(f"{self.breaks.pop()}:")
