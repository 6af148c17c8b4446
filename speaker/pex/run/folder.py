"""A run's folder: its settings, its texts, and the files of each step."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import orjson

from navcore.errors import InputError, naming
from navcore.formats.records import as_record, read_json
from navmodels.files import write_whole
from navmodels.progress import Progress, silent
from speaker.pex.files import read_labelled
from speaker.pex.model import LanguageModel
from speaker.pex.prompts import Prompts
from speaker.pex.run.settings import STEPS, UNRECORDED, Settings, flag
from speaker.pex.run.splits import split
from speaker.pex.scoring import Scorer

Row = dict[str, Any]


class Run:
    """A step's files are in the subfolder of its name, and it is finished once that holds `done.json`."""

    def __init__(self, folder: Path, settings: Settings, device: str = "auto", progress: Progress = silent) -> None:
        self.folder, self.settings, self.device, self.progress = folder, settings, device, progress
        self.texts: list[Row] = []

    @classmethod
    def open(
        cls,
        folder: Path,
        data: Path | None = None,
        changes: Mapping[str, Any] | None = None,
        *,
        redo: bool = False,
        device: str = "auto",
        progress: Progress = silent,
    ) -> Run:
        """Starts a run or takes one up. A change that would outdate a step's files needs `redo`, which deletes them."""
        stored = _stored_settings(folder)
        if not stored and not (data and changes and {"labels", "question"} <= set(changes)):
            raise InputError(f"{folder}: holds no run; start one with a file of texts, --labels and --question")
        run = cls(folder, Settings(**{**asdict(stored or Settings()), **(changes or {})}), device, progress)
        before = run.read("texts.jsonl")
        outdated = {
            flag(setting.name): setting.metadata["step"]
            for setting in fields(Settings)
            if stored and getattr(stored, setting.name) != getattr(run.settings, setting.name)
        }
        if not data and (not before or "finetune" in outdated.values()):
            raise InputError(f"{folder}: name the file of texts again, since the run has to start over")
        run.texts = _split_texts(data, run.settings) if data else before
        if before and run.texts != before and "finetune" not in outdated.values():
            outdated = {"the texts": "finetune"}
        if not stored or "finetune" in outdated.values():
            run.load()  # so that a model that cannot be loaded writes and deletes nothing
        if outdated:
            run._discard(*next(iter(outdated.items())), redo)
        write_json(folder / "settings.json", asdict(run.settings))
        run.write("texts.jsonl", run.texts)
        return run

    def _discard(self, change: str, step: str, redo: bool) -> None:
        begun = [name for name in list(STEPS)[list(STEPS).index(step) :] if (self.folder / name).exists()]
        if begun and not redo:
            raise InputError(
                f"{self.folder}: changing {change} outdates {', '.join(begun)}; "
                "add --redo to delete that work and do it again, or use another folder"
            )
        for name in ("report.json", "report.md"):
            (self.folder / name).unlink(missing_ok=True)
        for name in reversed(begun):
            shutil.rmtree(self.folder / name)

    def is_done(self, step: str) -> bool:
        return (self.folder / step / "done.json").exists()

    def part(self, name: str, most: int) -> list[Row]:
        return [row for row in self.texts if row["split"] == name][:most]

    @property
    def held_out(self) -> list[Row]:
        return self.part(self.settings.held_out, self.settings.held_out_texts)

    def load(self, *trained: str) -> Scorer:
        """The model with the adapters that are in these subfolders."""
        settings, adapters = self.settings, [self.folder / name / "adapter" for name in trained]
        model = LanguageModel.load(settings.model, self.device, settings.precision, adapters)
        return Scorer(model, settings.asked, settings.text_tokens)

    def fitted(self, prompts: Prompts, number: int, limit: int | None = None) -> str:
        """A text, cut so as to leave room for an explanation's opening and `limit` more tokens."""
        opening = len(prompts.tokenizer.tokenize(self.settings.opening))
        return prompts.fit(self.texts[number]["text"], reserve=opening + (limit or self.settings.explanation_tokens))[0]

    def read(self, name: str) -> list[Row]:
        if not (path := self.folder / name).exists():
            return []
        with naming(path):
            content = read_json(path)
        return content if isinstance(content, list) else [content]

    def write(self, name: str, rows: Sequence[Row]) -> None:
        write_whole(self.folder / name, b"".join(orjson.dumps(row) + b"\n" for row in rows))

    def fill(
        self, name: str, stage: str, items: Sequence[Row], size: int, work: Callable[[Sequence[Row]], list[Row]]
    ) -> list[Row]:
        """A file with a row for each item, worked out `size` at a time. Rows that it has already are kept."""
        rows = self.read(name)
        while len(rows) < len(items):
            self.progress(stage, len(rows), len(items))
            rows += work(items[len(rows) : len(rows) + size])
            self.write(name, rows)
        self.progress(stage, len(rows), len(items))
        return rows


def write_json(path: Path, value: Any) -> None:
    write_whole(path, orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def _stored_settings(folder: Path) -> Settings | None:
    if not (path := folder / "settings.json").exists():
        if any((folder / name).exists() for name in (*STEPS, "texts.jsonl", "report.json", "report.md")):
            raise InputError(f"{folder}: holds files that a run would overwrite; use another folder")
        return None
    with naming(path):
        try:
            return Settings(**{**UNRECORDED, **as_record(read_json(path))})
        except TypeError:
            raise InputError("does not hold the settings of a PEX run") from None


def _split_texts(data: Path, settings: Settings) -> list[Row]:
    examples = read_labelled(data, settings.asked, settings.text_column, settings.label_column, settings.group_column)
    with naming(data):
        parts = split(examples, settings.seed)
    rows = [{"split": name, "label": e.label, "text": e.text} for name, part in parts.items() for e in part]
    return [{"id": number} | row for number, row in enumerate(rows)]
