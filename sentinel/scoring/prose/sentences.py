"""Split text into sentences, as spans of code points."""

import regex

_ABBREVIATIONS = (
    "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Col|Lt|Sgt|Capt|Rev|Hon|Gov|Sen|Inc|Ltd|Co|vs|v|ca|c|b|d|"
    r"approx|e\.g|i\.e|Ph\.D|Jan|Feb|Aug|Sep|Sept|Oct|Nov|Dec"
)
_END = regex.compile(
    rf"""
    (?: \. (?<!\b(?:{_ABBREVIATIONS})\.) (?<!\b\p{{Lu}}\.) (?<!^[ \t]{{0,8}}\#?\d{{1,2}}\.)
           (?!(?<=\bNo\.)\ \d) | [!?] )
    ["'”’)\]*]{{0,3}} (?=\s) (?![ ]\p{{Ll}})
  | [。！？।] | \n
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_CONTENT = regex.compile(r"[\p{L}\p{N}]")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Spans without surrounding space. A line break ends a sentence; rules and fences are none."""
    spans = []
    start = 0
    for end in [*(match.end() for match in _END.finditer(text)), len(text)]:
        piece = text[start:end]
        if _CONTENT.search(piece):
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
        start = end
    return spans


def ends(text: str, size: int) -> str:
    """The text, less as much of its middle as it takes to be about this size."""
    return text if len(text) <= size else f"{text[: size // 2]}\n{text[-size // 2 :]}"
