from navstudy.kinds import kind_of
from navstudy.services.export.selection import Selection, Table

OTHER_FILES = {
    "results.xlsx": "The tables, except the event logs, for Excel: accents open rightly, and ids stay text.",
    "trajectories.json": "Where people follow instructions: the results in the R2R leaderboard's format, in order.",
    "stimuli.jsonl": "What each condition showed for each task: route, instruction, highlights, gold labels, and "
    "in `content` a comparison's pair or a marked instruction's words.",
    "decisions.jsonl": "What researchers did and why: launching, pausing, exclusions and their reversals.",
    "study.json": "The configuration as frozen at launch, with the versions of the software and the models.",
    "study.toml": "The same as a study file, for `navstudy create_study`.",
    "preregistration.md": "The analysis plan.",
    "analysis.R": "Fits mixed models to `measures` with lme4: `Rscript analysis.R`.",
    "records.json": "The study as it is stored, with the scenes' graphs except Matterport's. `navstudy import_results "
    "FOLDER --study NAME` reads only this and the next file, and gives the same analysis.",
    "records_log.jsonl": "The event log as it is stored, for replays.",
}


def codebook(selection: Selection, tables: list[Table], files: list[str]) -> str:
    who = "SIMULATED participants, not people" if selection.simulated else "people"
    config = selection.study.config
    radius = f" The success radius is {config.success_radius:g} m."
    lines = [
        f"# Codebook: {selection.study.slug}",
        f"\nThese are the results of {who}. Each table comes as UTF-8 CSV and as JSON Lines, and tables join on",
        "`participant` and `trial`. An empty cell or null was not recorded. In CSV, true and false are 1 and 0,",
        "and text that a spreadsheet would take for a formula begins with an added apostrophe. Distances are shortest",
        f"paths on the scene's graph.{'' if kind_of(config).shows_route else radius}",
    ]
    for table in tables:
        lines += [f"\n## {table.name}\n\n{table.about}\n", "| Column | Meaning |", "|---|---|"]
        lines += [
            f"| `{name}` | {' '.join(text.split())} |".replace(" | '", " \\| '") for name, text in table.columns.items()
        ]
    lines += ["\n## Other files\n", *(f"- `{name}`: {about}" for name, about in OTHER_FILES.items() if name in files)]
    return "\n".join(lines) + "\n"
