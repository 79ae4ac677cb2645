"""Finding tools by words, and the tools that a wrong path may have meant."""

from collections.abc import Collection

from tangle_lang.base.wording import near_miss, suggest
from tangle_lang.catalog.hub import BUILTIN, Catalog, Tool, provider_of
from tangle_lang.catalog.keys import words

_SYNONYMS = (
    "send post",
    "create add open new make",
    "get retrieve fetch read show",
    "search find lookup query",
    "update edit change set",
    "delete remove",
    "pull pr",
    "repo repository",
    "mail email gmail",
)
_FIRST_SYNONYM = {word: group.split()[0] for group in _SYNONYMS for word in group.split()}
_FILLERS = {"a", "an", "the", "to", "of", "in", "on", "for", "my"}


def search(catalog: Catalog, query: str) -> list[Tool]:
    """Return the tools that match the most words of a query, and at least half of them.

    Those of connected providers come first.
    """
    wanted = _terms(query) - _FILLERS
    paths = {path for each in (catalog, BUILTIN) for path in _paths(each)}
    tools = [
        catalog.tool(path) or BUILTIN.tool(path) for path in paths if not catalog.rules_out(path)
    ]
    counts = [(_count(wanted, tool), tool) for tool in tools if tool]
    most = max((count for count, _ in counts), default=0)
    if not most or most * 2 < len(wanted):
        return []
    best = [tool for count, tool in counts if count == most]
    connected = {each.provider for each in catalog.connections or ()}
    return sorted(best, key=lambda tool: (tool.provider not in connected, _rank(query, tool.path)))


def similar_tools(catalog: Catalog, path: str) -> list[str]:
    """Suggest up to three tools for a path that is proved wrong, the likeliest first."""
    provider, _, action = path.partition(".")
    known = catalog.tool_paths(provider)
    if meant := misspelt_tool(path, known):
        return [meant]
    wanted = _terms(action)
    sharing = [each for each in known if len(wanted & _terms(_action(each))) * 2 >= len(wanted) > 0]
    ranked = sorted(sharing, key=lambda each: _rank(action, _action(each)))
    if ranked and _terms(_action(ranked[0])) == wanted:
        return ranked[:1]
    return ranked[:3] or list(filter(None, [suggest(path, known)]))


def misspelt_tool(path: str, known: Collection[str]) -> str | None:
    """Return the tool that a path nearly spells, or whose words it has in another order."""
    if not known or path in known:
        return None
    meant = near_miss(path, known)
    if meant and _differs_by_typos(path.split("."), meant.split(".")):
        return meant
    ours = sorted(words(path))
    return next((each for each in known if sorted(words(each)) == ours), None)


def reworded_tool(path: str, known: Collection[str]) -> str | None:
    """Return the one tool whose path says the same in other words, or None.

    An example is `post_message` for `send_message`. A noun may also have been shortened.
    """
    wanted = _terms(path) - {"request"}
    alike = [each for each in known if _terms(each) - {"request"} == wanted]
    alike = alike or [each for each in known if _shortens_noun(path, each)]
    return alike[0] if len(alike) == 1 and path not in known else None


def _shortens_noun(path: str, known: str) -> bool:
    """Tell whether a path is a known one with only the first word of what it acts on."""
    *ours, verb = path.split(".")
    *theirs, known_verb = known.split(".")
    if len(ours) < 2 or (ours[:-1], verb) != (theirs[:-1], known_verb):
        return False
    return words(theirs[-1])[:1] == words(ours[-1])  # `invoices` is not short for `invoice_items`.


def _differs_by_typos(ours: list[str], theirs: list[str]) -> bool:
    """Tell whether each segment that differs between two paths is only a typo.

    Sibling tools share most of their path, so the whole is no guide. Paths with different numbers
    of segments pass.
    """
    if len(ours) != len(theirs):
        return True
    return all(a == b or near_miss(a, [b]) for a, b in zip(ours, theirs, strict=True))


def _paths(catalog: Catalog) -> list[str]:
    """List the paths of all the catalog's tools."""
    return [path for provider in catalog.providers() for path in catalog.tool_paths(provider)]


def _action(path: str) -> str:
    """Return a tool's path without its provider."""
    return path.removeprefix(provider_of(path))


def _count(wanted: set[str], tool: Tool) -> int:
    """Count the wanted terms in a tool's path and description."""
    return len(wanted & _terms(f"{tool.path} {tool.description}"))


def _rank(query: str, path: str) -> tuple[int, int, int, str]:
    """Return a sort key that puts the paths which best match a query first.

    A word counts most in the path, and more as it was typed. Then a shorter path wins.
    """
    wanted, terms = _terms(query), _terms(path)
    exact = {*map(_singular, words(query))} & {*map(_singular, words(path))}
    return -len(wanted & terms), len(terms - wanted) - len(exact), -len(exact), path


def _terms(text: str) -> set[str]:
    """Return a text's words in the singular, with synonyms reduced to one word."""
    return {_FIRST_SYNONYM.get(word, word) for word in map(_singular, words(text))}


def _singular(word: str) -> str:
    """Strip an English plural ending from a word."""
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word if word.endswith(("ss", "us")) else word.removesuffix("s")
