"""Lets a stage written in plain Python take the place of a compiled one."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from unhiss.errors import InputError
from unhiss.framing import Framing
from unhiss.gain.weight import NEPERS_PER_DB
from unhiss.prior.fitted import SPREAD_RANGE_DB
from unhiss.prior.method import Prior, PriorStages
from unhiss.settings import Settings
from unhiss.stage.frame import MAX_POWER, POWER_FLOOR, Frame

Q_RANGE = (1.0, 64.0)  # what the tables cover for a user's speech PSD estimator
_STAGE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
_RETURNS = {
    "noise_tracker": "the noise PSD",
    "speech_psd": "(speech PSD, Q)",
    "prior": "(mean_db, spread_db)",
    "estimator": "the gain",
    "post_filter": "the complex spectrum",
}


class FrameView:
    """What a plug-in may read. Each array is a fresh float64 copy with one value per bin."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    power = property(lambda self: self._frame.power.astype(float))
    noise_psd = property(lambda self: self._frame.noise_psd.astype(float))
    speech_psd = property(lambda self: self._frame.speech_psd.astype(float))
    q = property(lambda self: float(self._frame.q[0]))
    posterior_snr = property(lambda self: self.power / self.noise_psd)
    prior_snr = property(lambda self: self.speech_psd / self.noise_psd)
    # The prior (12), with its mean relative to the noise PSD, as `expected_gain` takes it.
    mean_db = property(lambda self: self._frame.prior_mean.astype(float) / NEPERS_PER_DB)
    spread_db = property(lambda self: self._frame.prior_spread.astype(float) / NEPERS_PER_DB)
    gain = property(lambda self: self._frame.gain.astype(float))

    @property
    def spectrum(self) -> Any:
        """Y, with a last axis of channels if they are linked."""
        return _complex(self._frame.spectrum, self._frame).T.squeeze()

    @property
    def output(self) -> Any:
        """The estimate of the clean spectrum so far, shaped like `spectrum`."""
        frame = self._frame
        output = _complex(frame.spectrum, frame) * frame.gain
        output[:, : frame.written] = _complex(frame.output, frame)[:, : frame.written]
        return output.T.squeeze()


def _parts(spectrum: Any, frame: Frame) -> Any:
    """A view of the real and the imaginary parts, each as (channels, bins)."""
    return spectrum.reshape(frame.channels, 2, -1)[..., : frame.bins].transpose(1, 0, 2)


def _complex(spectrum: Any, frame: Frame) -> Any:
    real, imaginary = _parts(spectrum, frame).astype(float)
    return real + 1j * imaginary


class Plugin:
    """A stage that calls back into Python. The stream raises what it leaves in `failures`."""

    def __init__(
        self, role: str, factory: Callable[[Framing], Any], framing: Framing, frame: Frame
    ) -> None:
        self.failures: list[BaseException] = []
        contract = f"{role} must be a class or factory that takes the framing and gives a callable"
        try:
            step = factory(framing)
        except TypeError as error:
            raise InputError(f"{contract} ({error})") from error
        if not callable(step):
            raise InputError(f"{contract}, not {type(step).__name__}")
        view = FrameView(frame)

        def callback(state_address: int, frame_address: int) -> None:
            try:
                if not self.failures:
                    _accept(role, step(view), frame)
            except BaseException as error:  # it cannot pass through compiled code
                self.failures.append(error)

        self._callback = _STAGE(callback)
        self.addresses = ctypes.cast(self._callback, ctypes.c_void_p).value, 0


class PluginPrior(Prior):
    """A prior that the user's code gives for each frame."""

    def __init__(self, factory: Callable[[Framing], Any]) -> None:
        self._factory = factory

    def stages(self, settings: Settings, framing: Framing, frame: Frame) -> PriorStages:
        low, high = (spread * NEPERS_PER_DB for spread in SPREAD_RANGE_DB)
        return PriorStages((low, high), late=[Plugin("prior", self._factory, framing, frame)])


def _accept(role: str, result: Any, frame: Frame) -> None:
    try:
        if role == "noise_tracker":
            frame.noise_psd[:] = _checked(result).clip(POWER_FLOOR, MAX_POWER)
        elif role == "estimator":
            frame.gain[:] = _checked(result)
        elif role == "post_filter":
            shape = (frame.bins, frame.channels)[: 1 + (frame.channels > 1)]
            output = np.broadcast_to(np.asarray(result, complex), shape).reshape(frame.bins, -1).T
            _checked(np.abs(output))
            _parts(frame.output, frame)[:] = np.clip([output.real, output.imag], -1e15, 1e15)
            frame.written = frame.bins
        elif role == "speech_psd":
            psd, q = result
            frame.speech_psd[:], frame.q[:] = (
                _checked(psd).clip(0, MAX_POWER),
                _checked(q).clip(*Q_RANGE),
            )
        else:
            mean_db, spread_db = result
            frame.prior_mean[:] = _checked(mean_db, least=-np.inf) * NEPERS_PER_DB
            frame.prior_spread[:] = _checked(spread_db) * NEPERS_PER_DB
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the {role} plug-in must return {_RETURNS[role]} for {frame.bins} bins: {error}"
        ) from error


def _checked(values: Any, least: float = 0.0) -> Any:
    array = np.asarray(values, float)
    if not (np.isfinite(array) & (array >= least)).all():
        raise ValueError("it gave NaN, infinity or a negative value")
    return array
