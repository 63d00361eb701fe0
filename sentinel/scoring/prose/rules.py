"""The differences and samenesses that need no model, and that no model may overrule."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

import regex

from sentinel.scoring.prose import lexicon
from sentinel.scoring.prose.claims import Claim, Statement
from sentinel.scoring.prose.overlap import jaccard, measure, unmatched
from sentinel.scoring.prose.terms import EXACT, QUANTITIES, Kind, Term, stem
from sentinel.scoring.values import read_value

_SHORT = 3
"""The sentences of an answer in which every detail is taken to be the point."""
_MAX_ALIGNED = 60
_MAX_CLAUSES = 400
_SHAPE = regex.compile(
    r"(?P<ip>[\d.]+(?:/\d+)?$|[\da-f]*:[\da-f:]+$)|(?P<hash>[\da-f]{8,}$)|(?P<url>\w+://)"
    r"|(?P<path>.*[/\\])|(?P<host>.*\.)|(?P<cve>cve)|(?P<other>)"
)
_OPERATOR = regex.compile(r"[<>=!]==?|[<>≤≥≠+*%^&|]|(?<=\s)[-/](?=\s)")
_ZONE = regex.compile(r"\b(?:UTC|GMT|[ECMP][SD]T|CES?T|[BIJ]ST)\b")
_HOST = regex.compile(r"(?!c[vw]e)[a-z]{2,}\d+")
_LISTING = regex.compile(r",? (?:and |or )?")
_BRIEF_CHARS = 600
_EXACT_TYPES = ("literal", "code")
_TITLE = regex.compile(r'"\p{Lu}\p{Ll}[^"]*"\.?|"\p{Ll}+"\.?')
_WORDS_ONLY = regex.compile(r"[\p{L}`*.:,!’ ]*")
_TARGET = regex.compile(r"\d+(?:\.\d+){3}(?:/\d+)?|[\da-f]{32,}")
_QUOTED = regex.compile(
    r"""`[^`\n]{1,200}`|"\w{1,200}"|(?<!\w)'[^'\n]{0,200}'(?!\w)|[\[(][-\d'"][^\n]{0,200}?,[^\n]{1,200}?[\d'"][\])]"""
)
_GRADES = [set(map(stem, scale.split())) for scale in lexicon.GRADES]
_EXTENTS = set(map(stem, lexicon.ALL | lexicon.SOME))


def settle(a: Claim, b: Claim) -> bool | None:
    """Whether the two agree, or None if it takes more than rules to say."""
    if (typed := same_commitment(a, b)) is not None:
        return typed
    if a.plain == b.plain:
        return not _quotation_swapped(a, b)
    if not a.terms and not b.terms and a.polarity is None and b.polarity is None:
        return False  # Nothing but the differing characters to go by.
    if _opposed(a, b):
        return False
    if a.worked and (result := _result(a)) and (other := _result(b)):
        same = result == other or (result <= b.keys and other <= a.keys)
        if not same or not _negation_flipped(a, b):
            return None if same and _words_swapped(a, b) else same
    if a.polarity is not None and b.polarity is not None and a.polarity != b.polarity:
        return False
    swaps = [_number_swapped, _notation_swapped, _grade_swapped]
    if a.identifies and b.identifies:
        swaps += [_identifier_swapped, _roles_swapped]
    if any(
        differs(a, b)
        for differs in (
            *swaps,
            _extent_swapped,
            _negation_flipped,
            _quotation_swapped,
            _list_extended,
        )
    ):
        return False
    if (a.evasive and b.evasive) or _converted(a, b):
        return True
    both_yes_or_no = a.polarity is not None and b.polarity is not None and _is_short(a, b)
    return True if both_yes_or_no and not measure(a, b)["entity_miss"] else None


def same_commitment(a: Claim, b: Claim) -> bool | None:
    """By the rules of their type. None where it is for the wording to say."""
    x, y = a.value, b.value
    if x and y and x.type == y.type:
        if not x.same(y):
            return False
        if x.type != "verdict":
            return True
        # Two copies of a text with a sentence changed differ in that, whatever their verdict.
        if _mostly_shared(a, b):
            return None
        is_review = bool(a.commitment and a.commitment.review)
        return is_review or not (_opposed_acts(a, b) or _target_swapped(a, b))
    for one, other in ((a, b), (b, a)):
        if one.commitment and one.value and one.value.type in _EXACT_TYPES:
            return _quotes(other, one.commitment.text)
    # A year may stand for its date, and a label for the verdict of an analysis.
    if not (x and y) or "datetime" in (x.type, y.type):
        return None
    return None if any(one.commitment and one.commitment.analysis for one in (a, b)) else False


def _quotes(claim: Claim, written: str) -> bool | None:
    """Whether words of no type give this literal or code, as in "It prints 'abc'"."""
    if _TITLE.fullmatch(written) and (not claim.value or claim.value.type == "label"):
        return None
    before, found, after = " ".join(claim.text.split()).partition(" ".join(written.split()))
    plain = _WORDS_ONLY.fullmatch(before + after) and not claim.negates
    return bool(found and plain and not claim.value)


def _mostly_shared(a: Claim, b: Claim) -> bool:
    ours, theirs = ({sentence.text for sentence in claim.statements} for claim in (a, b))
    return ours != theirs and jaccard(ours, theirs) > 0.5


def _opposed_acts(a: Claim, b: Claim) -> bool:
    """Such as block and allow. The first pair of opposites is the verdict itself."""
    return any(a.verdicts.get(axis, side) != side for axis, side in b.verdicts.items() if axis)


def _target_swapped(a: Claim, b: Claim) -> bool:
    """Each names addresses or hashes, or hosts in its verdict, and none of the other's."""

    def targets(claim: Claim) -> set[str]:
        verdict = claim.commitment.text if claim.commitment else ""
        return {
            term.key
            for sentence in claim.sentences
            for term in sentence.terms
            if term.kind is Kind.IDENTIFIER
            if _TARGET.fullmatch(term.key)
            or (sentence.text == verdict and _HOST.fullmatch(term.key))
        }

    ours, theirs = targets(a), targets(b)
    return bool(ours and theirs and ours.isdisjoint(theirs))


def _quotation_swapped(a: Claim, b: Claim) -> bool:
    """Each of two short answers quotes a literal or code that the other has not, to the letter."""
    if max(len(a.statements), len(b.statements)) != 1:
        return False

    def quoted(claim: Claim) -> dict[Hashable, str]:
        spans = (span.strip("`") for span in _QUOTED.findall(claim.text[:_BRIEF_CHARS]))
        return {(value.form if (value := read_value(span)) else span): span for span in spans}

    def own(ours: dict[Hashable, str], theirs: dict[Hashable, str], other: Claim) -> bool:
        unquoted = _QUOTED.sub("", other.text[:_BRIEF_CHARS])
        return any(form not in theirs and span not in unquoted for form, span in ours.items())

    ours, theirs = quoted(a), quoted(b)
    return own(ours, theirs, b) and own(theirs, ours, a)


def _list_extended(a: Claim, b: Claim) -> bool:
    """One lists a target beside those that both name."""
    if min(len(a.text), len(b.text)) > _BRIEF_CHARS:
        return False
    for one, other in ((a, b), (b, a)):
        extra = one.keys - other.keys
        # Words too, where the list is all that differs: "alice and bob", "alice, bob and eve".
        only_difference = len(extra) == 1 and other.keys <= one.keys
        for x, y in one.listed:
            if (x.key in extra) != (y.key in extra) and (
                only_difference or x.kind is Kind.IDENTIFIER
            ):
                return True
    return False


def written_result(claim: Claim) -> str:
    """Its typed value, or the value that its working ends on, as the model wrote it."""
    if claim.commitment and claim.value:
        return "verdict" if claim.commitment.analysis else claim.commitment.text.rstrip(".")
    result = _result(claim) if claim.worked else ()
    spans = [s.text[t.start : t.end] for s in claim.statements for t in s.terms if t.key in result]
    return spans[-1] if spans else ""


def _result(claim: Claim) -> frozenset[str]:
    """The value that a conclusion arrives at: its last new number, date or identifier."""
    values = [term for term in claim.terms if term.kind in EXACT]
    dates = [term for term in values if term.kind in (Kind.MONTH, Kind.DAY)]
    fresh = [term for term in values if term.key in claim.new or term in dates] or values
    if not fresh:
        return frozenset()
    if dates and fresh[-1].kind in (Kind.MONTH, Kind.DAY, Kind.YEAR):
        parts = {term.kind: term.key for term in values if term.kind is not Kind.NUMBER}
        return frozenset(parts.values())
    return frozenset({fresh[-1].key})


def _words_swapped(a: Claim, b: Claim) -> bool:
    """As in "10.0.0.5 is malicious" and "10.0.0.5 is benign", where the value is not the point."""
    has_identifier = any(term.kind is Kind.IDENTIFIER for term in a.terms)
    return has_identifier and bool(unmatched(a, b) and unmatched(b, a))


def _identifier_swapped(a: Claim, b: Claim) -> bool:
    def chosen(terms: tuple[Term, ...]) -> set[str]:
        named = [term for term in terms if term.kind is Kind.IDENTIFIER]
        return {term.key for term in [term for term in named if not term.negated] or named}

    def shapes(keys: set[str]) -> set[str | None]:
        return {match.lastgroup for key in keys if (match := _SHAPE.match(key))}

    ours, theirs = chosen(a.terms), chosen(b.terms)
    if not shapes(ours - theirs) & shapes(theirs - ours):
        return False
    if _is_short(a, b) or not ours & theirs:
        return True
    # Two long reports may each cite evidence that the other leaves out.
    return any(
        shapes(chosen(x.terms) - theirs) & shapes(chosen(y.terms) - ours) for x, y in twins(a, b)
    )


def _roles_swapped(a: Claim, b: Claim) -> bool:
    """One sentence with other identifiers in its places: "from A to B" and "from B to A"."""

    def template(claim: Claim) -> tuple[list[str], list[set[str]]]:
        words, places = [], []
        for statement in claim.statements:
            position = 0
            for term in (term for term in statement.terms if term.kind is Kind.IDENTIFIER):
                between = statement.text[position : term.start].casefold()
                if not (position and _LISTING.fullmatch(between)):
                    words.append(between)
                    places.append(set[str]())
                places[-1].add(term.key)
                position = term.end
            words.append(statement.text[position:].casefold().rstrip(".!"))
        return words, places

    (our_words, ours), (their_words, theirs) = template(a), template(b)
    # With more than one sentence, a swap may only be the same two steps in another order.
    return len(a.statements) == 1 and our_words == their_words and ours != theirs


def _grade_swapped(a: Claim, b: Claim) -> bool:
    ours, theirs = a.keys - b.keys, b.keys - a.keys
    return bool(ours and theirs) and any(ours | theirs <= scale for scale in _GRADES)


def _extent_swapped(a: Claim, b: Claim) -> bool:
    """The same statement of all, and of only some."""
    if not (a.keys ^ b.keys) <= _EXTENTS:
        return False
    ours, theirs = set(a.plain.split()), set(b.plain.split())
    one, other = ours - theirs, theirs - ours
    return any(x & lexicon.ALL and y & lexicon.SOME for x, y in ((one, other), (other, one)))


def _number_swapped(a: Claim, b: Claim) -> bool:
    """A number is changed and little else is, or the answers have nothing but numbers to add."""
    ours, theirs = unmatched(a, b), unmatched(b, a)
    if not {term.kind for term in ours} & {term.kind for term in theirs} & QUANTITIES:
        return False
    first = next(iter(a.new.values()))
    if first.kind is Kind.NAME and first.key in b.keys:
        return False  # The name is the answer, and the number a detail.
    return any(all(term.kind in QUANTITIES for term in terms) for terms in (ours, theirs))


def _notation_swapped(a: Claim, b: Claim) -> bool:
    """The same number with another unit or zone, or the same terms with another operator."""
    ours, theirs = a.quantities.keys(), b.quantities.keys()
    rival = any(x.bare == y.bare for x in ours - theirs for y in theirs - ours)
    if rival and _is_short(a, b):
        return True
    zones = set(_ZONE.findall(a.text)), set(_ZONE.findall(b.text))
    if all(zones) and zones[0].isdisjoint(zones[1]) and len(a.keys ^ b.keys) <= 2:
        return True
    if a.keys != b.keys:
        return False
    operators = _OPERATOR.findall(a.plain), _OPERATOR.findall(b.plain)
    return all(operators) and sorted(operators[0]) != sorted(operators[1])


def _converted(a: Claim, b: Claim) -> bool:
    """The same words, with an amount in other units."""
    if a.keys != b.keys or not (a.quantities or b.quantities):
        return False
    ours, theirs = ([term.key for term in claim.terms] for claim in (a, b))
    both = set(ours) & set(theirs)
    return ours != theirs and [k for k in ours if k in both] == [k for k in theirs if k in both]


def _opposed(a: Claim, b: Claim) -> bool:
    return any(a.verdicts.get(axis, side) != side for axis, side in b.verdicts.items())


def _negation_flipped(a: Claim, b: Claim) -> bool:
    """One denies a clause that the other states in nearly the same words."""
    if not (a.negates or b.negates):
        return False
    ours, theirs = _clauses(a), _clauses(b)
    least = 1 if _is_short(a, b) else 2
    for own, other in ((ours, theirs), (theirs, ours)):
        for denied in own[True][:_MAX_ALIGNED]:
            if len(denied) < least or any(jaccard(denied, c) >= 0.5 for c in other[True]):
                continue
            if denied not in own[False] and any(_alike(denied, c) for c in other[False]):
                return True
    return False


def _alike(a: set[str], b: set[str]) -> bool:
    return (a <= b or b <= a) and jaccard(a, b) >= 0.75


def _clauses(claim: Claim) -> dict[bool, list[set[str]]]:
    clauses: defaultdict[tuple[bool, int, int], set[str]] = defaultdict(set)
    for statement in claim.statements:
        for term in statement.terms:
            clauses[term.negated, statement.start, term.clause].add(term.key)
    sides = {side: [c for key, c in clauses.items() if key[0] is side] for side in (True, False)}
    return {side: found[:_MAX_CLAUSES] for side, found in sides.items()}


def _is_short(a: Claim, b: Claim) -> bool:
    return max(len(a.statements), len(b.statements)) <= _SHORT


def twins(a: Claim, b: Claim) -> Iterator[tuple[Statement, Statement]]:
    """Sentences of the two that are alike but not the same, the most alike first."""

    def own(claim: Claim, other: Claim) -> list[tuple[Statement, set[str]]]:
        shared = {statement.text for statement in other.statements}
        rest = [statement for statement in claim.statements if statement.text not in shared]
        return [(s, {term.key for term in s.terms}) for s in rest[:_MAX_ALIGNED]]

    ours, theirs = own(a, b), own(b, a)
    alone = len(ours) == len(theirs) == 1 and min(len(a.statements), len(b.statements)) > 1
    least = 1e-9 if alone else 0.5
    pairs = [
        (alike, x, y) for x, xs in ours for y, ys in theirs if (alike := jaccard(xs, ys)) >= least
    ]
    for _, x, y in sorted(pairs, key=lambda pair: -pair[0]):
        yield x, y


def extends(a: Claim, b: Claim) -> bool:
    """Whether one only adds to the other, with the same negations and the same roles."""
    short, long = sorted((a, b), key=lambda claim: len(claim.keys))
    if not short.new or not short.new.keys() <= long.keys:
        return False
    if a.negates or b.negates or a.polarity != b.polarity:
        return False
    if _OPERATOR.findall(a.plain) != _OPERATOR.findall(b.plain) or a.choice != b.choice:
        return False
    named = all(term.kind is not Kind.WORD for term in short.new.values())
    in_order = [key for key in long.new if key in short.new] == list(short.new)
    return in_order and (named or short.keys <= long.keys)
