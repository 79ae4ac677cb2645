"""Writes JSON data as YAML that loads back to the same data."""

import io
import re

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.emitter import RoundTripEmitter
from ruamel.yaml.nodes import Node, ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter

from tangle_lang.base.values import Json, compact_json
from tangle_lang.syntax.scalars import in_flow_style

_TEXT = "tag:yaml.org,2002:str"
_WIDEST_FLOW = 64
_PLAIN = re.compile(r"(?!(?i:null|true|false)$)[A-Za-z_][\w ./@-]*(?<! )", re.ASCII)


class _Representer(RoundTripRepresenter):
    def ignore_aliases(self, data: object) -> bool:
        """Turn off YAML anchors and aliases for every value."""
        return True

    def represent_text(self, text: str) -> ScalarNode:
        """Choose a string's style: plain if surely safe, `|` for printable lines, else quoted."""
        if _PLAIN.fullmatch(text):
            return self.represent_scalar(_TEXT, text)
        lines = text.split("\n")
        is_block = lines[1:] and text[:1].strip() and not text.endswith("\n\n")
        if is_block and all(line.isprintable() and line == line.rstrip() for line in lines):
            return self.represent_scalar(_TEXT, text, style="|")
        return self.represent_scalar(_TEXT, text, style='"')

    def represent_object(self, data: dict[str, Json]) -> Node:
        """Represent a mapping in YAML, in flow style if it fits on a line."""
        return self.represent_mapping("tag:yaml.org,2002:map", data, _fits_on_a_line(data))

    def represent_array(self, data: list[Json]) -> Node:
        """Represent a list in YAML, in flow style if it fits on a line."""
        return self.represent_sequence("tag:yaml.org,2002:seq", data, _fits_on_a_line(data))

    def represent_null(self, _: None) -> ScalarNode:
        """Represent None as the YAML word `null`."""
        return self.represent_scalar("tag:yaml.org,2002:null", "null")


_Representer.add_representer(dict, _Representer.represent_object)
_Representer.add_representer(list, _Representer.represent_array)
_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(type(None), _Representer.represent_null)


class _Emitter(RoundTripEmitter):
    def expect_flow_mapping(self, single: bool | None = False, *more: Json, **named: Json) -> None:
        """Keep the braces of a mapping with one key, which the library drops inside a list."""
        super().expect_flow_mapping(False, *more, **named)


def _fits_on_a_line(data: Json) -> bool:
    return len(data) < _WIDEST_FLOW and len(compact_json(data)) <= _WIDEST_FLOW


def to_yaml(data: Json) -> str:
    """Write data as block-style YAML, with each small list or mapping on one line."""
    yaml, stream = YAML(), io.StringIO()
    yaml.Representer = _Representer
    yaml.Emitter = _Emitter
    yaml.width = 1 << 30
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(_in_blocks(data), stream)
    return stream.getvalue()


def to_one_line(data: Json) -> str:
    """Write data as flow-style YAML on one line, however long it is."""
    return in_flow_style(data, _plain_or_json)


def _plain_or_json(data: Json) -> str:
    """Return a string as it is if it needs no quotes, or else the value as JSON."""
    return data if isinstance(data, str) and _PLAIN.fullmatch(data) else compact_json(data)


def _in_blocks(data: Json) -> Json:
    """Wrap the top level in round-trip classes, which stay in block style however small."""
    if isinstance(data, list):
        return CommentedSeq(CommentedMap(each) if isinstance(each, dict) else each for each in data)
    return CommentedMap(data) if isinstance(data, dict) else data
