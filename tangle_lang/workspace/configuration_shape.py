"""The shape of `tangle-lang.toml`. `make generate` writes this module from the models."""

# ruff: noqa
# fmt: off

from tangle_lang.model.markers import Length
from tangle_lang.schema.shape import Field, ModelInfo, Shape
from tangle_lang.workspace.patterns import GitIgnorePattern

_GITIGNOREPATTERN_1 = GitIgnorePattern()
_LENGTH_1 = Length(1)

CONFIGURATION = ModelInfo('Configuration', 'The settings that the command, the API and the language server share.', noun='the configuration')
PAYLOAD = ModelInfo('Payload', 'Describes what a webhook or a provider delivers.', noun='a payload')
OUTPUT = ModelInfo('Output', 'Gives a type to what a Hub tool returns.', noun='an output', one_of=('sample', 'schema',))

CONFIGURATION.add(
    Field('exclude', Shape(kind='array', item=Shape(kind='string', limits=(_GITIGNOREPATTERN_1,))), 'Patterns, as in `.gitignore`, for files to pass over.'),
    Field('rejudge-guards', Shape(kind='boolean'), "Judge each edge's guard again every round.", default=True),
    Field('catalog', Shape(kind='string', limits=(_LENGTH_1,)), 'Where the Hub catalog is kept.'),
    Field('severity', Shape(kind='object', item=Shape(kind='string', values=('error', 'warning', 'hint', 'off',))), 'By code.'),
    Field('workflows', Shape(kind='object', item=Shape(kind='string', limits=(_LENGTH_1,))), 'The file of each workflow, by its id on the platform.'),
    Field('payloads', Shape(kind='array', item=Shape(kind='object', model=PAYLOAD)), 'Types for webhook bodies and provider events.'),
    Field('outputs', Shape(kind='array', item=Shape(kind='object', model=OUTPUT)), 'Types for what Hub tools return.'),
)
PAYLOAD.add(
    Field('sample', Shape(kind='string', limits=(_LENGTH_1,)), 'A JSON file that shows every field.'),
    Field('schema', Shape(kind='string', limits=(_LENGTH_1,)), 'A JSON Schema file.'),
    Field('trigger', Shape(kind='string', limits=(_LENGTH_1,)), "`webhook`, or a provider's name.", required=True),
    Field('event', Shape(kind='string', limits=(_LENGTH_1,)), 'One event of the provider. All, when left out.'),
    Field('files', Shape(kind='array', item=Shape(kind='string', limits=(_GITIGNOREPATTERN_1,))), 'Patterns for the workflows that it is for. All, when left out.'),
    Field('trusted', Shape(kind='boolean'), 'Its sender is yours, so its fields are not outside text.', default=False),
)
OUTPUT.add(
    Field('sample', Shape(kind='string', limits=(_LENGTH_1,)), 'A JSON file that shows every field.'),
    Field('schema', Shape(kind='string', limits=(_LENGTH_1,)), 'A JSON Schema file.'),
    Field('tool', Shape(kind='string', limits=(_LENGTH_1,)), "The tool's path, such as `github.pulls.get`.", required=True),
)

SHAPE = Shape(kind='object', model=CONFIGURATION)
