"""LLVM: from a Module to assembly, to an object file, or to code in this process."""

import ctypes
import weakref
from typing import Any

import llvmlite.binding as llvm

from tensor_computer.native.code import Kind, Module, Prototype
from tensor_computer.native.llvm_text import llvm_text

OPTIMIZATION = 2
C_TYPES: dict[Kind | None, Any] = {
    Kind.WORD: ctypes.c_int32,
    Kind.LONG: ctypes.c_int64,
    Kind.POINTER: ctypes.c_void_p,
    None: None,
}

llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()
# In a function of fewer blocks than this, CodeGenPrepare starts again after each change. LLVM's own bound is 10,000.
llvm.set_option("", "-cgpp-huge-func=200")


def assembly(module: Module, triple: str) -> str:
    """Assembly for any processor of a kind."""
    machine = _portable_machine(triple)
    return str(machine.emit_assembly(_optimized(module, machine)))


def object_file(module: Module, triple: str) -> bytes:
    """An object file for any processor of a kind."""
    machine = _portable_machine(triple)
    return bytes(machine.emit_object(_optimized(module, machine)))


def function_type(prototype: Prototype) -> Any:
    """What ctypes calls a function of this kind."""
    return ctypes.CFUNCTYPE(C_TYPES[prototype.result], *(C_TYPES[kind] for kind in prototype.parameters))


class Loaded:
    """A module compiled for this very processor. Its public functions can be called while the object lives."""

    def __init__(self, module: Module, **imports: Any) -> None:
        self._imports = [function_type(each)(imports[name]) for name, each in module.imports.items()]
        features = llvm.get_host_cpu_features().flatten()
        target = llvm.Target.from_triple(llvm.get_process_triple())
        machine = target.create_target_machine(llvm.get_host_cpu_name(), features, OPTIMIZATION, jit=True)
        compiled = _optimized(module, machine)
        self._engine = llvm.create_mcjit_compiler(compiled, machine)
        # Left to the cycle collector, the engine's context could be freed before the engine, which crashes.
        weakref.finalize(self, self._engine.close).atexit = False
        for function in compiled.functions:
            if function.name in module.imports:
                callback = self._imports[[*module.imports].index(function.name)]
                self._engine.add_global_mapping(function, ctypes.cast(callback, ctypes.c_void_p).value)
        self._engine.finalize_object()
        self.functions = {
            function.name: function_type(function.prototype)(self._engine.get_function_address(function.name))
            for function in module.functions
            if function.is_public
        }


def _portable_machine(triple: str) -> Any:
    return llvm.Target.from_triple(triple).create_target_machine(opt=OPTIMIZATION, reloc="pic", codemodel="small")


def _optimized(module: Module, machine: Any) -> Any:
    heading = f'target datalayout = "{machine.target_data}"\ntarget triple = "{machine.triple}"\n'
    parsed = llvm.parse_assembly(heading + llvm_text(module), llvm.create_context())
    parsed.verify()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(OPTIMIZATION))
    builder.getModulePassManager().run(parsed, builder)
    return parsed
