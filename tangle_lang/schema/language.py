"""The shape of a workflow. `make generate` writes this module from the models."""

# ruff: noqa
# fmt: off

from tangle_lang.model.cross_field import Never, at_least, equals, has, holds_scalars, inside, is_fixed, is_list, lacks, some_entry, unless
from tangle_lang.model.markers import Above, Between, Distinct, Entries, Lasts, Length, Matches, Role, SigningKeyId, Vocabulary
from tangle_lang.schema.shape import Field, ModelInfo, Shape

_NEVER_1 = Never('actions', unless(equals('connection', 'github')), message='only `connection: github` has sub-actions', help='check the spelling of `connection`, or remove `actions` and filter with `when`')
_NEVER_2 = Never(None, has('path'), lacks('op'), message='a comparison needs `op`', help='add `op: eq`, or another operator')
_NEVER_3 = Never('op', equals('op', 'eq', 'neq', 'gt', 'gte', 'lt', 'lte', 'in', 'contains'), lacks('value', 'all', 'any', 'not'), message='every operator but `exists` and `truthy` needs a `value`', help='add `value`')
_NEVER_4 = Never('value', equals('op', 'exists', 'truthy'), message='`exists` and `truthy` take no `value`', help='remove `value`; to test the opposite, wrap the comparison in `not`')
_NEVER_5 = Never('value', equals('op', 'in'), unless(is_list('value', 0)), message='`in` needs a list as its `value`', help='write `value: [a, b]`, or use `eq` or `contains`')
_NEVER_6 = Never('value', equals('op', 'in'), is_list('value', 101), message='`in` takes at most 100 values', help='split them between comparisons under `any`')
_NEVER_7 = Never('value', equals('op', 'in'), is_list('value', 0), unless(holds_scalars('value')), message='`in` takes only text, numbers, booleans and null', help='compare a list or a mapping with `eq`')
_NEVER_8 = Never('op', has('all', 'any', 'not'), lacks('path'), message='`op` belongs to a comparison, and cannot stand beside a combinator', help='move it into the comparison that it is meant for')
_NEVER_9 = Never('value', has('all', 'any', 'not'), lacks('path'), message='`value` belongs to a comparison, and cannot stand beside a combinator', help='move it into the comparison that it is meant for')
_NEVER_10 = Never('retry', has('decision', 'wait.timer', 'wait.event', 'workflow.run', 'parallel', 'foreach'), message='only leaf actions take `retry`', help='remove it; in a fan-out, put it on the actions inside')
_NEVER_11 = Never('onError', has('decision', 'parallel', 'foreach'), message='a decision or a fan-out takes no `onError`', help='remove it, and handle a failure in a step with `join: any_failed`')
_NEVER_12 = Never('onError', has('wait.timer', 'wait.event', 'workflow.run'), inside('onError', has('do')), message='a wait or a child workflow takes no fallback', help='write `onError: continue` or `onError: fail`')
_NEVER_13 = Never(None, lacks('profile', 'line'), unless(is_list('skills', 1)), message='an agent needs a role', help='add `profile` or `skills`')
_NEVER_14 = Never('model', inside('topology', has('fanout')), message='`model` and a `fanout` topology exclude each other', help='remove `model`')
_NEVER_15 = Never('maxRounds', at_least('maxRounds', 2), inside('topology', has('inference', 'single', 'fanout')), message='only a loop runs more than one round, and this topology is not one', help='remove `maxRounds`, or write `topology: { loop: {} }`')
_NEVER_16 = Never('maxRounds', at_least('maxRounds', 2), lacks('topology', 'source'), message='only a loop runs more than one round, and with no `source` this is not one', help='remove `maxRounds`, or add `topology: { loop: {} }`')
_NEVER_17 = Never('topology', inside('topology', has('loop')), lacks('maxRounds', 'source'), message='a loop needs `maxRounds`', help='add `maxRounds` of 2 or more, or write `topology: { single: {} }`')
_NEVER_18 = Never('maxRounds', equals('maxRounds', 1), inside('topology', has('loop')), message='a loop needs at least two rounds', help='raise `maxRounds`, or write `topology: { single: {} }`')
_NEVER_19 = Never('source', inside('topology', has('inference')), message='an `inference` step has no sandbox, so it takes no `source`', help='remove it, or write `topology: { single: {} }`')
_NEVER_20 = Never('skills', inside('topology', has('inference')), message='an `inference` step has no sandbox, so it takes no `skills`', help='remove it, or write `topology: { single: {} }`')
_NEVER_21 = Never('env', inside('topology', has('inference')), message='an `inference` step has no sandbox, so it takes no `env`', help='remove it, or write `topology: { single: {} }`')
_NEVER_22 = Never('connections', inside('topology', has('inference')), message='an `inference` step has no sandbox, so it takes no `connections`', help='remove it, or write `topology: { single: {} }`')
_NEVER_23 = Never('image', inside('topology', has('inference')), message='an `inference` step has no sandbox, so it takes no `image`', help='remove it, or write `topology: { single: {} }`')
_NEVER_24 = Never('size', inside('topology', has('inference')), message='an `inference` step has no sandbox, so it takes no `size`', help='remove it, or write `topology: { single: {} }`')
_NEVER_25 = Never('resources', inside('topology', has('inference')), message='an `inference` step has no sandbox, so it takes no `resources`', help='remove it, or write `topology: { single: {} }`')
_NEVER_26 = Never('fromSnapshot', inside('topology', has('inference')), message='an `inference` step has no sandbox, so it takes no `fromSnapshot`', help='remove it, or write `topology: { single: {} }`')
_NEVER_27 = Never('fromSandboxId', inside('topology', has('inference')), message='an `inference` step has no sandbox, so it takes no `fromSandboxId`', help='remove it, or write `topology: { single: {} }`')
_NEVER_28 = Never('resume', inside('topology', has('inference')), message='an `inference` step has no sandbox, so it takes no `resume`', help='remove it, or write `topology: { single: {} }`')
_NEVER_29 = Never('resources', has('size'), message='`size` and `resources` exclude each other', help='keep one of them')
_NEVER_30 = Never('fromSnapshot', equals('resume', True), message='`resume` and `fromSnapshot` exclude each other', help='keep `resume` for the latest snapshot, or `fromSnapshot` for a chosen one')
_NEVER_31 = Never('fromSnapshot', lacks('fromSandboxId'), message='`fromSnapshot` needs `fromSandboxId`', help='add the id of the sandbox that the snapshot was taken of')
_NEVER_32 = Never('fromSandboxId', lacks('fromSnapshot'), message='`fromSandboxId` needs `fromSnapshot`', help='add the snapshot to restore, or remove `fromSandboxId`')
_NEVER_33 = Never('egress', equals('execution', 'isolate'), message='an isolate has no network, so it takes no `egress`', help='remove `egress` or `execution`')
_NEVER_34 = Never('identity', equals('identity', 'app'), is_fixed('path'), unless(equals('path', 'github.pulls.get', 'github.pulls.list', 'github.pulls.listFiles', 'github.pulls.listReviews', 'github.pulls.listReviewComments', 'github.pulls.reviews.create', 'github.issues.createComment')), message='this tool cannot be called as the GitHub App', help='remove `identity`; the App may call only `github.pulls.get`, `github.pulls.list`, `github.pulls.listFiles`, `github.pulls.listReviews`, `github.pulls.listReviewComments`, `github.pulls.reviews.create` and `github.issues.createComment`')
_NEVER_35 = Never('identity', equals('identity', 'app'), equals('path', 'github.pulls.reviews.create'), inside('input', equals('event', 'APPROVE')), message='the GitHub App may not `APPROVE` a pull request', help='post `COMMENT` or `REQUEST_CHANGES`, or approve with `identity: user`', blames=('input', 'event',))
_NEVER_36 = Never('onTimeout', equals('onTimeout', 'default'), lacks('default'), message='`onTimeout: default` needs a `default`', help='add `default`, naming the safe option')
_NEVER_37 = Never('resolve', unless(some_entry('notify', has('handle'))), message='`resolve` needs a `notify` target with a `handle`', help='add `handle` to the target that posts the question')
_NEVER_38 = Never('provider', equals('provider', 'github'), message="a wait cannot take GitHub's events", help="start another workflow on the event, or have that one call this workflow's hook")
_LENGTH_1 = Length(1, 100)
_LENGTH_2 = Length(0, 1000)
_ENTRIES_1 = Entries(1, 10)
_ENTRIES_2 = Entries(1, 50)
_BETWEEN_1 = Between(1, 100)
_ABOVE_1 = Above(0, 10000)
_LENGTH_3 = Length(1)
_MATCHES_1 = Matches('^[\\w.-]+/[\\w.-]+$', '`owner/name`', 'acme/shop')
_VOCABULARY_1 = Vocabulary('operator', {'eq': 'Equals `value`. Nothing is coerced: `"1"` is not `1`.', 'neq': 'Is there, and differs from `value`.', 'gt': 'Is greater than `value`: two numbers or two strings.', 'gte': 'Is at least `value`: two numbers or two strings.', 'lt': 'Is less than `value`: two numbers or two strings.', 'lte': 'Is at most `value`: two numbers or two strings.', 'in': 'Equals one of the up to 100 scalars in `value`.', 'contains': 'Is text that holds `value`, or a list with it as an element.', 'exists': 'Is neither missing nor null. A path with `[]` needs at least one element.', 'truthy': 'Is not missing, null, `false`, `0`, `""` or `[]`. With `[]`, one such element will do.'}, {'equals': 'eq', 'equal': 'eq', '==': 'eq', '=': 'eq', '===': 'eq', 'is': 'eq', 'ne': 'neq', '!=': 'neq', '!==': 'neq', 'not_equals': 'neq', 'not_equal': 'neq', 'notequals': 'neq', 'noteq': 'neq', 'not_eq': 'neq', '>': 'gt', 'greater_than': 'gt', 'greaterthan': 'gt', '>=': 'gte', 'ge': 'gte', '<': 'lt', 'less_than': 'lt', 'lessthan': 'lt', '<=': 'lte', 'le': 'lte', 'includes': 'contains'}, is_closed=True, is_negatable=True)
_ENTRIES_3 = Entries(1)
_MATCHES_2 = Matches('^[A-Za-z][A-Za-z0-9_-]{0,63}$', 'a letter and up to 63 more letters, digits, `_` or `-`', 'first-draft')
_VOCABULARY_2 = Vocabulary('join', {'all': 'Runs when every edge is satisfied.', 'any': 'Runs on the first edge that is satisfied.', 'any_failed': 'Runs on the first step that fails, and absorbs that failure.', 'all_done': 'Runs when every edge has settled, and absorbs failures.'}, is_closed=True)
_LENGTH_4 = Length(1, 8192)
_ENTRIES_4 = Entries(0, 16)
_VOCABULARY_3 = Vocabulary('harness', {'claude-code': '', 'nanoclaw': '', 'codex': '', 'opencode': '', 'kimi-code': '', 'pi': '', 'prime': '', 'gemini': '', 'hermes': '', 'openclaw': '', 'amp': '', 'factory-droids': '', 'forge': '', 'cursor': '', 'acp': '', 'cli-base': '', 'grok': ''})
_BETWEEN_2 = Between(1, 10)
_ENTRIES_5 = Entries(0, 32)
_LASTS_1 = Lasts(1000, 3600000)
_BETWEEN_3 = Between(0)
_BETWEEN_4 = Between(1)
_ENTRIES_6 = Entries(2, 4)
_DISTINCT_1 = Distinct()
_MATCHES_3 = Matches('^((https://github\\.com/)?[\\w.-]+/[\\w.-]+/?|[\\s\\S]*\\$\\{[\\s\\S]*)$', '`owner/repo` or `https://github.com/owner/repo`', 'acme/shop')
_MATCHES_4 = Matches('^((lin_|ln_)\\S+|[\\s\\S]*\\$\\{[\\s\\S]*)$', "a line's id, `lin_…`", 'lin_support')
_LENGTH_5 = Length(1, 32768, 'byte')
_BETWEEN_5 = Between(1, 600000)
_MATCHES_5 = Matches('^(?!.*\\.(localhost|local|internal)$)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\\.){1,126}[a-z]([a-z0-9-]{0,61}[a-z0-9])?$', 'an exact public host name in lower case, with no scheme, wildcard, port or IP address', 'api.example.com')
_MATCHES_6 = Matches('^([^\\s.]+(\\.[^\\s.]+)+|[\\s\\S]*\\$\\{[\\s\\S]*)$', '`<provider>.<action>`', 'github.pulls.get')
_MATCHES_7 = Matches('^[hH][tT][tT][pP][sS]://[\\s\\S]+$', 'an `https://` URL', 'https://example.com/hook')
_SIGNINGKEYID_1 = SigningKeyId('^wns_\\S+$', "a key's id, `wns_…`", 'wns_billing')
_VOCABULARY_4 = Vocabulary('analyst kind', {'failure-mode': '', 'intent-divergence': '', 'knowledge-gap': '', 'knowledge-poisoning': '', 'improvement': ''})
_ENTRIES_7 = Entries(0, 8)
_LENGTH_6 = Length(1, 200)
_LENGTH_7 = Length(1, 64)
_ENTRIES_8 = Entries(2, 20)
_LASTS_2 = Lasts(1, 2592000000)
_ENTRIES_9 = Entries(0, 5)
_MATCHES_8 = Matches('^(?![\\s\\S]*\\$\\{)[\\s\\S]+$', 'a literal id, never an expression', 'U0123ABCDEF')
_ENTRIES_10 = Entries(1, 25)
_BETWEEN_6 = Between(1, 2592000)
_BETWEEN_7 = Between(1, 8)
_ENTRIES_11 = Entries(1, 16)
_BETWEEN_8 = Between(2, 5)
_BETWEEN_9 = Between(0, 30000)
_ENTRIES_12 = Entries(0, 50)

WORKFLOW = ModelInfo('Workflow', 'A Tangle workflow: triggers, and a graph of steps.', noun='a workflow', synonyms={'steps': 'do', 'jobs': 'do', 'trigger': 'on', 'triggers': 'on'})
TRIGGER = ModelInfo('Trigger', 'One way in which a run starts.', noun='a trigger', one_of=('provider_event', 'schedule', 'webhook',), refused={'push': 'write `provider_event: { connection: github, event: … }`', 'pull_request': 'write `provider_event: { connection: github, event: … }`', 'issues': 'write `provider_event: { connection: github, event: … }`', 'issue_comment': 'write `provider_event: { connection: github, event: … }`'})
PROVIDER_EVENT = ModelInfo('ProviderEvent', 'Starts a run when a connected provider delivers an event.', rules=(_NEVER_1,), synonyms={'provider': 'connection', 'types': 'actions', 'if': 'when'})
CONDITION_NODE = ModelInfo('ConditionNode', 'A comparison `{ path, op, value }`, or one of `all`, `any` and `not` over conditions.', noun='a condition', one_of=('path', 'all', 'any', 'not',), rules=(_NEVER_2, _NEVER_3, _NEVER_4, _NEVER_5, _NEVER_6, _NEVER_7, _NEVER_8, _NEVER_9,), synonyms={'and': 'all', 'or': 'any', 'operator': 'op'})
SCOPE_RULE = ModelInfo('ScopeRule', 'Which values of one dimension fire the trigger.')
SCHEDULE = ModelInfo('Schedule', 'Starts a run on a cron schedule. The run has no payload.', synonyms={'tz': 'timezone'})
WEBHOOK = ModelInfo('Webhook', "Starts a run when JSON is posted to the workflow's own hook. The body is `trigger`.")
STEP = ModelInfo('Step', 'One action, with its place in the graph and its control flow.', noun='a step', one_of=('agent.run', 'script.run', 'sandbox.spawn', 'sandbox.snapshot', 'integration.invoke', 'notify', 'trace.analyze', 'decision', 'wait.timer', 'wait.event', 'workflow.run', 'parallel', 'foreach', 'line.send',), rules=(_NEVER_10, _NEVER_11, _NEVER_12,), synonyms={'when': 'if', 'retries': 'retry', 'depends_on': 'needs', 'dependson': 'needs', 'name': 'id'})
AGENT_RUN = ModelInfo('AgentRun', 'Runs an agent on a prompt until it is done. It needs a role: `profile` or `skills`.', kind='agent.run', rules=(_NEVER_13, _NEVER_14, _NEVER_15, _NEVER_16, _NEVER_17, _NEVER_18, _NEVER_19, _NEVER_20, _NEVER_21, _NEVER_22, _NEVER_23, _NEVER_24, _NEVER_25, _NEVER_26, _NEVER_27, _NEVER_28, _NEVER_29, _NEVER_30, _NEVER_31, _NEVER_32,), synonyms={'role': 'profile', 'agent': 'profile', 'timeoutms': 'timeout', 'timeout-minutes': 'timeout'})
RESOURCES = ModelInfo('Resources', "A sandbox's size in raw figures.")
PROFILE = ModelInfo('Profile', 'A role for the agent, written in place.', refused={'mcp': "grant Hub access with the action's own `connections`", 'hooks': "grant Hub access with the action's own `connections`", 'connections': "grant Hub access with the action's own `connections`"})
PROFILE_PROMPT = ModelInfo('ProfilePrompt', "The agent's standing instructions.", synonyms={'system': 'systemPrompt'})
PROFILE_MODEL = ModelInfo('ProfileModel', 'Which models the agent uses, and how much they may write.')
SUBAGENT = ModelInfo('Subagent', 'An agent that this one may hand work to.')
PROFILE_RESOURCES = ModelInfo('ProfileResources', 'What is put into the sandbox before the agent starts.')
MODE = ModelInfo('Mode', 'A named way for the agent to work.')
CONFIDENTIAL = ModelInfo('Confidential', 'Runs the agent in a trusted execution environment.')
TOPOLOGY = ModelInfo('Topology', 'How the agent runs. Left out, it is a loop if there is a `source`, else one pass.', one_of=('inference', 'single', 'loop', 'fanout',))
NO_SETTINGS = ModelInfo('NoSettings', 'It has no settings: write `{}`.')
FANOUT = ModelInfo('Fanout', 'Gives the same role and prompt to several models at once.')
REPOSITORY_SOURCE = ModelInfo('RepositorySource', 'A repository to clone into the sandbox.')
OBJECTS = ModelInfo('Objects', 'Stored objects that the agent may use. Only the worker has them.')
HTTP = ModelInfo('Http', 'Web access for the agent. Only the worker has it.')
AGENT_LINE = ModelInfo('AgentLine', 'A member of a Hub line for the agent to text with. It stands in for the role.')
SCRIPT_RUN = ModelInfo('ScriptRun', "Runs a TypeScript module in a fresh sandbox. What it returns is the step's output.", kind='script.run', rules=(_NEVER_33,), synonyms={'code': 'source', 'script': 'source', 'with': 'input'})
EGRESS = ModelInfo('Egress', "Hosts that the script may reach besides the platform's default ones.")
SANDBOX_SPAWN = ModelInfo('SandboxSpawn', 'Provisions a sandbox and gives its id. It runs no agent.', kind='sandbox.spawn', rules=(_NEVER_29, _NEVER_30, _NEVER_31, _NEVER_32,), synonyms={'image': 'template'})
SANDBOX_SNAPSHOT = ModelInfo('SandboxSnapshot', "Saves a sandbox's disk under the id of the step that made it, for that step's `resume`.", kind='sandbox.snapshot')
INTEGRATION_INVOKE = ModelInfo('IntegrationInvoke', "Calls a Hub tool of a connected provider. Its output is the provider's own response.", kind='integration.invoke', rules=(_NEVER_34, _NEVER_35,), synonyms={'with': 'input', 'tool': 'path', 'uses': 'path'})
NOTIFY = ModelInfo('Notify', 'Sends a signed HTTPS POST. Any status but 2xx fails the step.', kind='notify', synonyms={'body': 'payload'})
TRACE_ANALYZE = ModelInfo('TraceAnalyze', "Has the platform's analyst read an agent's trace.", kind='trace.analyze')
DECISION = ModelInfo('Decision', 'Parks the run until a person picks an option.', kind='decision', rules=(_NEVER_36, _NEVER_37,), synonyms={'choices': 'options', 'question': 'title'})
ANNOUNCEMENT = ModelInfo('Announcement', 'A Hub tool call that posts the question.', noun='a `notify` target')
RESOLVE = ModelInfo('Resolve', 'Lets an approver answer in the channel where the question was posted.')
ANSWER = ModelInfo('Answer', 'How an event is turned into a choice.')
LINE = ModelInfo('Line', 'Texts the question from a Hub line to one member.')
WAIT_TIMER = ModelInfo('WaitTimer', 'Parks the run for a fixed time.', kind='wait.timer')
WAIT_EVENT = ModelInfo('WaitEvent', "Parks the run until a matching delivery arrives. Its payload is the step's output.", kind='wait.event')
EVENT_SOURCE = ModelInfo('EventSource', "A provider's event to wait for, in place of the workflow's own hook.", rules=(_NEVER_38,))
WORKFLOW_RUN = ModelInfo('WorkflowRun', 'Starts another workflow and parks until it ends.', kind='workflow.run', synonyms={'with': 'input', 'id': 'workflow'})
PARALLEL = ModelInfo('Parallel', 'Runs leaf actions side by side. It fails only when all of them fail.', kind='parallel')
BRANCH = ModelInfo('Branch', 'One leaf action inside a fan-out.', noun='a nested action', one_of=('agent.run', 'script.run', 'sandbox.spawn', 'sandbox.snapshot', 'integration.invoke', 'notify', 'trace.analyze',), refused={'decision': 'only leaf actions can be nested, so make it a step of its own', 'wait.timer': 'only leaf actions can be nested, so make it a step of its own', 'wait.event': 'only leaf actions can be nested, so make it a step of its own', 'workflow.run': 'only leaf actions can be nested, so make it a step of its own', 'parallel': 'only leaf actions can be nested, so make it a step of its own', 'foreach': 'only leaf actions can be nested, so make it a step of its own', 'line.send': 'only leaf actions can be nested, so make it a step of its own', 'id': 'only a top-level step is part of the graph', 'needs': 'only a top-level step is part of the graph', 'join': 'only a top-level step is part of the graph'}, synonyms={'when': 'if', 'retries': 'retry', 'depends_on': 'needs', 'dependson': 'needs', 'name': 'id'})
RETRY = ModelInfo('Retry', 'Tries a failed leaf action again, side effects and all.', synonyms={'attempts': 'maxAttempts', 'max': 'maxAttempts'})
RECOVERY = ModelInfo('Recovery', 'Runs a fallback. If that succeeds, the run goes on.')
FALLBACK = ModelInfo('Fallback', 'One leaf action.', noun='a fallback', one_of=('agent.run', 'script.run', 'sandbox.spawn', 'sandbox.snapshot', 'integration.invoke', 'notify', 'trace.analyze',), refused={'decision': 'only leaf actions can be nested, so make it a step of its own', 'wait.timer': 'only leaf actions can be nested, so make it a step of its own', 'wait.event': 'only leaf actions can be nested, so make it a step of its own', 'workflow.run': 'only leaf actions can be nested, so make it a step of its own', 'parallel': 'only leaf actions can be nested, so make it a step of its own', 'foreach': 'only leaf actions can be nested, so make it a step of its own', 'line.send': 'only leaf actions can be nested, so make it a step of its own', 'id': 'only a top-level step is part of the graph', 'needs': 'only a top-level step is part of the graph', 'join': 'only a top-level step is part of the graph', 'if': 'a fallback is a bare action that runs once', 'retry': 'a fallback is a bare action that runs once', 'onError': 'a fallback is a bare action that runs once'})
FOREACH = ModelInfo('Foreach', 'Runs one leaf action for each element of a list. It fails only when all of them fail.', kind='foreach')
LINE_SEND = ModelInfo('LineSend', 'Sends a text from a Hub line. The platform does not document its keys.', kind='line.send', is_open=True)
GUARDED_EDGE = ModelInfo('GuardedEdge', 'A dependency that counts only if its guard holds when that step completes.', noun='a guarded edge', synonyms={'if': 'when', 'step': 'id'})

WORKFLOW.add(
    Field('name', Shape(kind='string', limits=(_LENGTH_1,)), "The workflow's name.", required=True),
    Field('description', Shape(kind='string', limits=(_LENGTH_2,)), 'What it does.'),
    Field('enabled', Shape(kind='boolean'), '`false` parks every trigger.', default=True),
    Field('on', Shape(options={'object': Shape(kind='object', model=TRIGGER), 'array': Shape(kind='array', item=Shape(kind='object', model=TRIGGER), limits=(_ENTRIES_1,))}), 'One trigger, or a list of which any may start a run.', required=True),
    Field('do', Shape(kind='array', item=Shape(kind='object', model=STEP), limits=(_ENTRIES_2,)), 'The steps.', required=True),
    Field('maxNodeVisits', Shape(kind='number', is_integer=True, limits=(_BETWEEN_1,)), 'How often a loop may visit one step, skipped visits included.', default=25),
    Field('maxRunCostUsd', Shape(kind='number', limits=(_ABOVE_1,)), 'Fails a run before its next billable step, once it has spent this many dollars.'),
)
TRIGGER.add(
    Field('provider_event', Shape(kind='object', model=PROVIDER_EVENT), 'Starts a run when a connected provider delivers an event.'),
    Field('schedule', Shape(kind='object', model=SCHEDULE), 'Starts a run on a cron schedule. The run has no payload.'),
    Field('webhook', Shape(kind='object', model=WEBHOOK), "Starts a run when JSON is posted to the workflow's own hook. The body is `trigger`."),
)
PROVIDER_EVENT.add(
    Field('enabled', Shape(kind='boolean'), '`false` switches this entry off; the others still fire.', default=True),
    Field('connection', Shape(kind='string', limits=(_LENGTH_3,), role=Role.PROVIDER), 'A provider that you have connected on the Hub.', required=True),
    Field('event', Shape(kind='string', limits=(_LENGTH_3,), role=Role.EVENT), "The event's id, exactly as the provider's catalog spells it.", required=True),
    Field('actions', Shape(kind='array', item=Shape(kind='string', limits=(_LENGTH_3,), role=Role.SUB_ACTION)), "GitHub's sub-actions to fire on, each a trigger row of its own. All, when left out."),
    Field('repo', Shape(kind='string', limits=(_MATCHES_1,)), 'The one repository to fire on. All, when left out.'),
    Field('when', Shape(kind='object', model=CONDITION_NODE, role=Role.CONDITION), 'Fires only if this holds. It reads `trigger.payload` alone.'),
    Field('scope', Shape(kind='object', item=Shape(kind='object', model=SCOPE_RULE)), 'Narrows deliveries by `repository` or `channel`. Each must allow one.'),
)
CONDITION_NODE.add(
    Field('path', Shape(kind='string', role=Role.PATH), 'What to read, as a bare path with no `${…}`.'),
    Field('op', Shape(kind='string', limits=(_LENGTH_3,), vocabulary=_VOCABULARY_1), 'How to compare.'),
    Field('value', Shape(), 'What to compare with. `exists` and `truthy` take none.'),
    Field('all', Shape(kind='array', item=Shape(kind='object', model=CONDITION_NODE), limits=(_ENTRIES_3,)), 'Holds when every one of these holds.'),
    Field('any', Shape(kind='array', item=Shape(kind='object', model=CONDITION_NODE), limits=(_ENTRIES_3,)), 'Holds when at least one of these holds.'),
    Field('not', Shape(kind='object', model=CONDITION_NODE), 'Holds when this one does not.'),
)
SCOPE_RULE.add(
    Field('default', Shape(kind='string', values=('include', 'exclude',)), 'What happens to a value not listed.', required=True),
    Field('except', Shape(kind='array', item=Shape(kind='string')), 'The values that get the opposite.'),
)
SCHEDULE.add(
    Field('enabled', Shape(kind='boolean'), '`false` switches this entry off; the others still fire.', default=True),
    Field('cron', Shape(kind='string', role=Role.CRON), 'Minute, hour, day of month, month and day of week.', required=True),
    Field('timezone', Shape(kind='string', role=Role.TIME_ZONE), 'An IANA zone, such as `Europe/Madrid`.', required=True),
    Field('until', Shape(kind='string'), 'An RFC 3339 time with an offset. Nothing fires at or after it.'),
)
WEBHOOK.add(
    Field('enabled', Shape(kind='boolean'), '`false` switches this entry off; the others still fire.', default=True),
)
STEP.add(
    Field('agent.run', Shape(kind='object', model=AGENT_RUN), 'Runs an agent on a prompt until it is done. It needs a role: `profile` or `skills`.'),
    Field('script.run', Shape(kind='object', model=SCRIPT_RUN), "Runs a TypeScript module in a fresh sandbox. What it returns is the step's output."),
    Field('sandbox.spawn', Shape(kind='object', model=SANDBOX_SPAWN), 'Provisions a sandbox and gives its id. It runs no agent.'),
    Field('sandbox.snapshot', Shape(kind='object', model=SANDBOX_SNAPSHOT), "Saves a sandbox's disk under the id of the step that made it, for that step's `resume`."),
    Field('integration.invoke', Shape(kind='object', model=INTEGRATION_INVOKE), "Calls a Hub tool of a connected provider. Its output is the provider's own response."),
    Field('notify', Shape(kind='object', model=NOTIFY), 'Sends a signed HTTPS POST. Any status but 2xx fails the step.'),
    Field('trace.analyze', Shape(kind='object', model=TRACE_ANALYZE), "Has the platform's analyst read an agent's trace."),
    Field('decision', Shape(kind='object', model=DECISION), 'Parks the run until a person picks an option.'),
    Field('wait.timer', Shape(kind='object', model=WAIT_TIMER), 'Parks the run for a fixed time.'),
    Field('wait.event', Shape(kind='object', model=WAIT_EVENT), "Parks the run until a matching delivery arrives. Its payload is the step's output."),
    Field('workflow.run', Shape(kind='object', model=WORKFLOW_RUN), 'Starts another workflow and parks until it ends.'),
    Field('parallel', Shape(kind='object', model=PARALLEL), 'Runs leaf actions side by side. It fails only when all of them fail.'),
    Field('foreach', Shape(kind='object', model=FOREACH), 'Runs one leaf action for each element of a list. It fails only when all of them fail.'),
    Field('line.send', Shape(kind='object', model=LINE_SEND), 'Sends a text from a Hub line. The platform does not document its keys.'),
    Field('if', Shape(kind='object', model=CONDITION_NODE, role=Role.CONDITION), 'Skips the action unless this holds. It reads the steps that must run before it.'),
    Field('retry', Shape(kind='object', model=RETRY), 'Tries a failed leaf action again, side effects and all.'),
    Field('onError', Shape(options={'string': Shape(kind='string', values=('fail', 'continue',)), 'object': Shape(kind='object', model=RECOVERY)}), 'After the last try: fail, go on, or run a fallback.', default='fail'),
    Field('id', Shape(kind='string', limits=(_MATCHES_2,), role=Role.STEP_ID), 'Its name; `step-N` by position, from 1.'),
    Field('needs', Shape(kind='array', item=Shape(options={'string': Shape(kind='string', limits=(_LENGTH_3,), role=Role.STEP_REFERENCE), 'object': Shape(kind='object', model=GUARDED_EDGE)})), 'The steps that it waits for. Left out, the one above it; `[]` starts it at once.'),
    Field('join', Shape(kind='string', limits=(_LENGTH_3,), vocabulary=_VOCABULARY_2), 'Which outcomes of `needs` release it.', default='all'),
)
AGENT_RUN.add(
    Field('connections', Shape(kind='array', item=Shape(kind='string', limits=(_LENGTH_3,), role=Role.PROVIDER)), 'Providers, or connection ids, that the sandbox may reach through the Hub.'),
    Field('size', Shape(kind='string', values=('nano', 'small', 'medium', 'large',)), 'A named size for the sandbox.'),
    Field('resources', Shape(kind='object', model=RESOURCES), "A sandbox's size in raw figures."),
    Field('resume', Shape(kind='boolean'), "Restore the last snapshot recorded under this step's id."),
    Field('fromSnapshot', Shape(kind='string', limits=(_LENGTH_3,)), 'A snapshot to restore. Needs `fromSandboxId`.'),
    Field('fromSandboxId', Shape(kind='string', limits=(_LENGTH_3,)), 'The sandbox that `fromSnapshot` was taken of.'),
    Field('prompt', Shape(kind='string', limits=(_LENGTH_4,)), 'The task.', required=True),
    Field('profile', Shape(options={'string': Shape(kind='string', limits=(_LENGTH_3,)), 'object': Shape(kind='object', model=PROFILE)}), 'The role: a built-in or catalog id, or a profile.'),
    Field('skills', Shape(kind='array', item=Shape(kind='string', limits=(_LENGTH_3,)), limits=(_ENTRIES_4,)), 'Ids of catalog skills.'),
    Field('model', Shape(kind='string', limits=(_LENGTH_3,)), 'A router slug, `provider/model`. A wrong one fails only at run time.'),
    Field('harness', Shape(kind='string', limits=(_LENGTH_3,), vocabulary=_VOCABULARY_3), 'The coding harness.', default='opencode'),
    Field('image', Shape(kind='string', limits=(_LENGTH_3,)), "The sandbox's image."),
    Field('topology', Shape(kind='object', model=TOPOLOGY), 'How the agent runs. Left out, it is a loop if there is a `source`, else one pass.'),
    Field('maxRounds', Shape(kind='number', is_integer=True, limits=(_BETWEEN_2,)), 'The budget of a loop topology.'),
    Field('source', Shape(kind='object', model=REPOSITORY_SOURCE), 'A repository to clone into the sandbox.'),
    Field('env', Shape(kind='object', item=Shape(kind='string'), limits=(_ENTRIES_5,)), 'Environment variables.'),
    Field('timeout', Shape(options={'number': Shape(kind='number', is_integer=True, limits=(_LASTS_1,), role=Role.DURATION), 'string': Shape(kind='string', limits=(_LASTS_1,), role=Role.DURATION)}, limits=(_LASTS_1,), role=Role.DURATION), 'The time for each attempt. A bare number is milliseconds.', default='10m'),
    Field('placement', Shape(kind='string', values=('auto', 'inference', 'worker', 'sandbox',)), 'Where it runs. Left out, in a sandbox, unless the topology is `inference`.'),
    Field('ask', Shape(kind='boolean'), 'Whether the agent may ask questions.'),
    Field('objects', Shape(kind='object', model=OBJECTS), 'Stored objects that the agent may use. Only the worker has them.'),
    Field('http', Shape(kind='object', model=HTTP), 'Web access for the agent. Only the worker has it.'),
    Field('line', Shape(kind='object', model=AGENT_LINE), 'A member of a Hub line for the agent to text with. It stands in for the role.'),
)
RESOURCES.add(
    Field('cpuCores', Shape(kind='number', limits=(_BETWEEN_3,)), 'Processor cores.'),
    Field('memoryMB', Shape(kind='number', limits=(_BETWEEN_3,)), 'Memory in MB.'),
    Field('diskGB', Shape(kind='number', limits=(_BETWEEN_3,)), 'Disk in GB.'),
)
PROFILE.add(
    Field('name', Shape(kind='string'), "The role's name."),
    Field('description', Shape(kind='string'), 'What the role is for.'),
    Field('version', Shape(kind='string'), "The role's version."),
    Field('tags', Shape(kind='array', item=Shape(kind='string')), 'Labels.'),
    Field('prompt', Shape(kind='object', model=PROFILE_PROMPT), "The agent's standing instructions."),
    Field('model', Shape(kind='object', model=PROFILE_MODEL), 'Which models the agent uses, and how much they may write.'),
    Field('harness', Shape(kind='string', limits=(_LENGTH_3,), vocabulary=_VOCABULARY_3), 'The coding harness.'),
    Field('permissions', Shape(kind='object', item=Shape(options={'string': Shape(kind='string', values=('allow', 'deny', 'ask',)), 'object': Shape(kind='object', item=Shape(kind='string', values=('allow', 'deny', 'ask',)))})), '`allow`, `deny` or `ask` for each name.'),
    Field('tools', Shape(kind='object', item=Shape(kind='boolean')), 'Switches tools on or off by name.'),
    Field('subagents', Shape(kind='object', item=Shape(kind='object', model=SUBAGENT)), 'Agents to hand work to, by name.'),
    Field('resources', Shape(kind='object', model=PROFILE_RESOURCES), 'What is put into the sandbox before the agent starts.'),
    Field('modes', Shape(kind='object', item=Shape(kind='object', model=MODE)), 'Ways of working, by name.'),
    Field('confidential', Shape(kind='object', model=CONFIDENTIAL), 'Runs the agent in a trusted execution environment.'),
    Field('metadata', Shape(kind='object'), 'Free-form data.'),
    Field('extensions', Shape(kind='object'), 'Settings for particular harnesses.'),
)
PROFILE_PROMPT.add(
    Field('systemPrompt', Shape(kind='string'), "Replaces the harness's system prompt."),
    Field('appendSystemPrompt', Shape(kind='string'), "Is added to the harness's system prompt."),
    Field('instructions', Shape(kind='array', item=Shape(kind='string')), 'Further instructions, one an entry.'),
)
PROFILE_MODEL.add(
    Field('default', Shape(kind='string'), 'The main model.'),
    Field('small', Shape(kind='string'), 'The model for light work.'),
    Field('provider', Shape(kind='string'), 'The provider that serves them.'),
    Field('reasoningEffort', Shape(kind='string', values=('none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'ultracode',)), 'How hard the model thinks.'),
    Field('maxVisibleOutputTokens', Shape(kind='number', is_integer=True, limits=(_BETWEEN_4,)), "The cap on the answer's tokens."),
    Field('maxReasoningTokens', Shape(kind='number', is_integer=True, limits=(_BETWEEN_3,)), 'The cap on reasoning tokens.'),
    Field('maxTotalOutputTokens', Shape(kind='number', is_integer=True, limits=(_BETWEEN_4,)), 'The cap on both together.'),
    Field('metadata', Shape(kind='object'), 'Free-form data.'),
)
SUBAGENT.add(
    Field('description', Shape(kind='string'), 'What it is for.'),
    Field('prompt', Shape(kind='string'), 'Its instructions.'),
    Field('model', Shape(kind='string'), 'Its model.'),
    Field('tools', Shape(kind='object', item=Shape(kind='boolean')), 'Switches tools on or off by name.'),
    Field('permissions', Shape(kind='object', item=Shape(options={'string': Shape(kind='string', values=('allow', 'deny', 'ask',)), 'object': Shape(kind='object', item=Shape(kind='string', values=('allow', 'deny', 'ask',)))})), '`allow`, `deny` or `ask` for each name.'),
    Field('metadata', Shape(kind='object'), 'Free-form data.'),
    Field('maxSteps', Shape(kind='number', is_integer=True, limits=(_BETWEEN_4,)), 'The most steps that it may take.'),
)
PROFILE_RESOURCES.add(
    Field('files', Shape(), 'Files.'),
    Field('tools', Shape(), 'Tool definitions.'),
    Field('skills', Shape(), 'Skill packages.'),
    Field('agents', Shape(), 'Agent definitions.'),
    Field('commands', Shape(), 'Command definitions.'),
    Field('instructions', Shape(), 'An instructions file.'),
    Field('failOnError', Shape(kind='boolean'), 'Whether a resource that cannot be fetched fails the step.'),
)
MODE.add(
    Field('description', Shape(kind='string'), 'What it is for.'),
    Field('prompt', Shape(kind='string'), 'Its instructions.'),
    Field('model', Shape(kind='string'), 'Its model.'),
    Field('tools', Shape(kind='object', item=Shape(kind='boolean')), 'Switches tools on or off by name.'),
    Field('permissions', Shape(kind='object', item=Shape(options={'string': Shape(kind='string', values=('allow', 'deny', 'ask',)), 'object': Shape(kind='object', item=Shape(kind='string', values=('allow', 'deny', 'ask',)))})), '`allow`, `deny` or `ask` for each name.'),
    Field('metadata', Shape(kind='object'), 'Free-form data.'),
)
CONFIDENTIAL.add(
    Field('tee', Shape(), 'The kind of environment.'),
    Field('attestationNonce', Shape(), 'A nonce for the attestation.'),
    Field('sealed', Shape(), 'Whether storage is sealed.'),
    Field('attestationRefresh', Shape(), 'Whether the attestation is renewed.'),
)
TOPOLOGY.add(
    Field('inference', Shape(kind='object', model=NO_SETTINGS), 'One model call and no sandbox: for pure text work.'),
    Field('single', Shape(kind='object', model=NO_SETTINGS), 'One pass in a sandbox.'),
    Field('loop', Shape(kind='object', model=NO_SETTINGS), 'Repeats, up to `maxRounds`, until the agent says that it is done.'),
    Field('fanout', Shape(kind='object', model=FANOUT), 'Gives the same role and prompt to several models at once.'),
)
FANOUT.add(
    Field('models', Shape(kind='array', item=Shape(kind='string', limits=(_LENGTH_3,)), limits=(_ENTRIES_6, _DISTINCT_1,)), "Router slugs. The step's output lists their answers as `models`.", required=True),
)
REPOSITORY_SOURCE.add(
    Field('repo', Shape(kind='string', limits=(_MATCHES_3,)), 'The repository on GitHub.', required=True),
    Field('pr', Shape(options={'number': Shape(kind='number', is_integer=True, limits=(_BETWEEN_4,)), 'string': Shape(kind='string', limits=(_LENGTH_3,))}), 'A pull request to check out, detached.'),
    Field('ref', Shape(kind='string', limits=(_LENGTH_3,)), 'A branch, tag or commit to check out.'),
    Field('push', Shape(kind='boolean'), 'Gives the agent a token that can write to the repository.'),
)
OBJECTS.add(
    Field('prefixes', Shape(kind='array', item=Shape(kind='string', limits=(_LENGTH_3,))), 'The key prefixes.', required=True),
    Field('mode', Shape(kind='string', values=('read', 'readwrite',)), 'The kind of access.'),
)
HTTP.add(
    Field('hosts', Shape(kind='array', item=Shape(kind='string', limits=(_LENGTH_3,))), 'The hosts that it may call.', required=True),
)
AGENT_LINE.add(
    Field('id', Shape(kind='string', limits=(_MATCHES_4,)), 'A line that you own.', required=True),
    Field('member', Shape(kind='string', limits=(_LENGTH_3,)), "The member's address or Hub id. Quote a phone number.", required=True),
    Field('purpose', Shape(kind='string'), 'What the conversation is for.'),
    Field('timezone', Shape(kind='string'), "The member's IANA time zone."),
)
SCRIPT_RUN.add(
    Field('source', Shape(kind='string', limits=(_LENGTH_5,)), 'A module that exports a default or `run` function. `${…}` in it is expanded first.', required=True),
    Field('input', Shape(), "The function's one argument. Each `${…}` arrives as text."),
    Field('timeoutMs', Shape(kind='number', is_integer=True, limits=(_BETWEEN_5,)), 'Milliseconds to finish in.', default=120000),
    Field('connections', Shape(kind='array', item=Shape(kind='string', limits=(_LENGTH_3,), role=Role.PROVIDER)), 'Providers, or connection ids, that the sandbox may reach through the Hub.'),
    Field('egress', Shape(kind='object', model=EGRESS), "Hosts that the script may reach besides the platform's default ones."),
    Field('execution', Shape(kind='string', values=('isolate',)), 'The platform no longer offers `isolate`.'),
)
EGRESS.add(
    Field('allowDomains', Shape(kind='array', item=Shape(kind='string', limits=(_MATCHES_5,), role=Role.LITERAL), limits=(_ENTRIES_4,)), 'Exact host names.', required=True),
)
SANDBOX_SPAWN.add(
    Field('connections', Shape(kind='array', item=Shape(kind='string', limits=(_LENGTH_3,), role=Role.PROVIDER)), 'Providers, or connection ids, that the sandbox may reach through the Hub.'),
    Field('size', Shape(kind='string', values=('nano', 'small', 'medium', 'large',)), 'A named size for the sandbox.'),
    Field('resources', Shape(kind='object', model=RESOURCES), "A sandbox's size in raw figures."),
    Field('resume', Shape(kind='boolean'), "Restore the last snapshot recorded under this step's id."),
    Field('fromSnapshot', Shape(kind='string', limits=(_LENGTH_3,)), 'A snapshot to restore. Needs `fromSandboxId`.'),
    Field('fromSandboxId', Shape(kind='string', limits=(_LENGTH_3,)), 'The sandbox that `fromSnapshot` was taken of.'),
    Field('template', Shape(kind='string', limits=(_LENGTH_3,)), "The sandbox's image, such as `node-22`.", required=True),
    Field('prompt', Shape(kind='string'), 'A description. It is never run.'),
    Field('env', Shape(kind='object', item=Shape(kind='string')), 'Environment variables.'),
)
SANDBOX_SNAPSHOT.add(
    Field('sandbox', Shape(kind='string', limits=(_LENGTH_3,)), 'The sandbox, as `${steps.<id>.sandboxId}`.', required=True),
)
INTEGRATION_INVOKE.add(
    Field('path', Shape(kind='string', limits=(_MATCHES_6,), role=Role.TOOL), 'The tool, such as `github.issues.createComment`.', required=True),
    Field('identity', Shape(kind='string', values=('user', 'app',)), 'Who acts: the owner, or the GitHub App.', default='user'),
    Field('input', Shape(kind='object'), "The tool's input."),
)
NOTIFY.add(
    Field('url', Shape(kind='string', limits=(_MATCHES_7,)), 'A public URL. Its host may not hold `${…}`.', required=True),
    Field('secret', Shape(kind='string', limits=(_SIGNINGKEYID_1,), role=Role.LITERAL), 'The id of the signing key that was minted for this URL.'),
    Field('payload', Shape(kind='object'), "What the receiver gets as the body's `payload`."),
)
TRACE_ANALYZE.add(
    Field('trace', Shape(kind='string', limits=(_LENGTH_3,)), 'The trace, as `${steps.<id>.traceRef.stepsPath}`.', required=True),
    Field('kinds', Shape(kind='array', item=Shape(kind='string', limits=(_LENGTH_3,), vocabulary=_VOCABULARY_4), limits=(_ENTRIES_7,)), 'The analysts to run.', default=['failure-mode']),
    Field('model', Shape(kind='string', limits=(_LENGTH_3,)), 'Another model for the analyst.'),
)
DECISION.add(
    Field('title', Shape(kind='string', limits=(_LENGTH_6,)), 'The question.', required=True),
    Field('options', Shape(kind='array', item=Shape(kind='string', limits=(_LENGTH_7,)), limits=(_ENTRIES_8,)), 'The choices.', required=True),
    Field('prompt', Shape(kind='string'), 'Context for whoever answers.'),
    Field('timeout', Shape(options={'number': Shape(kind='number', is_integer=True, limits=(_LASTS_2,), role=Role.DURATION), 'string': Shape(kind='string', limits=(_LASTS_2,), role=Role.DURATION)}, limits=(_LASTS_2,), role=Role.DURATION), 'When `onTimeout` applies. A bare number is milliseconds.'),
    Field('onTimeout', Shape(kind='string', values=('wait', 'fail', 'default',)), 'At the timeout: go on waiting, fail the run, or take `default`.', default='wait'),
    Field('default', Shape(kind='string', role=Role.OPTION), 'The option that `onTimeout: default` takes.'),
    Field('notify', Shape(kind='array', item=Shape(kind='object', model=ANNOUNCEMENT), limits=(_ENTRIES_9,)), 'Where to post it.'),
    Field('resolve', Shape(kind='object', model=RESOLVE), 'Lets an approver answer in the channel where the question was posted.'),
    Field('line', Shape(kind='object', model=LINE), 'Texts the question from a Hub line to one member.'),
)
ANNOUNCEMENT.add(
    Field('path', Shape(kind='string', limits=(_MATCHES_6,), role=Role.TOOL), 'The tool, such as `slack.post_message`.', required=True),
    Field('input', Shape(kind='object'), "The tool's input. It may read `${decision.title}`."),
    Field('handle', Shape(kind='object'), 'The fields that identify the post, as `ts` or `${result.ts}`.'),
)
RESOLVE.add(
    Field('provider', Shape(kind='string', limits=(_LENGTH_3,), role=Role.PROVIDER), 'The provider that delivers the answer.', required=True),
    Field('event', Shape(kind='string', limits=(_LENGTH_3,), role=Role.EVENT), 'The event that carries it.', required=True),
    Field('match', Shape(kind='object', model=CONDITION_NODE, role=Role.CONDITION), 'Ties the event to `${trigger.transport.handle.…}`.', required=True),
    Field('answer', Shape(kind='object', model=ANSWER), 'How an event is turned into a choice.', required=True),
    Field('actor', Shape(kind='string', role=Role.PATH), "Where the responder's id is in the event.", required=True),
    Field('approvers', Shape(kind='array', item=Shape(kind='string', limits=(_MATCHES_8,), role=Role.LITERAL), limits=(_ENTRIES_10,)), 'The ids that may answer.', required=True),
)
ANSWER.add(
    Field('from', Shape(kind='string', role=Role.PATH), 'Where the answer is in the event.', required=True),
    Field('map', Shape(kind='object', item=Shape(kind='string', role=Role.OPTION)), 'The option that each answer stands for.'),
)
LINE.add(
    Field('id', Shape(kind='string', limits=(_MATCHES_4,)), 'A line that you own.', required=True),
    Field('member', Shape(kind='string', limits=(_LENGTH_3,)), "The member's address or Hub id. Quote a phone number.", required=True),
)
WAIT_TIMER.add(
    Field('seconds', Shape(kind='number', is_integer=True, limits=(_BETWEEN_6,)), 'How long; 30 days at most.', required=True),
)
WAIT_EVENT.add(
    Field('source', Shape(kind='object', model=EVENT_SOURCE), "A provider's event to wait for, in place of the workflow's own hook."),
    Field('match', Shape(kind='object', model=CONDITION_NODE, role=Role.CONDITION), 'Reads the delivery as `trigger`. Put run data in `value`.'),
    Field('timeoutSeconds', Shape(kind='number', is_integer=True, limits=(_BETWEEN_6,)), 'Fails the wait after this long.'),
)
EVENT_SOURCE.add(
    Field('provider', Shape(kind='string', limits=(_LENGTH_3,), role=Role.PROVIDER), 'A connected provider other than GitHub.', required=True),
    Field('event', Shape(kind='string', limits=(_LENGTH_3,), role=Role.EVENT), "The event's id.", required=True),
    Field('connection', Shape(kind='string', limits=(_LENGTH_3,)), "One connection's id, if the provider has several."),
)
WORKFLOW_RUN.add(
    Field('workflow', Shape(kind='string', limits=(_LENGTH_3,)), "The other workflow's id, `wf_…`.", required=True),
    Field('input', Shape(kind='object'), 'What the child reads as `trigger`.'),
)
PARALLEL.add(
    Field('maxConcurrency', Shape(kind='number', is_integer=True, limits=(_BETWEEN_7,)), 'How many run at once.', default=4),
    Field('branches', Shape(kind='array', item=Shape(kind='object', model=BRANCH), limits=(_ENTRIES_11,)), 'The leaf actions.', required=True),
)
BRANCH.add(
    Field('agent.run', Shape(kind='object', model=AGENT_RUN), 'Runs an agent on a prompt until it is done. It needs a role: `profile` or `skills`.'),
    Field('script.run', Shape(kind='object', model=SCRIPT_RUN), "Runs a TypeScript module in a fresh sandbox. What it returns is the step's output."),
    Field('sandbox.spawn', Shape(kind='object', model=SANDBOX_SPAWN), 'Provisions a sandbox and gives its id. It runs no agent.'),
    Field('sandbox.snapshot', Shape(kind='object', model=SANDBOX_SNAPSHOT), "Saves a sandbox's disk under the id of the step that made it, for that step's `resume`."),
    Field('integration.invoke', Shape(kind='object', model=INTEGRATION_INVOKE), "Calls a Hub tool of a connected provider. Its output is the provider's own response."),
    Field('notify', Shape(kind='object', model=NOTIFY), 'Sends a signed HTTPS POST. Any status but 2xx fails the step.'),
    Field('trace.analyze', Shape(kind='object', model=TRACE_ANALYZE), "Has the platform's analyst read an agent's trace."),
    Field('if', Shape(kind='object', model=CONDITION_NODE, role=Role.CONDITION), 'Skips the action unless this holds. It reads the steps that must run before it.'),
    Field('retry', Shape(kind='object', model=RETRY), 'Tries a failed leaf action again, side effects and all.'),
    Field('onError', Shape(options={'string': Shape(kind='string', values=('fail', 'continue',)), 'object': Shape(kind='object', model=RECOVERY)}), 'After the last try: fail, go on, or run a fallback.', default='fail'),
)
RETRY.add(
    Field('maxAttempts', Shape(kind='number', is_integer=True, limits=(_BETWEEN_8,)), 'Tries in all, the first included.', required=True),
    Field('backoff', Shape(kind='string', values=('fixed', 'exponential',)), '`exponential` doubles each delay.', default='fixed'),
    Field('delayMs', Shape(kind='number', is_integer=True, limits=(_BETWEEN_9,)), 'Milliseconds between tries.', default=1000),
)
RECOVERY.add(
    Field('do', Shape(kind='object', model=FALLBACK), 'The fallback: one leaf action.', required=True),
)
FALLBACK.add(
    Field('agent.run', Shape(kind='object', model=AGENT_RUN), 'Runs an agent on a prompt until it is done. It needs a role: `profile` or `skills`.'),
    Field('script.run', Shape(kind='object', model=SCRIPT_RUN), "Runs a TypeScript module in a fresh sandbox. What it returns is the step's output."),
    Field('sandbox.spawn', Shape(kind='object', model=SANDBOX_SPAWN), 'Provisions a sandbox and gives its id. It runs no agent.'),
    Field('sandbox.snapshot', Shape(kind='object', model=SANDBOX_SNAPSHOT), "Saves a sandbox's disk under the id of the step that made it, for that step's `resume`."),
    Field('integration.invoke', Shape(kind='object', model=INTEGRATION_INVOKE), "Calls a Hub tool of a connected provider. Its output is the provider's own response."),
    Field('notify', Shape(kind='object', model=NOTIFY), 'Sends a signed HTTPS POST. Any status but 2xx fails the step.'),
    Field('trace.analyze', Shape(kind='object', model=TRACE_ANALYZE), "Has the platform's analyst read an agent's trace."),
)
FOREACH.add(
    Field('maxConcurrency', Shape(kind='number', is_integer=True, limits=(_BETWEEN_7,)), 'How many run at once.', default=4),
    Field('items', Shape(options={'string': Shape(kind='string'), 'array': Shape(kind='array', limits=(_ENTRIES_12,))}), 'A list, or a single `${…}` that gives one.', required=True),
    Field('do', Shape(kind='object', model=BRANCH), 'One leaf action. It reads `${item}` and `${index}`.', required=True),
)
GUARDED_EDGE.add(
    Field('id', Shape(kind='string', limits=(_LENGTH_3,), role=Role.STEP_REFERENCE), 'The step to wait for.', required=True),
    Field('when', Shape(kind='object', model=CONDITION_NODE, role=Role.CONDITION), 'The guard. It is judged each time that the step succeeds.', required=True),
)

SHAPE = Shape(kind='object', model=WORKFLOW)
