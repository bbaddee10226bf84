"""Stand-in names for the columns in a formula.

formulaic confuses a column named 1 with the intercept, gives awkward names random aliases under
which it loses their state, and overlooks some columns on the left. So it sees only these.
"""

import re
from collections.abc import Collection

from snapline._messages import quoted

_ALIAS = re.compile(r"column_([0-9a-f]*)_")
_TOKEN = re.compile(
    r"""`(?P<ticked>[^`]*)`"""
    r"""|\bQ\(\s*(?P<mark>["'])(?P<said>.*?)(?P=mark)\s*\)"""
    r"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
    r"""|(?<![\w.])(?P<word>[^\W\d]\w*(?:\.\w+)*)(?P<use>\s*(?:\(|=(?!=)))?"""
)
_MODULES = ("np", "contr")


def alias(name: str) -> str:
    return f"column_{name.encode(errors='surrogatepass').hex()}_"


def _name(code: str) -> str:
    return bytes.fromhex(code).decode(errors="surrogatepass")


def with_aliases(text: str, columns: Collection[str]) -> str:
    def replaced(token: re.Match[str]) -> str:
        if (name := token["said"] if token["ticked"] is None else token["ticked"]) is not None:
            return alias(name)
        # A dot is part of a name, as in Sepal.Length, or else it leads to an attribute.
        parts = (token["word"] or "").split(".")
        for count in range(len(parts) - bool(token["use"]), 0, -1):
            name = ".".join(parts[:count])
            if token["word"] and name in columns and (count == len(parts) or name not in _MODULES):
                return alias(name) + token[0][len(name) :]
        return token[0]

    return _TOKEN.sub(replaced, text)


def is_nested(text: str, position: int) -> bool:
    """Whether a place in a formula is within Python's brackets or its own."""
    return sum(map(text[:position].count, "({[")) > sum(map(text[:position].count, ")}]"))


def without_aliases(text: str) -> str:
    def named(found: re.Match[str]) -> str:
        return quoted(_name(found[1])) if is_nested(text, found.start()) else _name(found[1])

    return _ALIAS.sub(named, text)


def columns_in(text: str) -> list[str]:
    return [_name(code) for code in _ALIAS.findall(text)]


def strangers_in(text: str) -> list[str]:
    """Return the words of an aliased formula that can only be columns, but are none."""
    return [
        token["word"]
        for token in _TOKEN.finditer(text)
        if token["word"]
        and not (token["use"] or _ALIAS.match(token["word"]) or is_nested(text, token.start()))
    ]
