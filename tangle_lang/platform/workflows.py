"""`tangle workflows`: the platform's own verdict on a file, and what it has deployed."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.base.values import Json, compact_json
from tangle_lang.platform import command
from tangle_lang.platform.errors import PlatformError, one_line
from tangle_lang.platform.replies import object_in, require_success, result_of, unknown_reply
from tangle_lang.syntax.nodes import Node, Scalar, key_at

TIMEOUT_SECONDS = 60

_DEPLOYED = re.compile(r"(wf_[A-Za-z0-9_-]+)(?:@([0-9]+))?")
_SEGMENT = re.compile(r"""[^./\[\]"']+""")


class Objection(NamedTuple):
    """One error that the platform found."""

    path: str
    """Where it is, as the platform writes it. It may be empty."""
    message: str

    def place_in(self, root: Node) -> tuple[KeyPath, Span]:
        """Return the deepest part of a document that the path names, or else its start."""
        path = _follow(root, _SEGMENT.findall(self.path.removeprefix("$")))
        node = root.find(*path) or root
        if not isinstance(node, Scalar):
            node = key_at(root, path) or node
        return path, node.span if isinstance(node, Scalar) else (node.start, node.start + 1)


def validate(source: Source, path: str | None = None) -> list[Objection]:
    """Upload a workflow for validation, and return the platform's errors. Raises `PlatformError`.

    `path` is a file that holds exactly this text. Without one, a temporary copy is sent.
    """
    if path is None:
        with TemporaryDirectory() as folder:
            copy = Path(folder, "workflow.yml")
            copy.write_bytes(source.text.encode(errors="replace"))
            return validate(source, os.fspath(copy))
    options = [("--structural", None), ("--json", None)]
    arguments = command.arguments_of(["workflows", "validate"], [path], options)
    return _verdict(command.run(arguments, "`tangle workflows validate`", TIMEOUT_SECONDS))


def names_deployed(name: str) -> bool:
    """Tell whether a name has the form `wf_ID` or `wf_ID@REVISION`."""
    return bool(_DEPLOYED.fullmatch(name))


def fetch(name: str) -> Source:
    """Download the text of `wf_ID` or `wf_ID@REVISION`. Raises `PlatformError`."""
    match = _DEPLOYED.fullmatch(name)
    assert match, "the caller checks the name with `names_deployed`"
    workflow, revision = match.groups()
    words = ["revision", workflow, revision, "--json"] if revision else ["get", workflow, "--yaml"]
    shown = f"`tangle workflows {' '.join(words)}`"
    finished = command.run(["workflows", *words], shown, TIMEOUT_SECONDS)
    require_success(finished)
    text = _definition_in(result_of(finished)) if revision else finished.stdout
    if not text or not text.strip():
        raise unknown_reply(finished, "holds no workflow")
    return Source(text, name)


def _verdict(finished: command.Finished) -> list[Objection]:
    """Read the platform's errors from what `tangle workflows validate` printed."""
    body = object_in(finished.stdout) or {}
    if body.get("valid") is False:
        return _objections(body) or [Objection("", "the platform gave no reason")]
    try:
        require_success(finished)
    except PlatformError as error:
        # The docs give an invalid workflow both the status 65 and 1, which any failure may have.
        listed = _objections(error.details) or _objections(body)
        is_invalid = finished.status == 65 or error.code == "WORKFLOW_INVALID"
        if not is_invalid and not (finished.status == 1 and any(each.path for each in listed)):
            raise
        return listed or [Objection("", error.problem)]
    if body.get("valid") is not True:
        raise unknown_reply(finished, "has no `valid`")
    return []


def _objections(holder: Json) -> list[Objection]:
    """Convert the errors in a platform reply to a list of objections."""
    errors = holder.get("errors") if isinstance(holder, dict) else holder
    return [_objection(each) for each in errors] if isinstance(errors, list) else []


def _objection(error: Json) -> Objection:
    """Convert one platform error to an objection with a path and a message."""
    if not isinstance(error, dict):
        return Objection("", one_line(error))
    path = error.get("path") or ""
    path = ".".join(map(str, path)) if isinstance(path, list) else str(path)
    return Objection(path, one_line(error.get("message") or compact_json(error)))


def _follow(node: Node, segments: list[str]) -> KeyPath:
    """Follow a path's segments through a document, as far as they exist.

    A key may itself hold dots, as `agent.run` does, so the longest key that exists is taken.
    """
    for count in range(len(segments), 0, -1):
        name = ".".join(segments[:count])
        is_index = isinstance(node.value, list) and name.isdecimal() and len(name) < 10
        key = int(name) if is_index else name
        if child := node.get(key):
            return key, *_follow(child, segments[count:])
    if segments[:1] == ["0"] and isinstance(node.value, dict):  # A lone trigger counts as a list.
        return _follow(node, segments[1:])
    return ()


def _definition_in(reply: Json) -> str | None:
    """Find the workflow's text in a reply, as the one that has a `do` key.

    The field's name is not documented.
    """
    if isinstance(reply, str):
        return reply if re.search(r"""(?m)^\s*["']?do["']?\s*:|"do"\s*:""", reply) else None
    if not isinstance(reply, dict):
        return None
    likeliest_first = sorted(reply, key=lambda key: not re.search("(?i)yaml|definition", key))
    return next(filter(None, (_definition_in(reply[key]) for key in likeliest_first)), None)
