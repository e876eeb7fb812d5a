"""Link-time optimisation for Numba: a kernel and all that it calls go through LLVM once, together.

Numba optimises each function and generates its machine code, and does both again inside each of its callers. For a
kernel whose helpers nest eight deep, that is most of the time that compiling takes.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

WRAPPER = "_ZN7cpython"  # starts the name of a function that Python calls
ENVIRONMENT = "_ZN08NumbaEnv"  # starts the name of a variable that Numba sets once a function is compiled


class _Library(JITCodeLibrary):
    """The code of one function. That of a helper, which Python never calls, stays LLVM IR for a kernel to link."""

    _final_module: Any

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self._names: set[str] = set()  # of the functions and variables that it defines or declares
        self._helper: Any = None  # a helper's own module, without its callees

    def add_ir_module(self, ir_module: Any) -> None:
        self._names.update(ir_module.globals)
        module = llvm.parse_assembly(str(ir_module))
        passes = llvm.create_new_module_pass_manager()  # these two shrink it several times before it is copied
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())
        self._final_module.link_in(module)

    def finalize(self) -> None:
        if any(name.startswith(WRAPPER) for name in self._names):
            self._link_callees(self._final_module, llvm.Linkage.internal)
            passes, builder = self._codegen._module_pass_manager()
            passes.run(self._final_module, builder)
        else:
            variables = (f'@"{name}" = common global ptr null' for name in self._names if name.startswith(ENVIRONMENT))
            self._helper, self._final_module = self._final_module, llvm.parse_assembly("\n".join(variables))
        self._finalize_final_module()

    def _get_module_for_linking(self) -> Any:
        """What Numba's own libraries link: they share its implementations of `min` and the like with kernels."""
        self._ensure_finalized()
        if self._helper is None:
            return super()._get_module_for_linking()
        module = self._helper.clone()
        self._link_callees(module, llvm.Linkage.linkonce_odr)
        _hide(module.functions, llvm.Linkage.linkonce_odr)
        return module

    def _link_callees(self, module: Any, linkage: Any) -> None:
        own = {function.name for function in module.functions if not function.is_declaration}
        for library in self._callees({}):
            is_helper = isinstance(library, _Library) and library._helper is not None
            module.link_in(library._helper if is_helper else library._get_module_for_linking(), preserve=True)
        _hide((function for function in module.functions if function.name not in own), linkage)

    def _callees(self, found: dict[Any, None]) -> list[Any]:
        """Each library that this one needs, before those that it needs in turn: LLVM links only what is called."""
        for library in self._linking_libraries:
            if library not in found:
                if isinstance(library, _Library) and library._helper is not None:
                    library._callees(found)
                found[library] = None
        return [*reversed(found)]


def _hide(functions: Any, linkage: Any) -> None:
    for function in functions:
        if not function.is_declaration and function.linkage != llvm.Linkage.internal:
            function.linkage = linkage


class LinkingCompiler(Compiler):
    """Numba's compiler, with this module's libraries for as long as it works. Numba's lock keeps other threads out."""

    def compile_extra(self, function: Any) -> Any:
        """Compile a function, and whatever it calls."""
        codegen = self.state.targetctx.codegen()
        usual, codegen._library_class = codegen._library_class, _Library
        try:
            return super().compile_extra(function)
        finally:
            codegen._library_class = usual
