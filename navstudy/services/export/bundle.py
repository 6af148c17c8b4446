"""The files of an export, and the two ways to deliver them: a folder and a zip archive."""

import platform
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import orjson
from isal import isal_zlib

from navcore.errors import InputError
from navstudy.models import Stimulus, Study
from navstudy.services.export.codebook import codebook
from navstudy.services.export.encoding import csv_chunks, json_lines
from navstudy.services.export.events import event_tables, write_logs
from navstudy.services.export.observations import measures_table
from navstudy.services.export.pay import pay_tables
from navstudy.services.export.questionnaires import questionnaire_tables
from navstudy.services.export.records import RECORDS, records
from navstudy.services.export.script import r_script
from navstudy.services.export.selection import Row, Selection
from navstudy.services.export.snapshot import snapshot
from navstudy.services.export.trials import staged, trial_tables
from navstudy.services.export.workbook import workbook
from navstudy.services.studies.analysis_plans import plan_faults
from navstudy.services.studies.preregistration import preregistration
from navstudy.services.studies.study_file import study_file_text

Progress = Callable[[str, int, int], None]
PRIVATE_SETTINGS = {"codes", "recruitment"}
LIBRARIES = ("navstudy", "django", "numpy", "scipy")


def write_export(selection: Selection, folder: Path) -> tuple[int, list[str]]:
    """The number of results, and the files' names. No file appears until all are written."""
    with _drafts(folder) as draft:
        count, names = _write_files(selection, draft, lambda *_: None), sorted(path.name for path in draft.iterdir())
        for name in _left_over(folder, names):
            (folder / name).unlink()
        for name in names:
            (draft / name).replace(folder / name)
    return count, names


def write_archive(selection: Selection, target: Path, progress: Progress = lambda *_: None) -> None:
    with _drafts(target.parent) as draft:
        _write_files(selection, draft, progress)
        files = sorted(draft.iterdir())
        with zipfile.ZipFile(draft / target.name, "w", zipfile.ZIP_DEFLATED) as archive:
            for done, file in enumerate(files):
                progress("Compressing files", done, len(files))
                _add(archive, file)
                file.unlink()
        (draft / target.name).replace(target)


def _add(archive: zipfile.ZipFile, file: Path) -> None:
    entry = zipfile.ZipInfo.from_file(file, file.name)
    entry.compress_type = zipfile.ZIP_DEFLATED
    with file.open("rb") as source, archive.open(entry, "w") as member:
        # ISA-L writes the same format as zlib several times as fast, and zipfile has no public way to choose it.
        member._compressor = isal_zlib.compressobj(1, isal_zlib.DEFLATED, -15)  # type: ignore[attr-defined]
        shutil.copyfileobj(source, member, 1 << 20)


@contextmanager
def _drafts(folder: Path) -> Iterator[Path]:
    """A hidden folder inside this one. If nothing comes of it, the folders that were made for it go too."""
    made: list[Path] = []
    try:
        made += (each for each in (folder, *folder.parents) if not each.exists())
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".export-") as draft:
            yield Path(draft)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror})") from None
    finally:
        for each in made:
            with suppress(OSError):
                each.rmdir()


def _left_over(folder: Path, names: list[str]) -> list[str]:
    """The files of an earlier export in this folder that the new one lacks. They would disagree with it."""
    try:
        earlier = set(orjson.loads((folder / "study.json").read_bytes())["files"])
    except OSError, ValueError, KeyError, TypeError:
        return []
    return [path.name for path in folder.iterdir() if path.name in earlier.difference(names)]


def _write_files(selection: Selection, folder: Path, progress: Progress) -> int:
    """All of them from one snapshot, so they agree even while the study runs."""

    def write(name: str, chunks: Iterable[bytes]) -> None:
        with (folder / name).open("wb") as file:
            file.writelines(chunks)

    with snapshot():
        selection = replace(selection, study=Study.objects.get(id=selection.study.id))
        study, mark, trials = selection.study, selection.mark, staged(selection)
        tables = [*trial_tables(selection, trials), *questionnaire_tables(selection), *pay_tables(selection)]
        tables = [table.filled(selection) for table in [*tables, measures_table(selection)]]
        for done, table in enumerate(tables):
            progress("Writing tables", done, len(tables))
            write(f"{table.name}.csv", csv_chunks(table.columns, table.rows()))
            write(f"{table.name}.jsonl", json_lines(table.rows()))
        write("results.xlsx", [workbook(tables[:-1])])
        write("stimuli.jsonl", json_lines(_stimuli(study)))
        write("decisions.jsonl", json_lines(_decisions(selection)))
        write(RECORDS, [records(selection)])
        if selection.logs:
            write_logs(selection, trials, folder, lambda done: progress("Writing the trials' logs", done, len(trials)))
            tables += event_tables(selection)
        frozen = _frozen(study)
    write("study.toml", [study_file_text(study.config, PRIVATE_SETTINGS).encode()])
    write("analysis.R", [r_script(study.config).encode()])
    if study.config.plan and not any(plan_faults(study.config)):
        write("preregistration.md", [preregistration(study).encode()])
    files = sorted([*(path.name for path in folder.iterdir()), "study.json", "codebook.md"])
    write("study.json", [orjson.dumps(frozen | {"files": files} | mark, option=orjson.OPT_INDENT_2)])
    write("codebook.md", [codebook(selection, tables, files).encode()])
    return sum(one.counted for one in trials)


def _stimuli(study: Study) -> Iterator[Row]:
    fields = {name: f"task__{name}" for name in ("instr_id", "path_id", "path", "heading", "instruction", "language")}
    fields = {"condition": "condition__name", "role": "role", "scan": "task__scene__name", **fields}
    fields |= {"highlights": "highlights", "reasons": "reasons", "gold": "gold", "content": "content"}
    for values in Stimulus.objects.filter(condition__study=study).values_list(*fields.values()).iterator(500):
        yield dict(zip(fields, values, strict=True))


def _decisions(selection: Selection) -> Iterator[Row]:
    for decision in selection.study.decisions.select_related("participant", "user").iterator(500):
        if decision.participant is None or decision.participant.kind == selection.kind:
            participant = decision.participant and decision.participant.pseudonym
            by = decision.user and decision.user.username
            yield {
                "at": decision.at,
                "by": by,
                "action": decision.action,
                "participant": participant,
                "reason": decision.reason,
            }


def _frozen(study: Study) -> Row:
    return {
        "navstudy_version": version("navstudy"),
        "launched_at": study.launched_at,
        "imported": study.imported,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}},
        "config": study.config.model_dump(mode="json", exclude=PRIVATE_SETTINGS),
        "detectors": {condition.name: condition.detector for condition in study.conditions.all() if condition.detector},
    }
