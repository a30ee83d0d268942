"""The processors that code is made for, and the loading of that code. It needs LLVM, not Numba."""

import functools
from typing import Any

import llvmlite.binding as llvm

# The levels of the x86-64 ABI, each with what it adds to the one before. v2 gains nothing.
_X86_LEVELS = {
    "x86-64": "",
    "x86-64-v3": "avx avx2 bmi bmi2 cx16 f16c fma lzcnt movbe popcnt sahf sse4.2 xsave",
    "x86-64-v4": "avx512bw avx512cd avx512dq avx512f avx512vl",
}
TRIPLE = llvm.get_process_triple()
_IS_X86 = TRIPLE.startswith("x86_64")

LEVELS = tuple(_X86_LEVELS) if _IS_X86 else ("generic",)
"""Every processor of this architecture runs the code of one of these at full speed."""


@functools.cache
def own_level() -> str:
    level, features = LEVELS[0], llvm.get_host_cpu_features() if _IS_X86 else {}
    for higher in LEVELS[1:]:
        if not all(map(features.get, _X86_LEVELS[higher].split())):
            break
        level = higher
    return level


def target(level: str) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    reloc = "static" if _IS_X86 else "default"
    return llvm.Target.from_triple(TRIPLE).create_target_machine(
        level, opt=3, reloc=reloc, jit=True
    )


@functools.cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target(own_level()))


def link(code: bytes, symbol: str) -> int:
    """Load an object file for good, and give the address of a function in it."""
    _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
    _engine().finalize_object()
    return int(_engine().get_function_address(symbol))
