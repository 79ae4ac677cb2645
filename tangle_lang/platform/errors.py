"""The error that every call to the platform raises."""

from tangle_lang.base.values import Json
from tangle_lang.platform.keys import keys_to_hide
from tangle_lang.runtime.results import Failure

RUN_IT_YOURSELF = "run that command yourself to see what is wrong"
MAY_HAVE_GONE_THROUGH = "it may have gone through, so check before you send it again"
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
    """Shorten what another program said to one line, and star out the API key in it.

    It cuts between words, so as to split no other credential.
    """
    line = " ".join(str(said).split())
    for key in keys_to_hide():
        if len(key) >= _SHORTEST_KEY:
            line = line.replace(key, "********")
    return line if len(line) <= _LONGEST else line[:_LONGEST].rpartition(" ")[0] + " ..."
