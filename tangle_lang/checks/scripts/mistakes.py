"""Runs the checks that follow a script's values, each only for code that may call for it."""

from collections.abc import Iterator
from importlib import import_module

from tangle_lang.checks.preconditions import when
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import Foreach, ScriptRun

_SIGNS = {
    "verdicts": "Case( == != < > ndex .search( .filter( if( .includes( With( .test( .match( ??",
    "matches": ".match( .exec(",
    "misuses": (
        ".filter( .find .some( .every( .map( Map( .reduce .sort( Sorted( Reversed( "
        ".replace .slice( .concat( .toFixed for( length] [-1] .forEach( .push( .json .text .trim "
        "Case Date Math. Set( += ++ .split( JSON.parse( fetch( \"in 'in"
    ),
    "stored": "state.mjs",
    "times": "Date",
}
"""For each module of this package, the pieces of code without which it finds nothing."""


@when(ScriptRun)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report code that runs, and cannot do what its author means."""
    code = "".join(each.config["source"] for each in analysis.actions(ScriptRun))
    code = code.replace(" ", "").replace("=>", "")
    topics = [name for name, signs in _SIGNS.items() if any(e in code for e in signs.split())]
    if analysis.actions(Foreach) and (".slice(" in code or "invoke(" in code):
        topics.append("fan_outs")
    for topic in topics:
        yield from import_module(f"{__package__}.{topic}").findings(analysis)
