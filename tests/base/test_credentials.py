"""What counts as a credential, for hiding and for `credential_in_file`."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import found
from tangle_lang.base.redaction import Secrets

S = "q7ZxK2mP9vLw"
TEXTS = [
    *(prefix + S * 4 for prefix in ("rk_live_", "sk_test_", "ghr_", "glpat-", "npm_", "hf_")),
    *(f"Authorization: {scheme}{S}" for scheme in ("", "Token ", "Bot ", "ApiKey ", "bearer ")),
    f"Authorization: AWS4-HMAC-SHA256 Credential={S}",
    f'curl -H "X-Api-Key: {S}" https://a.test',
    f"curl --header 'PRIVATE-TOKEN: {S}' https://a.test",
    f'curl -H "Cookie: session={S}; a=b" https://a.test',
    f"mysql -u root -p{S} shop",
    f"sshpass -p {S} ssh a.test",
    f"docker login -u me -p '{S}'",
    f"redis-cli -a {S} ping",
    f"tool --client-secret {S}",
    f"tool --password={S}",
    f"https://hooks.zapier.com/hooks/catch/123/{S}/",
    f"https://hook.eu1.make.com/{S * 2}",
    f"postgres://me:{S}@db.test/shop",
    f'const apiKey = "{S}";',
    f"const apiKey = `{S}`;",
    f"const API_KEY: string = '{S}';",
    f"aws_secret_access_key = {S}",
    f"Log in with password: {S}.",
    f"curl -H 'apikey: {S}' https://a.test",
    f"curl -b 'sid={S}' https://a.test",
    *(prefix + S * 4 for prefix in ("glsa_", "pplx-", "r8_", "sb_secret_", "tskey-auth-")),
]
DATA = [
    {"secrets": {"db": S}},
    {"passwords": {"prod": {"db": [S]}}},
    {"api_keys": [S]},
    {"wallet": {"mnemonic": S}},
    {"HASURA_ADMIN_SECRET": S},
    {"secret": {"data": {"DB_URL": S}}},
    {"tokens": {"github": S}},
    {"credentials": {"user": "me", "pin": S}},
    {"cookies": [{"name": "session", "value": S}]},
    {"env": [{"key": "API_KEY", "value": S}]},
    {"args": ["--password", S]},
    {"headers": [["Authorization", S]]},
]


@pytest.mark.parametrize("value", [*TEXTS, *DATA], ids=str)
def test_one_detector_hides_and_reports(value):
    assert S not in json.dumps([Secrets().hide(value), Secrets().disguise(value)])
    payload = json.dumps({"a": value})
    step = f"- notify: {{ url: 'https://a.test', secret: wns_a, payload: {payload} }}"
    [(code, marked)] = found(step)
    assert (code, S in marked) == ("credential_in_file", True)


@pytest.mark.parametrize(
    "value",
    [
        *({name: S} for name in ("pwd", "secretValue", "SecretString", "appKey", "github_pat")),
        {"oauth": {"access": S}},
        f"AccountName=a;AccountKey={S}==;",
        f"headers.set('X-Api-Key', '{S}')",
        f"process.env.API_KEY ?? '{S}'",
        f'if (input.token !== "{S}") return;',
        f"input.headers['x-api-key'] === '{S}'",
        {"pw": S},
        f"<password>{S}</password>",
        f"machine a.test login me password {S}",
        json.dumps({"secrets": {"db": S}}),
    ],
    ids=str,
)
def test_what_is_only_likely_is_hidden_and_not_reported(value):
    assert S not in json.dumps([Secrets().hide(value), Secrets().disguise(value)])
    payload = json.dumps({"a": value})
    assert found(f"- notify: {{ url: 'https://a.test', secret: wns_a, payload: {payload} }}") == []


@pytest.mark.parametrize(
    "value",
    [
        {"token": "wstETH", "toToken": "USD Coin", "baseToken": "0x" + "a1" * 20},
        {"token": "ETH/USD", "quoteToken": "btc-usd", "source": "input.token === 'USDC'"},
        {"has_password": "later", "authorization": "approved", "pwd": "/home/me/project2"},
        {"token_id": S, "secret_arn": S, "author": S, "passenger": S, "cacheKey": S},
        {"source": "const token = base64UrlEncode(a), secret = input.oauth2Secret;"},
        {"token": "USDC", "fromToken": "stETH", "url": "https://a.test/?token=USDC"},
        {"token": {"symbol": "USDC", "name": "USD Coin", "decimals": 6}},
        {"token": 15000, "tokens": 1200, "usage": {"total_tokens": 52000, "inputTokens": "1500"}},
        {"tokens": ["Hello", " world", "tokenization"], "nextToken": S},
        {"authorization": {"status": "approved", "amount": 120000}},
        {"secrets": [{"name": "DEPLOY_KEY", "created_at": "2027-01-04T09:00:00Z"}]},
        {"steps": {"rotate-secret": {"kind": "notify", "note": "all is well"}}},
        {"env": {"MAX_TOKEN": 4096, "BASE_TOKEN": "USDC", "TOKEN_SYMBOL": "ETH"}},
        {"env": {"PROJECT_KEY": "ENG", "CACHE_KEY": "deps-v2"}},
        {"text": "Authorization: required for refunds. mkdir -p build; a bearer certificate"},
    ],
    ids=str,
)
def test_other_data_is_left_alone(value):
    assert Secrets().hide(value) == Secrets().disguise(value) == value


@pytest.mark.parametrize(
    "value", ["postgres", "$DB_PASSWORD", "your-password-123", "PROD_DB_2", "/run/secrets/db1"]
)
def test_what_may_be_a_name_or_a_sample_is_not_reported(value):
    assert (
        found(f"- agent.run: {{ profile: p, prompt: Go, env: {{ DB_PASSWORD: {value} }} }}") == []
    )


@pytest.mark.parametrize(
    "code", ["const b64UrlSig256 = 1, token = b64UrlSig256;", "const apiKey = cfg.s3.k8sKey;"]
)
def test_a_variable_with_an_odd_name_is_not_reported(code):
    assert found(f"- agent.run: {{ profile: p, prompt: '{code}' }}") == []


def test_a_header_with_parameters_is_hidden_whole():
    assert S not in Secrets().hide_text(f'Authorization: Digest username="me", response="{S}"')


VALUES = st.integers(1000, 10**7) | st.text("abXY019-", min_size=1, max_size=20)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(VALUES, VALUES)
def test_a_disguise_keeps_types_and_equality(one, other):
    data = {"a": {"password": one}, "b": {"password": other}, "copy": one}
    got = Secrets().disguise(data)
    first, second = got["a"]["password"], got["b"]["password"]
    assert (first != one, type(first), type(second)) == (True, type(one), type(other))
    assert (got["copy"], first == second) == (first, one == other)
    assert Secrets().disguise(got) == got
    assert type(Secrets().hide(data)["a"]["password"]) is type(one)


def test_a_text_still_holds_the_credential_that_it_held():
    got = Secrets().disguise({"token": S, "Authorization": f"Bearer {S}", "log": f"got {S}!"})
    token = got["token"]
    assert got == {"token": token, "Authorization": f"Bearer {token}", "log": f"got {token}!"}
