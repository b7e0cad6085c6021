"""The kernels of a `studio` run, which would otherwise start the compiler half a dozen times."""

from __future__ import annotations

from unhiss.engine.lane import process
from unhiss.foresight.keeper import keep
from unhiss.gain.lookup import look_up
from unhiss.noise.spp import track
from unhiss.prior.learned.bins import to_bins
from unhiss.prior.learned.complex_filter import add_to_estimate, refine
from unhiss.prior.learned.features import measure
from unhiss.prior.studio.sweeps import apply_to_rows, sweep
from unhiss.stage.chain import move_row, repeat

KERNELS = (
    *(process, move_row, repeat),
    *(track, measure, apply_to_rows, sweep, to_bins, look_up, refine, keep, add_to_estimate),
)
