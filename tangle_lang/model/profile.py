"""An inline agent profile."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from tangle_lang.model.base import Model, optional
from tangle_lang.model.common import OpenMap, Text
from tangle_lang.model.markers import Between, Vocabulary

_HARNESSES = (
    "claude-code nanoclaw codex opencode kimi-code pi prime gemini hermes openclaw amp"
    " factory-droids forge cursor acp cli-base grok"
)
HARNESSES = Vocabulary("harness", dict.fromkeys(_HARNESSES.split(), ""))
Harness = Annotated[Text, HARNESSES]
Positive = Annotated[int, Between(1)]
Permission = Literal["allow", "deny", "ask"]
Permissions = dict[str, Permission | dict[str, Permission]]


class ProfilePrompt(Model):
    """The agent's standing instructions."""

    system_prompt: str = optional("Replaces the harness's system prompt.")
    append_system_prompt: str = optional("Is added to the harness's system prompt.")
    instructions: list[str] = optional("Further instructions, one an entry.")

    synonyms: ClassVar[Mapping[str, str]] = {"system": "systemPrompt"}


class ProfileModel(Model):
    """Which models the agent uses, and how much they may write."""

    default: str = optional("The main model.")
    small: str = optional("The model for light work.")
    provider: str = optional("The provider that serves them.")
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "ultracode"] = (
        optional("How hard the model thinks.")
    )
    max_visible_output_tokens: Positive = optional("The cap on the answer's tokens.")
    max_reasoning_tokens: Annotated[int, Between(0)] = optional("The cap on reasoning tokens.")
    max_total_output_tokens: Positive = optional("The cap on both together.")
    metadata: OpenMap = optional("Free-form data.")


class Mode(Model):
    """A named way for the agent to work."""

    description: str = optional("What it is for.")
    prompt: str = optional("Its instructions.")
    model: str = optional("Its model.")
    tools: dict[str, bool] = optional("Switches tools on or off by name.")
    permissions: Permissions = optional("`allow`, `deny` or `ask` for each name.")
    metadata: OpenMap = optional("Free-form data.")


class Subagent(Mode):
    """An agent that this one may hand work to."""

    max_steps: Positive = optional("The most steps that it may take.")


class ProfileResources(Model):
    """What is put into the sandbox before the agent starts."""

    files: Any = optional("Files.")
    tools: Any = optional("Tool definitions.")
    skills: Any = optional("Skill packages.")
    agents: Any = optional("Agent definitions.")
    commands: Any = optional("Command definitions.")
    instructions: Any = optional("An instructions file.")
    fail_on_error: bool = optional("Whether a resource that cannot be fetched fails the step.")


class Confidential(Model):
    """Runs the agent in a trusted execution environment."""

    tee: Any = optional("The kind of environment.")
    attestation_nonce: Any = optional("A nonce for the attestation.")
    sealed: Any = optional("Whether storage is sealed.")
    attestation_refresh: Any = optional("Whether the attestation is renewed.")


class Profile(Model):
    """A role for the agent, written in place."""

    name: str = optional("The role's name.")
    description: str = optional("What the role is for.")
    version: str = optional("The role's version.")
    tags: list[str] = optional("Labels.")
    prompt: ProfilePrompt = optional("")
    model: ProfileModel = optional("")
    harness: Harness = optional("The coding harness.")
    permissions: Permissions = optional("`allow`, `deny` or `ask` for each name.")
    tools: dict[str, bool] = optional("Switches tools on or off by name.")
    subagents: dict[str, Subagent] = optional("Agents to hand work to, by name.")
    resources: ProfileResources = optional("")
    modes: dict[str, Mode] = optional("Ways of working, by name.")
    confidential: Confidential = optional("")
    metadata: OpenMap = optional("Free-form data.")
    extensions: OpenMap = optional("Settings for particular harnesses.")

    refused: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ["mcp", "hooks", "connections"], "grant Hub access with the action's own `connections`"
    )
