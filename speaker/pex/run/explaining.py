"""The two steps that write and score explanations: of training texts for DPO, and of held-out texts to test it.

The fine-tuned model makes every prediction and gives every score. DPO changes only who writes the explanation.
"""

from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice

from speaker.pex import sampling
from speaker.pex.masking import mask, pattern
from speaker.pex.question import Case
from speaker.pex.run.controls import score_controls
from speaker.pex.run.folder import Row, Run
from speaker.pex.run.writers import writers
from speaker.pex.scoring import Scorer
from speaker.pex.sentences import is_whole, whole_clauses

HOTTER = 1.2
DRAFTS = 72  # explanations written side by side
MOST_PROMPTS = 12  # each draft's attention passes over all the prompts beside it


def sample(run: Run) -> None:
    predicted = _predict(run, "sample", run.load("finetune"), run.part("train", run.settings.sample_texts))
    sample_round(run, "sample", [], predicted[:: run.settings.dpo_rounds])


def sample_round(run: Run, folder: str, trained: Sequence[str], predicted: Sequence[Row]) -> list[Row]:
    """Scored explanations for a round of DPO, by the writer as the `trained` rounds left it."""
    settings = run.settings
    temperatures = list(islice(cycle([settings.temperature, HOTTER * settings.temperature]), settings.samples))
    written = explain(run, f"{folder}/written.jsonl", run.load("finetune", *trained), predicted, temperatures)
    return _score(run, f"{folder}/scored.jsonl", run.load("finetune"), written)


def evaluate(run: Run) -> None:
    """Only one model is in memory at a time."""
    temperatures = [run.settings.temperature] * run.settings.held_out_samples
    predicted = _predict(run, "evaluate", run.load("finetune"), run.held_out)
    after = explain_optimised(run, "evaluate", "optimised-written.jsonl", predicted, temperatures)
    teacher = run.load("finetune")
    before = explain(run, "evaluate/original-written.jsonl", teacher, predicted, temperatures)
    _score(run, "evaluate/original.jsonl", teacher, before)
    _score(run, "evaluate/optimised.jsonl", teacher, after)
    score_controls(run, teacher, predicted)


def _predict(run: Run, step: str, teacher: Scorer, texts: Sequence[Row]) -> list[Row]:
    def work(rows: Sequence[Row]) -> list[Row]:
        predictions = teacher.predict([row["text"] for row in rows])
        return [
            {"id": row["id"], "prediction": prediction, "truncated": teacher.prompts.fit(row["text"])[2]}
            for row, prediction in zip(rows, predictions, strict=True)
        ]

    return run.fill(f"{step}/predictions.jsonl", "Predicting", texts, 32, work)


def explain(
    run: Run,
    name: str,
    writer: Scorer,
    predicted: Sequence[Row],
    temperatures: Sequence[float],
    limit: int | None = None,
    spare: int | None = None,
) -> list[Row]:
    """An explanation of each prediction at each temperature, of at most `limit` tokens after its opening.

    With `spare` samples, no token that is a label word is drawn, and a clause that spells one out is cut off. The spare
    ones replace those that still have one or are not whole. No score has a say, and it is alike before and after DPO.
    """
    settings, prompts = run.settings, writer.prompts
    limit, spare = limit or settings.explanation_tokens, settings.spare_samples if spare is None else spare
    drawn = list(islice(cycle(temperatures), len(temperatures) + spare))
    barred = sampling.tokens_matching(writer.model, pattern(settings.masked_words)) if spare else []

    def is_plain(text: str) -> bool:
        return not spare or mask(text, settings.masked_words) == text

    def kept(drafts: list[str]) -> list[Row]:
        texts = [whole_clauses(draft, is_plain) for draft in drafts]
        if spare:
            texts.sort(key=lambda text: (not is_plain(text), not is_whole(text)))
        return [{"explanation": f"{settings.opening} {text}".strip()} for text in texts[: len(temperatures)]]

    def work(rows: Sequence[Row]) -> list[Row]:
        asked = [
            prompts.why(run.fitted(prompts, row["id"], limit), row["prediction"], settings.opening) for row in rows
        ]
        samples = sampling.sample(writer.model, asked, drawn, limit, settings.seed + 7919 * rows[0]["id"], barred)
        return [row | {"explanations": kept(drafts)} for row, drafts in zip(rows, samples, strict=True)]

    size = min(max(1, DRAFTS // len(drawn)), MOST_PROMPTS)
    return run.fill(name, f"Writing {name}", predicted, size, work)


def explain_optimised(
    run: Run, step: str, name: str, predicted: Sequence[Row], temperatures: Sequence[float]
) -> list[Row]:
    """As `explain`, by each prediction's trained writer."""
    written: dict[int, Row] = {}
    for writer in writers(run.settings):
        file, own = f"{step}{writer.subfolder}/{name}", writer.own(predicted)
        rows = explain(run, file, run.load("finetune", *writer.rounds), own, temperatures)
        written |= {row["id"]: row for row in rows}
    return [written[row["id"]] for row in predicted]


def _score(run: Run, name: str, teacher: Scorer, written: Sequence[Row]) -> list[Row]:
    hide = partial(mask, words=run.settings.masked_words)

    def scored(row: Row) -> Row:
        plain = [one["explanation"] for one in row["explanations"]]
        distinct = list(dict.fromkeys([*plain, *map(hide, plain)]))
        scores = teacher.score([Case(run.texts[row["id"]]["text"], one, row["prediction"]) for one in distinct])
        pex = {one: score.pex for one, score in zip(distinct, scores, strict=True)}
        return row | {
            "explanations": [{"explanation": one, "pex": pex[one], "masked": pex[hide(one)]} for one in plain]
        }

    return run.fill(name, f"Scoring {name}", written, 4, lambda rows: [scored(row) for row in rows])
