"""Generic LLVM vectors of floats, for loops that the auto-vectoriser cannot register-tile.

LLVM maps them onto whatever the processor has: SSE, AVX2, AVX-512 or NEON. Vectors support
`+ - * /` with each other and with scalars, and LLVM fuses multiplies with adds.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Vector: TypeAlias = Any
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS = {types.float32: _FLOAT, types.float64: ir.DoubleType()}


class VectorType(types.Type):
    def __init__(self, lanes: int, scalar: Any = types.float32) -> None:
        self.lanes, self.scalar = lanes, scalar
        self.llvm = ir.VectorType(_FLOATS.get(scalar) or ir.IntType(scalar.bitwidth), lanes)
        super().__init__(f"{scalar}x{lanes}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


def integers(values: Sequence[int]) -> ir.Constant:
    return ir.Constant(ir.VectorType(_INT, len(values)), list(values))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: VectorType) -> Any:
    if kind == vector:
        return value
    scalar = context.cast(builder, value, kind, vector.scalar)
    first = builder.insert_element(ir.Constant(vector.llvm, None), scalar, _INT(0))
    return builder.shuffle_vector(first, first, integers([0] * vector.lanes))


def _call(builder: Any, name: str, result: Any, *arguments: Any, flags: Sequence[str] = ()) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    name = f"llvm.{name}.v{arguments[-1].type.count}f32"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, fastmath=flags)


def address_of(context: Any, builder: Any, kinds: Any, values: Any, vector: VectorType) -> Any:
    """Point at `array[index]`. Under NUMBA_BOUNDSCHECK, check the vector's first and last lane."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    is_tuple = isinstance(kinds[1], types.BaseTuple)
    parts = cgutils.unpack_tuple(builder, values[1]) if is_tuple else [values[1]]
    part_kinds = kinds[1] if is_tuple else [kinds[1]]
    index = [
        context.cast(builder, *pair, types.intp) for pair in zip(parts, part_kinds, strict=True)
    ]
    last = [*index[:-1], builder.add(index[-1], index[-1].type(vector.lanes - 1))]
    for lane in (last, index):
        pointer = cgutils.get_item_pointer(
            context, builder, kinds[0], array, lane, boundscheck=context.enable_boundscheck
        )
    return builder.bitcast(pointer, vector.llvm.as_pointer())


def _holds(array: Any, vector: VectorType) -> bool:
    return isinstance(array, types.Array) and array.dtype == vector.scalar and array.layout == "C"


def loader(vector: VectorType) -> Any:
    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(
                address_of(context, builder, signature.args, values, vector), align=4
            )

        return (vector(array, index), emit) if _holds(array, vector) else None

    return load


def _splatter(vector: VectorType) -> Any:
    @intrinsic
    def splat(_: Any, scalar: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return _as_vector(context, builder, values[0], scalar, vector)

        return vector(scalar), emit

    return splat


load8, load16 = loader(VectorType(8)), loader(VectorType(16))
splat8, splat16 = _splatter(VectorType(8)), _splatter(VectorType(16))
_DOUBLES = VectorType(4, types.float64)  # for arithmetic only
load_doubles, splat_doubles = loader(_DOUBLES), _splatter(_DOUBLES)


@intrinsic
def load16_bytes(_: Any, array: Any, index: Any) -> Any:
    """Sixteen int8 values, as floats."""
    vector = VectorType(16)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = address_of(context, builder, signature.args, values, vector)
        address = builder.bitcast(address, ir.VectorType(ir.IntType(8), 16).as_pointer())
        return builder.sitofp(builder.load(address, align=1), vector.llvm)

    return (vector(array, index), emit) if array.dtype == types.int8 else None


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(
            values[2], address_of(context, builder, signature.args, values, vector), align=4
        )

    return (types.void(array, index, vector), emit) if _holds(array, vector) else None


def _lanewise(operation: Callable[..., Any], result: Any = None) -> Any:
    """Turn `operation(builder, *vectors)` into an intrinsic that also takes scalars."""

    def resolve(*kinds: Any) -> Any:
        vector = next(kind for kind in kinds if isinstance(kind, VectorType))

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            pairs = zip(values, kinds, strict=True)
            return operation(builder, *(_as_vector(context, builder, *p, vector) for p in pairs))

        return (result or vector)(*kinds), emit

    by_arity = {
        1: lambda _, a: resolve(a),
        2: lambda _, a, b: resolve(a, b),
        4: lambda _, a, b, c, d: resolve(a, b, c, d),
    }
    return intrinsic(by_arity[operation.__code__.co_argcount - 1])


_OPERATORS = {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub, operator.isub),
    "fmul": (operator.mul, operator.imul),
    "fdiv": (operator.truediv,),
}


def _define_operator(symbol: Any, instruction: str) -> None:
    @type_callable(symbol)
    def resolve(_: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, VectorType)), None)

    @lower_builtin(symbol, VectorType, VectorType)
    @lower_builtin(symbol, VectorType, types.Number)
    @lower_builtin(symbol, types.Number, VectorType)
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        a, b = (_as_vector(context, builder, *pair, signature.return_type) for pair in pairs)
        return getattr(builder, instruction)(a, b, flags=("contract",))


for _instruction, _symbols in _OPERATORS.items():
    for _symbol in _symbols:
        _define_operator(_symbol, _instruction)


def _shuffle(lanes: Sequence[int]) -> Any:
    return _lanewise(lambda ll, a, b: ll.shuffle_vector(a, b, integers(lanes)))


def _less_bits(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(a.type.count))
    return builder.zext(bits, ir.IntType(64))


def _power_of_two(builder: Any, whole: Any) -> Any:
    lanes = whole.type.count
    exponent = builder.add(
        builder.fptosi(whole, ir.VectorType(_INT, lanes)), integers([127] * lanes)
    )
    return builder.bitcast(builder.shl(exponent, integers([23] * lanes)), whole.type)


def _exponent(builder: Any, value: Any) -> Any:
    lanes = value.type.count
    biased = builder.lshr(
        builder.bitcast(value, ir.VectorType(_INT, lanes)), integers([23] * lanes)
    )
    return builder.sitofp(builder.sub(biased, integers([127] * lanes)), value.type)


# Of two 8-lane vectors.
zip_low, zip_high = _shuffle([0, 8, 1, 9, 2, 10, 3, 11]), _shuffle([4, 12, 5, 13, 6, 14, 7, 15])
half_zip_low = _shuffle([0, 8, 1, 9, 4, 12, 5, 13])  # within each half, which is far cheaper
half_zip_high = _shuffle([2, 10, 3, 11, 6, 14, 7, 15])
low_halves, high_halves = (
    _shuffle([0, 1, 2, 3, 8, 9, 10, 11]),
    _shuffle([4, 5, 6, 7, 12, 13, 14, 15]),
)
evens, odds = _shuffle(range(0, 16, 2)), _shuffle(range(1, 16, 2))
reverse = _lanewise(lambda ll, a: ll.shuffle_vector(a, a, integers(range(a.type.count)[::-1])))

minimum = _lanewise(lambda ll, a, b: ll.select(ll.fcmp_ordered("<", a, b), a, b))
maximum = _lanewise(lambda ll, a, b: ll.select(ll.fcmp_ordered(">", a, b), a, b))
where_less = _lanewise(lambda ll, a, b, yes, no: ll.select(ll.fcmp_ordered("<", a, b), yes, no))
less_bits = _lanewise(_less_bits, types.int64)  # bit i is set where a[i] < b[i]
absolute = _lanewise(lambda ll, a: _call(ll, "fabs", a.type, a))
sqrt = _lanewise(lambda ll, a: _call(ll, "sqrt", a.type, a))
nearest_whole = _lanewise(lambda ll, a: _call(ll, "rint", a.type, a))
floor = _lanewise(lambda ll, a: _call(ll, "floor", a.type, a))
power_of_two = _lanewise(_power_of_two)  # of whole numbers in [-126, 127]
exponent = _lanewise(_exponent)  # floor(log2(x)) of positive, normal numbers

lane_sum = _lanewise(
    lambda ll, a: _call(ll, "vector.reduce.fadd", _FLOAT, _FLOAT(-0.0), a, flags=("reassoc",)),
    types.float32,
)
lane_max = _lanewise(
    lambda ll, a: _call(ll, "vector.reduce.fmax", _FLOAT, a, flags=("nnan",)), types.float32
)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = address_of(context, builder, signature.args, values, VectorType(1))
        arguments = builder.bitcast(address, cgutils.voidptr_t), _INT(0), _INT(3), _INT(1)
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments
        )

    return types.void(array, index), emit
