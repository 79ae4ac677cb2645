"""The server's requests for the live graph."""

from lsp.session import Session, corners
from support import workflow

TEXT = workflow("- { id: nap, wait.timer: { seconds: 0 } }\n")


def test_the_graph_follows_edits_and_knows_where_each_step_is(tmp_path):
    uri, other = ((tmp_path / name).as_uri() for name in ("a.yml", "other.yml"))
    with Session(tmp_path) as session:
        session.open(uri, TEXT)
        session.open(other, "jobs: {}")
        assert session.request("tangle/kind", {"uri": uri}) == "workflow"
        assert session.request("tangle/kind", {"uri": other}) is None
        assert session.request("tangle/graph", {"uri": other}) is None

        broken = session.request("tangle/graph", {"uri": uri, "theme": "dark"})
        assert ">1 error<" in broken["svg"]
        line, start, _, end = corners(broken["places"]["s0"])
        assert TEXT.splitlines()[line][start:end] == "nap"

        session.change(uri, TEXT.replace("seconds: 0", "seconds: 60"))
        assert "error" not in session.request("tangle/graph", {"uri": uri})["svg"]
