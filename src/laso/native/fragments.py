"""Stops Numba short of machine code for laso's own functions.

Numba optimises each function together with all that it calls, and makes machine code of it. Ours
are only ever linked into an entry, so once, for the entry, is enough. That halves a compile.
"""

import functools
from typing import Any

from numba.core.codegen import AOTCPUCodegen, CPUCodeLibrary
from numba.core.compiler import Compiler


class _Library(CPUCodeLibrary):  # type: ignore[misc]
    def _skip(self, *args: Any) -> None:
        pass

    _optimize_functions = _optimize_final_module = _finalize_specific = _skip

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _Codegen(AOTCPUCodegen):  # type: ignore[misc]
    _library_class = _Library

    def set_env(self, name: str, environment: Any) -> None:
        """Only code that handles Python objects needs one."""


_codegen = functools.cache(lambda: _Codegen("laso"))


class FragmentCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = _codegen().create_library("fragment")
