"""The actions that run in a sandbox: agents, scripts, and sandboxes themselves."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from tangle_lang.model.action import ActionConfig
from tangle_lang.model.base import Model, optional, required
from tangle_lang.model.common import LineId, Provider, Text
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
from tangle_lang.model.markers import Between, Distinct, Entries, Lasts, Length, Matches, Role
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
_NEEDS_SANDBOX = [
    "source",
    "skills",
    "env",
    "connections",
    "image",
    "size",
    "resources",
    "fromSnapshot",
    "fromSandboxId",
    "resume",
]


class Resources(Model):
    """A sandbox's size in raw figures."""

    cpu_cores: Annotated[float, Between(0)] = optional("Processor cores.")
    memory: Annotated[float, Between(0)] = optional("Memory in MB.", key="memoryMB")
    disk: Annotated[float, Between(0)] = optional("Disk in GB.", key="diskGB")


class _InSandbox(ActionConfig):
    connections: list[Provider] = optional(_GRANTS)
    size: Literal["nano", "small", "medium", "large"] = optional("A named size for the sandbox.")
    resources: Resources = optional("")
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


class Fanout(Model):
    """Gives the same role and prompt to several models at once."""

    models: Annotated[list[Text], Entries(2, 4), Distinct()] = required(
        "Router slugs. The step's output lists their answers as `models`."
    )


class Topology(Model):
    """How the agent runs. Left out, it is a loop if there is a `source`, else one pass."""

    inference: NoSettings = optional("One model call and no sandbox: for pure text work.")
    single: NoSettings = optional("One pass in a sandbox.")
    loop: NoSettings = optional("Repeats, up to `maxRounds`, until the agent says that it is done.")
    fanout: Fanout = optional("")

    one_of = ("inference", "single", "loop", "fanout")


class RepositorySource(Model):
    """A repository to clone into the sandbox."""

    repo: Annotated[str, _REPOSITORY] = required("The repository on GitHub.")
    pr: Annotated[int, Between(1)] | Text = optional("A pull request to check out, detached.")
    ref: Text = optional("A branch, tag or commit to check out.")
    push: bool = optional("Gives the agent a token that can write to the repository.")


class Objects(Model):
    """Stored objects that the agent may use. Only the worker has them."""

    prefixes: list[Text] = required("The key prefixes.")
    mode: Literal["read", "readwrite"] = optional("The kind of access.")


class Http(Model):
    """Web access for the agent. Only the worker has it."""

    hosts: list[Text] = required("The hosts that it may call.")


class AgentLine(Model):
    """A member of a Hub line for the agent to text with. It stands in for the role."""

    id: LineId = required("A line that you own.")
    member: Text = required("The member's address or Hub id. Quote a phone number.")
    purpose: str = optional("What the conversation is for.")
    timezone: str = optional("The member's IANA time zone.")


class AgentRun(_InSandbox):
    """Runs an agent on a prompt until it is done. It needs a role: `profile` or `skills`."""

    prompt: Annotated[str, Length(1, 8192)] = required("The task.")
    profile: Text | Profile = optional("The role: a built-in or catalog id, or a profile.")
    skills: Annotated[list[Text], Entries(0, 16)] = optional("Ids of catalog skills.")
    model: Text = optional("A router slug, `provider/model`. A wrong one fails only at run time.")
    harness: Harness = optional("The coding harness.", "opencode")
    image: Text = optional("The sandbox's image.")
    topology: Topology = optional("")
    max_rounds: Annotated[int, Between(1, 10)] = optional("The budget of a loop topology.")
    source: RepositorySource = optional("")
    env: Annotated[dict[str, str], Entries(0, 32)] = optional("Environment variables.")
    timeout: Annotated[int | str, Role.DURATION, Lasts(1000, 3_600_000)] = optional(
        "The time for each attempt. A bare number is milliseconds.", "10m"
    )
    placement: Literal["auto", "inference", "worker", "sandbox"] = optional(
        "Where it runs. Left out, in a sandbox, unless the topology is `inference`."
    )
    ask: bool = optional("Whether the agent may ask questions.")
    objects: Objects = optional("")
    http: Http = optional("")
    line: AgentLine = optional("")

    kind = "agent.run"
    synonyms: ClassVar[Mapping[str, str]] = {
        "role": "profile",
        "agent": "profile",
        "timeoutms": "timeout",
        "timeout-minutes": "timeout",
    }
    rules = (
        Never(
            None,
            lacks("profile", "line"),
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
        Never(
            "topology",
            inside("topology", has("loop")),
            lacks("maxRounds", "source"),
            message="a loop needs `maxRounds`",
            help="add `maxRounds` of 2 or more, or write `topology: { single: {} }`",
        ),
        Never(
            "maxRounds",
            equals("maxRounds", 1),
            inside("topology", has("loop")),
            message="a loop needs at least two rounds",
            help="raise `maxRounds`, or write `topology: { single: {} }`",
        ),
        *(
            Never(
                key,
                inside("topology", has("inference")),
                message=f"an `inference` step has no sandbox, so it takes no `{key}`",
                help="remove it, or write `topology: { single: {} }`",
            )
            for key in _NEEDS_SANDBOX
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
    egress: Egress = optional("")
    execution: Literal["isolate"] = optional("The platform no longer offers `isolate`.")

    kind = "script.run"
    synonyms: ClassVar[Mapping[str, str]] = {"code": "source", "script": "source", "with": "input"}
    rules = (
        Never(
            "egress",
            equals("execution", "isolate"),
            message="an isolate has no network, so it takes no `egress`",
            help="remove `egress` or `execution`",
        ),
    )


class SandboxSpawn(_InSandbox):
    """Provisions a sandbox and gives its id. It runs no agent."""

    template: Text = required("The sandbox's image, such as `node-22`.")
    prompt: str = optional("A description. It is never run.")
    env: dict[str, str] = optional("Environment variables.")

    kind = "sandbox.spawn"
    synonyms: ClassVar[Mapping[str, str]] = {"image": "template"}


class SandboxSnapshot(ActionConfig):
    """Saves a sandbox's disk under the id of the step that made it, for that step's `resume`."""

    sandbox: Text = required("The sandbox, as `${steps.<id>.sandboxId}`.")

    kind = "sandbox.snapshot"
