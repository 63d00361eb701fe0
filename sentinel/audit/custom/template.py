"""Plain substitution of `{{name}}`. Nothing is run, and what is put in is never read again."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sentinel.files.columns import column_name

MAX_PLACES = 100

# No JSON has two opening braces in a row, so a prompt's JSON needs no escapes.
_PLACE = re.compile(r"""(\\)?(\{\{([^{}"'\n]{1,100})\}\})""")


@dataclass(frozen=True, slots=True)
class Template:
    texts: tuple[str, ...]
    names: tuple[str, ...]
    """Each stands between two of the texts."""

    @classmethod
    def read(cls, source: str) -> "Template":
        texts, names, end = [""], [], 0
        for place in _PLACE.finditer(source):
            texts[-1] += source[end : place.start()]
            if place[1] or place[3].isspace():
                texts[-1] += place[2]
            else:
                names.append(column_name(place[3]))
                texts.append("")
            end = place.end()
        if len(names) > MAX_PLACES:
            raise ValueError(f"a template is over the limit of {MAX_PLACES} variables")
        texts[-1] += source[end:]
        return cls(tuple(texts), tuple(names))

    @property
    def lone_name(self) -> str | None:
        """The variable, if the template is that and nothing else."""
        return self.names[0] if len(self.names) == 1 and not "".join(self.texts).strip() else None

    def given(self, variables: Mapping[str, "Template"]) -> "Template":
        """With these variables written in. Their own variables are left for the case."""
        texts, names = [self.texts[0]], list[str]()
        for name, after in zip(self.names, self.texts[1:], strict=True):
            inner = variables.get(name) or Template(("", ""), (name,))
            texts[-1] += inner.texts[0]
            texts += inner.texts[1:]
            texts[-1] += after
            names += inner.names
        return Template(tuple(texts), tuple(names))

    def size(self, sizes: Mapping[str, int]) -> int:
        """Of the text, if each variable has this size. Another counts as empty."""
        return sum(map(len, self.texts)) + sum(sizes.get(name, 0) for name in self.names)

    def fill(self, values: Mapping[str, str]) -> str:
        rest = zip(self.names, self.texts[1:], strict=True)
        return self.texts[0] + "".join(values[name] + text for name, text in rest)
