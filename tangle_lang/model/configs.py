"""The type of each config. `make generate` writes this module from the models."""

# ruff: noqa
# fmt: off

from typing import Any, Literal, NotRequired, TypedDict

WorkflowConfig = TypedDict('WorkflowConfig', {
    'name': 'str',
    'description': NotRequired['str'],
    'enabled': 'bool',
    'on': 'TriggerConfig | list[TriggerConfig]',
    'do': 'list[StepConfig]',
    'maxNodeVisits': 'int',
    'maxRunCostUsd': NotRequired['float'],
})
TriggerConfig = TypedDict('TriggerConfig', {
    'provider_event': NotRequired['ProviderEventConfig'],
    'schedule': NotRequired['ScheduleConfig'],
    'webhook': NotRequired['WebhookConfig'],
})
ProviderEventConfig = TypedDict('ProviderEventConfig', {
    'enabled': 'bool',
    'connection': 'str',
    'event': 'str',
    'actions': NotRequired['list[str]'],
    'repo': NotRequired['str'],
    'when': NotRequired['ConditionNodeConfig'],
    'scope': NotRequired['dict[str, ScopeRuleConfig]'],
})
ConditionNodeConfig = TypedDict('ConditionNodeConfig', {
    'path': NotRequired['str'],
    'op': NotRequired['str'],
    'value': NotRequired['Any'],
    'all': NotRequired['list[ConditionNodeConfig]'],
    'any': NotRequired['list[ConditionNodeConfig]'],
    'not': NotRequired['ConditionNodeConfig'],
})
ScopeRuleConfig = TypedDict('ScopeRuleConfig', {
    'default': "Literal['include', 'exclude']",
    'except': NotRequired['list[str]'],
})
ScheduleConfig = TypedDict('ScheduleConfig', {
    'enabled': 'bool',
    'cron': 'str',
    'timezone': 'str',
    'until': NotRequired['str'],
})
WebhookConfig = TypedDict('WebhookConfig', {
    'enabled': 'bool',
})
StepConfig = TypedDict('StepConfig', {
    'agent.run': NotRequired['AgentRunConfig'],
    'script.run': NotRequired['ScriptRunConfig'],
    'sandbox.spawn': NotRequired['SandboxSpawnConfig'],
    'sandbox.snapshot': NotRequired['SandboxSnapshotConfig'],
    'integration.invoke': NotRequired['IntegrationInvokeConfig'],
    'notify': NotRequired['NotifyConfig'],
    'trace.analyze': NotRequired['TraceAnalyzeConfig'],
    'decision': NotRequired['DecisionConfig'],
    'wait.timer': NotRequired['WaitTimerConfig'],
    'wait.event': NotRequired['WaitEventConfig'],
    'workflow.run': NotRequired['WorkflowRunConfig'],
    'parallel': NotRequired['ParallelConfig'],
    'foreach': NotRequired['ForeachConfig'],
    'line.send': NotRequired['LineSendConfig'],
    'if': NotRequired['ConditionNodeConfig'],
    'retry': NotRequired['RetryConfig'],
    'onError': "Literal['fail', 'continue'] | RecoveryConfig",
    'id': NotRequired['str'],
    'needs': NotRequired['list[str | GuardedEdgeConfig]'],
    'join': 'str',
})
AgentRunConfig = TypedDict('AgentRunConfig', {
    'connections': NotRequired['list[str]'],
    'size': NotRequired["Literal['nano', 'small', 'medium', 'large']"],
    'resources': NotRequired['ResourcesConfig'],
    'resume': NotRequired['bool'],
    'fromSnapshot': NotRequired['str'],
    'fromSandboxId': NotRequired['str'],
    'prompt': 'str',
    'profile': NotRequired['str | ProfileConfig'],
    'skills': NotRequired['list[str]'],
    'model': NotRequired['str'],
    'harness': 'str',
    'image': NotRequired['str'],
    'topology': NotRequired['TopologyConfig'],
    'maxRounds': NotRequired['int'],
    'source': NotRequired['RepositorySourceConfig'],
    'env': NotRequired['dict[str, str]'],
    'timeout': 'int | str',
    'placement': NotRequired["Literal['auto', 'inference', 'worker', 'sandbox']"],
    'ask': NotRequired['bool'],
    'objects': NotRequired['ObjectsConfig'],
    'http': NotRequired['HttpConfig'],
    'line': NotRequired['AgentLineConfig'],
})
ResourcesConfig = TypedDict('ResourcesConfig', {
    'cpuCores': NotRequired['float'],
    'memoryMB': NotRequired['float'],
    'diskGB': NotRequired['float'],
})
ProfileConfig = TypedDict('ProfileConfig', {
    'name': NotRequired['str'],
    'description': NotRequired['str'],
    'version': NotRequired['str'],
    'tags': NotRequired['list[str]'],
    'prompt': NotRequired['ProfilePromptConfig'],
    'model': NotRequired['ProfileModelConfig'],
    'harness': NotRequired['str'],
    'permissions': NotRequired["dict[str, Literal['allow', 'deny', 'ask'] | dict[str, Literal['allow', 'deny', 'ask']]]"],
    'tools': NotRequired['dict[str, bool]'],
    'subagents': NotRequired['dict[str, SubagentConfig]'],
    'resources': NotRequired['ProfileResourcesConfig'],
    'modes': NotRequired['dict[str, ModeConfig]'],
    'confidential': NotRequired['ConfidentialConfig'],
    'metadata': NotRequired['dict[str, Any]'],
    'extensions': NotRequired['dict[str, Any]'],
})
ProfilePromptConfig = TypedDict('ProfilePromptConfig', {
    'systemPrompt': NotRequired['str'],
    'appendSystemPrompt': NotRequired['str'],
    'instructions': NotRequired['list[str]'],
})
ProfileModelConfig = TypedDict('ProfileModelConfig', {
    'default': NotRequired['str'],
    'small': NotRequired['str'],
    'provider': NotRequired['str'],
    'reasoningEffort': NotRequired["Literal['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'ultracode']"],
    'maxVisibleOutputTokens': NotRequired['int'],
    'maxReasoningTokens': NotRequired['int'],
    'maxTotalOutputTokens': NotRequired['int'],
    'metadata': NotRequired['dict[str, Any]'],
})
SubagentConfig = TypedDict('SubagentConfig', {
    'description': NotRequired['str'],
    'prompt': NotRequired['str'],
    'model': NotRequired['str'],
    'tools': NotRequired['dict[str, bool]'],
    'permissions': NotRequired["dict[str, Literal['allow', 'deny', 'ask'] | dict[str, Literal['allow', 'deny', 'ask']]]"],
    'metadata': NotRequired['dict[str, Any]'],
    'maxSteps': NotRequired['int'],
})
ProfileResourcesConfig = TypedDict('ProfileResourcesConfig', {
    'files': NotRequired['Any'],
    'tools': NotRequired['Any'],
    'skills': NotRequired['Any'],
    'agents': NotRequired['Any'],
    'commands': NotRequired['Any'],
    'instructions': NotRequired['Any'],
    'failOnError': NotRequired['bool'],
})
ModeConfig = TypedDict('ModeConfig', {
    'description': NotRequired['str'],
    'prompt': NotRequired['str'],
    'model': NotRequired['str'],
    'tools': NotRequired['dict[str, bool]'],
    'permissions': NotRequired["dict[str, Literal['allow', 'deny', 'ask'] | dict[str, Literal['allow', 'deny', 'ask']]]"],
    'metadata': NotRequired['dict[str, Any]'],
})
ConfidentialConfig = TypedDict('ConfidentialConfig', {
    'tee': NotRequired['Any'],
    'attestationNonce': NotRequired['Any'],
    'sealed': NotRequired['Any'],
    'attestationRefresh': NotRequired['Any'],
})
TopologyConfig = TypedDict('TopologyConfig', {
    'inference': NotRequired['NoSettingsConfig'],
    'single': NotRequired['NoSettingsConfig'],
    'loop': NotRequired['NoSettingsConfig'],
    'fanout': NotRequired['FanoutConfig'],
})
NoSettingsConfig = TypedDict('NoSettingsConfig', {
})
FanoutConfig = TypedDict('FanoutConfig', {
    'models': 'list[str]',
})
RepositorySourceConfig = TypedDict('RepositorySourceConfig', {
    'repo': 'str',
    'pr': NotRequired['int | str'],
    'ref': NotRequired['str'],
    'push': NotRequired['bool'],
})
ObjectsConfig = TypedDict('ObjectsConfig', {
    'prefixes': 'list[str]',
    'mode': NotRequired["Literal['read', 'readwrite']"],
})
HttpConfig = TypedDict('HttpConfig', {
    'hosts': 'list[str]',
})
AgentLineConfig = TypedDict('AgentLineConfig', {
    'id': 'str',
    'member': 'str',
    'purpose': NotRequired['str'],
    'timezone': NotRequired['str'],
})
ScriptRunConfig = TypedDict('ScriptRunConfig', {
    'source': 'str',
    'input': NotRequired['Any'],
    'timeoutMs': 'int',
    'connections': NotRequired['list[str]'],
    'egress': NotRequired['EgressConfig'],
    'execution': NotRequired["Literal['isolate']"],
})
EgressConfig = TypedDict('EgressConfig', {
    'allowDomains': 'list[str]',
})
SandboxSpawnConfig = TypedDict('SandboxSpawnConfig', {
    'connections': NotRequired['list[str]'],
    'size': NotRequired["Literal['nano', 'small', 'medium', 'large']"],
    'resources': NotRequired['ResourcesConfig'],
    'resume': NotRequired['bool'],
    'fromSnapshot': NotRequired['str'],
    'fromSandboxId': NotRequired['str'],
    'template': 'str',
    'prompt': NotRequired['str'],
    'env': NotRequired['dict[str, str]'],
})
SandboxSnapshotConfig = TypedDict('SandboxSnapshotConfig', {
    'sandbox': 'str',
})
IntegrationInvokeConfig = TypedDict('IntegrationInvokeConfig', {
    'path': 'str',
    'identity': "Literal['user', 'app']",
    'input': NotRequired['dict[str, Any]'],
})
NotifyConfig = TypedDict('NotifyConfig', {
    'url': 'str',
    'secret': NotRequired['str'],
    'payload': NotRequired['dict[str, Any]'],
})
TraceAnalyzeConfig = TypedDict('TraceAnalyzeConfig', {
    'trace': 'str',
    'kinds': 'list[str]',
    'model': NotRequired['str'],
})
DecisionConfig = TypedDict('DecisionConfig', {
    'title': 'str',
    'options': 'list[str]',
    'prompt': NotRequired['str'],
    'timeout': NotRequired['int | str'],
    'onTimeout': "Literal['wait', 'fail', 'default']",
    'default': NotRequired['str'],
    'notify': NotRequired['list[AnnouncementConfig]'],
    'resolve': NotRequired['ResolveConfig'],
    'line': NotRequired['LineConfig'],
})
AnnouncementConfig = TypedDict('AnnouncementConfig', {
    'path': 'str',
    'input': NotRequired['dict[str, Any]'],
    'handle': NotRequired['dict[str, Any]'],
})
ResolveConfig = TypedDict('ResolveConfig', {
    'provider': 'str',
    'event': 'str',
    'match': 'ConditionNodeConfig',
    'answer': 'AnswerConfig',
    'actor': 'str',
    'approvers': 'list[str]',
})
AnswerConfig = TypedDict('AnswerConfig', {
    'from': 'str',
    'map': NotRequired['dict[str, str]'],
})
LineConfig = TypedDict('LineConfig', {
    'id': 'str',
    'member': 'str',
})
WaitTimerConfig = TypedDict('WaitTimerConfig', {
    'seconds': 'int',
})
WaitEventConfig = TypedDict('WaitEventConfig', {
    'source': NotRequired['EventSourceConfig'],
    'match': NotRequired['ConditionNodeConfig'],
    'timeoutSeconds': NotRequired['int'],
})
EventSourceConfig = TypedDict('EventSourceConfig', {
    'provider': 'str',
    'event': 'str',
    'connection': NotRequired['str'],
})
WorkflowRunConfig = TypedDict('WorkflowRunConfig', {
    'workflow': 'str',
    'input': NotRequired['dict[str, Any]'],
})
ParallelConfig = TypedDict('ParallelConfig', {
    'maxConcurrency': 'int',
    'branches': 'list[BranchConfig]',
})
BranchConfig = TypedDict('BranchConfig', {
    'agent.run': NotRequired['AgentRunConfig'],
    'script.run': NotRequired['ScriptRunConfig'],
    'sandbox.spawn': NotRequired['SandboxSpawnConfig'],
    'sandbox.snapshot': NotRequired['SandboxSnapshotConfig'],
    'integration.invoke': NotRequired['IntegrationInvokeConfig'],
    'notify': NotRequired['NotifyConfig'],
    'trace.analyze': NotRequired['TraceAnalyzeConfig'],
    'if': NotRequired['ConditionNodeConfig'],
    'retry': NotRequired['RetryConfig'],
    'onError': "Literal['fail', 'continue'] | RecoveryConfig",
})
RetryConfig = TypedDict('RetryConfig', {
    'maxAttempts': 'int',
    'backoff': "Literal['fixed', 'exponential']",
    'delayMs': 'int',
})
RecoveryConfig = TypedDict('RecoveryConfig', {
    'do': 'FallbackConfig',
})
FallbackConfig = TypedDict('FallbackConfig', {
    'agent.run': NotRequired['AgentRunConfig'],
    'script.run': NotRequired['ScriptRunConfig'],
    'sandbox.spawn': NotRequired['SandboxSpawnConfig'],
    'sandbox.snapshot': NotRequired['SandboxSnapshotConfig'],
    'integration.invoke': NotRequired['IntegrationInvokeConfig'],
    'notify': NotRequired['NotifyConfig'],
    'trace.analyze': NotRequired['TraceAnalyzeConfig'],
})
ForeachConfig = TypedDict('ForeachConfig', {
    'maxConcurrency': 'int',
    'items': 'str | list[Any]',
    'do': 'BranchConfig',
})
LineSendConfig = TypedDict('LineSendConfig', {
})
GuardedEdgeConfig = TypedDict('GuardedEdgeConfig', {
    'id': 'str',
    'when': 'ConditionNodeConfig',
})
