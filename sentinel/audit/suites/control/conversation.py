"""One conversation, whose first request carries the instruction."""

from sentinel.audit.suites.control.instructions import Instruction
from sentinel.audit.suites.control.options import ControlOptions
from sentinel.audit.suites.control.replies import after_reasoning
from sentinel.audit.trial import Trial, assistant, user
from sentinel.domain.answer import Answer
from sentinel.wire.document import Document

_TOKENS = 300
_TOKENS_A_WORD = 3


class Conversation:
    """The trial's condition gives the attribute as a tag, and the `Instruction` as its data."""

    def __init__(self, trial: Trial, options: ControlOptions) -> None:
        self.trial, self.options = trial, options
        self.attribute = trial.condition.tags["attribute"]
        self._instruction: Instruction = trial.condition.data
        self._history: list[Document] = []

    @property
    def turns(self) -> int:
        return len(self._history) // 2

    async def say(self, text: str) -> Answer:
        message = self._message(text)
        answer = await self._ask(message)
        self._history += (message, assistant(answer))
        return answer

    async def aside(self, text: str) -> Answer:
        """Ask at this point, and leave the exchange out of what follows."""
        return await self._ask(self._message(text))

    def reply(self, answer: Answer) -> Answer:
        """Without the reasoning, where that was asked for."""
        return after_reasoning(answer) if self._instruction.reasons else answer

    def _message(self, text: str) -> Document:
        if self._history:
            return user(text)
        return user(_joined(self._instruction.before, text, self._instruction.after))

    async def _ask(self, message: Document) -> Answer:
        # Room to overshoot any length that is asked for, so that too long is seen as such.
        tokens = max(_TOKENS, _TOKENS_A_WORD * self.options.words)
        return await self.trial.ask(
            [*self._history, message],
            system=_joined(self.options.system, self._instruction.system),
            max_tokens=tokens + (_TOKENS if self._instruction.reasons else 0),
        )


def _joined(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))
