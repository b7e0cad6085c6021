"""Remove noise from speech. Start with `enhance`, `Stream`, `enhance_file` or `measure`.

Names are imported on first use, so that `import unhiss` costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unhiss.errors import InputError, UnhissError

if TYPE_CHECKING:
    from unhiss.analysis import Analysis as Analysis
    from unhiss.analysis import analyze as analyze
    from unhiss.arrays import enhance as enhance
    from unhiss.batch.many import enhance_files as enhance_files
    from unhiss.batch.measure_many import measure_files as measure_files
    from unhiss.batch.measure_single import measure_file as measure_file
    from unhiss.batch.single import enhance_file as enhance_file
    from unhiss.measuring import Change as Change
    from unhiss.measuring import Measurement as Measurement
    from unhiss.measuring import compare as compare
    from unhiss.measuring import measure as measure
    from unhiss.stream import Stream as Stream

_HOMES = {
    "Analysis": "analysis",
    "Change": "measuring",
    "Measurement": "measuring",
    "Stream": "stream",
    "analyze": "analysis",
    "compare": "measuring",
    "enhance": "arrays",
    "enhance_file": "batch.single",
    "enhance_files": "batch.many",
    "measure": "measuring",
    "measure_file": "batch.measure_single",
    "measure_files": "batch.measure_many",
}

__all__ = ["InputError", "UnhissError"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unhiss' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"unhiss.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
