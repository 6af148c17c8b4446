"""Real studies on a small scene: a 4 × 4 grid, 2.5 m apart, whose viewpoint `at-x-y` is x steps east and y north."""

import itertools
import json
import secrets

from django.contrib.auth.models import User
from PIL import Image

from navcore.formats.tasks import parse_tasks
from navstudy.models import Participant
from navstudy.models.participants import new_token
from navstudy.recruitment import Entry
from navstudy.services.studies import lifecycle
from navstudy.services.studies.study_file import parse_config
from navstudy.services.tasks.task_sets import import_tasks
from navstudy.services.trials import enrolment
from navstudy.services.trials.recording import Batch, claim_tab, record
from navstudy.services.trials.staging import progress_of, stage_of

SIDE = 4
TAB = "the-only-tab"
INSTRUCTION = "Walk ahead 🙂 past the <b>sofa</b>, turn left and stop."
TURN = INSTRUCTION.index("turn left")
GOLD = [{"start": TURN, "end": TURN + 9, "corrections": ["turn right", "", "go straight", "turn around"]}]
ANSWERS = {"easy": 4, "confident": 5, "demanding": 1}
PLAIN = {"name": "plain"}
SUGGESTIONS = {"name": "oracle", "highlights": "gold", "suggestions": True}


def unique(stem):
    return f"{stem}-{secrets.token_hex(4)}"


def at(x, y):
    return f"at-{x}-{y}"


def colour_at(x, y):
    return 40 + 60 * x, 40 + 60 * y, 128


def write_grid(folder):
    folder.mkdir()
    lines = ["viewpoint,image,x,y,z,heading_degrees,links"]
    for x, y in itertools.product(range(SIDE), repeat=2):
        Image.new("RGB", (256, 128), colour_at(x, y)).save(folder / f"{x}{y}.png")
        links = [at(*near) for near in [(x + 1, y), (x, y + 1)] if max(near) < SIDE]
        lines.append(f"{at(x, y)},{x}{y}.png,{2.5 * x},{2.5 * y},1.5,0,{' '.join(links)}")
    (folder / "viewpoints.csv").write_text("\n".join(lines))
    return folder


def route(x, y):
    """Two steps north and one east."""
    return [at(x, y), at(x, y + 1), at(x, y + 2), at(x + 1, y + 2)]


def task_record(number, path, **fields):
    usual = {"scan": "grid", "heading": 0, "instruction": INSTRUCTION, "gold_spans": GOLD}
    return {"instr_id": f"task-{number}", "path_id": f"route-{number}", "path": path} | usual | fields


ROUTES = [task_record(n, route(x, y)) for n, (x, y) in enumerate(itertools.product(range(3), range(2)))]
PRACTICE = [task_record("practice", [at(3, 0), at(3, 1), at(3, 2)], instruction="Walk two steps ahead.", gold_spans=[])]
CHECK = [task_record("check", [at(3, 1), at(3, 2), at(3, 3)], instruction="Walk to the far wall.", gold_spans=[])]


def make_tasks(records=ROUTES, owner=None):
    return import_tasks([task for r in records for task in parse_tasks(r)], unique("tasks"), owner).name


def write_json(path, value):
    path.write_text(json.dumps(value, ensure_ascii=False))
    return path


def make_draft(records=ROUTES, owner=None, **values):
    usual = {"slug": unique("study"), "title": "A walk", "routes_per_participant": 1, "conditions": [PLAIN]}
    return lifecycle.create_study(
        parse_config(usual | {"tasks": values.get("tasks") or make_tasks(records)} | values), owner
    )


def make_study(records=ROUTES, owner=None, **values):
    return lifecycle.launch(make_draft(records, owner, **values))


def make_researcher(**fields):
    return User.objects.create(username=unique("researcher"), **fields)


def join(study, external_id="", submission_id=""):
    participant = enrolment.join(study, new_token(), Entry(external_id, submission_id))
    claim_tab(participant.id, TAB)
    return participant


def current_trial(participant):
    return participant.trials.filter(finished=False).first()


def numbered(actions, first=0):
    return [{"seq": seq, "t": 2000 * seq} | action for seq, action in enumerate(actions, first)]


def send(participant, *actions):
    trial = current_trial(participant)
    return record([Batch(participant.id, TAB, trial.number, numbered(actions, progress_of(trial).seq))])[0]


def walk_actions(trial, succeed=True):
    """The whole route, or none of it, and then the ratings."""
    stage = stage_of(trial.stimulus_id)
    moves = [{"kind": "move", "to": to} for to in stage.scene.walk(stage.task.path)[1:]] if succeed else []
    look = {"kind": "look", "samples": [[0, 1.5, 0, 1.6]]}
    return [look, *moves, {"kind": "stop"}, *([{"kind": "rate", "answers": ANSWERS}] if stage.questions else [])]


def play(participant, succeed=True):
    assert send(participant, *walk_actions(current_trial(participant), succeed))["type"] == "saved"
    participant.refresh_from_db()


def complete(participant, succeed=True):
    while participant.status == Participant.Status.ACTIVE:
        play(participant, succeed)
    return participant
