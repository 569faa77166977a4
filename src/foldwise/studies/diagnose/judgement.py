"""Under-fit, over-fit or neither: the rule, and its reasons in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from foldwise.core.errors import listed
from foldwise.core.estimate import Estimate
from foldwise.report import wording
from foldwise.stats.result import TestResult
from foldwise.studies.diagnose.remedies import Remedy
from foldwise.studies.diagnose.task import DiagnosisTask

# Shares of the validation loss: a gap from training that is wide, and gains that matter and that are large.
WIDE_GAP, MATERIAL_GAIN, LARGE_GAIN = 0.2, 0.05, 0.15
# Shares of the trivial rule's loss: a gap that needs no test, and one that is only rounding.
_GLARING_GAP, _EXACT = 0.1, 1e-9


@dataclass(frozen=True)
class Judgement:
    """`gap` is how much better training scores than validation; `lead` is validation's lead over `trivial`."""

    task: DiagnosisTask
    training: Estimate
    validation: Estimate
    trivial: Estimate
    gap: TestResult
    lead: TestResult
    remedies: Sequence[Remedy]

    def _exceeds(self, amount: float, share: float) -> bool:
        shortfall = self.task.shortfall
        return amount > max(share * shortfall(self.validation.value), _EXACT * shortfall(self.trivial.value))

    @property
    def _gap_is_real(self) -> bool:
        # Few rows give a wide interval, and over-fit most.
        glaring = self.gap.effect > _GLARING_GAP * self.task.shortfall(self.trivial.value)
        return glaring or (self.gap.effect > 0 and not self.gap.low <= 0)

    @property
    def _gap_is_wide(self) -> bool:
        return self._gap_is_real and self._exceeds(self.gap.effect, WIDE_GAP)

    def _works(self, remedy: Remedy) -> bool:
        # A large gain needs only its own test, and not even that where there is none.
        large = not remedy.gain.p >= 1 - self.task.confidence and self._exceeds(
            remedy.gain.effect, LARGE_GAIN
        )
        return large or (remedy.helped and self._exceeds(remedy.gain.effect, MATERIAL_GAIN))

    def _lead_over_training(self, remedy: Remedy) -> float:
        return self.task.sign * (self.training.value - remedy.score.value)

    def _outclasses(self, remedy: Remedy) -> bool:
        """The training score flatters the learner, so to beat it by far on new rows needs no test."""
        lead = self._lead_over_training(remedy)
        floor = MATERIAL_GAIN * self.task.shortfall(self.trivial.value)
        return remedy.cures == "under-fit" and lead > floor and self._exceeds(remedy.gain.effect, LARGE_GAIN)

    @cached_property
    def diagnosis(self) -> str:
        richer = [r for r in self.remedies if r.cures == "under-fit" and self._works(r)]
        if any(self._lead_over_training(r) > 0 for r in richer) or any(map(self._outclasses, self.remedies)):
            return "under-fit"
        simpler = [remedy for remedy in self.remedies if remedy.cures != "under-fit"]
        if self._gap_is_real and any(self._works(r) for r in simpler if r.cures or self._gap_is_wide):
            return "over-fit"
        promising = any(self._exceeds(remedy.gain.effect, MATERIAL_GAIN) for remedy in simpler)
        if self._gap_is_wide and (promising or richer or not simpler or self.lead.effect <= 0):
            return "over-fit"
        return "under-fit" if richer else "neither"

    def sentences(self, name: str) -> list[str]:
        number = partial(wording.number, decimals=wording.decimals_for(self.validation))
        scores = (
            f"{self.task.metric.name} is {number(self.training.value)} on its training rows and "
            f"{number(self.validation.value)} on new rows"
        )
        flexible = [remedy for remedy in self.remedies if remedy.cures == "under-fit"]
        if self.diagnosis == "over-fit":
            sentences = [f"{name} is over-fit: {scores}."]
        elif self.diagnosis == "neither":
            sentences = [
                f"{name} is neither too simple nor too flexible, as far as these rows show: {scores}."
            ]
            if self._gap_is_wide:
                sentences.append(
                    "That gap is wide, but no regularisation that was tried does much for new rows."
                )
            if not flexible:
                sentences.append("No more flexible model was tried, so it may still be too simple.")
        elif any(remedy.helped for remedy in flexible):
            sentences = [f"{name} is under-fit: {scores}, and a more flexible model does better."]
        else:
            sentences = [f"{name} is probably under-fit: {scores}."]
        if self.lead.effect <= 0 or self.lead.low <= 0:
            trivial = number(self.trivial.value)
            sentences.append(
                f"It is not shown to beat a rule that ignores the features, which scores {trivial}."
            )
        return [*sentences, *self._advice()]

    def _advice(self) -> list[str]:
        if not self.remedies:
            return ["There was no remedy to try."]
        first = self.remedies[0]
        gain = f"{self.task.metric.name} by {self.task.phrase(first.gain.as_estimate())}"
        if first.helped:
            others = dict.fromkeys(
                each.name for each in self.remedies if each.helped and each.name != first.name
            )
            also = [f"Also shown to help: {listed(others, quote=False)}."] if others else []
            return [f"Try {first.name}: {first.change}. It improves {gain}.", *also]
        if self._exceeds(first.gain.effect, MATERIAL_GAIN):
            promising = f"The most promising is {first.name}: {first.change}. It may improve {gain}."
            return [f"No remedy was shown to help. {promising}"]
        return ["No remedy was shown to help."]
