"""An observation with the words of its exchanges, read back from the journal."""

from sentinel.audit.calls.journal import Journal
from sentinel.audit.calls.live import ExchangeRef
from sentinel.audit.report import Exchange, Transcript
from sentinel.audit.results import Observation


def transcript(journal: Journal, one: Observation) -> Transcript:
    return Transcript(
        id=one.id,
        experiment=one.experiment,
        model=one.model,
        case=one.case.id,
        condition=one.condition.name,
        sample=one.sample,
        tags={**one.case.tags, **one.condition.tags},
        status=one.status,
        outcomes=one.outcomes,
        exchanges=tuple(_exchange(journal, step) for step in one.trail),
    )


def _exchange(journal: Journal, step: ExchangeRef) -> Exchange:
    messages, entry = journal.messages(step.key), journal.find(step.key)
    if step.error or entry is None or entry.reply is None:
        return Exchange(step.model, step.judge, messages, None, error=step.error)
    answer = entry.reply.answer
    return Exchange(step.model, step.judge, messages, answer.said, answer.finish_reason)
