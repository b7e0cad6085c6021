"""Turns a kernel into self-contained object code with numba. Imported only on a cache miss."""

from __future__ import annotations

from types import FunctionType
from typing import Any, get_type_hints

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.typing.templates import infer_global

from unhiss.native import target
from unhiss.native.intrinsics import numba_type
from unhiss.native.kernel import Kernel, pending, symbol

# Sums may be reordered so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}}
_announced: list[Any] = []  # numba's own references to these are weak


def compile_kernel(function: Kernel) -> bytes:
    """Object code that exports `function` as a C function and needs no numba."""
    while pending:
        _announce(*pending.pop())
    hints = get_type_hints(function)
    result = numba.int64 if hints.pop("return") is int else numba.void
    signature = result(*map(numba_type, hints.values()))
    compiled = numba.cfunc(signature, **_OPTIONS)(_with_float32_literals(function))

    module = llvm.parse_assembly(compiled.inspect_llvm())
    for value in (*module.functions, *module.global_variables):
        if value.name == compiled.native_name:
            value.name = symbol(function)
        elif not value.is_declaration:
            value.linkage = "internal"
    # With nothing else exported, LLVM proves that no kernel raises, and drops numba's handlers.
    machine, passes = target.machine(), llvm.create_new_module_pass_manager()
    passes.add_ipsccp_pass()
    passes.add_simplify_cfg_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    needed = [f.name for f in module.functions if f.is_declaration and f.name[:5] != "llvm."]
    if needed:
        raise TypeError(f"{function.__qualname__} raises or allocates: it needs {needed}")
    return bytes(machine.emit_object(module))


def _announce(function: Kernel, always_inline: bool) -> None:
    """Unlike numba's `overload`, this compiles a function once however its callers are compiled."""
    options: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}
    compiled = numba.njit(forceinline=always_inline, **options)(_with_float32_literals(function))
    infer_global(function, numba.typeof(compiled))
    _announced.append(compiled)


def _with_float32_literals(function: Kernel) -> Kernel:
    """numba reads `0.5` as float64, which would halve the width of every loop that used it."""
    code = function.__code__
    constants = tuple(np.float32(c) if type(c) is float else c for c in code.co_consts)
    names = {k: np.float32(v) if type(v) is float else v for k, v in function.__globals__.items()}
    return FunctionType(code.replace(co_consts=constants), names, function.__name__)
