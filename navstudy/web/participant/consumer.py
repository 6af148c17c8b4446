"""The participant's socket. The browser asks and the server answers, one message at a time; docs/logging.md has the
protocol. The socket holds no state of a trial, so any process can take over after a reconnection."""

import asyncio
from typing import Annotated, Any, Literal, NotRequired

import orjson
from channels.consumer import get_handler_name
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import Error
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from navstudy.models import Participant
from navstudy.services.trials.recording import Batch, claim_tab
from navstudy.web.limits import MESSAGES
from navstudy.web.participant.recorder import RETRY, recorder
from navstudy.web.participant.state import current_state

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


class ParticipantConsumer(AsyncWebsocketConsumer):
    participant_id: int

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels hops to its one database thread before every message, to close connections that we do not open there.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        found = Participant.objects.filter(token=self.scope["url_route"]["kwargs"]["token"]).values_list(
            "id", flat=True
        )
        try:
            participant_id = await database_sync_to_async(found.first)()
        except Error:
            participant_id = None
        if participant_id is None:
            await self.close()
            return
        self.participant_id = participant_id
        await self.accept()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            message = MESSAGE.validate_json(text_data or "")
        except ValidationError:
            await self.close(POLICY_VIOLATION)
            return
        # Past the limit a sender waits its turn; nothing is dropped.
        cost = 1 + len(message.events) / 10 if isinstance(message, Events) else 10
        while wait := MESSAGES.take(self.participant_id, cost):
            await asyncio.sleep(wait)
        if isinstance(message, Events):
            reply = await recorder.save(Batch(self.participant_id, message.tab, message.trial, message.events))
        else:
            try:
                reply = await database_sync_to_async(self._state)(message)
            except Error:
                reply = RETRY
        await self.send(orjson.dumps(reply).decode())

    def _state(self, message: StateRequest) -> dict[str, Any]:
        if message.type == "claim":
            claim_tab(self.participant_id, message.tab)
        elif not Participant.objects.filter(id=self.participant_id, tab=message.tab).exists():
            return {"type": "replaced"}
        return current_state(self.participant_id)
