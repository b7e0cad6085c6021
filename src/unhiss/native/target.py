"""The processor that kernels are compiled for: this one."""

from __future__ import annotations

from functools import cache
from typing import Any

import llvmlite.binding as llvm


@cache
def processor() -> tuple[str, str, str]:
    """LLVM's triple, name and feature list for it."""
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every platform; the name then implies them
        features = ""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


@cache
def machine() -> Any:
    """LLVM's code generator for it."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu, features = processor()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=3, jit=True)
