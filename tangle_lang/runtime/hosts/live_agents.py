"""Runs an `agent.run` step live, and says which of its settings cannot be passed on."""

from collections.abc import Callable, Sequence

from tangle_lang.base.values import Json, as_text
from tangle_lang.base.wording import listing, quote
from tangle_lang.runtime.engine.requests import Perform, Reply
from tangle_lang.runtime.hosts.platform import AgentTask, Inference, ModelAnswer, Platform, Sandbox
from tangle_lang.runtime.placeholders import is_marked, marked
from tangle_lang.runtime.results import Failure
from tangle_lang.schema.language import AGENT_RUN
from tangle_lang.semantic.placement import venue_of

_NOT_EXPRESSIBLE = ("ask", "objects")
"""The keys for which `tangle` has no option. Those with an effect are refused before this."""
_TOKEN_CAPS = ("maxVisibleOutputTokens", "maxTotalOutputTokens")
_GITHUB = "https://github.com/"


class LiveAgent:
    """An `agent.run` step in a live run. `connections` are those that the user has agreed to."""

    def __init__(
        self,
        request: Perform,
        platform: Platform,
        model: str | None,
        connections: Sequence[str],
        note: Callable[[str], None],
    ) -> None:
        self._request = request
        self._config = config = request.call.input
        self._topology = config.get("topology", {})
        self._time_limit = request.time_limit or 0
        self._platform = platform
        self._connections = connections
        self._note = note
        profile = config.get("profile")
        self._profile_id = profile if isinstance(profile, str) else None
        self._profile: Json = profile if isinstance(profile, dict) else {}
        if "inference" in self._topology:  # It takes nothing else from its profile.
            self._profile = {"prompt": {"systemPrompt": self._prompts.get("systemPrompt")}}
        self._model: Json = config.get("model") or self._tuning.get("default") or model
        self._venue = venue_of(config)
        # `tangle` cannot reach the worker, which without tools is one model call.
        self._needs_sandbox = self._venue == "sandbox" or bool(connections)

    @property
    def _prompts(self) -> Json:
        """Return the prompt settings of the agent's profile."""
        return self._profile.get("prompt", {})

    @property
    def _tuning(self) -> Json:
        """Return the model settings of the agent's profile."""
        return self._profile.get("model", {})

    def run(self) -> Reply:
        """Run the agent on the platform, and return its reply. Raises `Failure`."""
        self._say_what_is_left_out()
        if "fanout" in self._topology:
            return self._fan_out(self._topology["fanout"]["models"])
        done = self._run_on(self._model)
        extra = {"topology": "loop", "rounds": 1} if "loop" in self._topology else {}
        return Reply("live", self._output(done) | extra, done.error, cost=done.cost)

    def _run_on(self, model: str | None) -> ModelAnswer:
        """Run the agent on a model, in a sandbox if it needs one or else by inference."""
        return self._in_sandbox(model) if self._needs_sandbox else self._infer(model)

    def _infer(self, model: str | None) -> ModelAnswer:
        """Send the agent's prompt to a model through the router, and return the answer."""
        if not model:
            message = "this step names no model, and the platform's default is not known"
            raise Failure("MODEL_MISSING", f"{message}; pass `--model PROVIDER/MODEL`")
        prompts, tuning = self._prompts, self._tuning
        texts = [prompts.get("systemPrompt"), prompts.get("appendSystemPrompt")]
        request = Inference(
            model=model,
            prompt=self._config["prompt"],
            system_prompt="\n\n".join(filter(None, [*texts, *prompts.get("instructions", ())])),
            time_limit=self._time_limit,
            max_tokens=min((tuning[key] for key in _TOKEN_CAPS if key in tuning), default=None),
            reasoning_effort=tuning.get("reasoningEffort"),
        )
        done = self._platform.infer(request, self._note)
        if done.cost is None:
            self._note("the router gave no price, so this call does not count as spend")
        return done._replace(model=done.model if isinstance(done.model, str) else model)

    def _in_sandbox(self, model: str | None) -> ModelAnswer:
        """Run the agent in a platform sandbox, and return its answer."""
        config, default = self._config, AGENT_RUN.fields["harness"].default
        # The step's default harness is filled in, and must not hide the profile's own.
        named = config.get("harness", default)
        task = AgentTask(
            prompt=config["prompt"],
            model=model,
            harness=self._profile.get("harness", named) if named == default else named,
            profile=self._profile,
            skills=config.get("skills", ()),
            connections=self._connections,
            sandbox=self._sandbox(),
            time_limit=self._time_limit,
        )
        done = self._platform.run_agent(task, self._note)
        if done.cost is None and not done.error:
            self._note("`tangle` gave no cost, so this call does not count as spend")
        return done._replace(model=model)

    def _sandbox(self) -> Sandbox:
        """Build the sandbox's settings from the agent's config."""
        config, source = self._config, self._config.get("source", {})
        return Sandbox(
            git_url=_GITHUB + source["repo"].removeprefix(_GITHUB) if source else None,
            git_ref=_git_ref(source),
            image=config.get("image"),
            env=config.get("env", {}),
            size=config.get("size"),
            resources=config.get("resources", {}),
            snapshot=self._snapshot(),
            profile_id=self._profile_id,
        )

    def _snapshot(self) -> str | None:
        """Return the snapshot to start from, unless it only stands in for one that was
        not taken.
        """
        call, run = self._request.call, self._request.context.run
        snapshot: str | None = call.details.get("restored")
        if snapshot and (is_marked(snapshot) or snapshot.startswith(f"snap_{run.id}_")):
            self._note("its snapshot is a placeholder, so the sandbox starts fresh")
            return None
        return snapshot

    def _fan_out(self, models: list[str]) -> Reply:
        """Run the agent on each model, and reply with all answers, led by the first success."""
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

    def _attempt(self, model: str) -> ModelAnswer:
        """Run the agent on one model, returning any failure as part of the answer."""
        try:
            done = self._run_on(model)
        except Failure as failure:
            done = ModelAnswer("", model=model, error=failure)
        if done.error:
            self._note(f"`{model}` failed: {done.error}")
        return done

    def _output(self, done: ModelAnswer) -> Json:
        """Convert a model's answer to the agent step's output."""
        usage = done.usage if isinstance(done.usage, dict) else None
        known = {"usage": usage, "costUsd": done.cost, "model": done.model}
        return {
            "text": done.text,
            "finalMessage": done.text,
            "traceRef": {"stepsPath": marked(f"{self._request.call.id}.traceRef.stepsPath")},
            **{key: value for key, value in known.items() if value is not None},
        }

    def _say_what_is_left_out(self) -> None:
        """Note each of the agent's settings that a live run cannot honour."""
        if self._profile_id and not self._needs_sandbox:
            self._note(
                f"the router takes no profile's id, so {quote(self._profile_id)} is not used"
            )
        if self._venue == "worker" and self._needs_sandbox:
            self._note("`tangle` cannot reach the platform's worker, so a sandbox stands in for it")
        if keys := [key for key in _NOT_EXPRESSIBLE if self._config.get(key)]:
            self._note(f"a live run cannot pass on {listing(keys)}, so the agent runs without")
        source = self._config.get("source", {})
        if ("pr" in source or "ref" in source) and not _git_ref(source):
            self._note(
                "`source` gives no `pr` or `ref` in this run, so the default branch is cloned"
            )
        if "loop" in self._topology:
            self._note("the platform's loop is not imitated: one round runs, with no `gatePassed`")
        if "fanout" in self._topology:
            self._note("the platform's choice of a `winner` is not imitated: `text` is the first")


def _git_ref(source: Json) -> str | None:
    """Return what a `source` checks out. A pull request's head comes before `ref`."""
    if not (number := as_text(source.get("pr"))):
        return source.get("ref") or None
    if not (number.isascii() and number.isdecimal()):
        message = f"`source.pr` is {quote(number)}, which is not the number of a pull request"
        raise Failure("INPUT_NOT_SENDABLE", f"{message}; give a real trigger, or mock this step")
    return f"refs/pull/{number}/head"
