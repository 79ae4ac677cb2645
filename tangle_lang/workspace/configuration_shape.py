"""The shape of `tangle-lang.toml`. `make generate` writes this module from the models."""

# ruff: noqa
# fmt: off

from tangle_lang.model.markers import Above, Length, Matches
from tangle_lang.schema.shape import Field, ModelInfo, Shape
from tangle_lang.workspace.patterns import GitIgnorePattern

_GITIGNOREPATTERN_1 = GitIgnorePattern()
_LENGTH_1 = Length(1)
_MATCHES_1 = Matches('^([^\\s.]+\\.\\S+|\\S*\\*\\S*)$', "a tool's path or a pattern", 'acme.ledger.*')
_MATCHES_2 = Matches('^https?://\\S+$', 'a URL or a pattern for one', 'https://deploy.example.com/*')
_ABOVE_1 = Above(0)

CONFIGURATION = ModelInfo('Configuration', 'The settings that the command, the API and the language server share.', noun='the configuration')
PAYLOAD = ModelInfo('Payload', 'Describes what a webhook or a provider delivers, or the inputs of a manual run.', noun='a payload')
OUTPUT = ModelInfo('Output', 'Gives a type to what a Hub tool returns.', noun='an output', one_of=('sample', 'schema',))
DECLARED_EFFECT = ModelInfo('DeclaredEffect', 'Says whether some tools, URLs or workflows read, write or are critical.', noun='an effect', one_of=('tool', 'url', 'workflow',))
REQUIREMENT = ModelInfo('Requirement', 'A rule that every workflow must keep. `explore` judges it.', noun='a requirement', one_of=('tool', 'url', 'kind', 'push', 'max-run-cost-usd',))

CONFIGURATION.add(
    Field('exclude', Shape(kind='array', item=Shape(kind='string', limits=(_GITIGNOREPATTERN_1,))), 'Patterns, as in `.gitignore`, for files to pass over.'),
    Field('rejudge-guards', Shape(kind='boolean'), "Judge each edge's guard again every round.", default=True),
    Field('typescript', Shape(kind='boolean'), 'Have `validate` check scripts with TypeScript.', default=False),
    Field('catalog', Shape(kind='string', limits=(_LENGTH_1,)), 'Where the Hub catalog is kept.'),
    Field('severity', Shape(kind='object', item=Shape(kind='string', values=('error', 'warning', 'hint', 'off',))), 'By code.'),
    Field('workflows', Shape(kind='object', item=Shape(kind='string', limits=(_LENGTH_1,))), 'The file of each workflow, by its id on the platform.'),
    Field('payloads', Shape(kind='array', item=Shape(kind='object', model=PAYLOAD)), 'Types for webhook bodies and provider events.'),
    Field('outputs', Shape(kind='array', item=Shape(kind='object', model=OUTPUT)), 'Types for what Hub tools return.'),
    Field('effects', Shape(kind='array', item=Shape(kind='object', model=DECLARED_EFFECT)), 'What tools, URLs and workflows do.'),
    Field('require', Shape(kind='array', item=Shape(kind='object', model=REQUIREMENT)), 'Rules that every workflow must keep.'),
)
PAYLOAD.add(
    Field('sample', Shape(kind='string', limits=(_LENGTH_1,)), 'A JSON file that shows every field.'),
    Field('schema', Shape(kind='string', limits=(_LENGTH_1,)), 'A JSON Schema file.'),
    Field('trigger', Shape(kind='string', limits=(_LENGTH_1,)), "`webhook`, `manual`, or a provider's name.", required=True),
    Field('event', Shape(kind='string', limits=(_LENGTH_1,)), 'One event of the provider. All, when left out.'),
    Field('files', Shape(kind='array', item=Shape(kind='string', limits=(_GITIGNOREPATTERN_1,))), 'Patterns for the workflows that it is for. All, when left out.'),
    Field('trusted', Shape(kind='boolean'), "Its sender is yours, so its fields are not outside text. `false` says that a webhook's callers may not choose a recipient or a repository."),
)
OUTPUT.add(
    Field('sample', Shape(kind='string', limits=(_LENGTH_1,)), 'A JSON file that shows every field.'),
    Field('schema', Shape(kind='string', limits=(_LENGTH_1,)), 'A JSON Schema file.'),
    Field('tool', Shape(kind='string', limits=(_LENGTH_1,)), "The tool's path, such as `github.pulls.get`.", required=True),
)
DECLARED_EFFECT.add(
    Field('tool', Shape(kind='string', limits=(_MATCHES_1,)), 'The paths of tools. `*` stands for any text.'),
    Field('url', Shape(kind='string', limits=(_MATCHES_2,)), "The URLs of `notify` and of a script's `fetch`. `*` stands for any text."),
    Field('workflow', Shape(kind='string', limits=(_LENGTH_1,)), 'The ids of workflows. `*` stands for any text.'),
    Field('kind', Shape(kind='string', values=('read', 'write', 'critical',)), '`critical` is for a write that is hard to undo, such as a payment or a deployment.', required=True),
)
REQUIREMENT.add(
    Field('name', Shape(kind='string', limits=(_LENGTH_1,)), 'What the rule demands, in your own words.', required=True),
    Field('tool', Shape(kind='string', limits=(_MATCHES_1,)), 'It is about calls of these tools. `*` stands for any text.'),
    Field('url', Shape(kind='string', limits=(_MATCHES_2,)), 'It is about posts to these URLs. `*` stands for any text.'),
    Field('kind', Shape(kind='string', values=('write', 'critical',)), 'It is about all writes, or the critical ones.'),
    Field('push', Shape(kind='boolean'), 'It is about agents that can push.'),
    Field('after', Shape(kind='string', values=('decision',)), "A person's answer must stand before each such call."),
    Field('never', Shape(kind='boolean'), 'No run may make such a call.'),
    Field('outside-text', Shape(kind='boolean'), 'With `false`, no outside text may reach it.'),
    Field('max-run-cost-usd', Shape(kind='number', limits=(_ABOVE_1,)), 'Each workflow that can spend has a `maxRunCostUsd` of at most this.'),
    Field('files', Shape(kind='array', item=Shape(kind='string', limits=(_GITIGNOREPATTERN_1,))), 'Patterns for the workflows that it is for. All, when left out.'),
    Field('except', Shape(kind='array', item=Shape(kind='string', limits=(_GITIGNOREPATTERN_1,))), 'Patterns for the workflows that it leaves out.'),
)

SHAPE = Shape(kind='object', model=CONFIGURATION)
