"""The actions that run in a sandbox: agents, scripts, and sandboxes themselves."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict

from tangle_lang.base.types import BOOLEAN, NUMBER, OPEN_OBJECT, STRING, one_of, record
from tangle_lang.model.action import ActionConfig
from tangle_lang.model.base import ByKind, Model, optional, required
from tangle_lang.model.common import OpenMap, Provider, Text
from tangle_lang.model.cross_field import (
    Never,
    at_least,
    equals,
    has,
    inside,
    is_list,
    lacks,
    unless,
)
from tangle_lang.model.markers import Between, Entries, Lasts, Length, Matches, Role, Vocabulary
from tangle_lang.model.profile import Harness, Profile

_GRANTS = "Providers, or connection ids, that the sandbox may reach through the Hub."
_REPOSITORY = Matches(
    r"^((https://github\.com/)?[\w.-]+/[\w.-]+/?|[\s\S]*\$\{[\s\S]*)$",
    "`owner/repo` or `https://github.com/owner/repo`",
    "acme/shop",
)
_PUBLIC_HOST = Matches(
    r"^(?!.*\.(localhost|local|internal)$)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.){1,126}"
    r"[a-z]([a-z0-9-]{0,61}[a-z0-9])?$",
    "an exact public host name in lower case, with no scheme, wildcard, port or IP address",
    "api.example.com",
)
LOOP_FIELDS = {
    "topology": one_of("loop").documented("Set when the agent ran as a loop."),
    "rounds": NUMBER.documented("How many rounds the loop took."),
    "gatePassed": BOOLEAN.documented("Whether the agent reported that it was done."),
}
"""What a looping agent adds to its output."""


class Resources(Model):
    """A sandbox's size in raw figures."""

    cpu_cores: Annotated[float, Between(0)] = optional("Processor cores.")
    memory: Annotated[float, Between(0)] = optional("Memory in MB.", key="memoryMB")
    disk: Annotated[float, Between(0)] = optional("Disk in GB.", key="diskGB")


class _InSandbox(ActionConfig):
    connections: list[Provider] = optional(_GRANTS)
    size: Literal["nano", "small", "medium", "large"] = optional("A named size for the sandbox.")
    resources: ByKind[Resources] = optional("")
    resume: bool = optional("Restore the last snapshot recorded under this step's id.")
    from_snapshot: Text = optional("A snapshot to restore. Needs `fromSandboxId`.")
    from_sandbox_id: Text = optional("The sandbox that `fromSnapshot` was taken of.")

    rules: ClassVar[tuple[Never, ...]] = (
        Never(
            "resources",
            has("size"),
            message="`size` and `resources` exclude each other",
            help="keep one of them",
        ),
        Never(
            "fromSnapshot",
            equals("resume", True),
            message="`resume` and `fromSnapshot` exclude each other",
            help="keep `resume` for the latest snapshot, or `fromSnapshot` for a chosen one",
        ),
        Never(
            "fromSnapshot",
            lacks("fromSandboxId"),
            message="`fromSnapshot` needs `fromSandboxId`",
            help="add the id of the sandbox that the snapshot was taken of",
        ),
        Never(
            "fromSandboxId",
            lacks("fromSnapshot"),
            message="`fromSandboxId` needs `fromSnapshot`",
            help="add the snapshot to restore, or remove `fromSandboxId`",
        ),
    )


class NoSettings(Model):
    """It has no settings: write `{}`."""


class Topology(Model):
    """How the agent runs. Left out, it is a loop if there is a `source`, else one pass."""

    model_config = ConfigDict(extra="allow")

    inference: ByKind[NoSettings] = optional("One model call and no sandbox: for pure text work.")
    single: ByKind[NoSettings] = optional("One pass in a sandbox.")
    loop: OpenMap = optional("Repeats, up to `maxRounds`, until the agent reports that it is done.")
    fanout: OpenMap = optional("Several agents side by side.")

    one_of = ("inference", "single", "loop", "fanout")
    other_keys = Vocabulary("topology", dict.fromkeys(one_of, ""))


class RepositorySource(Model):
    """A repository to clone into the sandbox."""

    repo: Annotated[str, _REPOSITORY] = required("The repository on GitHub.")
    pr: ByKind[Annotated[int, Between(1)] | Text] = optional(
        "A pull request to check out, detached."
    )
    ref: Text = optional("A branch, tag or commit to check out.")
    push: bool = optional("Gives the agent a token that can write to the repository.")


class Objects(Model):
    """Stored objects that the agent may read."""

    prefixes: list[Text] = required("The key prefixes.")
    mode: Literal["read"] = optional("The kind of access.")


class Http(Model):
    """Web access for the agent."""

    hosts: list[Text] = required("The hosts that it may call.")


class AgentRun(_InSandbox):
    """Runs an agent on a prompt until it is done. It needs a role: `profile` or `skills`."""

    prompt: Annotated[str, Length(1, 8192)] = required("The task.")
    profile: ByKind[Text | Profile] = optional("The role: a built-in or catalog id, or a profile.")
    skills: Annotated[list[Text], Entries(0, 16)] = optional("Ids of catalog skills.")
    model: Text = optional("A router slug, `provider/model`. A wrong one fails only at run time.")
    harness: Harness = optional("The coding harness.", "opencode")
    image: Text = optional("The sandbox's image.")
    topology: ByKind[Topology] = optional("")
    max_rounds: Annotated[int, Between(1, 10)] = optional("The budget of a loop topology.")
    source: ByKind[RepositorySource] = optional("")
    env: Annotated[dict[str, str], Entries(0, 32)] = optional("Environment variables.")
    timeout: Annotated[ByKind[int | str], Role.DURATION, Lasts(1000, 3_600_000)] = optional(
        "The time for each attempt. A bare number is milliseconds.", "10m"
    )
    placement: Literal["auto", "inference", "worker", "sandbox"] = optional("Where it runs.")
    ask: bool = optional("Whether the agent may ask questions.")
    objects: ByKind[Objects] = optional("")
    http: ByKind[Http] = optional("")

    kind = "agent.run"
    output = record(
        {
            "text": STRING.documented("What the agent wrote."),
            "finalMessage": STRING.documented("The agent's last message."),
            "traceRef": record(
                {"stepsPath": STRING.documented("What `trace.analyze` takes.")}, "partial"
            ).documented("Where the run's trace is kept."),
            "evaluation": OPEN_OBJECT.documented("A typed model's answers."),
            "costUsd": NUMBER.documented("What the step cost."),
        },
        "partial",
    )
    output_synonyms: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ["output", "outputs", "result"], "text"
    )
    synonyms: ClassVar[Mapping[str, str]] = {
        "role": "profile",
        "agent": "profile",
        "timeoutms": "timeout",
        "timeout-minutes": "timeout",
    }
    rules = (
        Never(
            None,
            lacks("profile"),
            unless(is_list("skills", 1)),
            message="an agent needs a role",
            help="add `profile` or `skills`",
        ),
        Never(
            "model",
            inside("topology", has("fanout")),
            message="`model` and a `fanout` topology exclude each other",
            help="remove `model`",
        ),
        Never(
            "maxRounds",
            at_least("maxRounds", 2),
            inside("topology", has("inference", "single", "fanout")),
            message="only a loop runs more than one round, and this topology is not one",
            help="remove `maxRounds`, or write `topology: { loop: {} }`",
        ),
        Never(
            "maxRounds",
            at_least("maxRounds", 2),
            lacks("topology", "source"),
            message="only a loop runs more than one round, and with no `source` this is not one",
            help="remove `maxRounds`, or add `topology: { loop: {} }`",
        ),
        *_InSandbox.rules,
    )


class Egress(Model):
    """Hosts that the script may reach besides the platform's default ones."""

    allow_domains: Annotated[list[Annotated[str, Role.LITERAL, _PUBLIC_HOST]], Entries(0, 16)] = (
        required("Exact host names.")
    )


class ScriptRun(ActionConfig):
    """Runs a TypeScript module in a fresh sandbox. What it returns is the step's output."""

    source: Annotated[str, Length(1, 32_768, "byte")] = required(
        "A module that exports a default or `run` function. `${…}` in it is expanded first."
    )
    input: Any = optional("The function's one argument. Each `${…}` arrives as text.")
    timeout_ms: Annotated[int, Between(1, 600_000)] = optional(
        "Milliseconds to finish in.", 120_000
    )
    connections: list[Provider] = optional(_GRANTS)
    egress: ByKind[Egress] = optional("")
    execution: Literal["isolate"] = optional("`isolate` runs it with no network.")

    kind = "script.run"
    output_doc = "what the script returns"
    synonyms: ClassVar[Mapping[str, str]] = {"code": "source", "script": "source", "with": "input"}
    rules = (
        Never(
            "egress",
            equals("execution", "isolate"),
            message="an isolate has no network, so it takes no `egress`",
            help="remove `egress` or `execution`",
        ),
    )


_SANDBOX = record({"sandboxId": STRING.documented("The sandbox's id.")}, "partial")


class SandboxSpawn(_InSandbox):
    """Provisions a sandbox and gives its id. It runs no agent."""

    template: Text = required("The sandbox's image, such as `node-22`.")
    prompt: str = optional("A description. It is never run.")
    env: dict[str, str] = optional("Environment variables.")

    kind = "sandbox.spawn"
    output = _SANDBOX
    synonyms: ClassVar[Mapping[str, str]] = {"image": "template"}


class SandboxSnapshot(ActionConfig):
    """Saves a sandbox's disk under the id of the step that made it, for that step's `resume`."""

    sandbox: Text = required("The sandbox, as `${steps.<id>.sandboxId}`.")

    kind = "sandbox.snapshot"
    output = _SANDBOX
