"""Our own requests, for an editor that shows a workflow's graph.

`tangle/kind` takes `{uri}`, and gives `workflow`, `test`, `scenario` or null.
`tangle/graph` takes `{uri, theme, path}`, and gives `{svg, places}`, `{problem}` or null. `places`
has the range in the text of each shape in the picture, by the shape's id. `path` is optional, and
is that of a run in a trace.
"""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from tangle_lang.base.values import Json
from tangle_lsp.server import Server

if TYPE_CHECKING:
    from tangle_lang.graph.drawing import Drawing


def register(server: Server) -> None:
    """Register the handlers for a document's kind and its graph preview."""

    @server.on("tangle/kind")
    def kind(params: Any) -> str | None:
        """Return the kind of an open document, such as workflow or test."""
        document = server.document(params.uri)
        return document.kind if document else None

    @server.thread()
    def lay_out(drawing: "Drawing", is_dark: bool) -> dict[str, Json]:
        """Render a drawing as SVG, or return the problem that prevents its layout."""
        from tangle_lang.graph.svg import LayoutError, to_svg

        try:
            return {"svg": to_svg(drawing, "dark" if is_dark else "light")}
        except LayoutError as error:
            return {"problem": str(error)}

    @server.feature("tangle/graph")
    def graph(params: Any) -> Generator[Any, Json, Json]:
        """Draw a workflow's graph.

        pygls runs what this yields on another thread, so other requests are not held up.
        """
        from tangle_lang.graph.sketch import draw_as_written, places

        if not (document := server.workflow(params.uri)):
            return None
        spans = places(document.compilation.analysis)
        ranges = {key: document.convert.range(span) for key, span in spans.items()}
        is_dark = getattr(params, "theme", None) == "dark"
        drawing = draw_as_written(document.compilation)
        if path := getattr(params, "path", None):
            from tangle_lang.graph.run_path import with_path

            drawing = with_path(drawing, path.marks, path.taken)
        picture = yield lay_out, (drawing, is_dark), None
        return picture | {"places": ranges}
