"""Writes every module and page that derives from the models. A test fails while one is stale."""

from collections.abc import Iterator
from pathlib import Path

from tangle_lang.model.workflow import Workflow
from tangle_lang.schema.derivation import shape_of
from tangle_lang.schema.generation import configs_module, shapes_module
from tangle_lang.workspace.configuration_model import Configuration

ROOT = Path(__file__).parent.parent


def generated() -> Iterator[tuple[str, str]]:
    """Each file's path and text. The pages come last, since they read the modules."""
    workflow = shape_of(Workflow)
    yield "tangle_lang/schema/language.py", shapes_module(workflow, "The shape of a workflow.")
    yield "tangle_lang/model/configs.py", configs_module(workflow, "The type of each config.")
    settings = shapes_module(shape_of(Configuration), "The shape of `tangle-lang.toml`.")
    yield "tangle_lang/workspace/configuration_shape.py", settings

    from tangle_lang.cli.manual import language_page, rules_page

    yield "docs/language.md", language_page()
    yield "docs/rules.md", rules_page()


if __name__ == "__main__":
    for path, text in generated():
        (ROOT / path).write_text(text, encoding="utf-8")
