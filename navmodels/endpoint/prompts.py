"""What an endpoint is told first. The route or the ways on, and the instruction, follow it."""

from navmodels.protocols import Role

PROMPTS: dict[Role, str] = {
    "detector": """\
You check directions for walking through a building. Below is the true route, step by step, and then the directions \
that someone wrote for it. Find the phrases that the route or its pictures contradict: a wrong turn, room, object, \
colour or side, or a step that is not on the route. Something that you merely cannot see is not a mistake.

Reply with JSON alone, in this shape:
{"errors": [{"text": "a few words, copied exactly from the directions", "occurrence": 1, "confidence": 0.9, \
"corrections": ["words to put in their place"]}]}
"occurrence" says which one you mean if those words come more than once. "confidence" is the chance, from 0 to 1, that \
they are wrong. Give up to three corrections, the best first; "" deletes the words. If nothing is wrong, reply \
{"errors": []}.""",
    "speaker": """\
Below is a route through a building, step by step. Write directions with which a person who stands at the start, \
facing the same way, can reach the goal. Use two to four short sentences. Name the turns and things that are easy to \
see, and say where to stop. Give no angles, distances or step numbers. Reply with the directions alone.""",
    "listener": """\
You are walking through a building by following directions, one step at a time. Below are the directions, your steps \
so far, and the numbered ways on from where you stand. Reply with JSON alone: {"move": 2} to take way 2, or \
{"move": "stop"} if you have reached the place that the directions describe.""",
}
