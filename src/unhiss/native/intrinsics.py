"""Teaches numba the kernels' data types (`state`) and extra operations (`primitives`)."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import from_dtype, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from unhiss.native import primitives
from unhiss.native.bounds import IS_CHECKED
from unhiss.native.pointers import array_of, locate, sliced
from unhiss.native.primitives import LANES, WIDE
from unhiss.native.state import SLOT_BYTES, State, layout

_FLOAT, _INT, _BYTES = ir.FloatType(), ir.IntType(32), ir.IntType(8).as_pointer()


class StateType(types.Type):
    """A pointer to a `State`'s slots."""

    def __init__(self, state: type[State]) -> None:
        self.state = state
        super().__init__(f"{state.__module__}.{state.__qualname__}")


class VectorType(types.Type):
    """Lanes of float32."""

    def __init__(self, name: str, lanes: int) -> None:
        self.native = ir.VectorType(_FLOAT, lanes)
        super().__init__(name)


vector, wide = VectorType("vector", LANES), VectorType("wide", WIDE)
register_model(StateType)(models.OpaqueModel)
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.native))


def numba_type(kind: Any) -> types.Type:
    """The numba type of a field or an argument."""
    if kind in (float, int):
        return types.float32 if kind is float else types.int64
    return StateType(kind) if issubclass(kind, State) else array_of(from_dtype(kind))


@infer_getattr
class _Fields(AttributeTemplate):
    key = StateType

    def generic_resolve(self, owner: StateType, name: str) -> Any:  # type: ignore[override]
        field = layout(owner.state).get(name)
        return field and numba_type(field[1])


def _slot(context: Any, builder: Any, owner: StateType, pointer: Any, name: str) -> Any:
    slot, kind, _ = layout(owner.state)[name]
    address = builder.gep(pointer, [_INT(slot * SLOT_BYTES)])
    return builder.bitcast(address, context.get_value_type(numba_type(kind)).as_pointer())


@lower_getattr_generic(StateType)
def _read_field(context: Any, builder: Any, owner: StateType, pointer: Any, name: str) -> Any:
    value = builder.load(_slot(context, builder, owner, pointer, name))
    if not layout(owner.state)[name][2]:
        # Lets LLVM lift the load out of a loop, without which the loop cannot vectorise.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_setattr_generic(StateType)
def _write_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    owner, given = signature.args
    _, kind, varies = layout(owner.state)[name]
    if not varies:
        raise TypeError(f"{owner}.{name} is assigned in a kernel: declare it Variable")
    value = context.cast(builder, args[1], given, numba_type(kind))
    builder.store(value, _slot(context, builder, owner, args[0], name))


def _define(function: Any, result: Any, *arguments: Any) -> Callable[[Any], Any]:
    """Compile `function` over `arguments` as what the decorated emitter builds."""

    def decorate(emit: Callable[..., Any]) -> Any:
        @type_callable(function)
        def typing(context: Any) -> Any:
            def typer(a: Any, b: Any = None, c: Any = None, d: Any = None) -> Any:
                given = [kind for kind in (a, b, c, d) if kind is not None]
                if len(given) == len(arguments) and all(map(context.can_convert, given, arguments)):
                    return result(*arguments)
                return None

            return typer

        @lower_builtin(function, *arguments)
        def lowering(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = emit(builder, *args)
            return context.get_dummy_value() if result is types.none else value

        return emit

    return decorate


def _shuffle(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    order = ir.Constant(ir.VectorType(_INT, left.type.count), list(lanes))
    return builder.shuffle_vector(left, right, order)


def _load(builder: Any, array: Any, start: Any, kind: VectorType = vector) -> Any:
    # A load may hang over either end, into the margins that `floats` leaves.
    pointer = locate(builder, array, start, LANES - 1, kind.native.count - LANES)
    return builder.load(builder.bitcast(pointer, kind.native.as_pointer()), align=4)


def _store(builder: Any, array: Any, start: Any, value: Any) -> None:
    pointer = locate(builder, array, start, last=value.type.count - 1)
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), 4)


def _spread(builder: Any, value: Any, kind: VectorType = vector) -> Any:
    """`value`, in every lane if it is a number."""
    if value.type == kind.native:
        return value
    first = builder.insert_element(ir.Constant(kind.native, None), value, _INT(0))
    return _shuffle(builder, first, first, [0] * kind.native.count)


def _clamp(builder: Any, value: Any, *bounds: Any, kind: VectorType) -> Any:
    for test, bound in zip("><", bounds, strict=True):
        bound = _spread(builder, bound, kind)
        value = builder.select(builder.fcmp_ordered(test, value, bound), value, bound)
    return value


def _arithmetic(builder: Any, *operands: Any, name: str, kind: VectorType) -> Any:
    left, right = (_spread(builder, operand, kind) for operand in operands)
    return getattr(builder, name)(left, right, flags=() if name == "fdiv" else ("contract",))


_floats, _index, _number = array_of(types.float32), types.int64, types.float32
_OPERATORS = {
    operator.add: "fadd",
    operator.iadd: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.truediv: "fdiv",
}
_define(primitives.splat, vector, _number)(_spread)
for _kind, _loader in ((vector, primitives.load), (wide, primitives.load_wide)):
    _define(_loader, _kind, _floats, _index)(partial(_load, kind=_kind))
    _define(primitives.store, types.none, _floats, _index, _kind)(_store)
    _define(primitives.clamp, _kind, _kind, _number, _number)(partial(_clamp, kind=_kind))
    for _operator, _name in _OPERATORS.items():
        for _operands in ((_kind, _kind), (_kind, _number), (_number, _kind)):
            _define(_operator, _kind, *_operands)(partial(_arithmetic, name=_name, kind=_kind))


@_define(primitives.load_shorts, wide, array_of(types.int16), _index)
def _load_shorts(builder: Any, array: Any, start: Any) -> Any:
    kind = ir.VectorType(ir.IntType(16), WIDE).as_pointer()
    shorts = builder.load(
        builder.bitcast(locate(builder, array, start, last=WIDE - 1), kind), align=2
    )
    return builder.sitofp(shorts, wide.native)


@_define(primitives.reverse, vector, vector)
def _reverse(builder: Any, value: Any) -> Any:
    return _shuffle(builder, value, value, reversed(range(LANES)))


@_define(primitives.transpose, types.none, _floats, _index, _floats, _index)
def _transpose(builder: Any, source: Any, source_step: Any, target: Any, target_step: Any) -> None:
    offset = source_step.type
    rows = [_load(builder, source, builder.mul(source_step, offset(i))) for i in range(LANES)]
    for size in (1, 2, 4):  # swap the off-diagonal blocks of every 2 × 2, 4 × 4, then 8 × 8 tile
        upper = [LANES + lane - size if lane & size else lane for lane in range(LANES)]
        for i in (i for i in range(LANES) if not i & size):
            pair = rows[i], rows[i + size]
            rows[i] = _shuffle(builder, *pair, upper)
            rows[i + size] = _shuffle(builder, *pair, (lane + size for lane in upper))
    for i, row in enumerate(rows):
        _store(builder, target, builder.mul(target_step, offset(i)), row)


@_define(primitives.call, types.none, _index, _index, _index)
def _call(builder: Any, function: Any, state: Any, frame: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [_BYTES, _BYTES]).as_pointer()
    pointers = [builder.inttoptr(address, _BYTES) for address in (state, frame)]
    builder.call(builder.inttoptr(function, kind), pointers)


for _element in (types.float32, types.float64, types.int32, types.int64):
    _array = array_of(_element)
    _define(operator.getitem, _array, _array, types.slice2_type)(sliced)
    if IS_CHECKED:  # numba itself indexes a bare pointer
        _define(operator.getitem, _element, _array, _index)(lambda b, a, i: b.load(locate(b, a, i)))
        _define(operator.setitem, types.none, _array, _index, _element)(
            lambda b, a, i, value: b.store(value, locate(b, a, i))
        )
_define(primitives.sqrt, types.float32, types.float32)(
    lambda b, x: b.call(b.module.declare_intrinsic("llvm.sqrt", [_FLOAT]), [x])
)
_define(primitives.to_bits, types.int32, types.float32)(lambda b, x: b.bitcast(x, _INT))
_define(primitives.from_bits, types.float32, types.int64)(
    lambda b, x: b.bitcast(b.trunc(x, _INT), _FLOAT)
)
