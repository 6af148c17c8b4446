from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from detector.calibration import Calibration
from detector.checks import objection_to
from detector.claims import Claim
from detector.judging import Judgement, Reader, judge
from detector.model.checkpoint import DEFAULT_FOLDER, Checkpoint
from detector.model.examples import Evidence
from detector.reading import Reading, read
from detector.verdicts import Verdict
from navcore.highlights import MAX_SUGGESTIONS
from navcore.scenes import Scene
from navcore.spans import DELETE, Span
from navcore.tasks import Task
from navmodels.grounding.grounder import Grounder
from navmodels.progress import Progress, silent

KNOWN_REPLACEMENT = 0.8  # the least P(intrinsic) where a check has found what is true instead


@dataclass(frozen=True)
class Annotation:
    instr_id: str
    spans: tuple[Span, ...]  # every scored phrase, flagged or not
    evidence: Evidence
    error: str | None = None  # why the task could not be judged; it then has no spans

    @classmethod
    def of(cls, judgement: Judgement, calibration: Calibration) -> Annotation:
        task, verdicts = judgement.task, judgement.verdicts
        spans = (
            Span(verdict.start, verdict.end, _suggestions(task.instruction, verdict, calibration), probability)
            for verdict, probability in zip(verdicts, calibration.probabilities(verdicts).tolist(), strict=True)
        )
        return cls(task.instr_id, tuple(spans), judgement.evidence, judgement.error)

    def to_json(self, instruction: str, threshold: float) -> dict[str, Any]:
        spans = [s.to_json() | {"text": s.text(instruction), "flagged": s.probability >= threshold} for s in self.spans]
        return {"instr_id": self.instr_id, "spans": spans, "evidence": self.evidence, "error": self.error}


def _suggestions(instruction: str, verdict: Verdict, calibration: Calibration) -> tuple[str, ...]:
    """Replacements by P(intrinsic) × P(replacement), and deletion by 1 - P(intrinsic), but always among those shown."""
    intrinsic = calibration.intrinsic_probability(verdict.intrinsic)
    if verdict.objection and verdict.objection.instead:
        intrinsic = max(intrinsic, KNOWN_REPLACEMENT)
    fitted = ((intrinsic * chance, _for_span(instruction, verdict, text)) for chance, text in verdict.replacements)
    chances = {text: chance for chance, text in fitted if text}
    ranked = list(chances)
    ranked.insert(min(sum(chance > 1 - intrinsic for chance in chances.values()), MAX_SUGGESTIONS - 1), DELETE)
    return tuple(ranked)


def _for_span(instruction: str, span: Verdict, text: str) -> str | None:
    """A replacement of the claim's words as one of the span, which may be wider or narrower."""
    claim = span.claim or span
    first, last = min(span.start, claim.start), max(span.end, claim.end)
    whole = instruction[first : claim.start] + text + instruction[claim.end : last]
    before, after = instruction[first : span.start], instruction[span.end : last]
    fits = whole.startswith(before) and whole.endswith(after) and len(whole) > len(before) + len(after)
    return whole[len(before) : len(whole) - len(after)] if fits else None


class Refuted(NamedTuple):
    claim: Claim
    instead: str  # the colour or the side that is seen, if the claim is about one


class Detector:
    """`version` identifies the weights and the CLIP model. A span is flagged if its probability reaches `threshold`."""

    def __init__(self, checkpoint: Checkpoint, grounder: Grounder) -> None:
        self.checkpoint, self.grounder = checkpoint, grounder
        self.version = checkpoint.version
        self.threshold = checkpoint.calibration.threshold

    @classmethod
    def load(cls, model_dir: Path | str | None = None, cache: Path | str | None = None) -> Detector:
        """The default weights unless `model_dir` is given. `cache` is a folder that keeps embeddings between runs."""
        return cls(Checkpoint.load(Path(model_dir or DEFAULT_FOLDER)), Grounder(Path(cache) if cache else None))

    def annotate(
        self, tasks: Sequence[Task], scenes: Mapping[str, Scene], progress: Progress | None = None
    ) -> list[Annotation]:
        """One annotation for each task, in order. Raises InputError only if CLIP is needed and cannot be had."""
        judgements = self.judge(list(tasks), scenes, progress or silent)
        return [Annotation.of(judgement, self.checkpoint.calibration) for judgement in judgements]

    def judge(self, tasks: Sequence[Task], scenes: Mapping[str, Scene], progress: Progress = silent) -> list[Judgement]:
        """What speaks against each claim, before calibration."""
        return judge(self.checkpoint.network, Reader(scenes, self.grounder, self.checkpoint.mentions), tasks, progress)

    def read(self, task: Task, scenes: Mapping[str, Scene]) -> Reading:
        """How an instruction is aligned with its route, exactly as for `annotate`."""
        example = Reader(scenes, self.grounder, self.checkpoint.mentions).example(task)
        return read(self.checkpoint.network, [task.instruction], [example])[0]

    def refuted_by_pictures(self, reading: Reading) -> list[Refuted]:
        """The claims that the panoramas alone make likelier false than true."""
        found = ((claim, objection_to(claim, reading, self.grounder.pixels)) for claim in reading.claims)
        return [Refuted(claim, o.instead) for claim, o in found if o and o.ground == "pictures" and o.strength > 0]
