"""Every prompt, as tokens. All of a text's prompts begin alike, so the text is read once."""

import re

from navcore.errors import InputError
from speaker.pex.likelihood import Continuation
from speaker.pex.model import LanguageModel
from speaker.pex.question import Question

MARGIN = 8  # tokens; pieces of text can take a few more when joined than they do apart


class Prompts:
    def __init__(self, model: LanguageModel, question: Question, text_tokens: int | None = None) -> None:
        self.tokenizer, self.question, self.text_tokens = model.tokenizer, question, text_tokens
        special = {str(token) for token in self.tokenizer.added_tokens_decoder.values() if token.special}
        self._special = re.compile("|".join(map(re.escape, sorted(special, key=len, reverse=True))) or "$^")
        self._ending = ""
        first, second = (self.answer("", label).tokens for label in question.labels)
        if first[: len(second)] == second[: len(first)]:  # "good" would always be likelier than "good enough"
            self._ending = "."
        frames = [(self.answer("", label, "-"), self.explanation("", label, "-")) for label in question.labels]
        self.room = model.context - MARGIN - max(len(frame.read) for pair in frames for frame in pair)
        if self.room < 2 * MARGIN:
            raise InputError(f"the question and labels leave no room in the model's {model.context} tokens")

    def fit(self, text: str, explanation: str = "", reserve: int = 0) -> tuple[str, str, bool]:
        """The two cut to fit the context with `reserve` tokens to spare, and whether anything was lost.

        The text gives way first, down to half of the room.
        """
        if reserve > self.room // 2:
            raise InputError(f"explanations of {reserve} tokens do not fit this model; the most is {self.room // 2}")
        whole = [self._special.sub(" ", piece).strip() for piece in (text, explanation)]
        tokens = [self.tokenizer.encode(piece, add_special_tokens=False, verbose=False) for piece in whole]
        room = self.room - reserve
        for_text = min(len(tokens[0]), self.text_tokens or room, max(room // 2, room - len(tokens[1])))
        text, explanation = (
            piece if len(ids) <= limit else self.tokenizer.decode(ids[:limit]).rstrip("\ufffd").strip()
            for piece, ids, limit in zip(whole, tokens, (for_text, room - for_text), strict=True)
        )
        return text, explanation, [text, explanation] != whole

    def answer(self, text: str, label: str, explanation: str | None = None) -> Continuation:
        """For M(a | q), or M(a | q, e)."""
        return self._continuation(self._asked(text, explanation), f" {label}{self._ending}")

    def explanation(self, text: str, label: str, explanation: str) -> Continuation:
        """For M(e | q, a)."""
        return self._continuation(self._answered(text, label), f" {explanation}")

    def why(self, text: str, label: str, opening: str = "") -> tuple[int, ...]:
        """The prompt from which an explanation is sampled, with the explanation's first words."""
        return self._encode(f"{self._answered(text, label)} {opening}".rstrip())

    def _answered(self, text: str, label: str) -> str:
        return f"{self._asked(text)} {label}.\nWhat the text mentions that shows this:"

    def _asked(self, text: str, explanation: str | None = None) -> str:
        first, second = self.question.labels
        request = f"{self.question.wording} Answer {first} or {second}.\n\nText: {text}"
        if explanation is not None:
            request += f"\n\nAnalysis: {explanation}"
        if not self.tokenizer.chat_template:
            return f"{request}\n\nAnswer:"
        turn = [{"role": "user", "content": request}]
        chat = self.tokenizer.apply_chat_template(
            turn, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return f"{chat}Answer:"

    def _continuation(self, prompt: str, rest: str) -> Continuation:
        """Tokenised together, as the model met such text in training: many tokenisers mark a word's start."""
        alone, whole = self._encode(prompt), self._encode(prompt + rest)
        shared = min(len(alone), len(whole) - 1)
        while alone[:shared] != whole[:shared]:
            shared -= 1
        return Continuation(whole[:shared], whole[shared:])

    def _encode(self, text: str) -> tuple[int, ...]:
        """A chat template writes its own start token."""
        return tuple(self.tokenizer.encode(text, add_special_tokens=not self.tokenizer.chat_template, verbose=False))
