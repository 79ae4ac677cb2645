import pytest

from tangle_lang.catalog.hub import BUILTIN, Catalog, Connection, Provider, Tool
from tangle_lang.catalog.keys import meant_input
from tangle_lang.catalog.search import misspelt_tool, reworded_tool, search, similar_tools


def paths(catalog, query):
    return [tool.path for tool in search(catalog, query)]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("send a Slack message", "slack.post_message"),
        ("merge PR", "github.pulls.merge"),
        ("open issue", "github.issues.create"),
        ("listFiles", "github.pulls.listFiles"),
    ],
)
def test_the_best_match_comes_first(query, best):
    assert paths(BUILTIN, query)[0] == best


@pytest.mark.parametrize("query", ["", "the", "zebra", "merge zebra herds now"])
def test_too_few_words_match(query):
    assert paths(BUILTIN, query) == []


def test_descriptions_count_and_connected_providers_lead():
    tools = [Tool("a.refund", "a"), Tool("b.undo", "b", "Refunds a payment.")]
    providers = {tool.provider: Provider({tool.path: tool}) for tool in tools}
    assert paths(Catalog(providers), "refund") == ["a.refund", "b.undo"]
    connected = Catalog(providers, [Connection("hubconn_b", "b", "active")])
    assert paths(connected, "refund") == ["b.undo", "a.refund"]


@pytest.mark.parametrize(
    ("path", "meant"),
    [
        ("github.pulls.createReview", "github.pulls.reviews.create"),
        ("github.issues.addComment", "github.issues.createComment"),
        ("slack.send_message", "slack.post_message"),
        ("gmail.messages.send", "gmail.send"),
    ],
)
def test_a_wrong_path_suggests_the_right_one(path, meant):
    assert similar_tools(BUILTIN, path)[0] == meant


def test_only_a_typo_or_a_reordering_is_suspect_without_proof():
    known = BUILTIN.tool_paths("github")
    assert misspelt_tool("github.search.issues", known) == "github.issues.search"
    assert misspelt_tool("github.issues.craete", known) == "github.issues.create"
    assert misspelt_tool("github.issues.addLabels", known) is None


def test_a_shortened_noun_is_another_wording():
    known = ["shop.stock_levels.list", "shop.invoice_items.create"]
    assert reworded_tool("shop.stock.list", known) == "shop.stock_levels.list"
    assert reworded_tool("shop.stock.set", known) is None
    assert reworded_tool("shop.invoices.create", known) is None


@pytest.mark.parametrize(
    ("key", "meant"),
    [("sendDryRun", "dryRun"), ("order_id", "order"), ("shippingAmount", None)],
)
def test_a_longer_key_may_mean_an_input(key, meant):
    assert meant_input(key, ["dryRun", "order", "amount"], [key]) == meant
