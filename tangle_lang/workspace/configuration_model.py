"""The keys of `tangle-lang.toml`. `configuration_shape` is generated from these models."""

from typing import Annotated, Literal

from pydantic import ConfigDict

from tangle_lang.model.base import Model, optional, required
from tangle_lang.model.common import Text
from tangle_lang.model.markers import Above, Matches
from tangle_lang.workspace.patterns import GitIgnorePattern

Patterns = list[Annotated[str, GitIgnorePattern()]]
Tools = Annotated[
    str, Matches(r"^([^\s.]+\.\S+|\S*\*\S*)$", "a tool's path or a pattern", "acme.ledger.*")
]
Urls = Annotated[
    str, Matches(r"^https?://\S+$", "a URL or a pattern for one", "https://deploy.example.com/*")
]


class _Typed(Model):
    sample: Text = optional("A JSON file that shows every field.")
    schema_: Text = optional("A JSON Schema file.", key="schema")


class Payload(_Typed):
    """Describes what a webhook or a provider delivers, or the inputs of a manual run."""

    trigger: Text = required("`webhook`, `manual`, or a provider's name.")
    event: Text = optional("One event of the provider. All, when left out.")
    files: Patterns = optional("Patterns for the workflows that it is for. All, when left out.")
    trusted: bool = optional(
        "Its sender is yours, so its fields are not outside text. `false` says that a webhook's"
        " callers may not choose a recipient or a repository."
    )

    noun = "a payload"


class Output(_Typed):
    """Gives a type to what a Hub tool returns."""

    tool: Text = required("The tool's path, such as `github.pulls.get`.")

    noun = "an output"
    one_of = ("sample", "schema")


class DeclaredEffect(Model):
    """Says whether some tools, URLs or workflows read, write or are critical."""

    tool: Tools = optional("The paths of tools. `*` stands for any text.")
    url: Urls = optional("The URLs of `notify` and of a script's `fetch`. `*` stands for any text.")
    workflow: Text = optional("The ids of workflows. `*` stands for any text.")
    kind: Literal["read", "write", "critical"] = required(
        "`critical` is for a write that is hard to undo, such as a payment or a deployment."
    )

    noun = "an effect"
    one_of = ("tool", "url", "workflow")


class Requirement(Model):
    """A rule that every workflow must keep. `explore` judges it."""

    name: Text = required("What the rule demands, in your own words.")
    tool: Tools = optional("It is about calls of these tools. `*` stands for any text.")
    url: Urls = optional("It is about posts to these URLs. `*` stands for any text.")
    kind: Literal["write", "critical"] = optional("It is about all writes, or the critical ones.")
    push: bool = optional("It is about agents that can push.")
    after: Literal["decision"] = optional("A person's answer must stand before each such call.")
    never: bool = optional("No run may make such a call.")
    outside_text: bool = optional("With `false`, no outside text may reach it.", key="outside-text")
    max_run_cost_usd: Annotated[float, Above(0)] = optional(
        "Each workflow that can spend has a `maxRunCostUsd` of at most this.",
        key="max-run-cost-usd",
    )
    files: Patterns = optional("Patterns for the workflows that it is for. All, when left out.")
    except_: Patterns = optional("Patterns for the workflows that it leaves out.", key="except")

    noun = "a requirement"
    one_of = ("tool", "url", "kind", "push", "max-run-cost-usd")


class Configuration(Model):
    """The settings that the command, the API and the language server share."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))

    exclude: Patterns = optional("Patterns, as in `.gitignore`, for files to pass over.")
    rejudge_guards: bool = optional("Judge each edge's guard again every round.", True)
    typescript: bool = optional("Have `validate` check scripts with TypeScript.", False)
    catalog: Text = optional("Where the Hub catalog is kept.")
    severity: dict[str, Literal["error", "warning", "hint", "off"]] = optional("By code.")
    workflows: dict[str, Text] = optional("The file of each workflow, by its id on the platform.")
    payloads: list[Payload] = optional("Types for webhook bodies and provider events.")
    outputs: list[Output] = optional("Types for what Hub tools return.")
    effects: list[DeclaredEffect] = optional("What tools, URLs and workflows do.")
    require: list[Requirement] = optional("Rules that every workflow must keep.")

    noun = "the configuration"
