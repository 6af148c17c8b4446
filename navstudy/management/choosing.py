"""The options with which a command is given a model: ours, an installed package's, or one behind an endpoint."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings

from navcore.errors import InputError, naming
from navcore.formats.records import parse_json
from navcore.formats.text import read_text
from navmodels import plugins
from navmodels.endpoint.address import CONCURRENCY, Endpoint, PicturesNotAllowed
from navmodels.endpoint.model import EndpointModel
from navmodels.progress import ProgressBars
from navmodels.protocols import Options, Role, Scenes
from navmodels.views import SIZE

ENDPOINT_OPTIONS = ("prompt", "concurrency", "picture_size", "parameters", "send_pictures", "count_calls")


def add_model_arguments(parser: ArgumentParser, role: Role) -> None:
    parser.add_argument("--model", metavar="DIR|NAME", help="trained weights in place of ours, or the endpoint's model")
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--backend", metavar="NAME", help=f"a {role} that an installed package registers")
    other.add_argument("--endpoint", metavar="URL", help="OpenAI-compatible, ending in /v1; its key is OPENAI_API_KEY")
    group = parser.add_argument_group("with --endpoint")
    group.add_argument("--prompt", type=Path, metavar="FILE", help="in place of ours")
    group.add_argument("--concurrency", type=int, metavar="N", help=f"calls at once (default {CONCURRENCY})")
    group.add_argument("--picture-size", type=int, metavar="PIXELS", help=f"default {SIZE}; 0 sends no pictures")
    group.add_argument("--parameters", metavar="JSON", help='for each request, such as {"max_tokens": 4000}')
    group.add_argument("--send-pictures", action="store_true", default=None, help="allow them to leave this machine")
    group.add_argument("--count-calls", action="store_true", default=None, help="say how many, and make none")


def is_ours(options: Mapping[str, Any]) -> bool:
    if not options["endpoint"] and (stray := [name for name in ENDPOINT_OPTIONS if options[name] is not None]):
        raise InputError(f"--{stray[0].replace('_', '-')} goes with --endpoint")
    return not options["endpoint"] and not options["backend"]


def chosen_model(
    options: Mapping[str, Any], role: Role, ours: Callable[[Options], Any], scenes: Scenes, say: Callable[[str], None]
) -> Any:
    made_with = Options(options["model"], settings.HOME / "embeddings", options.get("seed", 0), options.get("audience"))
    if is_ours(options):
        return ours(made_with)
    if options["backend"]:
        return plugins.load(role, options["backend"], made_with)
    if not options["model"]:
        raise InputError("--endpoint needs --model NAME, the model's name on that server")
    if made_with.audience:
        raise InputError("--audience is for our own models; describe the audience in --prompt")
    with naming("--parameters"):
        given = {name: options[name] for name in ("concurrency", "picture_size") if options[name] is not None}
        given["parameters"] = parse_json(options["parameters"] or "{}")
    with naming(options["prompt"]):
        prompt = read_text(options["prompt"]) if options["prompt"] else ""
    key, allowed = os.environ.get("OPENAI_API_KEY", "").strip(), scenes if options["send_pictures"] else ()
    endpoint = Endpoint(options["endpoint"], options["model"], key, allowed_scenes=allowed, **given)

    def announce(calls: str) -> None:
        say(f"{calls}.")
        if options["count_calls"]:
            sys.exit(0)

    return EndpointModel(endpoint, role, settings.HOME, prompt=prompt, seed=made_with.seed, announce=announce)


@contextmanager
def running(tasks: Path | None) -> Iterator[ProgressBars]:
    """Progress bars, and errors in the command's own terms: the libraries know a task's id, but not its file."""
    try:
        with ProgressBars() as bars:
            yield bars
    except PicturesNotAllowed as error:
        raise InputError(f"{error}. If the scenes' terms and owners allow it, add --send-pictures") from None
    except InputError as error:
        raise InputError(f"{tasks}: {error}" if tasks and str(error).startswith("task ") else str(error)) from None


def report_faults(faults: list[str], total: int, say: Callable[[str], None]) -> None:
    """Each is named, and the rest of the results are printed. With no results at all, the command fails."""
    if faults and len(faults) == total:
        raise InputError(faults[0] + (f" (and {len(faults) - 1} more; no task is usable)" if faults[1:] else ""))
    for fault in faults:
        say(fault)


def provenance(model: Any) -> dict[str, Any]:
    """The keys that an endpoint's results carry beside the usual ones."""
    return {"version": model.version, "model": model.about} if isinstance(model, EndpointModel) else {}
