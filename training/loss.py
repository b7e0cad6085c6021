"""What training minimises. No predictor of quality is part of it."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, relu, smooth_l1_loss

from training.batches import Batch
from training.envelopes import band_error, envelope_correlation
from training.estimator import Estimate
from unhiss.framing import Framing, framing_for
from unhiss.prior.learned.shape import DESIGN

WEIGHTS = {
    "spectral": 2.0,
    "bands": 1.5,
    "error_db": 0.25,
    "envelope": 8.0,
    "upper_spectral": 0.6,
    "upper_error_db": 0.08,
    "noise": 0.3,
    "presence": 2.0,
    "music": 2.0,
    "stray": 0.1,
}
_COMPRESSION = 0.3  # of magnitudes
_COMPLEX_SHARE = 0.45
_REMOVAL = 1.0  # removed speech counts this much more than noise left in


def resynthesise(spectrum: Tensor, framing: Framing) -> Tensor:
    """(scenes, samples), less the first hop, whose other half belongs to the previous chunk."""
    hop, length = framing.hop, framing.length
    window = torch.tensor(framing.windows[1], dtype=torch.float32, device=spectrum.device)
    frames = torch.fft.irfft(spectrum)[..., length - 2 * hop : length] * window
    frames = frames.unflatten(1, (-1, framing.phases)).transpose(0, 1).flatten(1, 2)
    return (frames[:, 1:, :hop] + frames[:, :-1, hop:]).flatten(1)


def _as_heard(spectrum: Tensor, framing: Framing) -> Tensor:
    """The spectrum of the resynthesised samples, as (scenes, frames, bins)."""
    plain = framing_for(framing.rate)
    window = torch.tensor(plain.windows[0], dtype=torch.float32, device=spectrum.device)
    frames = resynthesise(spectrum, framing).unfold(1, plain.length, plain.hop)
    heard: Tensor = torch.fft.rfft(frames * window, plain.size)
    return heard


def _power(spectrum: Tensor) -> Tensor:
    real, imaginary = torch.view_as_real(spectrum).unbind(-1)
    return real * real + imaginary * imaginary


def _errors(output: Tensor, clean: Tensor, inaudible: Tensor) -> tuple[Tensor, Tensor]:
    """For each scene, the mean squared error of the compressed spectra, and of the plain ones."""
    (a, b), (c, d) = (torch.view_as_real(x).unbind(-1) for x in (output, clean))
    powers, product = (a * a + b * b, c * c + d * d), a * c + b * d
    lifted = [power + inaudible for power in powers]
    scales = [torch.exp((_COMPRESSION - 1) / 2 * torch.log(power)) for power in lifted]
    excess = scales[0] * lifted[0].sqrt() - scales[1] * lifted[1].sqrt()
    magnitude = excess * (excess + _REMOVAL * excess.clamp(max=0))
    whole = scales[0] * (scales[0] * powers[0] - 2 * scales[1] * product)
    whole = whole.mean((1, 2)) + (scales[1].square() * powers[1]).mean((1, 2))
    compressed = _COMPLEX_SHARE * whole + (1 - _COMPLEX_SHARE) * magnitude.mean((1, 2))
    return compressed, (powers[0] + powers[1] - 2 * product).mean((1, 2))


def loss(batch: Batch, estimate: Estimate, framing: Framing) -> dict[str, Tensor]:
    """The mean of each term, and their weighted sum as "loss". The voice has unit level."""
    output = _as_heard(torch.view_as_complex(estimate.spectrum), framing)
    # Little is gained by lowering noise more than 47 dB, or to 73 dB under the voice.
    noise = _power(batch.noisy - batch.clean)[:, :: framing.phases].mean((0, 2))[:, None, None]
    clean = _as_heard(batch.clean, framing)
    inaudible, powers = 5e-8 + 2e-5 * noise, (_power(clean), _power(output))
    spectral, error = _errors(output, clean, inaudible)
    correction = estimate.log_correction[..., 0::2] + estimate.log_correction[..., 1::2]
    lowest, highest, _ = DESIGN.axes[3]
    terms = {
        "spectral": torch.log(spectral + 2e-3).mean(),
        # Not scale-invariant, so that the voice keeps its level.
        "error_db": 10 * torch.log10(error + 5e-4).mean(),
        "bands": torch.log(band_error(*powers, inaudible) + 2e-3).mean(),
        "envelope": 1 - envelope_correlation(*powers),
        # The mean of four exponential variables has a log that is 0.13 low on average.
        "noise": smooth_l1_loss(correction[1::2] / 2, batch.noise_log_ratio + 0.13),
        "presence": binary_cross_entropy_with_logits(estimate.presence, batch.active),
        # Past the table's edges the gain stands still, so nothing else would call the mean back.
        "stray": (relu(lowest - estimate.mean) + relu(estimate.mean - highest)).square().mean(),
    }
    if estimate.music is not None:
        terms["music"] = binary_cross_entropy_with_logits(estimate.music.float(), batch.music)
    if batch.upper_noisy.numel():
        noisy, clean = batch.upper_noisy.transpose(0, 1), batch.upper_clean.transpose(0, 1)
        noise, speech = (_power(x).mean((1, 2)) for x in (noisy - clean, clean))
        output = noisy * estimate.upper_gain.transpose(0, 1)
        spectral, error = _errors(output, clean, 1e-8 + 2e-5 * noise[:, None, None])
        terms["upper_spectral"] = torch.log(spectral + 3e-4).mean()
        terms["upper_error_db"] = 10 * torch.log10(error + 1e-3 * speech + 1e-6).mean()
    total = torch.stack([WEIGHTS[name] * term for name, term in terms.items()]).sum()
    return {**terms, "loss": total}
