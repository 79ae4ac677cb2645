import time

import pytest

from stand_ins import KEY
from tangle_lang.platform import router, web
from tangle_lang.runtime.hosts.platform import Inference
from tangle_lang.runtime.results import Failure

PRICES = {"X-Tangle-Price-Input": "0.01", "X-Tangle-Price-Output": "0.02"}


def answer(content="Hello", headers=PRICES, usage=None, **choice):
    usage = {"prompt_tokens": 1, "completion_tokens": 1, **(usage or {})}
    return 200, headers, {"choices": [{"message": {"content": content}, **choice}], "usage": usage}


@pytest.fixture
def infer(platform, monkeypatch):
    monkeypatch.setenv("TANGLE_API_KEY", KEY)
    monkeypatch.delenv("TANGLE_API_KEY_FILE", raising=False)

    def infer(*replies):
        platform.server.replies = list(replies)
        request = Inference("a/b", "Hi", None, 600_000)
        return router.Router(platform.server.url).infer(request, lambda _: None)

    return infer


def test_parts_are_joined_without_the_reasoning(infer):
    parts = [{"type": "reasoning", "text": "Hm"}, {"type": "text", "text": "Hel"}, "lo"]
    done = infer(answer(parts))
    assert (done.text, done.error) == ("Hello", None)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (answer(finish_reason="length"), "ANSWER_CUT_SHORT"),
        (answer(None, finish_reason="length"), "ANSWER_CUT_SHORT"),
        (answer(finish_reason="content_filter"), "ANSWER_CUT_SHORT"),
        (answer(finish_reason="error"), "ROUTER_FAILED"),
        (answer(error={"message": "gone"}), "ROUTER_FAILED"),
        (answer([{"type": "image"}]), "UNKNOWN_REPLY"),
    ],
)
def test_an_answer_that_is_not_whole_fails_and_is_still_paid_for(infer, reply, code):
    done = infer(reply)
    assert (done.error.code, done.cost) == (code, 0.03)


@pytest.mark.parametrize(
    ("header", "usage", "cost"),
    [
        ("0.5", {"billed_cost": 0.6, "cost": 0.7}, 0.5),
        ("0", {"cost": 0.7}, 0),
        ("nan", {"billed_cost": 0.6, "cost": 0.7}, 0.6),
        ("", {"cost": 0.7}, 0.7),
        ("-1", {}, 0.03),
    ],
)
def test_the_most_exact_charge_is_booked(infer, header, usage, cost):
    assert infer(answer(headers=PRICES | {"X-Tangle-Cost-USD": header}, usage=usage)).cost == cost


def test_the_call_waits_until_the_rate_limit_lifts(infer, monkeypatch):
    pauses, reset = [], int(time.time()) + 500
    monkeypatch.setattr(time, "sleep", pauses.append)
    assert infer((429, {"X-RateLimit-Reset": str(reset)}, {}), answer()).text == "Hello"
    assert [400 < each <= 500 for each in pauses] == [True]


def test_a_429_for_lack_of_credit_is_not_waited_out(infer, platform):
    with pytest.raises(Failure, match="ROUTER_NO_CREDIT"):
        infer((429, {}, {"error": {"code": "insufficient_quota"}}))
    assert len(platform.server.requests) == 1


def test_the_key_is_found_as_the_cli_finds_it(infer, platform, monkeypatch):
    def key_sent():
        infer(answer())
        return platform.server.requests[-1][1]["Authorization"].removeprefix("Bearer ")

    (platform.folder / ".env").write_bytes(b'\xef\xbb\xbfexport TANGLE_API_KEY="of-dotenv"\r\n')
    assert key_sent() == KEY
    monkeypatch.setenv("TANGLE_API_KEY_FILE", "key.txt")
    with pytest.raises(Failure, match="cannot read the file that `TANGLE_API_KEY_FILE` names"):
        key_sent()
    (platform.folder / "key.txt").write_text("of-the-file\n")
    assert key_sent() == "of-the-file"
    monkeypatch.delenv("TANGLE_API_KEY_FILE")
    monkeypatch.delenv("TANGLE_API_KEY")
    assert key_sent() == "of-dotenv"


@pytest.mark.parametrize("proxy", ["socks://me:hidden@127.0.0.1:1", "http://me:hidden@127.0.0.1:x"])
def test_a_proxy_that_cannot_be_used_is_named(monkeypatch, proxy):
    monkeypatch.setenv("all_proxy", proxy)
    monkeypatch.setenv("no_proxy", "localhost")
    with pytest.raises(Failure, match="ALL_PROXY") as caught:
        web.client_for("https://router.invalid")  # Making a client sends nothing.
    assert "hidden" not in caught.value.message
