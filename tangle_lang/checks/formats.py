"""What shows that an expression's value is not of the format that an input takes."""

from tangle_lang.base.types import Type
from tangle_lang.base.wording import quote
from tangle_lang.catalog.formats import Format, thing_named
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.event_fields import event_field
from tangle_lang.semantic.sites import Read


def misfit(analysis: Analysis, format: Format, actual: Type, read: Read | None) -> str | None:
    """Say what shows that a value is not of a format, in words that can follow its name."""
    if actual.values and all(map(format.refuses, actual.values)):
        return f"is {quote(actual.values[0])}"
    if actual.examples:
        wrong = next(filter(format.refuses, actual.examples), None)
        return wrong and f"is text such as {quote(wrong)}"  # A sample outweighs a name.
    name = f" {name_of(analysis, read)}" if read else ""
    other = next((each for each in format.other_names if name.endswith(f" {each}")), None)
    return other and f"is named for the {other}"


def name_of(analysis: Analysis, read: Read) -> str:
    """Return the words that say what a path reads. An event's own `id` is named by the event."""
    field = event_field(analysis, read)
    if field and field.name == "id" and len(field.events) == 1:
        return thing_named(*field.events[0].split(".")[:-1])
    return thing_named(*(read.fields if read.step else read.path.segments))
