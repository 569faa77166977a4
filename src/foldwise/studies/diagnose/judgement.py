"""Under-fit, over-fit or neither: the rule, and its reasons in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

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
        # With a single split there is no interval, and a large gain has to do.
        large = not remedy.gain.low <= 0 and self._exceeds(remedy.gain.effect, LARGE_GAIN)
        return large or (remedy.helped and self._exceeds(remedy.gain.effect, MATERIAL_GAIN))

    def _lead_over_training(self, remedy: Remedy) -> float:
        return self.task.sign * (self.training.value - remedy.score.value)

    def _outclasses(self, remedy: Remedy) -> bool:
        """The training score flatters the learner, so to beat it by far on new rows needs no test."""
        lead, floor = (
            self._lead_over_training(remedy),
            MATERIAL_GAIN * self.task.shortfall(self.trivial.value),
        )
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

    def ordered(self) -> list[Remedy]:
        """Gains that are sure and that matter come first. Among equals, cures of the diagnosed fault lead."""

        def place(remedy: Remedy) -> tuple[bool, bool, bool, float]:
            cure = remedy.cures == self.diagnosis and remedy.name != "another model"
            matters = self._exceeds(remedy.gain.effect, MATERIAL_GAIN)
            return (
                not self._works(remedy),
                not matters,
                not (cure and remedy.gain.effect > 0),
                -remedy.gain.effect,
            )

        return sorted(self.remedies, key=place)

    def sentences(self, name: str) -> list[str]:
        digits, measure = wording.decimals_for(self.validation), self.task.metric.name
        training, validation = (wording.number(e.value, digits) for e in (self.training, self.validation))
        scores = f"{measure} is {training} on its training rows and {validation} on new rows"
        finding = {
            "over-fit": f"{name} is over-fit: {scores}.",
            "under-fit": f"{name} is under-fit: {scores}, and a more flexible model does better.",
            "neither": f"{name} is neither too simple nor too flexible, as far as these rows show: {scores}.",
        }[self.diagnosis]
        return [finding, *self._caveats(digits), self._advice()]

    def _caveats(self, digits: int) -> list[str]:
        caveats = []
        if self.diagnosis == "neither" and self._gap_is_wide:
            caveats.append("That gap is wide, but no restraint that was tried does much for new rows.")
        if self.diagnosis == "neither" and all(remedy.cures != "under-fit" for remedy in self.remedies):
            caveats.append("No more flexible model was tried, so it may still be too simple.")
        if self.lead.effect <= 0 or self.lead.low <= 0:
            trivial = wording.number(self.trivial.value, digits)
            caveats.append(
                f"It is not shown to beat a rule that ignores the features, which scores {trivial}."
            )
        return caveats

    def _advice(self) -> str:
        remedies = self.ordered()
        if not remedies:
            return "No remedy was tried."
        first, measure = remedies[0], self.task.metric.name
        effect = f"{first.name} ({first.change}), which improves {measure} by {self.task.phrase(first.gain.as_estimate())}"
        others = ", ".join(dict.fromkeys(r.name for r in remedies if r.helped and r.name != first.name))
        if first.helped:
            return f"Try {effect}." + f" Also helpful: {others}." * bool(others)
        shown = ", ".join(dict.fromkeys(remedy.name for remedy in remedies if remedy.helped))
        certain = f"Shown to help: {shown}." if shown else "No remedy was shown to help."
        if first.gain.low > 0:
            effect += f", before allowing for the {len(remedies)} remedies tried"
        return certain + f" The most promising is {effect}." * self._exceeds(first.gain.effect, MATERIAL_GAIN)
