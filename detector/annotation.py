from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from detector.calibration import Calibration
from detector.judging import Judgement, Reader, judge
from detector.model.checkpoint import DEFAULT_FOLDER, Checkpoint
from detector.model.examples import Evidence
from detector.suggestions import suggest
from navcore.scenes import Scene
from navcore.spans import Span
from navcore.tasks import Task
from navmodels.grounding.grounder import Grounder
from navmodels.language.landmarks import family
from navmodels.progress import Progress, silent


@dataclass(frozen=True)
class Annotation:
    instr_id: str
    spans: tuple[Span, ...]  # every scored phrase, flagged or not
    evidence: Evidence
    error: str | None = None  # why the task could not be judged; it then has no spans

    @classmethod
    def of(cls, judgement: Judgement, calibration: Calibration) -> "Annotation":
        task = judgement.task
        named = {family(v.phrase.meaning) for v in judgement.verdicts if v.phrase and v.phrase.kind != "direction"}
        spans = (
            Span(
                verdict.start,
                verdict.end,
                suggest(task.instruction, verdict, calibration.intrinsic_probability(verdict.intrinsic), named),
                float(calibration.probability(verdict.score, verdict.intrinsic)),
            )
            for verdict in judgement.verdicts
        )
        return cls(task.instr_id, tuple(spans), judgement.evidence, judgement.error)

    def to_json(self, instruction: str, threshold: float) -> dict[str, Any]:
        spans = [s.to_json() | {"text": s.text(instruction), "flagged": s.probability >= threshold} for s in self.spans]
        return {"instr_id": self.instr_id, "spans": spans, "evidence": self.evidence, "error": self.error}


class Detector:
    """`version` identifies the weights and the CLIP model. A span is flagged if its probability reaches `threshold`."""

    def __init__(self, checkpoint: Checkpoint, grounder: Grounder) -> None:
        self.checkpoint, self.grounder = checkpoint, grounder
        self.version = checkpoint.version
        self.threshold = checkpoint.calibration.threshold

    @classmethod
    def load(cls, model_dir: Path | str | None = None, cache: Path | str | None = None) -> "Detector":
        """The default weights unless `model_dir` is given. `cache` is a folder that keeps embeddings between runs."""
        return cls(Checkpoint.load(Path(model_dir or DEFAULT_FOLDER)), Grounder(Path(cache) if cache else None))

    def annotate(
        self, tasks: Sequence[Task], scenes: Mapping[str, Scene], progress: Progress | None = None
    ) -> list[Annotation]:
        """One annotation for each task, in order. Raises InputError only if CLIP is needed and cannot be had."""
        judgements = self.judge(list(tasks), scenes, progress or silent)
        return [Annotation.of(judgement, self.checkpoint.calibration) for judgement in judgements]

    def judge(self, tasks: Sequence[Task], scenes: Mapping[str, Scene], progress: Progress = silent) -> list[Judgement]:
        """The network's raw outputs, before calibration and suggestions."""
        return judge(self.checkpoint.network, Reader(scenes, self.grounder, self.checkpoint.mentions), tasks, progress)
