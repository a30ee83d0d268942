"""Compiles an entry with Numba. Importing this is slow, so only a cache miss does."""

import contextlib
import gc
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import event, types
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from laso.errors import CompileError
from laso.native import machine
from laso.native.faults import Witness
from laso.native.primitives import COMPILED
from laso.native.sources import is_ours
from laso.native.struct_types import jit_options, numba_type

_alive: list[Any] = []
_witnesses: dict[type, Witness] = {}  # kept, because Numba compiles a method only once


@contextlib.contextmanager
def _settings() -> Iterator[None]:
    """Override what the user has set for other programs, which Numba keeps in globals."""
    with global_compiler_lock, contextlib.ExitStack() as undo:
        numba.config.reload_config()
        for name in ("DISABLE_JIT", "DEBUGINFO_DEFAULT"):
            undo.callback(setattr, numba.config, name, getattr(numba.config, name))
            setattr(numba.config, name, 0)
        if gc.isenabled():  # it would take a tenth of the time
            undo.callback(gc.enable)
            gc.disable()
        yield


def _compile(function: Callable[..., None], kinds: Sequence[type], **options: Any) -> Any:
    while COMPILED:
        helper = COMPILED.pop()
        register_jitable(**jit_options(helper))(helper)
    signature = types.none(*map(numba_type, kinds))
    options = jit_options(function) | {"no_cpython_wrapper": True} | options
    return numba.njit(signature, **options)(function).overloads[signature.args]


def compile_here(function: Callable[..., None], kinds: Sequence[type]) -> int:
    """The address of an entry that involves a user's class, whose code may use all of Numba."""
    owner = next((kind for kind in kinds if kind is not int and not is_ours(kind)), kinds[0])
    witness = _witnesses.setdefault(owner, Witness(owner))
    witness.failures.clear()
    try:
        with _settings(), event.install_listener("numba:compile", witness):
            result = _compile(function, kinds, _nrt=True, pipeline_class=Compiler)
    except Exception as error:  # Numba fails with errors of many kinds
        raise CompileError(witness.explain(error)) from error
    if objection := witness.objection():
        raise CompileError(objection)
    _alive.append(result)
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def compile_objects(
    function: Callable[..., None], kinds: Sequence[type], symbol: str, levels: Sequence[str]
) -> dict[str, bytes]:
    """An entry of laso's own as object files. It never allocates, so it runs without Numba."""
    with _settings():
        result = _compile(function, kinds, _nrt=False)
    module = llvm.parse_assembly(result.library.get_llvm_str())
    for value in (*module.functions, *module.global_variables):
        if value.name == result.fndesc.llvm_func_name:
            value.name = symbol
        elif not value.is_declaration:
            value.linkage = "internal"
    return {level: _emit(module.clone(), machine.target(level)) for level in levels}


def _emit(module: Any, target: Any) -> bytes:
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.inlining_threshold = 1000
    tuning.loop_interleaving = False  # the loops over lanes are short
    builder = llvm.create_pass_builder(target, tuning)
    builder.getModulePassManager().run(module, builder)
    return bytes(target.emit_object(module))
