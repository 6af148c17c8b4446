import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navstudy.analysis import analyze
from navstudy.analysis.figures import figures
from navstudy.analysis.latex import as_latex
from navstudy.analysis.report import as_html
from navstudy.analysis.text import as_text
from navstudy.management import base
from navstudy.services.studies.lifecycle import study_named
from navstudy.services.studies.rehearsals import with_dry_run


class Command(base.Command):
    help = "Estimate each condition's results with intervals, and compare the conditions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
        parser.add_argument("--simulated", action="store_true", help="analyse the dry run instead of people's results")
        parser.add_argument("--report", type=Path, metavar="FILE", help="also write a self-contained HTML report")
        parser.add_argument("--latex", type=Path, metavar="FILE", help="also write LaTeX tables")
        parser.add_argument("--figures", type=Path, metavar="DIR", help="also write the figures, as SVG and TikZ")
        parser.add_argument("--baseline", metavar="NAME", help="compare each other condition with this one")
        parser.add_argument(
            "--measure", metavar="KEY", help="the measure to look at closely (default: the primary one)"
        )
        parser.add_argument("--split", metavar="NAME", help="split its contrasts by a question's id or a task's tag")
        parser.add_argument("--smallest-effect", type=float, metavar="X", help="test equivalence; rates are 0 to 1")

    def run(self, **options: Any) -> None:
        report, latex = options["report"], options["latex"]
        if report and latex and report.resolve() == latex.resolve():
            raise InputError(f"{report}: cannot be both the report and the LaTeX table")
        study = study_named(options["slug"])
        choices = {name: options[name] for name in ("baseline", "measure", "split", "smallest_effect")}
        analysis = analyze(with_dry_run(study) if options["simulated"] else study, options["simulated"], **choices)
        if analysis.study != study:
            self.say("This dry run is out of date: the draft has changed since.")
        files = {path: render(analysis) for path, render in ((report, as_html), (latex, as_latex)) if path}
        for figure in figures(analysis).values() if options["figures"] else []:
            files |= {options["figures"] / f"{figure.name}.{kind}": getattr(figure, kind) for kind in ("svg", "tex")}
        _write_all(files)
        for path in files:
            self.say(f"Wrote {path}.")
        if options["json"]:
            self.print_json(analysis.to_json())
        else:
            self.stdout.write(as_text(analysis))


def _write_all(files: dict[Path, str]) -> None:
    """No file appears until all are written."""
    with ExitStack() as folders:
        drafts = {}
        try:
            for path, text in files.items():
                if path.exists() and not path.is_file():
                    raise InputError(f"{path}: cannot be written (it is not a file)")
                path.parent.mkdir(parents=True, exist_ok=True)
                folder = folders.enter_context(tempfile.TemporaryDirectory(dir=path.parent, prefix=".analyze-"))
                drafts[path] = Path(folder, path.name)
                drafts[path].write_text(text, encoding="utf-8")
            for path, draft in drafts.items():
                draft.replace(path)
        except OSError as error:
            raise InputError(f"{path}: cannot be written ({error.strerror})") from None
