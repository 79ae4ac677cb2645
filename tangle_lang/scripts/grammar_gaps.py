"""Valid syntax that tree-sitter-typescript 0.23 cannot parse, which must not count as an error.

`scripts/compare_scripts.py` finds such syntax by asking Node about real files.
"""

import re

_REACH = 300

# The grammar takes these for keywords, or has no rule for them. As plain names they parse.
_AS_NAMES = r"""
    \b(?:unique|abstract|accessor|using)\b(?![ \t]+[\w$\#])
    | \b(?:keyof|infer|readonly)\b(?=\s*[.,:;?=)\]}<>|&+*/])
    | (?<=[(\[, .])(?:any|number|string|symbol|object|boolean)(?=\??:|\)\ ?=>)
    | \bimport\(["'][^"'\n]{0,200}["']\)(?=\.[A-Z]|\s*>)
    | (?<=\blet\ )of(?=\ of\b)
"""
_AS_BLANKS = r"""
    (?<=[<,])\s?(?:in\ out|in|out)(?=\ [A-Z])       # variance, as in `<in T>`
    | (?<=\?)\.(?=\d)                               # `a?.5:1`
"""
_UNPARSED = r"""
    \n\s*<\s*(?:const\s+)?[A-Z]                     # a generic signature with no `;` before it
    | [\n<,]\s*(?:in\ out|in|out)\ [A-Z]
    | \bexport\s+type\s*\*
    | \bexport\b[^;\n]*\bfrom\b[^;\n]*\bwith\b
    | \bimport\(["'][^"'\n]*["']\)\.
    | \btype\ as\b | \bglobal\s*\{ | \binfer\s+\w+\s+extends\b | \bstatic\s*\[ | <<\w+>
    | \[\w+\ in\ [^\]\n]*\]\s*[;}]                  # a mapped type with no value
    | \bString\.raw`[^`]*\\[ux] | \bnew\ new\b
    | [\[:,]\s*\([\w.]+\)\s*[\]}]?\s*=(?![=>])      # parentheses in a pattern
    | \bas\ \w+\s*(?:[\]}]\s*=(?![=>])|of\b)        # a cast in a pattern
    | \w[ \t]*\n\s*\*\w+\(                          # a generator after a field with no `;`
    | \r(?!\n) | [\u2028\u2029] | \n[\w\ ]*\*/\ ?\w  # a line break that the grammar misses
"""


def respelled(code: str) -> str:
    """Rewrite valid syntax that the grammar lacks as syntax it parses, keeping all offsets."""
    code = re.sub(_AS_NAMES, lambda found: "_" * len(found[0]), code, flags=re.VERBOSE)
    return re.sub(_AS_BLANKS, lambda found: " " * len(found[0]), code, flags=re.VERBOSE)


def may_explain_error(code: str, start: int) -> bool:
    """Tell whether valid syntax that the grammar lacks lies near where the parser stopped."""
    nearby = code[max(start - _REACH, 0) : start + _REACH]
    return re.search(_UNPARSED, nearby, re.VERBOSE) is not None
