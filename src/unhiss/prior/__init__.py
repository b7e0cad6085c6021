"""Priors on the true speech PSD: fitted to clean speech, or predicted by a network."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path

from unhiss.errors import InputError
from unhiss.prior import file
from unhiss.prior.fit import fit_prior
from unhiss.prior.fitted import FittedPrior
from unhiss.prior.learned.migration import to_format_2
from unhiss.prior.learned.network import LearnedPrior
from unhiss.prior.studio.network import StudioPrior
from unhiss.settings import PRIORS

__all__ = ["FittedPrior", "LearnedPrior", "StudioPrior", "fit_prior", "load"]
_NETWORKS: dict[str, type[LearnedPrior | StudioPrior]] = {
    "network": LearnedPrior,
    "studio": StudioPrior,
}


def load(prior: str | os.PathLike[str]) -> FittedPrior | LearnedPrior | StudioPrior:
    """Read a prior once, to pass as the option `prior`.

    Parameters
    ----------
    prior : str or path
        "studio", "learned", "frequency-dependent" or "frequency-independent", or a prior file of
        any format.

    Examples
    --------
    >>> load("frequency-independent").mean_db.shape
    (1,)
    """
    path = file.DATA / f"{prior}.npz" if prior in PRIORS else Path(prior)
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"there is no prior file at {path}") from error
    return _load(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=8)
def _load(path: Path, *stamp: int) -> FittedPrior | LearnedPrior | StudioPrior:
    kind, version, arrays = file.read(path)
    try:
        if (kind, version) == ("network", 1):
            arrays = to_format_2(arrays, file.read(file.DATA / "learned.npz")[2])
        return FittedPrior(**arrays) if kind == "fitted" else _NETWORKS[kind](arrays)
    except (InputError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is a damaged prior ({error}): make it again") from error
