"""Lay the answers' documents side by side: one column a field, one cell an answer."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sentinel.domain.answer import Question
from sentinel.domain.assessment import FieldRules
from sentinel.scoring.decisions.cells import Field, gather
from sentinel.scoring.decisions.documents import TOOL, Document
from sentinel.scoring.decisions.labels import forms_among
from sentinel.scoring.decisions.nearness import SAME_SUBJECT, RequestIds, infer_scale, stated_scale
from sentinel.scoring.decisions.paths import Key, names, path_of, setting_for
from sentinel.scoring.decisions.roles import Role, infer_role, infer_type, is_ordered, schema_at
from sentinel.scoring.decisions.texts import meanings, remarks_differ, rule_for
from sentinel.scoring.decisions.values import canonical, within
from sentinel.scoring.prose.inference import Reader
from sentinel.scoring.prose.prompts import PromptTerms
from sentinel.scoring.structure.labelled import REMARK

_STATED_DEFAULT = re.compile(
    r"\bdefault(?:s to|(?: value)? is|:) ['\"`]?([\w.-]*\w)['\"`]?(?:[.,;)]|$| if)", re.IGNORECASE
)


class Column(Struct, frozen=True):
    path: str
    role: Role
    values: dict[int, Any]
    """By answer. None is a field left out; an answer with no say on the field has no entry."""
    forms: dict[int, Hashable]
    """The same in canonical form."""
    tolerance: float = 0.0
    min_agreement: float | None = None
    """The field's own, if the route gives it one."""
    nearness: dict[int, float] = {}
    """For samples whose value is not the primary's: how near it is, from 0 to under 1."""
    on_scale: bool = False
    cut_off: frozenset[int] = frozenset()
    """The answers that ended before this field or within it, and so have no vote on it."""


def tabulate(
    question: Question,
    documents: Mapping[int, Document | None],
    rules: FieldRules,
    prompt: PromptTerms | None = None,
    reader: Reader | None = None,
) -> list[Column]:
    """The columns of the usable answers; a prose answer's document is None.

    Free text may decide only if `prompt` is given.
    """
    if not any(documents.values()):
        return []
    found: defaultdict[Key, list[Any]] = defaultdict(list)
    for document in documents.values():
        for leaf in document.leaves if document else ():
            found[leaf.tool, leaf.keys].append(leaf.value)
    # Names that match nothing must not switch the check off.
    named = TOOL in rules.decide or any(names(rules.decide, *key) for key in found)
    fields = {
        key: _describe(question, key, values, rules, named=named)
        for key, values in found.items()
        if not names(rules.ignore, *key)
    }
    if prompt and not named:
        fields |= _free_texts(prompt, documents, fields, found, reader)
    cells, ids = gather(documents, fields, rules), RequestIds(question)

    columns = []
    if any(doc and doc.tools for doc in documents.values()) and TOOL not in rules.ignore:
        called = {index: _called(document) for index, document in documents.items()}
        cut = frozenset(i for i, d in documents.items() if d and not d.complete and not d.tools)
        called = {index: value for index, value in called.items() if index not in cut}
        forms = {index: canonical(value) for index, value in called.items()}
        needs = rules.min_agreement.get(TOOL)
        columns.append(Column(TOOL, Role.DECISION, called, forms, min_agreement=needs, cut_off=cut))
    for key, field in fields.items():
        values, lost = {}, set()
        for index, document in documents.items():
            if document and _is_cut(document, key, field, key in cells[index]):
                lost.add(index)
            elif key in cells.get(index, ()):
                values[index] = cells[index][key]
            elif _has_a_say(document, key[0]):
                values[index] = field.default if document else None
        forms = {index: field.form(value) for index, value in values.items()}
        if field.undisputed and not _is_disputed(key, forms, documents):
            field = replace(field, role=field.undisputed, form=canonical)
            forms = {index: canonical(value) for index, value in values.items()}
        nearness = {
            index: _nearness(values[0], values[index], key, field, ids)
            for index in values
            if 0 in forms and not within(forms[0], forms[index], field.tolerance)
        }
        needs = setting_for(rules.min_agreement, *key)
        columns.append(
            Column(
                path_of(*key),
                field.role,
                values,
                forms,
                field.tolerance,
                min_agreement=needs,
                nearness=nearness,
                on_scale=bool(field.scale),
                cut_off=frozenset(lost),
            )
        )
    return columns


def _called(document: Document | None) -> Any:
    """How often a tool is called shows in its arguments, if it has any."""
    if document is None:
        return None
    shown = {leaf.tool for leaf in document.leaves if leaf.tool}
    tools = sorted([*shown, *(tool for tool in document.tools if tool not in shown)])
    return tools[0] if len(tools) == 1 else tools or None


def _free_texts(
    prompt: PromptTerms,
    documents: Mapping[int, Document | None],
    fields: Mapping[Key, Field],
    found: Mapping[Key, list[Any]],
    reader: Reader | None,
) -> dict[Key, Field]:
    """The texts that may decide. With no other decision, JSON's are judged as prose."""
    decided = any(field.role is Role.DECISION for field in fields.values())
    leaves = (leaf for document in documents.values() if document for leaf in document.leaves)
    listed = {leaf.keys for leaf in leaves if len(leaf.item) > 1}
    rivals = {}
    for (tool, keys), field in fields.items():
        if field.role is Role.CONTENT and (tool or (decided and keys not in listed)):
            rivals[tool, keys] = rule_for(keys, bool(tool), reader)
        elif decided and (tool, keys) == (None, (REMARK,)) and field.role is Role.REMARK:
            rivals[tool, keys] = remarks_differ
    return {
        key: replace(fields[key], role=Role.DECISION, form=form, undisputed=fields[key].role)
        for key, differ in rivals.items()
        if (form := meanings(found[key], prompt, differ))
    }


def _is_disputed(
    key: Key, forms: Mapping[int, Hashable], documents: Mapping[int, Document | None]
) -> bool:
    """A text that is left out counts only as an argument, and half a text does not count."""
    tool, keys = key
    whole = {
        form
        for index, form in forms.items()
        if (document := documents[index]) and not document.cut_within(tool, keys)
        if tool or form is not None
    }
    return len(whole) > 1


def _is_cut(document: Document, key: Key, field: Field, written: bool) -> bool:
    """Half a decision is none, but half a text can still be compared."""
    if written:
        return (field.undisputed or field.role) is Role.DECISION and document.cut_within(*key)
    return not document.complete and (not document.tools or key[0] in document.tools)


def _has_a_say(document: Document | None, tool: str | None) -> bool:
    """Only those who call a tool vote on its arguments, and a cut-off answer omits nothing."""
    if document is None:
        return tool is None
    return document.complete and (tool is None or tool in document.tools)


def _describe(
    question: Question, key: Key, values: list[Any], rules: FieldRules, *, named: bool
) -> Field:
    """`named` is whether the route's `decide` names any field of these answers."""
    tool, keys = key
    schema = schema_at(question.schema if tool is None else question.tools.get(tool), keys)
    role = inferred = infer_role(keys, schema, values, tool)
    type = setting_for(rules.types, *key) or (None if "enum" in schema else infer_type(keys))
    if names((*rules.decide, *rules.veto, *rules.tolerance, *rules.min_agreement), *key):
        role = Role.DECISION
    elif named:
        role = Role.REMARK
    elif type == "text":
        role = Role.CONTENT
    elif names((*rules.scales, *rules.types), *key):
        role = Role.DECISION
    steps = setting_for(rules.scales, *key) or ()
    form = forms_among([*values, *steps], question, type)
    scale = stated_scale([form(step) for step in steps])
    if not scale and Role.DECISION in (role, inferred):
        scale = infer_scale(keys, set(map(form, values)))
    default = _default(schema)
    if default is None and tool and "" in values:  # Models fill an unused argument so.
        default = ""
    tolerance = setting_for(rules.tolerance, *key) or 0.0
    return Field(role, default, is_ordered(keys, values), form, scale, tolerance)


def _default(schema: dict[str, Any]) -> Any:
    """What leaving the field out amounts to. Many schemas say so only in a description."""
    default = schema.get("default")
    if default is None and (stated := _STATED_DEFAULT.search(str(schema.get("description")))):
        default = stated[1]
    items = default if isinstance(default, list) else [default]
    if not items or not all(isinstance(item, str | int | float) for item in items):
        return None
    if not is_ordered((), items):
        items = sorted(items, key=lambda item: repr(canonical(item)))
    return items[0] if len(items) == 1 else items


def _nearness(own: Any, other: Any, key: Key, field: Field, ids: RequestIds) -> float:
    """Two lists are as near as their most distant items."""
    if isinstance(own, list) and isinstance(other, list) and len(own) == len(other):
        return min(_nearness(a, b, key, field, ids) for a, b in zip(own, other, strict=True))
    if within(a := field.form(own), b := field.form(other), field.tolerance):
        return 1.0
    if a in field.scale and b in field.scale:
        # Two words for one step, such as "critical" and "urgent", are still two values.
        return 1 - max(abs(field.scale[a] - field.scale[b]), 0.05)
    texts = field.role is Role.DECISION and isinstance(own, str) and isinstance(other, str)
    same = texts and ids.same_subject(own, other, key[1], acts=key[0] is not None)
    return SAME_SUBJECT if same else 0.0
