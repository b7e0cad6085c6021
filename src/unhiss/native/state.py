"""Records that Python fills in and kernels read, passed as a single pointer."""

from __future__ import annotations

import ctypes
from typing import Annotated, Any, NoReturn, TypeVar, dataclass_transform, get_type_hints

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unhiss.native.bounds import IS_CHECKED

T = TypeVar("T")

Floats = Annotated[NDArray[np.float32], np.float32]
Samples = Annotated[NDArray[np.float64], np.float64]
Shorts = Annotated[NDArray[np.int16], np.int16]
Ints = Annotated[NDArray[np.int32], np.int32]
Addresses = Annotated[NDArray[np.int64], np.int64]
# A number that kernels assign to. The compiler takes every other field as fixed during a call.
Variable = Annotated[T, "variable"]

SLOT_BYTES = 8
_SLOTS = 3 if IS_CHECKED else 1  # for each field
_CACHE_LINE = 16  # in floats
_NO_BYTES = ctypes.c_char * 0


def floats(values: int | ArrayLike) -> Floats:
    """A float32 copy of `values`, or that many zeros, on a cache line and safe to overread.

    Vector loops may read up to seven elements past either end, so the allocation has margins.
    """
    if not isinstance(values, int):
        source = np.asarray(values)
        aligned = floats(source.size).reshape(source.shape)
        aligned[...] = source
        return aligned
    memory = np.zeros(values + 3 * _CACHE_LINE, np.float32)
    start = 2 * _CACHE_LINE - _address(memory) // 4 % _CACHE_LINE
    return memory[start : start + values]


def _address(array: Any) -> int:
    """`array.ctypes.data`, in a fraction of the time. Building a stream takes a hundred of them."""
    return ctypes.addressof(_NO_BYTES.from_buffer(array))


_layouts: dict[type, dict[str, tuple[int, Any, bool]]] = {}


def layout(state: type[State]) -> dict[str, tuple[int, Any, bool]]:
    """Each field's slot, kind (float, int, an element type or a State) and whether it varies."""
    if state in _layouts:
        return _layouts[state]
    slots = {}
    for slot, (name, hint) in enumerate(get_type_hints(state, include_extras=True).items()):
        (note,) = getattr(hint, "__metadata__", (hint,))
        varies = isinstance(note, str)
        slots[name] = (_SLOTS * slot, hint.__origin__ if varies else note, varies)
    return _layouts.setdefault(state, slots)


@dataclass_transform(kw_only_default=True)
class State:
    """Declare fields as in a dataclass: numbers, arrays or other states. A default must be 0."""

    def __init_subclass__(cls) -> None:
        for name in cls.__annotations__:
            if name in vars(cls):
                delattr(cls, name)

    def __init__(self, **fields: Any) -> None:
        memory = (ctypes.c_int64 * (_SLOTS * len(layout(type(self)))))()
        as_floats = memoryview(memory).cast("B").cast("f")
        vars(self).update(_integers=memory, _floats=as_floats, address=ctypes.addressof(memory))
        self._assign(fields)

    def __setattr__(self, name: str, value: Any) -> None:
        self._assign({name: value})

    def _assign(self, fields: dict[str, Any]) -> None:
        slots, integers, held = _layouts[type(self)], self._integers, vars(self)
        for name, value in fields.items():
            slot, kind, _ = slots[name]
            if kind is float:
                self._floats[2 * slot] = value
            elif kind is int:
                integers[slot] = int(value)
            else:
                if type(value) is kind:
                    integers[slot] = value.address
                elif value.dtype == kind and value.flags.c_contiguous:
                    integers[slot] = _address(value) if value.flags.writeable else value.ctypes.data
                    if IS_CHECKED:
                        integers[slot + 1 : slot + 3] = (
                            integers[slot],
                            integers[slot] + value.nbytes,
                        )
                else:
                    raise TypeError(f"{name} must be a contiguous array of {kind.__name__}")
                held[name] = value  # keeps the memory alive

    def __getattr__(self, name: str) -> Any:
        if name not in layout(type(self)):
            raise AttributeError(name)
        slot, kind, _ = layout(type(self))[name]
        return self._floats[2 * slot] if kind is float else self._integers[slot]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a state holds addresses, so it cannot be copied or pickled")
