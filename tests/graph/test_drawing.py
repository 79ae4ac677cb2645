"""What a drawing holds, and how each format writes it."""

import json
import re
from xml.etree import ElementTree

import pygraphviz
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from support import EXAMPLES, ROOT, compiled
from tangle_lang.base.source import Source
from tangle_lang.graph import palette, svg
from tangle_lang.graph.dot import to_dot
from tangle_lang.graph.drawing import draw
from tangle_lang.graph.mermaid import to_mermaid
from tangle_lang.graph.reduction import MOST_ARROWS, thinned
from tangle_lang.graph.sketch import draw_as_written, places
from tangle_lang.ir.compiler import Compilation

EVERYTHING = """
name: everything
on:
  - provider_event: { connection: github, event: issues, actions: [opened, edited] }
  - schedule: { cron: "0 9 * * *", timezone: UTC, enabled: false }
do:
  - id: write
    needs: [{ id: check, when: { path: steps.check.evaluation.a.b.score, op: lt, value: 3 } }]
    agent.run: { profile: writer, prompt: x, source: { repo: a/b, push: true } }
  - id: check
    agent.run: { profile: critic, prompt: x }
    onError: { do: { notify: { url: "https://me:pw@a.example.com/secret" } } }
  - id: fan
    needs: [check]
    if: { path: "steps[1].text", op: contains, value: all good }
    parallel:
      branches:
        - sandbox.spawn: { template: node }
        - sandbox.spawn: { template: node }
        - { integration.invoke: { path: a.b }, retry: { maxAttempts: 2 } }
  - id: alarm
    needs: [write, fan]
    join: any_failed
    wait.timer: { seconds: 90 }
"""
ASK = "decision: { title: t, options: [a, b], "


def texts_in(picture):
    return [each.text for each in ElementTree.fromstring(picture).findall(".//{*}text")]


def densest():
    steps = [
        {
            "id": f"n{a}",
            "needs": [
                {"id": f"n{b}", "when": {"path": "trigger.go", "op": "eq", "value": a * b}}
                for b in range(50)
                if a != b
            ],
            "wait.timer": {"seconds": 1},
        }
        for a in range(50)
    ]
    text = json.dumps({"name": "dense", "on": {"webhook": {}}, "do": steps})
    return Compilation(Source(text)).program


def test_boxes():
    boxes = draw(compiled(EVERYTHING).program).boxes
    assert [(box.family, box.title, *box.lines) for box in boxes] == [
        ("trigger", "github issues", "opened, edited"),
        ("trigger", "schedule", "At 09:00 every day (UTC)", "switched off"),
        ("agent", "write", "agent.run · writer", "can push"),
        ("agent", "check", "agent.run · critic"),
        ("call", "fallback", "notify · a.example.com"),
        ("fan", "fan", "parallel · 3 branches", 'if check.text contains "all good"'),
        ("wait", "alarm", "wait.timer · 1m 30s", "join: any_failed"),
    ]
    assert boxes[5].parts == (
        ("code", ("2 \u00d7 sandbox.spawn · node",)),
        ("call", ("integration.invoke · a.b", "2 tries")),
    )


@pytest.mark.parametrize(
    ("action", "line"),
    [
        (f"{ASK}timeout: 72h, onTimeout: default, default: b }}", "after 72h: b"),
        (f"{ASK}timeout: 90000, onTimeout: fail }}", "after 1m 30s: the run fails"),
        (f"{ASK}timeout: 1h }}", "no timeout"),
        ("wait.event: { timeoutSeconds: 3600 }", "after 1h: the wait fails"),
        ("wait.event: {}", "no timeout"),
        ("agent.run: { profile: p, prompt: x, timeout: 45m }", "timeout 45m"),
        ("script.run: { source: x, timeoutMs: 5000 }", "timeout 5s"),
    ],
)
def test_timeouts_and_defaults(action, line):
    assert draw(compiled(f"- {action}").program).boxes[1].lines[1:] == (line,)


def test_arrows():
    arrows = draw(compiled(EVERYTHING).program).arrows
    assert [(a.source, a.target, a.link, *a.lines) for a in arrows] == [
        ("t0", "s0", "start"),
        ("t1", "s0", "start"),
        ("s1", "s0", "back", "b.score < 3"),
        ("s0", "s1", "implicit"),
        ("s1", "f1", "failure", "on error"),
        ("s1", "s2", "declared"),
        ("s0", "s3", "failure"),
        ("s2", "s3", "failure"),
    ]


def test_graphviz_reads_each_arrow_in_its_true_direction():
    drawing = draw(compiled(EVERYTHING).program)
    graph = pygraphviz.AGraph(string=to_dot(drawing))
    assert sorted(graph.edges()) == sorted((a.source, a.target) for a in drawing.arrows)


def test_mermaid():
    lines = to_mermaid(draw(compiled(EVERYTHING).program)).splitlines()
    assert lines[0] == "flowchart TD"
    assert '  s0("<b>write</b><br/>agent.run · writer<br/>can push"):::is_agent' in lines
    assert '  s1 -.->|"b.score #60; 3"| s0' in lines


def test_a_picture_is_self_contained_and_has_two_themes():
    drawing = draw(compiled(EVERYTHING).program)
    auto, dark = svg.to_svg(drawing), svg.to_svg(drawing, "dark")
    assert {"everything", "write", "b.score < 3"} <= set(texts_in(auto))
    assert "check → write when steps.check.evaluation.a.b.score < 3" in [
        title.text for title in ElementTree.fromstring(auto).findall(".//{*}title")
    ]
    assert "prefers-color-scheme:dark" in auto
    assert not re.search("href|<script|<image|DOCTYPE", auto)
    assert "style" not in dark  # an editor's content security policy would block it
    assert set(re.findall(r'"(#\w{6})"', dark)) <= {colour.dark for colour in palette.COLOURS}


def test_each_light_colour_has_one_dark_form():
    assert len(dict(palette.COLOURS)) == len(palette.COLOURS)


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setattr(svg, "find_spec", lambda name: None)
    with pytest.raises(svg.LayoutError, match="`svg` extra"):
        svg.to_svg(draw(compiled("- wait.timer: { seconds: 4321 }").program))


PIECES = [*"<>&\"'\\`|[]{}()#;%*_é😀", "&lt;", "\\N", "\\G", "]]>", "</b>", "-->", "%%", "end"]


@settings(derandomize=True, max_examples=12, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
@example("<script>\\N&lt;]]>")
def test_users_text_stays_text(text):
    fragment = f"- agent.run: {{ profile: {json.dumps(text, ensure_ascii=False)}, prompt: x }}"
    drawing = draw(compiled(fragment).program)
    assert f"agent.run · {text}" in texts_in(svg.to_svg(drawing))
    label = re.search(r'agent\.run · ([^"<>`%]*)"\):::is_agent\n', to_mermaid(drawing))[1]
    assert re.sub(r"#(\d+);", lambda found: chr(int(found[1])), label) == text


def test_control_characters_and_credentials_are_not_drawn():
    profile = "\\e[31m\\u202e\\uffff ghp_" + "a1" * 18
    drawing = draw(compiled(f'- agent.run: {{ profile: "{profile}", prompt: x }}').program)
    for text in (to_dot(drawing), to_mermaid(drawing), "".join(texts_in(svg.to_svg(drawing)))):
        assert not re.search("[\x1b\u202e\uffff]|a1a1", text)


def test_the_densest_workflow_is_thinned_and_says_so():
    drawing = draw(densest())
    assert len(drawing.arrows) == 50 * 49 + 1
    kept = thinned(drawing).arrows
    assert len(kept) <= MOST_ARROWS
    assert {(f"s{n}", f"s{n + 1}") for n in range(49)} <= {(a.source, a.target) for a in kept}
    notice = f"{len(drawing.arrows) - len(kept):,} edges not drawn"
    assert any(text.startswith(notice) for text in texts_in(svg.to_svg(drawing)))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_live_drawing_of_a_valid_file_is_that_of_its_program(path):
    compilation = Compilation(Source(path.read_text()))
    assert draw_as_written(compilation) == draw(compilation.program)


def test_the_live_drawing_marks_errors_and_keeps_broken_steps():
    compilation = compiled("""
        - { id: fine, wait.timer: { seconds: 1 } }
        - { id: odd, agent.run: { profile: p, promt: x }, if: { op: eq } }
        - { id: fine, nonsense: 1 }
        - wait.timer: { seconds: 1 }
        """)
    drawing = draw_as_written(compilation)
    assert [(box.title, box.mark and box.mark.state) for box in drawing.boxes[1:]] == [
        ("fine", None),
        ("odd", "error"),
        ("fine", "error"),
        ("step-4", None),
    ]
    assert "promt" in drawing.boxes[2].mark.detail
    assert drawing.boxes[2].lines == ("agent.run · p", "if ?")
    assert drawing.arrows[-1][:2] == ("s2", "s3")
    written = {key: compilation.source[span] for key, span in places(compilation.analysis).items()}
    assert written == {"t0": "webhook", "s0": "fine", "s1": "odd", "s2": "fine", "s3": "wait.timer"}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data())
def test_any_half_typed_file_can_be_drawn(data):
    text = data.draw(st.sampled_from([EVERYTHING, *(path.read_text() for path in EXAMPLES)]))
    word = data.draw(st.sampled_from(list(re.finditer(r'"[^"\n]*"|[\w.-]+', text))))
    junk = data.draw(st.sampled_from(["", "[]", "{}", "[{}]", "1", ".inf", "null", '"', "\0"]))
    text = text[: word.start()] + junk + text[word.end() :] * data.draw(st.booleans())
    drawing = draw_as_written(Compilation(Source(text)))
    assert len(pygraphviz.AGraph(string=to_dot(drawing))) == len(drawing.boxes)


def test_the_picture_in_the_manual_is_current():
    drawing = draw(Compilation(Source((ROOT / "examples/release-notes.yml").read_text())).program)
    assert texts_in((ROOT / "docs/images/release-notes.svg").read_text()) == texts_in(
        svg.to_svg(drawing)
    )
