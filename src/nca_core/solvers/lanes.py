"""Eight numbers as one value in compiled code, so that arithmetic uses the vector registers.

Numba vectorises only long loops, and a fit's innermost ones run over a handful of samples or of
one gene's regulators. `load` and `store` take a C-contiguous array and the index of the first of
eight neighbouring numbers. `pick`, `place` and `dots` reach eight scattered ones: any part of their
index may be a tuple, with a number for each lane. None checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
EACH = tuple(range(LANES))
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_intrinsic: Callable[[Callable[..., Any]], Any] = intrinsic


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pointer(context: Any, builder: Any, kinds: Any, values: Any, lane: int = 0) -> Any:
    """The address of a lane's item. `kinds` and `values` begin with the array and the index."""
    index = []
    for value, kind in zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True):
        by_lane = isinstance(kind, types.BaseTuple)
        own = (builder.extract_value(value, lane), kind[lane]) if by_lane else (value, kind)
        index.append(context.cast(builder, *own, types.intp))
    array = context.make_array(kinds[0])(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, kinds[0], array, index)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first = _pointer(context, builder, signature.args, arguments)
    return builder.bitcast(first, _VECTOR.as_pointer())


def _shuffled(builder: Any, one: Any, other: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), LANES), order)
    return builder.shuffle_vector(one, other, mask)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8, typ=_VECTOR)

    return (_lanes(array, index), emit) if array.layout == "C" else None


@_intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return (types.void(array, index, value), emit) if array.layout == "C" else None


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return _shuffled(builder, first, first, [0] * LANES)

    return _lanes(types.float64), emit


@_intrinsic
def pick(_: Any, array: Any, index: Any) -> Any:
    """Eight items: as lanes if they are floats, and otherwise as a tuple, to index with."""
    floats = array.dtype == types.float64

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = [
            builder.load(_pointer(context, builder, signature.args, arguments, n)) for n in EACH
        ]
        if not floats:
            return context.make_tuple(builder, signature.return_type, items)
        vector = _VECTOR(ir.Undefined)
        for lane, item in enumerate(items):
            vector = builder.insert_element(vector, item, ir.IntType(32)(lane))
        return vector

    return (_lanes if floats else types.UniTuple(array.dtype, LANES))(array, index), emit


@_intrinsic
def place(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for lane in EACH:
            item = builder.extract_element(arguments[2], ir.IntType(32)(lane))
            builder.store(item, _pointer(context, builder, signature.args, arguments, lane))

    return types.void(array, index, value), emit


@_intrinsic
def dots(_: Any, left: Any, start: Any, right: Any, other: Any) -> Any:
    """Eight products of a row of one padded matrix with a row of another, each from (row, 0)."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sides = [(signature.args[:2], arguments[:2]), (signature.args[2:], arguments[2:])]
        rows = [[_pointer(context, builder, *side, lane) for side in sides] for lane in EACH]
        width = builder.extract_value(
            context.make_array(left)(context, builder, arguments[0]).shape, 1
        )

        def product(pair: Any, k: Any) -> Any:
            at = (builder.bitcast(builder.gep(row, [k]), _VECTOR.as_pointer()) for row in pair)
            return builder.fmul(*(builder.load(one, align=8, typ=_VECTOR) for one in at))

        running = [
            cgutils.alloca_once_value(builder, product(pair, width.type(0))) for pair in rows
        ]
        step = width.type(LANES)
        for half in (EACH[:4], EACH[4:]):  # There are too few registers for all sixteen addresses.
            with cgutils.for_range_slice(builder, step, width, step) as (k, _):
                for lane in half:
                    more = product(rows[lane], k)
                    builder.store(builder.fadd(builder.load(running[lane]), more), running[lane])
        return _totals(builder, [builder.load(own) for own in running])

    return (_lanes(left, start, right, other), emit) if left.layout == right.layout == "C" else None


def _totals(builder: Any, vectors: list[Any]) -> Any:
    """Each vector's sum in a lane of its own. A step folds two vectors' halves into one."""
    for step in (1, 2, 4):
        low = [lane + (LANES - step) * bool(lane & step) for lane in EACH]
        orders = (low, [lane + step for lane in low])
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [
            builder.fadd(*(_shuffled(builder, *p, order) for order in orders)) for p in pairs
        ]
    return vectors[0]


def _define(operation: Callable[..., Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    @_intrinsic
    def by_lane(_: Any, left: Any, right: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda _, builder, __, pair: instruction(builder, *pair)

    @overload(operation)
    def for_lanes(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: by_lane(left, right)) if left == right == _lanes else None


_define(operator.add, lambda builder, a, b: builder.fadd(a, b))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
