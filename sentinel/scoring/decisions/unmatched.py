"""The paths in a route's `fields` that name nothing, as a misspelt one does."""

from collections.abc import Iterable, Mapping

from rapidfuzz.distance import OSA

from sentinel.domain.answer import Question
from sentinel.domain.assessment import FieldRules, UnmatchedPath
from sentinel.scoring.decisions.documents import TOOL, Document
from sentinel.scoring.decisions.paths import Key, names, path_of, plain
from sentinel.scoring.decisions.roles import declared_keys

_MAX_CHARS = 200
_TYPOS = 2


def find_unmatched(
    question: Question, documents: Mapping[int, Document | None], rules: FieldRules
) -> tuple[UnmatchedPath, ...]:
    """A path is known if an answer has it, even as null, or the request's schemas declare it."""
    if not rules.named:
        return ()
    read = [document for document in documents.values() if document]
    written = {(leaf.tool, leaf.keys) for document in read for leaf in document.leaves}
    written.update(*(document.blanks for document in read))
    calls = question.tools or any(document.tools for document in read)
    missing = _naming_none([p for p in rules.named if not (calls and p == TOOL)], written)
    if not missing:
        return ()
    schemas = [(None, question.schema), *question.tools.items()]
    declared = {(tool, keys) for tool, schema in schemas for keys in declared_keys(schema)}
    if not declared and not any(document.complete and not document.unread for document in read):
        return ()  # Prose, or a beginning, does not show which fields there are.
    return tuple(_nearest(p, written, declared) for p in _naming_none(missing, declared))


def _naming_none(patterns: Iterable[str], fields: set[Key]) -> list[str]:
    return [p for p in patterns if not any(names((p,), *field) for field in fields)]


def _nearest(pattern: str, written: set[Key], declared: set[Key]) -> UnmatchedPath:
    wanted = plain(pattern)

    def distance(text: str) -> int:
        return OSA.distance(wanted.casefold(), text[:_MAX_CHARS].casefold())

    def remoteness(field: Key) -> tuple[int, str]:
        """The path may lack the tool, or the objects around its key."""
        path = path_of(*field)
        return min(map(distance, (path, path_of(None, field[1]), *field[1][-1:]))), path

    if not (field := min(written | declared, key=remoteness, default=None)):
        return UnmatchedPath(pattern)
    # A model can put anything in a key. One that is the route's own word but for a typo is safe.
    path, keys, last = path_of(*field)[:_MAX_CHARS], path_of(None, field[1]), "".join(field[1][-1:])
    if field in declared:
        return UnmatchedPath(pattern, path, path)
    hints = [(keys, keys), (last, f"*.{last}")]
    safe = (hint for text, hint in hints if distance(text) <= min(_TYPOS, len(wanted) // 3))
    return UnmatchedPath(pattern, path, next(safe, None))
