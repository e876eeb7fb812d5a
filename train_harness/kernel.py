"""The one way to compile a function with Numba.

Kernels allocate nothing, and never receive or close over a compiled function, which would defeat the cache.
"""

import ast
import hashlib
import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import numba.extending
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile, InTreeCacheLocator
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from train_harness.linking import LinkingCompiler
from train_harness.storage import cache_folder, read_cached, write_cached

Function = TypeVar("Function", bound=Callable[..., Any])

# Reference counting and calls that pass tuples of arrays cost more than the small helpers' own work.
OPTIONS = {"nogil": True, "error_model": "numpy", "forceinline": True, "_nrt": False, "no_cfunc_wrapper": True}
PROJECT = Path(__file__).resolve().parents[1]
PACKAGES = ("tensor_computer", "umrnn", "extraction", "train_harness", "benchmarks")
IMPORT = re.compile(rb"^(?:from [\w.]+ )?import (?:\([^)]*\)|.*)", re.MULTILINE)  # a statement that is not indented
LONGEST_WAIT = 60  # seconds, for another process that is compiling the same kernel and may have been suspended


class _CheckedFiles(IndexDataCacheFile):
    """Numba's cache files, each with a checksum. Damaged machine code would crash, or run and be wrong."""

    def save(self, key: Any, code: Any) -> None:
        """Numba writes the index first, so for a while it may name a file that still holds the code for other types."""
        super().save(key, (key, code))

    def load(self, key: Any) -> Any:
        """The code, if it was saved under this key."""
        saved_key, code = super().load(key) or (None, None)
        return code if saved_key == key else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (file := io.BytesIO())
        write_cached(path, file.getvalue())

    def _load_index(self) -> dict[Any, str]:
        return super()._load_index() if read_cached(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if read_cached(self._data_path(name)) else None


def check_cache(dispatcher: Any) -> None:
    """Have a compiled function take a damaged cache file for a missing one."""
    cache, usual = dispatcher._cache, dispatcher._cache._cache_file
    cache._cache_file = _CheckedFiles(cache.cache_path, cache._impl.filename_base, usual._source_stamp)
    cache._cache_file._dump = usual._dump  # numba-cuda has a pickler of its own


class _Locator(InTreeCacheLocator):
    """Files a kernel by its source's contents and not its path, so that every installation shares the compiled code."""

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "_Locator":
        """Numba's own would refuse a folder that can only be read, as in a container's image."""
        return cls(function, source)

    def get_cache_path(self) -> str:
        # Numba notices only changes to the function's own file, so the folder stands for everything it imports.
        return str(cache_folder("kernels", fingerprint(Path(self._py_file))))


class _Located(CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(FunctionCache):
    """Numba's cache, quicker to load from, and filled by one process at a time."""

    _impl_class = _Located

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.claims = ExitStack()  # holds the kernel's lock from a miss until its compilation ends

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs, and SciPy, which doubles the time of a short command."""
        rtsys.initialize(context)
        if (code := self._found(signature, context)) is not None:
            return code
        with event.trigger_event("numba:compile"):  # a wait counts as compiling
            self._claim()
        return self._found(signature, context)

    def _found(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None

    def _claim(self) -> None:
        """Numba numbers its files without a lock, so two processes could swap the code for two argument types."""
        from filelock import FileLock  # slow to import, and a warm run never compiles

        lock = FileLock(Path(self.cache_path, f"{self._impl.filename_base}.lock"), LONGEST_WAIT)
        try:
            self._impl.locator.ensure_cache_path()
            self.claims.enter_context(lock)
        except OSError:  # the folder is read-only, or the wait is over: compile, and save nothing
            self.disable()


class _Kernel(CPUDispatcher):
    """A function that Python calls, and that is compiled for each new type of its arguments."""

    def __init__(self, function: Callable[..., Any], local_types: dict[str, Any], options: dict[str, Any]) -> None:
        super().__init__(function, local_types, options | {"nopython": True}, LinkingCompiler)
        self._cache = _Cache(function)
        check_cache(self)

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, self._cache.claims:
            return super().compile(signature)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """Compile a function that Python calls, and cache it on disk. `options` add to Numba's, as `fastmath=True`."""

    def compiled(function: Function) -> Function:
        return function if numba.config.DISABLE_JIT else cast(Function, _Kernel(function, {}, OPTIONS | options))

    return compiled(function) if function else compiled


def inlined(function: Function) -> Function:
    """Let kernels call a function. It compiles faster than a kernel, and from Python it stays plain Python."""
    return cast(Function, numba.extending.register_jitable(**OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """As `inlined`, for a function that is too long to be copied into each of its callers."""
    return cast(Function, numba.extending.register_jitable(**OPTIONS | {"forceinline": False})(function))


@cache
def fingerprint(source: Path) -> str:
    """A hash of a source file and of every project file that it imports, directly or not."""
    sources, pending = {source}, [source]
    while pending:
        found = _imported(pending.pop()) - sources
        sources |= found
        pending += found
    digest = hashlib.sha256(f"{numba.__version__} {sys.version}".encode())
    for path in sorted(sources):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _imported(source: Path) -> set[Path]:
    modules: list[str] = []
    for node in ast.parse(b"\n".join(IMPORT.findall(source.read_bytes()))).body:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    paths = (PROJECT / f"{module.replace('.', '/')}.py" for module in modules if module.startswith(PACKAGES))
    return {path for path in paths if path.is_file()}
