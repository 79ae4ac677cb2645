"""The error of all that reaches the platform."""

import os

from tangle_lang.base.values import Json
from tangle_lang.runtime.results import Failure

KEY_VARIABLE = "TANGLE_API_KEY"
RUN_IT_YOURSELF = "run that command yourself to see what is wrong"
_LONGEST = 300
_SHORTEST_KEY = 8


class PlatformError(Failure):
    """The platform refused, or could not be asked. In a live run it is the step's failure."""

    def __init__(self, code: str, problem: str, remedy: str, details: Json = None) -> None:
        super().__init__(code, f"{code}: {problem}; {remedy}")
        self.problem = problem
        self.remedy = remedy
        self.details = details
        """What the platform added to its error."""


def one_line(said: object) -> str:
    """Shortens what another program said, and stars out the API key if it repeated that.

    It cuts between words, so as to split no other credential.
    """
    line = " ".join(str(said).split())
    if len(key := os.environ.get(KEY_VARIABLE, "").strip()) >= _SHORTEST_KEY:
        line = line.replace(key, "********")
    return line if len(line) <= _LONGEST else line[:_LONGEST].rpartition(" ")[0] + " ..."
