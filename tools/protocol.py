"""Writes static/src/protocol.ts from the server's models: `python -m tools.protocol`."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import django
from pydantic import TypeAdapter

ROOT = Path(__file__).parents[1]
TARGET = ROOT / "static/src/protocol.ts"
HEADER = "/** The messages on the participant's socket. Written by `python -m tools.protocol`: do not edit. */"
PLAIN = {"integer": "number", "number": "number", "string": "string", "boolean": "boolean", "null": "null"}

Schema = dict[str, Any]


def typescript() -> str:
    from navstudy.kinds import KINDS
    from navstudy.kinds.events import Sample
    from navstudy.kinds.follow.events import Choice
    from navstudy.kinds.guided.stage import GuidedState
    from navstudy.web.participant.consumer import MESSAGE, Notice, Refusal, Saved
    from navstudy.web.participant.graphs import Viewpoint
    from navstudy.web.participant.state import SharedState

    named: dict[str, Schema] = {}

    def name_of(adapter: TypeAdapter) -> str:
        schema = adapter.json_schema()
        found = schema.pop("$defs", {})
        if "title" in schema:
            found[schema["title"]], schema = schema, {"$ref": schema["title"]}
        for name, definition in found.items():
            if named.setdefault(name, definition) != definition:
                raise ValueError(f"two models are named {name}")
        return _type(schema)

    events = dict.fromkeys(name for kind in KINDS.values() for name in name_of(kind.stage.events).split(" | "))
    states = " | ".join(name_of(TypeAdapter(kind.state)) for kind in KINDS.values())
    name_of(TypeAdapter(GuidedState))
    name_of(TypeAdapter(Viewpoint))
    aliases = {
        "Sample": name_of(TypeAdapter(Sample)),
        "Choice": name_of(TypeAdapter(Choice)),
        "Action": " | ".join(events),
        "LoggedEvent": "Action & { seq: number; t: number }",
        "TrialState": f"{name_of(TypeAdapter(SharedState))} & ({states})",
        "Request": name_of(MESSAGE),
        "Reply": f"TrialState | {name_of(TypeAdapter(Saved | Refusal | Notice))}",
    }
    for name in events:  # the log numbers and times an action as it sends it
        del named[name]["properties"]["seq"], named[name]["properties"]["t"]
    parts = [
        HEADER,
        *(f"export type {name} = {_type(schema)};" for name, schema in sorted(named.items())),
        *(f"export type {name} = {meaning};" for name, meaning in aliases.items()),
    ]
    prettier = [str(ROOT / "node_modules/.bin/prettier"), "--stdin-filepath", str(TARGET)]
    return subprocess.run(prettier, input="\n\n".join(parts), capture_output=True, text=True, check=True).stdout


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "const" in schema or "enum" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(dict.fromkeys(map(_type, options)))
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type, schema['prefixItems']))}]"
    if "items" in schema:
        return f"({_type(schema['items'])})[]"
    if "properties" in schema:
        optional = schema["properties"].keys() - set(schema.get("required", []))
        fields = (f"{name}{'?' * (name in optional)}: {_type(field)}" for name, field in schema["properties"].items())
        return f"{{ {'; '.join(fields)} }}"
    if "additionalProperties" in schema:
        return f"Record<string, {_type(schema['additionalProperties'])}>"
    return PLAIN.get(schema.get("type", ""), "unknown")


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "navstudy.settings")
    django.setup()
    TARGET.write_text(typescript())
