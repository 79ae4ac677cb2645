"""A question that is texted from a Hub line, and the coded texts that answer it."""

import zlib

from tangle_lang.base.times import UNITS, milliseconds
from tangle_lang.base.values import Json, utf16_length, utf16_slice
from tangle_lang.base.wording import series
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.inbox import Inbox, NotTakenError
from tangle_lang.runtime.results import Call
from tangle_lang.runtime.scenario import Answer, Delivery

MAX_TEXT = 1500
_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ"
_SHORTEST, _LONGEST = UNITS["m"], 7 * UNITS["d"]


class LineQuestion:
    def __init__(self, call: Call, context: ActionContext) -> None:
        config, run = call.input, context.run
        # The code comes from the step's id, so that a scenario can count on it.
        number = zlib.crc32(context.visit.step.encode())
        self._code = f"{_LETTERS[number // 100 % len(_LETTERS)]}{number % 100:02}"
        self._options: list[str] = config["options"]
        self._member = config["line"]["member"]
        lifetime = milliseconds(config.get("timeout")) or _LONGEST
        self._closes = call.at + min(max(lifetime, _SHORTEST), _LONGEST)
        link = f"https://id.tangle.tools/app/workflows/{run.workflow_id}/runs/{run.id}"
        self._replies: list[str] = []
        self.record: dict[str, Json] = {
            "code": self._code,
            "member": self._member,
            "text": self._text(config, link),
            "replies": self._replies,
        }

    def answer(self, delivery: Delivery) -> Answer:
        """Read a text as an answer and record the reply to it, or raise `NotTakenError`."""
        answer = self._read(delivery)
        if answer.choice is None:
            self._replies.append(f"{self._code}: reply {self._choices}.")
            raise NotTakenError(
                f"it names no option of {self._code}, so the choices were sent back"
            )
        self._replies.append(f"{self._code}: {answer.choice} recorded.")
        return answer

    def close(self, inbox: Inbox, settled_at: int) -> None:
        """Close the question, so that a later answer is told that it is already settled."""

        def explain(delivery: Delivery) -> str | None:
            """Record and return the reply to an answer that came after the decision was settled."""
            try:
                is_late = delivery.kind == "line" and delivery.at >= settled_at
                choice = self._read(delivery).choice if is_late else None
            except NotTakenError:
                return None
            if choice is None:
                return None
            self._replies.append(f"{self._code}: already settled, so {choice} was not recorded.")
            return self._replies[-1]

        inbox.late_explainers.append(explain)

    @property
    def _choices(self) -> str:
        """List the valid replies in words, each the question's code and an option."""
        return series([f"{self._code} {option}" for option in self._options], "or")

    def _text(self, config: Json, link: str) -> str:
        """Compose the question's text message, truncated to the length limit."""
        head = f"{self._code} · {config['title']}"
        tail = f"{link}\nReply {self._choices}. Words after the option are a note."
        room = MAX_TEXT - utf16_length(head + tail) - 2
        prompt = utf16_slice(config.get("prompt", ""), 0, max(0, room))
        head = utf16_slice(head, 0, MAX_TEXT - utf16_length(tail) - 1)
        return "\n".join(filter(None, [head, prompt, tail]))

    def _read(self, delivery: Delivery) -> Answer:
        """Parse a text message as an answer, or raise if it is not for this question."""
        if delivery.body.get("member", self._member) != self._member:
            raise NotTakenError(f"only {self._member} may answer {self._code}")
        text: str = delivery.body["text"].replace("{code}", self._code, 1)
        code, option, note = [*text.strip().split(maxsplit=2), "", "", ""][:3]
        if code.upper() != self._code:
            raise NotTakenError(f"it does not start with the open question's code, {self._code}")
        if delivery.at > self._closes:
            raise NotTakenError(f"the code {self._code} had expired")
        choice = next((each for each in self._options if each.lower() == option.lower()), None)
        return Answer(choice, note or None)
