from pydantic import TypeAdapter

from navstudy.kinds import KINDS
from navstudy.web.participant.consumer import Refusal, Saved
from navstudy.web.participant.state import SharedState, current_state
from tests.support.factories import SUGGESTIONS, join, make_study, send
from tools.protocol import TARGET, typescript


def test_the_browsers_types_are_those_of_the_servers_models():
    assert TARGET.read_text() == typescript(), "run: python -m tools.protocol"


def test_the_server_says_what_its_models_declare(db):
    person = join(make_study(conditions=[SUGGESTIONS]))
    for action, reply in (({"kind": "check"}, Saved), ({"kind": "teleport"}, Refusal)):
        said = send(person, action)
        assert TypeAdapter(reply).validate_python(said)["type"] == said["type"]
    state = current_state(person.id)
    declared = [TypeAdapter(part).validate_python(state) for part in (SharedState, KINDS["follow"].state)]
    assert state.keys() == declared[0].keys() | declared[1].keys()
