"""Code, SQL, shell commands and search queries. Layout and comments do not count; all else does."""

import ast
import re
import shlex
import textwrap
from collections.abc import Callable, Hashable

from sentinel.scoring.values.literals import parse
from sentinel.scoring.values.value import Value

# A quote that is never closed runs to the end, so that no position is scanned twice.
_STRING = r"""  "(?:[^"\\]|\\.?)*+"? | '(?:[^'\\]|\\.?)*+'? | `[^`]*+`?  """
_TOKEN = rf"{_STRING} | [\w.*$@-]++ | [<>=!&|+:?~]++ | \S"
_TOKENS = re.compile(_TOKEN, re.VERBOSE | re.DOTALL)
_C_TOKENS = re.compile(
    rf"(?<!:)//[^\n]*+ | /\*.*?(?:\*/|\Z) | ({_STRING} | \w++ | \+\+ | -- | [<>=!&|]++ | \S)",
    re.VERBOSE | re.DOTALL,
)
_SHELL_TOKENS = re.compile(
    r"""\\\n | \#[^\n]*+ | ( [;\n] | [|&<>]++ | [()]
        | (?: [^\s'"\\;|&<>()] | \\[^\n] | '[^']*+'? | "(?:[^"\\]|\\.?)*+"? )++ | \S )""",
    re.VERBOSE | re.DOTALL,
)
_EXPANDS = re.compile(r"[$`*?\[{~!\\;|&<>()#]")

_SQL = re.compile(
    r"(?:select\s|with\s+\w+\s+as\s*\(|insert\s+into\s|update\s+\S+\s+set\s|delete\s+from\s"
    r"|(?:create|alter|drop|truncate)\s+(?:table|index|view|database|user)\s|grant\s|revoke\s)",
    re.IGNORECASE,
)
_PYTHON = re.compile(
    r"(?:def \w+\(|class \w+[(:]|import [a-z]|from [\w.]+ import |return |assert |lambda\b"
    r"|(?:if|for|while|with) [^\n]*:|[a-zA-Z_][\w.]*(?:\(|\[| = |=.*\n)|['\"\[(].*[\])]$)"
)
_SHELL = re.compile(
    r"(?:\$ |sudo |\./|(?:git|docker|kubectl|systemctl|apt|apt-get|pip|npm|chmod|chown|rm|ufw|aws) "
    r"|[a-z][\w.-]*(?: +\S+){0,3} +--?[a-zA-Z\d]|[A-Z][a-z]+-[A-Z]\w+ )"
)
_SEARCH = re.compile(
    r"[(\w.@-]+(?:[:=]|[<>!]=?)[^\s/]\S* +(?:AND |OR |NOT |\||[\w.@-]+[:=<>!]\S)"
    r"|[\w.@-]+[:=][^\s/]\S*$|\w+\s+\| (?:where|summarize|stats|project|search) "
    r"|\S+ (?:AND|OR|NOT) \S"
)
_SENTENCE_END = re.compile(r"[a-z][.!?]$")


def language_of(text: str) -> str | None:
    """Of a text that is plainly code, though it has no fence."""
    if _SENTENCE_END.search(text[-2:]):
        return None
    if _SQL.match(text) and (
        text[:4].isupper()
        or re.search(r"[*=;(<>_]", text)
        or (text[0].islower() and " from " in text)
    ):
        return "sql"
    if _PYTHON.match(text) and parse(text, "exec"):
        return "python"
    if _SHELL.match(text):
        return "shell"
    return "search" if _SEARCH.match(text) else None


def program(text: str, language: str) -> Value:
    """`language` is as a Markdown fence names it. An unknown one is guessed, or read as tokens."""
    text = textwrap.dedent(text).strip()
    reader = _LANGUAGES.get(language.casefold()) or _LANGUAGES.get(language_of(text) or "", tokens)
    return Value("code", reader(text))


def tokens(text: str) -> Hashable:
    return tuple(_TOKENS.findall(text))


def c_like(text: str) -> Hashable:
    return tuple(filter(None, _C_TOKENS.findall(text)))


def indented(text: str) -> Hashable:
    """For a language in which lines and their depth mean something, and `#` starts a comment."""
    lines = ((len(line) - len(line.lstrip()), _TOKENS.findall(line)) for line in text.splitlines())
    kept = [(depth, line[: [*line, "#"].index("#")]) for depth, line in lines]
    ranks = {depth: rank for rank, depth in enumerate(sorted({d for d, line in kept if line}))}
    return tuple((ranks[depth], *line) for depth, line in kept if line)


def python(text: str) -> Hashable:
    if (tree := parse(text, "exec")) is None:
        return indented(text)
    for node in ast.walk(tree):
        documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
        if isinstance(node, documented) and len(node.body) > 1 and ast.get_docstring(node):
            del node.body[0]
    try:
        return ast.dump(tree)
    except (RecursionError, ValueError):
        return indented(text)


def sql(text: str) -> Hashable:
    """sqlglot's tokens. Its parser backtracks, so it has no bound on time."""
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import SqlglotError

    optional = (TokenType.ALIAS, TokenType.ASC, TokenType.INNER, TokenType.OUTER)
    try:
        found = [token for token in tokenize(text) if token.token_type not in optional]
    except (SqlglotError, RecursionError):
        return tokens(text)
    forms = [
        (token.token_type.name, token.text)
        if "STRING" in token.token_type.name or token.token_type is TokenType.IDENTIFIER
        else " ".join(token.text.casefold().split()).replace("<>", "!=")
        for token in found
    ]
    return tuple(forms[:-1] if forms[-1:] == [";"] else forms)


def shell(text: str) -> Hashable:
    """Quotes count only round what the shell would expand: `"a"` is `a`, but `"*"` is not `*`."""
    words: list[Hashable] = []
    for word in filter(None, _SHELL_TOKENS.findall(text.removeprefix("$ "))):
        if word not in ";\n":
            words.append(_unquoted(word))
        elif words and words[-1] not in (";", "|", "&&", "||"):
            words.append(";")
    return tuple(words[:-1] if words[-1:] == [";"] else words)


def _unquoted(word: str) -> str:
    quoted = (
        word[0] == word[-1] == '"' and word.count('"') == 2 and not re.search(r"[$`\\!']", word)
    )
    if quoted and _EXPANDS.search(word):  # then either kind of quote keeps it from the shell
        return f"'{word[1:-1]}'"
    try:
        return word if _EXPANDS.search(word) or len(word) > 1000 else "".join(shlex.split(word))
    except ValueError:
        return word


_LANGUAGES: dict[str, Callable[[str], Hashable]] = {
    name: reader
    for reader, names in (
        (python, "python py python3"),
        (sql, "sql mysql postgresql postgres sqlite tsql plsql"),
        (shell, "shell sh bash zsh console powershell ps1 pwsh"),
        (
            c_like,
            "c cpp c++ cs csharp java js javascript ts typescript go rust kotlin swift php kql",
        ),
        (indented, "yaml yml toml ini ruby rb r perl dockerfile makefile"),
        (tokens, "search"),
    )
    for name in names.split()
}
