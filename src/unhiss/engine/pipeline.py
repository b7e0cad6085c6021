"""Chooses the stages that a set of options asks for, in the order of Algorithm 1."""

from __future__ import annotations

from typing import Any

from unhiss.engine.plugins import Q_RANGE, Plugin
from unhiss.errors import InputError
from unhiss.framing import Framing
from unhiss.gain.lookup import centre_on_estimate, lookup_stage
from unhiss.gain.table import Design
from unhiss.gain.weight import MODELS, NEPERS_PER_DB, RULES, Rule
from unhiss.native import Floats
from unhiss.noise import tracker
from unhiss.noise.known import known_noise
from unhiss.prior.method import Prior, PriorStages
from unhiss.settings import Settings
from unhiss.speech import estimator
from unhiss.speech.decision_directed import decision_directed
from unhiss.stage.frame import Frame
from unhiss.tuning import PUBLISHED

_ABSENT_LOG_SNR = -25 * NEPERS_PER_DB
Range = tuple[float, float]


class Pipeline:
    """Makes fresh stages on request. `noise_psd` is a known (bins, channels) PSD, or None."""

    def __init__(self, settings: Settings, framing: Framing, prior: Prior, noise_psd: Any) -> None:
        self.settings, self.framing = settings, framing
        self.removes_offset = prior.removes_offset(settings)
        self.prior, self.noise_psd = prior, noise_psd
        self._model = MODELS[settings.uncertainty]
        self._speech_psd = settings.speech_psd or ("tcs" if self.prior.needs_speech_psd else None)
        if self._speech_psd == "decision-directed" and self._model.uses_q:
            raise InputError(
                f"uncertainty {settings.uncertainty!r} needs the speech PSD estimate's Q, and "
                "'decision-directed', being nonlinear, has none: choose uncertainty 'none', "
                "'laplace' or 'nig', or another speech_psd"
            )

    def lanes(self, channels: int) -> list[range]:
        """The channels that share one gain."""
        step = channels if self.settings.link_channels else 1
        return [range(first, first + step) for first in range(0, channels, step)]

    def stages(self, frame: Frame, channels: range, extra: dict[Rule, Floats]) -> list[Any]:
        """One estimator's stages. Each rule in `extra` has its mean written to its array too."""
        settings, prior = self.settings, self._prior_stages(frame, channels)
        if self._model.density:  # these models centre on the speech PSD estimate instead
            prior = prior._replace(spreads=(1.0, 1.0), late=[centre_on_estimate()])
        speech, q_range, feedback = self._speech(frame)
        stages = [self._noise(frame, channels), *prior.early, *speech, *prior.late]
        means = list(extra.items())
        if callable(settings.estimator):
            stages.append(self._plugin("estimator", frame))
        else:
            means.insert(0, (RULES[settings.estimator], frame.gain))
        stages += [self._lookup(rule, q_range, prior.spreads, result) for rule, result in means]
        stages += [*feedback, *prior.after_gain]
        return stages + ([self._plugin("post_filter", frame)] if settings.post_filter else [])

    def _prior_stages(self, frame: Frame, channels: range) -> PriorStages:
        return self.prior.stages(self.settings, self.framing, frame)

    def _plugin(self, role: str, frame: Frame) -> Plugin:
        return Plugin(role, getattr(self.settings, role), self.framing, frame)

    def _noise(self, frame: Frame, channels: range) -> Any:
        if self.noise_psd is not None:
            return known_noise(self.noise_psd, channels)
        if callable(self.settings.noise_tracker):
            return self._plugin("noise_tracker", frame)
        return tracker(self.settings.noise_tracker, self.framing, self.settings.tuning)

    def _speech(self, frame: Frame) -> tuple[list[Any], Range, list[Any]]:
        """The stages, the range of their Q, and any stages to run after the gain."""
        if self._speech_psd is None:
            return [], (0.0, 0.0), []
        if callable(self._speech_psd):
            return [self._plugin("speech_psd", frame)], Q_RANGE, []
        if self._speech_psd == "decision-directed":
            stage, feedback = decision_directed(self.framing)
            return [stage], (0.0, 0.0), [feedback]
        stage, q_range = estimator(self._speech_psd, self.framing, self.settings.tuning)
        return [stage], q_range, []

    def _lookup(self, rule: Rule, q_range: Range, spreads: Range, result: Floats) -> Any:
        model = self._model
        least_q, most_q = q_range if model.uses_q else (0.0, 0.0)
        own = float(model.uses_observation)
        # Absent speech and an uncertain noise PSD extend the paper's own model alone.
        extends = self.prior.is_tuned and not model.density
        tuning = self.settings.tuning if extends else PUBLISHED
        design = Design(
            rule,
            model.density or self.prior.density,
            counts=(least_q + own, most_q + own),
            lowest_power=least_q / max(least_q + own, 1),
            spreads=spreads,
            absence=(tuning.absence, _ABSENT_LOG_SNR),
            noise_freedom=tuning.noise_freedom,
        )
        return lookup_stage(design, model, result)


class LinkedPipeline(Pipeline):
    """Another pipeline's stages, for these lanes."""

    def __init__(self, pipeline: Pipeline, lanes: list[range]) -> None:
        super().__init__(pipeline.settings, pipeline.framing, pipeline.prior, pipeline.noise_psd)
        self._lanes = lanes

    def lanes(self, channels: int) -> list[range]:
        return self._lanes
