"""Runs an `agent.run` step live, and says which of its settings cannot be passed on."""

from collections.abc import Callable

from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, quote
from tangle_lang.runtime.engine.requests import Perform, Reply
from tangle_lang.runtime.hosts.platform import AgentTask, Completion, Inference, Platform
from tangle_lang.runtime.placeholders import marked
from tangle_lang.runtime.results import Failure
from tangle_lang.schema.language import AGENT_RUN

_PASSED_ON = {"prompt", "profile", "model", "harness", "skills", "connections", "timeout"}
_HANDLED = {"topology", "maxRounds", "source", "fromSandboxId"}
_GITHUB = "https://github.com/"


class LiveAgent:
    def __init__(
        self, request: Perform, platform: Platform, model: str | None, note: Callable[[str], None]
    ) -> None:
        self._name = str(request.call.id)
        self._config = config = request.call.input
        self._time_limit = request.time_limit or 0
        self._platform = platform
        self._note = note
        self._profile = config["profile"] if isinstance(config.get("profile"), dict) else {}
        self._model: Json = (
            config.get("model") or self._profile.get("model", {}).get("default") or model
        )

    def run(self) -> Reply:
        """Raises `Failure`."""
        topology = self._config.get("topology", {})
        if "inference" in topology and not self._model:
            message = "this step names no model, and the platform's default is not known"
            raise Failure("MODEL_MISSING", f"{message}; pass `--model PROVIDER/MODEL`")
        self._say_what_is_left_out()
        if "fanout" in topology:
            return self._fan_out(topology["fanout"]["models"])
        done = self._infer() if "inference" in topology else self._in_sandbox(self._model)
        extra = {"topology": "loop", "rounds": 1} if "loop" in topology else {}
        return Reply("live", self._output(done) | extra, done.error, cost=done.cost)

    def _infer(self) -> Completion:
        written = self._profile.get("prompt", {})
        texts = [written.get("systemPrompt"), written.get("appendSystemPrompt")]
        system = "\n\n".join(filter(None, [*texts, *written.get("instructions", ())])) or None
        request = Inference(self._model, self._config["prompt"], system, self._time_limit)
        done = self._platform.infer(request, self._note)
        if done.cost is None:
            self._note("the router gave no price, so this call does not count as spend")
        return done._replace(model=done.model if isinstance(done.model, str) else self._model)

    def _in_sandbox(self, model: str | None) -> Completion:
        config, repo = self._config, self._config.get("source", {}).get("repo")
        # The step's default harness is always filled in, and must not hide the profile's own.
        is_default = config["harness"] == AGENT_RUN.fields["harness"].default
        task = AgentTask(
            prompt=config["prompt"],
            model=model,
            harness=(is_default and self._profile.get("harness")) or config["harness"],
            profile=self._profile,
            skills=config.get("skills", ()),
            connections=config.get("connections", ()),
            git_url=None if repo is None else _GITHUB + repo.removeprefix(_GITHUB),
            time_limit=self._time_limit,
        )
        return self._platform.run_agent(task, self._note)._replace(model=model)

    def _fan_out(self, models: list[str]) -> Reply:
        attempts = [self._attempt(model) for model in models]
        costs = [each.cost for each in attempts if each.cost is not None]
        first = next((each for each in attempts if not each.error), attempts[0])
        done = first._replace(cost=round(sum(costs), 10) if costs else None, usage=None)
        answers = [
            {"model": a.model, "text": a.text, "status": "failed" if a.error else "succeeded"}
            for a in attempts
        ]
        output = self._output(done) | {"models": answers}
        return Reply("live", output, done.error, cost=done.cost)

    def _attempt(self, model: str) -> Completion:
        try:
            done = self._in_sandbox(model)
        except Failure as failure:
            done = Completion("", model=model, error=failure)
        if done.error:
            self._note(f"`{model}` failed: {done.error}")
        return done

    def _output(self, done: Completion) -> Json:
        usage = done.usage if isinstance(done.usage, dict) else None
        known = {"usage": usage, "costUsd": done.cost, "model": done.model}
        return {
            "text": done.text,
            "finalMessage": done.text,
            "traceRef": {"stepsPath": marked(f"{self._name}.traceRef.stepsPath")},
            **{key: value for key, value in known.items() if value is not None},
        }

    def _say_what_is_left_out(self) -> None:
        config, topology = self._config, self._config.get("topology", {})
        if isinstance(profile := config.get("profile"), str):
            self._note(f"the profile {quote(profile)} cannot be resolved here, so it is not used")
        keys = [key for key in config if key not in _PASSED_ON | _HANDLED and config[key]]
        source = config.get("source", {})
        keys += [f"source.{key}" for key in ("pr", "ref", "push") if source.get(key)]
        if keys:
            self._note(f"a live run cannot pass on {listing(keys)}, so the agent runs without")
        if "loop" in topology:
            self._note("the platform's loop is not imitated: one round runs, with no `gatePassed`")
        if "fanout" in topology:
            self._note("the platform's choice of a `winner` is not imitated: `text` is the first")
