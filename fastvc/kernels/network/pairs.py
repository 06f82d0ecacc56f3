"""Sums of products of 16-bit integers, taken in pairs.

LLVM knows this generic pattern as one instruction on x86 and two on ARM, which do twice the work of
a multiply-add of floats. The sums are exact, so they do not depend on how rows are grouped.
"""

from contextlib import suppress
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import config, types
from numba.extending import intrinsic

from fastvc.kernels.simd import VectorType, address_of, integers


def _has_wide_registers() -> bool:
    with suppress(RuntimeError):  # LLVM cannot list the features on every system
        return not config.CPU_NAME and bool(llvm.get_host_cpu_features().get("avx512bw"))
    return False


LANES = 32 if _has_wide_registers() else 16  # two registers, so that six rows of sums stay in them
_SUMS, _FLOATS = VectorType(LANES, types.int32), VectorType(LANES)
_PAIRS, _PAIR = VectorType(2 * LANES, types.int16), VectorType(2, types.int16)


@intrinsic
def zero_sums(_: Any) -> Any:
    return _SUMS(), lambda *_: ir.Constant(_SUMS.llvm, None)


@intrinsic
def add_pairs(_: Any, sums: Any, weights: Any, at: Any, values: Any, index: Any) -> Any:
    """sums[i] + weights[at + 2i] * values[index] + weights[at + 2i + 1] * values[index + 1]."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kinds, wide = signature.args, ir.VectorType(ir.IntType(32), 2 * LANES)
        row = builder.load(address_of(context, builder, kinds[1:3], given[1:3], _PAIRS), align=2)
        pair = address_of(context, builder, kinds[3:], given[3:], _PAIR)
        # As one 32-bit value, the pair is spread over the lanes by the load itself.
        one = builder.load(
            builder.bitcast(pair, ir.VectorType(ir.IntType(32), 1).as_pointer()), align=2
        )
        spread = builder.bitcast(builder.shuffle_vector(one, one, integers([0] * LANES)), row.type)
        products = builder.mul(builder.sext(row, wide), builder.sext(spread, wide))
        even, odd = (
            builder.shuffle_vector(products, products, integers(range(k, 2 * LANES, 2)))
            for k in range(2)
        )
        return builder.add(given[0], builder.add(even, odd))

    return _SUMS(sums, weights, at, values, index), emit


@intrinsic
def as_floats(_: Any, sums: Any) -> Any:
    return _FLOATS(sums), lambda _, builder, __, given: builder.sitofp(given[0], _FLOATS.llvm)
