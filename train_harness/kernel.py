"""The one way to compile a function with Numba.

Kernels allocate nothing, and never receive or close over a compiled function, which would defeat the cache.
"""

import ast
import hashlib
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import numba.extending
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile, InTreeCacheLocator
from numba.core.runtime import rtsys

from train_harness.storage import cache_folder, read_cached, write_cached

Function = TypeVar("Function", bound=Callable[..., Any])

# Reference counting and calls that pass tuples of arrays cost more than the small helpers' own work.
OPTIONS = {"nogil": True, "error_model": "numpy", "forceinline": True, "_nrt": False}
PROJECT = Path(__file__).resolve().parents[1]
PACKAGES = ("tensor_computer", "umrnn", "train_harness", "benchmarks")


class _CheckedFiles(IndexDataCacheFile):
    """Numba's cache files, each with a checksum. Damaged machine code would crash, or run and be wrong."""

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

    def get_cache_path(self) -> str:
        # Numba notices only changes to the function's own file, so the folder stands for everything it imports.
        return str(cache_folder("kernels", fingerprint(Path(self._py_file))))


class _Located(CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(FunctionCache):
    """Numba's cache, quicker to load from and safe for two processes to fill."""

    _impl_class = _Located

    def save_overload(self, signature: Any, code: Any) -> None:
        """Numba numbers its files without a lock, so two processes could swap the code for two argument types."""
        from filelock import FileLock  # slow to import, and a warm run never saves

        with FileLock(Path(self.cache_path, ".lock")):
            super().save_overload(signature, code)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs, and SciPy, which doubles the time of a short command."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """Compile a function that Python calls, and cache it on disk. `options` add to Numba's, as `fastmath=True`."""

    def compiled(function: Function) -> Function:
        dispatcher = numba.njit(**OPTIONS | options)(function)
        dispatcher._cache = _Cache(function)
        check_cache(dispatcher)
        return cast(Function, dispatcher)

    return compiled(function) if function else compiled


def inlined(function: Function) -> Function:
    """Let kernels call a function. It compiles faster than a kernel, and from Python it stays plain Python."""
    return cast(Function, numba.extending.register_jitable(**OPTIONS)(function))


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
    for node in ast.parse(source.read_bytes()).body:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    paths = (PROJECT / f"{module.replace('.', '/')}.py" for module in modules if module.startswith(PACKAGES))
    return {path for path in paths if path.is_file()}
