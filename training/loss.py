"""What training minimises, measured on the resynthesised waveform."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss

from training.batches import Batch
from training.network import Estimate
from training.perceptual import Disturbance, Intelligibility, opinion_score
from unhiss.framing import Framing

# The opinion score is flat where a scene is hopeless, so some raw disturbance is added to it.
# It is also flat near the top, so disturbing a clean scene counts again, as harm.
WEIGHTS = {
    "opinion": -2.0,
    "disturbance": 0.3,
    "harm": 4.0,
    "unintelligible": 6.0,
    "error_db": 0.09,
    "spectral": 2.5,
    "noise": 0.06,
}


def resynthesise(batch: Batch, log_gain: Tensor, framing: Framing) -> Tensor:
    """(scenes, samples), less the first hop, whose other half belongs to the previous chunk."""
    hop = framing.hop
    window = torch.tensor(framing.windows[1], dtype=torch.float32, device=log_gain.device)
    spectrum = torch.view_as_complex(torch.view_as_real(batch.spectrum) * log_gain.exp()[..., None])
    frames = torch.fft.irfft(spectrum)[..., -2 * hop :] * window
    frames = frames.unflatten(1, (-1, framing.phases)).transpose(0, 1).flatten(1, 2)
    return (frames[:, 1:, :hop] + frames[:, :-1, hop:]).flatten(1)


class Loss(nn.Module):
    window: Tensor
    removal: Tensor  # per bin: how much more removed speech counts than noise left in

    def __init__(self) -> None:
        super().__init__()
        self.disturbance, self.intelligibility = Disturbance(), Intelligibility()
        self.register_buffer("window", torch.hann_window(512))
        # PESQ forgives a dull voice and STOI ends at 4 kHz, so this alone guards the sibilants.
        self.register_buffer("removal", 1 + 3 * torch.sigmoid((torch.arange(257) - 120) / 12))

    def power(self, samples: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(samples.unfold(1, 512, 256) * self.window)
        real, imaginary = torch.view_as_real(spectrum).unbind(3)
        return real * real + imaginary * imaginary

    def forward(self, batch: Batch, estimate: Estimate, framing: Framing) -> dict[str, Tensor]:
        """The mean of each term, and their weighted sum as "loss"."""
        output = resynthesise(batch, estimate.log_gain, framing)
        speech = batch.speech[:, framing.hop :]
        clean, test = self.power(speech), self.power(output)
        energy = speech.square().mean(dim=1)
        spoken = (energy > 0.02).float()
        spoken = spoken / spoken.mean().clamp(min=0.5)
        disturbance = self.disturbance(clean, test)
        # Not scale-invariant, so that the voice keeps its level. It stops counting near 35 dB.
        error = (output - speech).square().mean(dim=1) + 3e-4 * energy.clamp(min=0.5)
        # Magnitudes compressed by a square root.
        excess = (test + 1e-3).sqrt().sqrt() - (clean + 1e-3).sqrt().sqrt()
        squared = excess * (excess + self.removal * excess.clamp(max=0))
        correction = estimate.log_correction[0::2, :, :-1:2]
        terms = {
            "opinion": (opinion_score(disturbance) * spoken).mean(),
            "disturbance": (disturbance * spoken).mean(),
            "harm": (disturbance * spoken * batch.is_clean[:, 0]).mean(),
            "unintelligible": ((1 - self.intelligibility(clean, test)) * spoken).mean(),
            "error_db": 10 * torch.log10(error).mean(),
            "spectral": 0.5 * squared.mean((1, 2)).add(1e-3).sqrt().mean(),
            # The mean of four exponential variables has a log that is 0.13 low on average.
            "noise": smooth_l1_loss(correction, batch.noise_log_ratio + 0.13),
        }
        total = torch.stack([WEIGHTS[name] * term for name, term in terms.items()]).sum()
        return {**terms, "loss": total}
