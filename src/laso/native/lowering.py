"""The LLVM instructions of each primitive."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.extending import lower_builtin, models, register_model
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.np.arrayobj import load_item, store_item

from laso.native import primitives
from laso.native.primitives import LANES
from laso.native.struct import CACHE_LINE

WORD, INT, BIT = ir.IntType(64), ir.IntType(32), ir.IntType(1)
POINTER = cgutils.voidptr_t
VECTOR, MASK = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(BIT, LANES)
_ARRAY_PARTS = ("nitems", "itemsize", "data", "shape", "strides")


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)  # type: ignore[untyped-decorator]
def _lanes_model(manager: Any, kind: LanesType) -> Any:
    element = manager.lookup(kind.dtype).get_value_type()
    return models.PrimitiveModel(manager, kind, ir.VectorType(element, LANES))


LANES_TYPE = LanesType(types.float32)


class FieldArray(types.Array):  # type: ignore[misc]
    """An array of a struct. Code without bounds checks, laso's own, never indexes from the end."""


register_model(FieldArray)(models.ArrayModel)


class Call:
    """One use of a primitive: its arguments, and shorthands for building its instructions."""

    def __init__(self, context: Any, builder: Any, kinds: Any, values: Any) -> None:
        self.context, self.builder, self.kinds, self.values = context, builder, kinds, values

    def arg(self, index: int, kind: Any = types.int64) -> Any:
        return self.context.cast(self.builder, self.values[index], self.kinds[index], kind)

    def invoke(self, name: str, returns: Any, *args: Any, fixed: int | None = None) -> Any:
        """Call a function by name; arguments after the first `fixed` are variadic."""
        kind = ir.FunctionType(returns, [arg.type for arg in args[:fixed]], fixed is not None)
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(self.builder.bitcast(function, kind.as_pointer()), args)

    def element(self, kind: Any, extent: Any = None) -> Any:
        """A pointer to `values[0][values[1]]`; `extent` elements must fit, if bounds are on."""
        if extent is not None and self.context.enable_boundscheck:
            last = self.builder.add(self.arg(1), self.builder.sub(extent, WORD(1)))
            for index in (self.arg(1), last):
                cgutils.do_boundscheck(self.context, self.builder, index, self.part("nitems"), 0)
        return self.builder.bitcast(self.builder.gep(self.part("data"), [self.arg(1)]), kind)

    def splat(self, value: Any, count: int = LANES) -> Any:
        lone = self.builder.insert_element(ir.VectorType(value.type, count)(None), value, INT(0))
        return self.builder.shuffle_vector(lone, lone, ir.VectorType(INT, count)(None))

    def array(self, kind: Any, address: Any, shape: list[Any]) -> Any:
        """An array over memory that something else keeps alive."""
        model = self.context.data_model_manager[kind]
        size = WORD(self.context.get_abi_sizeof(self.context.get_data_type(kind.dtype)))
        strides, count = [size], shape[0]
        for extent in reversed(shape[1:]):
            strides.insert(0, self.builder.mul(strides[0], extent))
            count = self.builder.mul(count, extent)
        data = self.builder.inttoptr(address, self.context.get_data_type(kind.dtype).as_pointer())
        shapes = [cgutils.pack_array(self.builder, words) for words in (shape, strides)]
        array = model.get_value_type()(None)
        for name, value in zip(_ARRAY_PARTS, [count, size, data, *shapes], strict=True):
            array = model.set(self.builder, array, value, name)
        return array

    def part(self, name: str) -> Any:
        """Of the array that is the first argument. Numba's own way takes far more instructions."""
        model = self.context.data_model_manager[self.kinds[0]]
        return model.get(self.builder, self.values[0], name)


def lowers(function: Any, returns: Any, only: Any = types.Any) -> Callable[[Any], Any]:
    """Register a builder of instructions. `returns` is a type, or finds one from the arguments."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function
        prefer_literal = True

        def generic(self, args: Any, kwargs: Any) -> Any:
            if only is types.Any or all(isinstance(arg, only) for arg in args):
                kind = returns if isinstance(returns, types.Type) else returns(*args)
                return signature(kind, *args)
            return None

    def register(build: Callable[[Call], Any]) -> Any:
        def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            result = build(Call(context, builder, sig.args, args))
            return context.get_dummy_value() if sig.return_type == types.none else result

        infer_global(function)(Template)
        lower_builtin(function, types.VarArg(only))(lower)
        return build

    return register


def _call(call: Call, unlocked: bool = False, locked: bool = False) -> None:
    convention, builder = call.context.call_conv, call.builder
    kinds = [types.int64] * (len(call.values) - 1)
    function = convention.get_function_type(types.none, kinds).as_pointer()
    args = [
        call.arg(i) if isinstance(kind, types.Integer) else call.values[i]
        for i, kind in enumerate(call.kinds)
    ]
    thread = call.invoke("PyEval_SaveThread", POINTER) if unlocked else None
    lock = call.invoke("PyGILState_Ensure", INT) if locked else None
    target = builder.inttoptr(args[0], function)
    status, _ = convention.call_function(builder, target, types.none, kinds, args[1:])
    if unlocked:
        call.invoke("PyEval_RestoreThread", ir.VoidType(), thread)
    if locked:
        call.invoke("PyGILState_Release", ir.VoidType(), lock)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)


lowers(primitives.call, types.none)(_call)
lowers(primitives.call_locked, types.none)(lambda call: _call(call, locked=True))
lowers(primitives.call_unlocked, types.none)(lambda call: _call(call, unlocked=True))


@lowers(primitives.python_api, lambda name, returns, *args: returns.instance_type)
def _python_api(call: Call) -> Any:
    returns = call.context.get_value_type(call.kinds[1].instance_type)
    args = [call.arg(i) for i in range(2, len(call.values))]
    return call.invoke(call.kinds[0].literal_value, returns, *args)


def _view_type(address: Any, size: Any, dtype: Any) -> Any:
    return types.Array(dtype.instance_type, 1, "C")


@lowers(primitives.view, _view_type)
def _view(call: Call) -> Any:
    return call.array(_view_type(*call.kinds), call.arg(0), [call.arg(1)])


@lowers(primitives.row, lambda array, index, size: array)
def _row(call: Call) -> Any:
    start = call.builder.gep(call.part("data"), [call.builder.mul(call.arg(1), call.arg(2))])
    return call.array(call.kinds[0], call.builder.ptrtoint(start, WORD), [call.arg(2)])


@lowers(primitives.prefetch, types.none)
def _prefetch(call: Call) -> None:
    for_reading, keep_close, data = INT(0), INT(3), INT(1)
    address = call.element(POINTER)
    call.invoke("llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, data)


@lowers(primitives.load, lambda array, *place: LanesType(array.dtype))
def _load(call: Call) -> Any:
    builder = call.builder
    kind = call.context.get_value_type(LanesType(call.kinds[0].dtype)).as_pointer()
    if len(call.values) == 2:
        return builder.load(call.element(kind, WORD(LANES)), align=4)
    count = call.invoke("llvm.smin.i64", WORD, call.arg(2), WORD(LANES))
    lanes = ir.VectorType(INT, LANES)(list(range(LANES)))
    mask = builder.icmp_signed("<", lanes, call.splat(builder.trunc(count, INT)))
    name = f"llvm.masked.load.v{LANES}f32.p0"
    return call.invoke(name, VECTOR, call.element(kind, count), INT(4), mask, VECTOR(None))


@lowers(primitives.store, types.none)
def _store(call: Call) -> None:
    place = call.element(call.values[2].type.as_pointer(), WORD(LANES))
    call.builder.store(call.values[2], place, align=4)


def _splat_type(value: Any) -> LanesType:
    return LanesType(types.int64 if isinstance(value, types.Integer) else types.float32)


@lowers(primitives.splat, _splat_type)
def _splat(call: Call) -> Any:
    return call.splat(call.arg(0, _splat_type(*call.kinds).dtype))


@lowers(primitives.equal_words, types.int64)
def _equal_words(call: Call) -> Any:
    builder, line = call.builder, ir.VectorType(WORD, CACHE_LINE // 8)
    words = builder.load(call.element(line.as_pointer(), WORD(1)), align=8)
    mask = builder.icmp_signed("==", words, call.splat(call.arg(2), line.count))
    return builder.zext(builder.bitcast(mask, ir.IntType(line.count)), WORD)


@lowers(primitives.above, types.int64)
def _above(call: Call) -> Any:
    mask = call.builder.fcmp_ordered(">", call.values[0], call.splat(call.arg(1, types.float32)))
    return call.builder.zext(call.builder.bitcast(mask, ir.IntType(LANES)), WORD)


@lowers(primitives.select, LANES_TYPE)
def _select(call: Call) -> Any:
    mask = call.builder.bitcast(call.builder.trunc(call.arg(0), ir.IntType(LANES)), MASK)
    return call.builder.select(mask, *call.values[1:])


@lowers(primitives.maximum, LANES_TYPE)
def _maximum(call: Call) -> Any:
    return call.builder.select(call.builder.fcmp_ordered(">", *call.values), *call.values)


@lowers(primitives.highest, types.float32)
def _highest(call: Call) -> Any:
    result = call.invoke(f"llvm.vector.reduce.fmax.v{LANES}f32", ir.FloatType(), call.values[0])
    result.fastmath.add("nnan")
    return result


@lowers(primitives.lowest_bit, types.int64)
def _lowest_bit(call: Call) -> Any:
    return call.builder.cttz(call.arg(0), BIT(0))


def _arithmetic(function: Any, on_floats: str, on_integers: str) -> None:
    @lowers(function, lambda left, right: left, LanesType)
    def build(call: Call) -> Any:
        name = on_floats if call.kinds[0] == LANES_TYPE else on_integers
        return getattr(call.builder, name)(*call.values)


_arithmetic(operator.add, "fadd", "add")
_arithmetic(operator.iadd, "fadd", "add")
_arithmetic(operator.mul, "fmul", "mul")


def _item(call: Call) -> Any:
    """A pointer to `values[0][values[1]]`, spared the test for a negative index if it can be."""
    context, builder, kind = call.context, call.builder, call.kinds[0]
    if not context.enable_boundscheck:
        return builder.gep(call.part("data"), [call.arg(1)])
    array = context.make_array(kind)(context, builder, call.values[0])
    return cgutils.get_item_pointer(context, builder, kind, array, [call.arg(1)], True, True)


@lower_builtin(operator.getitem, FieldArray, types.Integer)  # type: ignore[untyped-decorator]
def _get_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return load_item(context, builder, sig.args[0], _item(Call(context, builder, sig.args, args)))


@lower_builtin(operator.setitem, FieldArray, types.Integer, types.Number)  # type: ignore[untyped-decorator]
def _set_item(context: Any, builder: Any, sig: Any, args: Any) -> None:
    call = Call(context, builder, sig.args, args)
    store_item(context, builder, sig.args[0], call.arg(2, sig.args[0].dtype), _item(call))
