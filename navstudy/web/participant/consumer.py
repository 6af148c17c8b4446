"""The participant's socket. The browser asks and the server answers, one message at a time; docs/logging.md has the
protocol. The socket holds no state of a trial, so any process can take over after a reconnection."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import orjson
from channels.db import database_sync_to_async
from django.db import Error
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from navstudy.models import Participant
from navstudy.services.trials.enrolment import holder_of
from navstudy.services.trials.recording import Batch, claim_tab
from navstudy.web.limits import MESSAGES
from navstudy.web.participant.recorder import RETRY, recorder
from navstudy.web.participant.state import current_state
from navstudy.web.relay import Message, Receive, Send

MAX_BATCH = 100
POLICY_VIOLATION = 1008

Tab = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{8,40}$")]


class StateRequest(BaseModel):
    type: Literal["claim", "state"]
    tab: Tab


class Events(BaseModel):
    type: Literal["events"]
    tab: Tab
    trial: int
    events: list[Any] = Field(max_length=MAX_BATCH)


class Saved(TypedDict):
    type: Literal["saved"]
    reached: NotRequired[bool | None]  # the last goal check's answer, where there are goal checks


class Refusal(TypedDict):
    type: Literal["refused"]
    reason: str


class Notice(TypedDict):
    type: Literal["over", "replaced", "retry"]


MESSAGE: TypeAdapter[StateRequest | Events] = TypeAdapter(Annotated[StateRequest | Events, Field(discriminator="type")])


async def participant_socket(scope: Message, receive: Receive, send: Send) -> None:
    """Plain ASGI. A consumer of Channels' starts a task for every message, which costs as much as recording it."""
    await receive()
    try:
        participant = await database_sync_to_async(holder_of)(scope["url_route"]["kwargs"]["token"])
    except Error:
        participant = None
    if participant is None:
        return await send({"type": "websocket.close"})
    with suppress(OSError):  # the browser has gone
        await send({"type": "websocket.accept"})
        while (received := await receive())["type"] == "websocket.receive":
            try:
                message = MESSAGE.validate_json(received.get("text") or "")
            except ValidationError:
                return await send({"type": "websocket.close", "code": POLICY_VIOLATION})
            await send(
                {"type": "websocket.send", "text": orjson.dumps(await _answer(participant.id, message)).decode()}
            )
    return None


async def _answer(participant_id: int, message: StateRequest | Events) -> dict[str, Any]:
    # Past the limit a sender waits its turn; nothing is dropped.
    cost = 1 + len(message.events) / 10 if isinstance(message, Events) else 10
    while wait := MESSAGES.take(participant_id, cost):
        await asyncio.sleep(wait)
    if isinstance(message, Events):
        return await recorder.save(Batch(participant_id, message.tab, message.trial, message.events))
    try:
        return await database_sync_to_async(_state)(participant_id, message)
    except Error:
        return RETRY


def _state(participant_id: int, message: StateRequest) -> dict[str, Any]:
    if message.type == "claim":
        claim_tab(participant_id, message.tab)
    elif not Participant.objects.filter(id=participant_id, tab=message.tab).exists():
        return {"type": "replaced"}
    return current_state(participant_id)
