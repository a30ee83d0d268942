"""Teaches Numba a `Struct`: the address of its block, with its fields and methods."""

import functools
import inspect
import typing
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.extending import (
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_method,
    register_model,
)
from numba.core.typing.templates import AttributeTemplate

from laso.native import primitives
from laso.native.fragments import FragmentCompiler
from laso.native.lowering import INT, POINTER, WORD, Call, FieldArray, lowers
from laso.native.sources import is_ours
from laso.native.struct import Array, Field, Struct

NUMBERS = {int: types.int64, bool: types.boolean, float: types.float64, type(None): types.none}
DOUBLE = ir.DoubleType()


class StructType(types.Type):  # type: ignore[misc]
    fields: dict[str, Field]


@functools.cache
def numba_type(kind: Any) -> Any:
    """Numba's type for a field or an argument."""
    if isinstance(kind, Array):
        array = FieldArray if kind.ndim == 1 else types.Array
        return array(numba.from_dtype(kind.dtype), kind.ndim, "C")
    if kind in NUMBERS:
        return NUMBERS[kind]
    # A type class for each struct class, so a class edited in a notebook never runs old code.
    own = type(f"{kind.__name__}Type", (StructType,), {"fields": kind.fields})
    register_model(own)(lambda manager, struct: models.PrimitiveModel(manager, struct, WORD))
    for field in kind.fields.values():
        numba_type(field.kind)
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        if not name.startswith("__"):
            _add_method(own, name, method)
    return own(kind.__name__)


def _add_method(owner: Any, name: str, method: Any) -> None:
    @functools.wraps(method)
    def choose(*args: Any, **kwargs: Any) -> Any:
        return _callback(name, method) if hasattr(method, "is_interpreted") else method

    options = jit_options(method)
    overload_method(owner, name, strict=False, jit_options=options)(choose)


def jit_options(function: Any) -> dict[str, Any]:
    """Code from outside laso has its indexes checked, which costs little and prevents crashes."""
    if is_ours(function):
        options = {"boundscheck": False, "error_model": "numpy", "pipeline_class": FragmentCompiler}
    else:
        options = {"boundscheck": True, "error_model": "python"}  # a division by zero raises
    return options | {"no_cfunc_wrapper": True}


def _word(call: Call, word: int, kind: Any = WORD) -> Any:
    block = call.builder.inttoptr(call.values[0], kind.as_pointer())
    return call.builder.gep(block, [WORD(word)], inbounds=True)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return numba_type(struct.fields[name].kind) if name in struct.fields else None


@lower_getattr_generic(StructType)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    call, field = Call(context, builder, [struct], [value]), struct.fields[name]
    word = builder.load(_word(call, field.word, DOUBLE if field.kind is float else WORD))
    if isinstance(field.kind, Array):
        shape = [builder.load(_word(call, field.word + 1 + i)) for i in range(field.kind.ndim)]
        return call.array(numba_type(field.kind), word, shape)
    return builder.icmp_signed("!=", word, WORD(0)) if field.kind is bool else word


@lower_setattr_generic(StructType)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    call, field = Call(context, builder, sig.args, args), sig.args[0].fields[name]
    if field.kind not in NUMBERS:
        raise numba.TypingError(f"compiled code can assign only numbers, and {name} is none")
    value = call.arg(1, types.float64 if field.kind is float else types.int64)
    builder.store(value, _word(call, field.word, value.type))


def _call_python(call: Call, name: str, formats: str, args: list[Any], returns: Any) -> Any:
    """Call a method of the Python object; its exception stays set while compiled code unwinds."""
    builder = call.builder
    texts = [call.context.insert_const_string(builder.module, t) for t in (name, f"({formats})")]
    lock = call.invoke("PyGILState_Ensure", INT)
    owner = builder.load(_word(call, 0))
    result = call.invoke("PyObject_CallMethod", WORD, owner, *texts, *args, fixed=3)
    value = None
    if returns != types.none:
        slot = cgutils.alloca_once(builder, DOUBLE if returns == types.float64 else WORD)
        with builder.if_then(cgutils.is_not_null(builder, result)):
            reader = "PyFloat_AsDouble" if returns == types.float64 else "PyLong_AsLongLong"
            builder.store(call.invoke(reader, slot.type.pointee, result), slot)
        value = builder.load(slot)
    call.invoke("Py_DecRef", ir.VoidType(), result)
    failed = cgutils.is_not_null(builder, call.invoke("PyErr_Occurred", POINTER))
    call.invoke("PyGILState_Release", ir.VoidType(), lock)
    with cgutils.if_unlikely(builder, failed):
        call.context.call_conv.return_exc(builder)
    return builder.icmp_signed("!=", value, WORD(0)) if returns == types.boolean else value


def _callback(name: str, method: Any) -> Any:
    """A compiled stand-in for an interpreted method."""
    returns = NUMBERS[typing.get_type_hints(method).get("return", type(None))]

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        kinds = [sig.args[0], *sig.args[1]]
        call = Call(context, builder, kinds, [args[0], *cgutils.unpack_tuple(builder, args[1])])
        formats, values = "", []
        for i, kind in enumerate(kinds[1:], 1):
            if isinstance(kind, StructType):
                code, value = "O", builder.load(builder.inttoptr(call.values[i], WORD.as_pointer()))
            elif isinstance(kind, types.Float):
                code, value = "d", call.arg(i, types.float64)
            else:
                code, value = "L", call.arg(i)
            formats += code
            values.append(value)
        result = _call_python(call, name, formats, values, returns)
        return context.get_dummy_value() if result is None else result

    leave = numba.extending.intrinsic(lambda _, self, args: (returns(self, args), build))
    # Numba cannot lower a method that takes *args, so the stand-in spells out the names.
    first, *rest = inspect.signature(method).parameters
    names = "".join(f"{parameter}, " for parameter in rest)
    return eval(f"lambda {first}, {names}: leave({first}, ({names}))", {"leave": leave})


@lowers(primitives.reserve, types.none)
def _reserve(call: Call) -> None:
    builder, name = call.builder, call.kinds[1].literal_value
    length = builder.load(_word(call, call.kinds[0].fields[name].word + 1))
    with cgutils.if_unlikely(builder, builder.icmp_signed("<", length, call.arg(2))):
        text = call.context.insert_const_string(builder.module, name)
        _call_python(call, Struct.grow.__name__, "sL", [text, call.arg(2)], types.none)
