import pytest

from ide.cursors import at, steps
from support import NOW
from tangle_lang.catalog.hub import Catalog, Provider, Tool
from tangle_lang.ide.hover import hover
from tangle_lang.ide.markdown import as_plain_text
from tangle_lang.ide.signature import signature_at

AGENT = "- agent.run:\n    profile: writer\n    "
SCHEDULE = "on:\n  schedule:\n    timezone: Europe/Madrid\n    "


def shown(text, **settings):
    file, offset = at(text, **settings)
    found = hover(file, offset, NOW)
    return found and (file.source[found.span], found.markdown)


@pytest.mark.parametrize(
    ("text", "marked", "phrases"),
    [
        (steps(AGENT + "time$0out: 90s"), "timeout", ["1s to 1h", "default `10m`", "each attempt"]),
        (steps(AGENT + "timeout: 90$0s"), "90s", ["1m 30s"]),
        (steps(AGENT + "timeout: 18$000"), "1800", ["1s 800ms"]),
        (steps("- wait.timer: { seconds: 54$000 }"), "5400", ["1h 30m"]),
        (steps("- retry: { delayMs: $02000 }"), "2000", ["2s"]),
        (steps("- $0notify: {}"), "notify", ["HTTPS POST", "Output: `status`"]),
        (steps("- join: any$0"), "any", ["first edge"]),
        (steps("- needs: [dra$0ft]"), "draft", ["`steps[0]`", "`agent.run`"]),
        (steps(AGENT + "prompt: ${st$0eps[1].note}"), "steps", ["latest visit"]),
        (steps(AGENT + "prompt: ${steps[$01].note}"), "1", ["Step `sign-off`", "Needs `draft`"]),
        (
            steps(AGENT + 'prompt: "é\\n${steps[\\"sign-off\\"].ch$0oice}"'),
            "choice",
            ['"ship" | "hold"', "was picked", "From step `sign-off` (`decision`)"],
        ),
        (
            steps(AGENT + "prompt: |\n      a\n      ${trigger.payload.pull_request.num$0ber}"),
            "number",
            ["`trigger.payload.pull_request.number`: `number`", "`pull_request` event of `github`"],
        ),
        (steps("- if: { path: steps.draft.te$0xt, op: exists }"), "text", ["`string`"]),
        (steps(AGENT + 'prompt: ${jo$0in(trigger, "")}'), "join", ['join(path, "separator")']),
        (steps("- integration.invoke: { path: gmail.$0send }"), "gmail.send", ["`to` (required)"]),
        (
            steps("- integration.invoke: { path: gmail.send, input: { t$0o: a } }"),
            "to",
            ["required"],
        ),
        (
            SCHEDULE + "cron: 30 9 * $0* 1",
            "30 9 * * 1",
            ["09:30", "Monday", "2027-01-11 09:30 CET"],
        ),
        (SCHEDULE + "cron: 0 0 30 $02 *", "0 0 30 2 *", ["never"]),
        # In half-typed text.
        (steps(AGENT + 'prompt: "${steps.draft.te$0xt and on'), "text", ["agent wrote"]),
        (steps(AGENT + "prompt: ${trunc$0ate(steps.draft.text, "), "truncate", ["characters"]),
        (steps(AGENT + "harn\n    pro$0mpt: a"), "prompt", ["The task"]),
        (steps("- agent.run\n    prompt: ${steps.dr$0aft.text}"), "draft", ["Step `draft`"]),
    ],
)
def test_hover(text, marked, phrases):
    found, markdown = shown(text)
    assert found == marked
    assert [phrase for phrase in phrases if phrase not in markdown] == []


@pytest.mark.parametrize(
    "line", ["prompt: Plain $0words", "prom$0t: a", "# no$0te", "prompt: ${steps[1].te$0xt}"]
)
def test_nothing_to_say(line):
    assert shown(steps(AGENT + line)) is None


def test_keys_of_a_test_file():
    assert "run's clock" in shown("cases:\n  - mocks: { a: { ta$0kes: 2m } }", kind="test")[1]


def test_a_tools_description_stays_text():
    words = "See ![x](https://example.com/x.png) <b>now</b>, or `a[0]`."
    catalog = Catalog({"shop": Provider({"shop.buy": Tool("shop.buy", "shop", words)})})
    _, markdown = shown(steps("- integration.invoke: { path: shop.$0buy }"), catalog=catalog)
    assert r"!\[x\](https://example.com/x.png) \<b\>now\</b\>, or `a[0]`." in markdown
    assert words.replace("`", "") in as_plain_text(markdown)


@pytest.mark.parametrize(
    ("value", "label", "active"),
    [
        ("${slice($0", "slice(path, start, end?)", 0),
        ('"${slice(trigger.a, 1, $0)}"', "slice(path, start, end?)", 2),
        ('${join(trigger.a, ", $0")}', 'join(path, "separator")', 1),
        ('"${pick(steps[\\"a,b\\"], \\"a\\", \\"b\\", $0', 'pick(path, "key", …)', 1),
        ("|\n      ${default(trigger.a,\n        $0", "default(path, fallback)", 1),
    ],
)
def test_signature(value, label, active):
    found = signature_at(*at(steps(f"{AGENT}prompt: {value}")))
    assert (found.label, found.active) == (label, active)


@pytest.mark.parametrize("value", ["first($0", "${first(a)$0}", "${first(a)} $0", "${nope($0"])
def test_no_signature_outside_a_call(value):
    assert signature_at(*at(steps(f"{AGENT}prompt: {value}"))) is None
