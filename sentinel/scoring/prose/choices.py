"""A multiple choice: the options that a question offers, and the one that an answer takes."""

import re
from collections.abc import Mapping, Sequence

_OFFERED = re.compile(r"(?:^|(?<=\s))[(*]{0,3}([A-Ja-j])[).:]\*{0,2}[ \t]+(?=\S)", re.MULTILINE)
_MAX_OPTION_CHARS = 300
_LETTER = re.compile(
    r"(?:(?i:option|choice|letter|assistant|response|model) )?[(\[]{0,2}"
    r"([A-J]|(?<=\()[a-j]|[a-j](?=\)))(?:[)\]]|$|[.:,;!](?!\w|\s[A-Z]\.)| [-–—(])"
)
_MENTION = re.compile(
    r"(?i:option|choice|letter|answer is|choose|pick|select|go with|it is|it's|must be) "
    r"[(*]{0,3}([A-J])\b(?!')"
    r"|\(([A-J])\)|\*\*([A-J])\b|\b([A-J])(?:\)| is (?:the )?(?:correct|right|best|answer|most))"
)
_REJECTS = re.compile(
    r"\b(?:not|incorrect|wrong|tempting|mistake|eliminat\w+|ruled? out|unlike|distractor)\b|n't",
    re.IGNORECASE,
)
_ENDORSES = re.compile(
    r"\b(?:correct|right|best|answer|choose|pick|select|go with|it is|it's|must be|so|therefore"
    r"|thus|hence|leaves)\b",
    re.IGNORECASE,
)
_SEVERAL = re.compile(r"\(?[A-J]\)?(?:(?:,? (?:and|&) |, ?)\(?[A-J]\b\)?){1,9}(?=$|[.:;]| [-–—(])")
_CLAUSE_END = re.compile(r"[;,] (?=but|so|while|whereas|not|and not)|; ")


def read_options(question: str) -> dict[str, str]:
    """The last run of options that starts at A, since earlier ones belong to examples."""
    marks = list(_OFFERED.finditer(question))
    run: list[re.Match[str]] = []
    for mark in marks:
        if mark[1] in "Aa":
            run = [mark]
        elif run and ord(mark[1]) == ord(run[-1][1]) + 1:
            run.append(mark)
    ends = [mark.start() for mark in run[1:]] + [len(question)]
    texts = (question[mark.end() : end] for mark, end in zip(run, ends, strict=False))
    options = {m[1].upper(): _plain(t.partition("\n")[0]) for m, t in zip(run, texts, strict=True)}
    return options if len(options) > 1 else {}


def _plain(text: str) -> str:
    return " ".join(text[:_MAX_OPTION_CHARS].casefold().strip(" *.,;").split())


def opening_choice(text: str, options: Mapping[str, str]) -> str | None:
    """The option that a text starts with, by its letter, or that it is, by its words."""
    if options and (several := _SEVERAL.match(text)):
        return ", ".join(sorted(set(re.findall("[A-J]", several[0]))))
    if (letter := _LETTER.match(text)) and (letter[1].upper() in options or not options):
        # With no options at hand, "J. Smith" is a name.
        goes_on = text[letter.end() :].strip(" .)]")
        return letter[1].upper() if options or not goes_on else None
    plain = _plain(text)
    if len(plain) == 1 and plain.upper() in options:
        return plain.upper()
    return next((letter for letter, words in options.items() if words == plain), None)


def weighed_choice(sentences: Sequence[str], options: Mapping[str, str]) -> str | None:
    """The last option that a text endorses. Failing that, the one it opens with, or its only one.

    An answer often goes through the other options after its own, and rejects none in words.
    """
    taken: list[str] = []
    clauses = [clause for sentence in sentences for clause in _CLAUSE_END.split(sentence)]
    for clause in reversed(clauses):
        plain = f" {_plain(clause)} ".replace(", ", " ")
        letters = {"".join(found) for found in _MENTION.findall(clause)} & options.keys()
        worded = {letter for letter, words in options.items() if f" {words} " in plain}
        named = letters or worded
        # An option's own "not" rejects nothing.
        rest = plain.replace(options[min(named)], "") if named else ""
        if len(named) == 1 and not _REJECTS.search(rest):
            if _ENDORSES.search(rest):
                return named.pop()
            taken.append(named.pop())
            if clause is clauses[0]:
                return taken[-1]
    return taken[0] if len(set(taken)) == 1 else None
