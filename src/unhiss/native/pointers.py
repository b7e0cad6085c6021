"""How the compiler sees an array: as a bare pointer, or with its ends if bounds are checked."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from unhiss.native.bounds import FAULT_SYMBOL, IS_CHECKED, SPARE_OFFSET

_INDEX, _BYTE = ir.IntType(64), ir.IntType(8)


class CheckedPointer(types.Type):
    def __init__(self, element: types.Type) -> None:
        self.element = element
        super().__init__(f"checked {element}*")


@register_model(CheckedPointer)
def _model(manager: Any, kind: CheckedPointer) -> Any:
    pointer = manager.lookup(kind.element).get_data_type().as_pointer()
    return models.PrimitiveModel(manager, kind, ir.LiteralStructType([pointer] * 3))


def array_of(element: types.Type) -> types.Type:
    return CheckedPointer(element) if IS_CHECKED else types.CPointer(element)


def locate(builder: Any, array: Any, start: Any, first: int = 0, last: int = 0) -> Any:
    """The address of `array[start]`. The elements from `first` to `last` after it must exist."""
    if not IS_CHECKED:
        return builder.gep(array, [start])
    origin, begin, end = (builder.extract_value(array, i) for i in range(3))
    pointer = builder.gep(origin, [start])
    strays = builder.or_(
        builder.icmp_unsigned("<", builder.gep(pointer, [_INDEX(first)]), begin),
        builder.icmp_unsigned(">=", builder.gep(pointer, [_INDEX(last)]), end),
    )
    module = builder.module
    fault = module.globals.get(FAULT_SYMBOL) or ir.GlobalVariable(module, _BYTE, FAULT_SYMBOL)
    with cgutils.if_unlikely(builder, strays):
        text = cgutils.make_bytearray(module.name.encode() + b"\0")
        name = module.globals.get(".name") or cgutils.global_constant(module, ".name", text)
        builder.store(name, builder.bitcast(fault, name.type.as_pointer()))
    spare = builder.bitcast(builder.gep(fault, [_INDEX(SPARE_OFFSET)]), pointer.type)
    return builder.select(strays, spare, pointer)


def sliced(builder: Any, array: Any, bounds: Any) -> Any:
    """`array[start:stop]`. Only the check of bounds has a use for `stop`."""
    start, stop = builder.extract_value(bounds, 0), builder.extract_value(bounds, 1)
    if not IS_CHECKED:
        return builder.gep(array, [start])
    origin, end = builder.extract_value(array, 0), builder.extract_value(array, 2)
    is_given = builder.icmp_signed("<", stop, _INDEX(1 << 62))
    own_end = builder.select(is_given, builder.gep(origin, [stop]), end)
    end = builder.select(builder.icmp_unsigned("<", own_end, end), own_end, end)
    return builder.insert_value(
        builder.insert_value(array, builder.gep(origin, [start]), 0), end, 2
    )
