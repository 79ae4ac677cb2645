"""KV state, the snapshot registry and artifacts, with the platform's caps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from tangle_lang.base.values import Json, compact_json, utf8_length
from tangle_lang.runtime.results import Failure

MAX_KEYS = 1000
MAX_VALUE_BYTES = 64 * 1024
MAX_ARTIFACTS = 20
MAX_ARTIFACT_BYTES = 25 * 1024 * 1024
REF_AS_TEXT = "this ref is JSON text; one that came through `${…}` needs JSON.parse"
_PREVIEW_BYTES = 256


class Store:
    """The state and snapshots that all the runs of one workflow share."""

    def __init__(self) -> None:
        self.values: dict[str, Json] = {}
        self.snapshots: dict[str, str] = {}
        self._versions: dict[str, int] = {}
        self._copy: dict[str, Json] | None = None

    def as_of_now(self) -> Mapping[str, Json]:
        """Return a copy of the values. The same copy is returned until they change."""
        if self._copy is None:
            self._copy = dict(self.values)
        return self._copy

    def seed(self, state: Mapping[str, Json], snapshots: Mapping[str, str]) -> None:
        """Load the initial state and snapshots."""
        for key, value in state.items():
            self._write(key, value)
        self.snapshots.update(snapshots)

    def apply(self, operation: str, key: str, arguments: Sequence[Json]) -> Json:
        """Carry out one call of `../state.mjs`. Raises `Failure`."""
        match operation, *arguments:
            case ["get" | "getEntry"]:
                return self.entry(key)
            case "set", value:
                return self.set(key, value)
            case "cas", expected, value:
                return self.compare_and_swap(key, expected, value)
            case ["delete"]:
                return self.delete(key)
        raise Failure("INVALID_ARGUMENT", f"`state.{operation}` cannot take these arguments")

    def entry(self, key: str) -> Json:
        """Return a key's value and version, or None if it is not set."""
        if key not in self.values:
            return None
        return {"value": self.values[key], "version": self._versions[key]}

    def set(self, key: str, value: Json) -> int:
        """Store a value, and return its new version. A key's first is 1."""
        if (size := utf8_length(compact_json(value))) > MAX_VALUE_BYTES:
            message = f"a state value may hold 64 KiB, and this has {size:,} bytes"
            raise Failure("KV_VALUE_TOO_LARGE", message)
        if key not in self.values and len(self.values) >= MAX_KEYS:
            raise Failure("KV_KEY_LIMIT", f"a workflow's state may hold {MAX_KEYS} keys")
        return self._write(key, value)

    def compare_and_swap(self, key: str, expected: Json, value: Json) -> int:
        """Store a value if its key is at the expected version. A key that is not set is at 0."""
        if (version := self._versions.get(key, 0)) != (expected or 0):
            message = f"`{key}` is at version {version}, not {compact_json(expected)}"
            raise Failure("KV_VERSION_CONFLICT", message)
        return self.set(key, value)

    def delete(self, key: str) -> bool:
        """Remove a key, and return whether it was set."""
        self.values.pop(key, None)
        self._copy = None
        return self._versions.pop(key, None) is not None

    def _write(self, key: str, value: Json) -> int:
        """Set a key's value, and return its incremented version."""
        self.values[key] = value
        self._copy = None
        self._versions[key] = self._versions.get(key, 0) + 1
        return self._versions[key]


class Memory:
    """The stores of all workflows. Give two runs the same one, and the second sees the first's."""

    def __init__(self) -> None:
        self._stores: dict[str, Store] = defaultdict(Store)
        self._runs = 0

    def store_of(self, workflow_id: str) -> Store:
        """Return a workflow's state store."""
        return self._stores[workflow_id]

    def new_run_id(self, first: str | None) -> str:
        """Return the next run's id.

        `first` is the id that a scenario gives its run. Children are numbered after it.
        """
        self._runs += 1
        if first is None:
            return f"wfrun_local{self._runs}"
        return first if self._runs == 1 else f"{first}_{self._runs}"


class Artifacts:
    """The files of one run."""

    def __init__(self, run_id: str) -> None:
        self._run_id = run_id
        self._files: dict[str, bytes] = {}

    def emit(self, name: str, content: bytes, content_type: str) -> Json:
        """Store an artifact and return its reference, or fail if it passes a limit."""
        if len(content) > MAX_ARTIFACT_BYTES:
            raise Failure("PAYLOAD_TOO_LARGE", f"`{name}` is larger than the limit of 25 MB")
        if len(self._files) >= MAX_ARTIFACTS:
            raise Failure("ARTIFACT_LIMIT_EXCEEDED", f"a run may emit {MAX_ARTIFACTS} artifacts")
        self._files[handle := f"art_{self._run_id}_{len(self._files) + 1}"] = content
        return {
            "$artifact": handle,
            "name": name,
            "contentType": content_type,
            "byteSize": len(content),
            "preview": content[:_PREVIEW_BYTES].decode(errors="ignore"),
        }

    def read(self, reference: Json) -> bytes:
        """Return the content of the artifact that a reference names, or fail."""
        handle = reference.get("$artifact") if isinstance(reference, dict) else None
        if not isinstance(handle, str):
            is_text = isinstance(reference, str) and reference.startswith('{"$artifact"')
            message = REF_AS_TEXT if is_text else "this is not an artifact's ref"
            raise Failure("ARTIFACT_NOT_FOUND", message)
        if handle not in self._files:
            raise Failure("ARTIFACT_NOT_FOUND", f"this run has no artifact `{handle}`")
        return self._files[handle]
