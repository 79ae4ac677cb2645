"""Writes JSON data as YAML that loads back to the same data."""

import io
import re

from ruamel.yaml import YAML
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter

from tangle_lang.base.values import Json

_TEXT = "tag:yaml.org,2002:str"
_PLAIN = re.compile(r"(?!(?i:null|true|false)$)[A-Za-z_][\w ./@-]*(?<! )", re.ASCII)


class _Representer(RoundTripRepresenter):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> ScalarNode:
        """Only plainly safe text goes unquoted, and only printable lines go in a `|` block."""
        if _PLAIN.fullmatch(text):
            return self.represent_scalar(_TEXT, text)
        lines = text.split("\n")
        is_block = lines[1:] and text[:1].strip() and not text.endswith("\n\n")
        if is_block and all(line.isprintable() and line == line.rstrip() for line in lines):
            return self.represent_scalar(_TEXT, text, style="|")
        return self.represent_scalar(_TEXT, text, style='"')

    def represent_null(self, _: None) -> ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:null", "null")


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(type(None), _Representer.represent_null)


def to_yaml(data: Json) -> str:
    yaml, stream = YAML(), io.StringIO()
    yaml.Representer = _Representer
    yaml.width = 1 << 30
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(data, stream)
    return stream.getvalue()
