"""Settings against what the workflow says of them."""

import json
import random

import pytest

from support import compiled, found
from tangle_lang.diagnostics.findings import apply_edits

CODE = "contradicts_itself"
MADRID = "Europe/Madrid"


def scheduled(description, cron, zone=MADRID, steps="[wait.timer: { seconds: 60 }]"):
    return f"""
    description: {json.dumps(description)}
    on: {{ schedule: {{ cron: "{cron}", timezone: {zone} }} }}
    do: {steps}
    """


@pytest.mark.parametrize(
    ("description", "right", "wrong"),
    [
        ("Every Friday, tidy up.", "0 9 * * 5", "0 9 * * 6"),
        ("Every Friday, tidy up.", "0 9 * * FRI", "0 9 5 * *"),
        ("Every Friday, tidy up.", "0 9 * * 5", "0 9 * * *"),
        ("Every Friday, tidy up.", "0 9 * * 5", "0 9 * 5 5"),
        ("Every Friday at 5pm, tidy up.", "0 17 * * 5", "0 5 * * 5"),
        ("Every Friday at 5:30, tidy up.", "30 17 * * 5", "5 17 * * 5"),
        ("At 07:15 on weekdays, tidy up.", "15 7 * * 1-5", "7 15 * * 1-5"),
        ("On Tuesdays and Thursdays, tidy up.", "0 9 * * 2,4", "0 9 * * 2-4"),
        ("Every Monday to Friday, tidy up.", "0 9 * * 1-5", "0 9 * * 1,5"),
        ("On Friday at 06:00: tidy up.", "0 6 * * 5", "6 0 * * 5"),
        ("Daily at 6am, tidy up.", "0 6 * * *", "0 18 * * *"),
        ("Each working day, tidy up.", "0 9 * * 1-5", "0 9 * * 2-6"),
        ("Each morning, tidy up.", "0 8 * * 1-5", "0 20 * * *"),
        ("Every night, tidy up.", "0 2 * * *", "0 2 * * 1"),
        ("Every day, tidy up.", "0 2 * * *", "2 * * * *"),
        ("Runs weekly.", "0 2 * * 3", "0 2 * * *"),
        ("Monthly, tidy up.", "0 2 3 * *", "0 2 * * 3"),
        ("Each month, tidy up.", "0 2 1 * *", "0 2 1 1 *"),
        ("On the 15th of each month, tidy up.", "0 2 15 * *", "0 15 2 * *"),
        ("Every 15 minutes, tidy up.", "*/15 * * * *", "15 * * * *"),
        ("Every ten minutes on weekdays, tidy up.", "*/10 8-18 * * 1-5", "0 */10 * * 1-5"),
        ("Every six hours, tidy up.", "0 */6 * * *", "*/6 * * * *"),
        ("Every hour, tidy up.", "5 * * * *", "0 5 * * *"),
    ],
)
def test_a_schedule_fires_when_the_description_says(description, right, wrong):
    assert found(scheduled(description, right)) == []
    assert found(scheduled(description, wrong)) == [(CODE, f'"{wrong}"')]


@pytest.mark.parametrize(
    ("description", "cron", "is_wrong"),
    [
        ("Every day at 09:00 New York time, tidy up.", "0 9 * * *", True),
        ("Every day at 09:00 New York time, tidy up.", "0 13 * * *", False),
        ("Every day at 09:00 UTC, tidy up.", "0 8 * * *", True),
        ("Every Monday at 08:00 Sydney time, tidy up.", "0 22 * * 0", False),
        ("Every Monday at 09:00 Pacific, tidy up.", "0 17 * * 1", False),
        ("Every Monday at 9am, tidy up.", "0 23 * * 0", False),
        ("Every Monday at 9am, tidy up.", "0 9 * * 3", True),
    ],
)
def test_a_stated_time_goes_by_its_own_zone(description, cron, is_wrong):
    assert found(scheduled(description, cron, "UTC")) == [(CODE, f'"{cron}"')] * is_wrong


@pytest.mark.parametrize(
    ("description", "cron"),
    [
        ("Add yesterday's figures to the weekly report.", "0 9 * * *"),
        ("Report the sales of each day.", "0 9 * * 1"),
        ("Chart each day's sales.", "0 9 * * 1"),
        ("Every hour, remind those whose shift begins on Monday.", "0 * * * *"),
        ("Every day except Sunday, tidy up.", "0 9 * * 1-6"),
        ("Every other Monday, tidy up.", "0 9 * * 1"),
        ("On the first Monday of each month, tidy up.", "0 9 * * 1"),
        ("On the last day of each month, tidy up.", "0 9 28-31 * *"),
        ("Every two weeks, tidy up.", "0 9 1,15 * *"),
        ("Every day at 9:00 and 17:00, tidy up.", "0 9,17 * * *"),
        ("Every morning and evening, tidy up.", "0 9,19 * * *"),
        ("Every weekday, hourly, tidy up.", "0 9-17 * * 1-5"),
        ("On weekdays, keep an eye on the queue.", "*/30 9-17 * * 1-5"),
        ("Each open ticket gets a reminder.", "0 9,17 * * *"),
        ("At most ten tickets get a reminder.", "0 9,17 * * *"),
        ("Monthly invoices that are late get a reminder.", "0 9 * * *"),
        ("Tell the team that the demo is on Friday at 10:00.", "0 9 * * 4"),
        ("Every weekend, tidy up.", "0 9 * * 6,0"),
        ("Every 90 minutes, tidy up.", "0,30 * * * *"),
        ("Post each day of the sprint as a row.", "0 9 * * 1"),
        ("Post the rota of who covers each weekday.", "0 9 * * 1"),
        ("Poll the export that lands every night.", "*/15 * * * *"),
        ("Announce the standup held every Monday.", "0 16 * * 5"),
        ("Order food for the lunch on Fridays.", "0 9 * * 3"),
        ("Every weekday, and again on Sunday, report.", "0 9 * * 0-5"),
        ("Every day at 9, 13, 17, post.", "0 9,13,17 * * *"),
        ("Every night, poll the queue hourly.", "0 0-5 * * *"),
        ("Every Friday night, tidy up.", "0 1 * * 6"),
        ("Every day in December, post.", "0 9 * 12 *"),
        ("On Monday releases, check the changelog.", "0 9 * * *"),
        ("Each week gets its own row.", "0 9 * * *"),
        ("Daily backup checker.", "0 * * * *"),
        ("Verify the backups taken every night.", "0 9 * * 1"),
        ("Fridays are quiet, so prepare the day before.", "0 9 * * 4"),
        ("At 5 open incidents, page the lead.", "*/10 * * * *"),
        ("Once a week has passed, close it.", "0 9 * * *"),
        ("Every Monday, post the plan, and on Friday the recap.", "0 9 * * 1,5"),
        ("Every morning, post the queue; every evening, what is left.", "0 9,18 * * *"),
        ("Every morning at 09:00 ET, post.", "0 15 * * *"),
        ("On the 2nd Monday of each month, tidy up.", "0 9 * * 1"),
    ],
)
def test_words_that_do_not_give_the_schedule_are_left_alone(description, cron):
    assert found(scheduled(description, cron)) == []


def test_the_working_week_may_begin_on_sunday():
    assert found(scheduled("Each weekday, tidy up.", "0 9 * * 0-4", "Asia/Jerusalem")) == []


def test_a_script_may_pass_firings_by():
    script = "[script.run: { source: 'export default () => new Date().getUTCDay() === 1' }]"
    assert found(scheduled("Every Monday, tidy up.", "0 9 * * *", steps=script)) == []
    assert found(scheduled("Every Monday, tidy up.", "0 9 * * 2", steps=script))


def test_a_comment_states_a_schedule_and_is_cited():
    text = f"on:\n  schedule:\n    cron: 0 9 * * 2 # Mondays at 9:00\n    timezone: {MADRID}"
    result = compiled(text)
    [finding] = result.diagnostics
    assert result.source[finding.related[0].span] == "Mondays at 9:00"


def test_a_cron_with_a_mistake_of_its_own_has_one_finding():
    assert found(scheduled("Every day, tidy up.", "* 9 * * *")) == [("cron_mistake", "*")]


def timer(seconds):
    return f"wait.timer: {{ seconds: {seconds} }}"


def event(seconds):
    match = '{ path: trigger.id, op: eq, value: "${trigger.id}" }'
    return f"wait.event: {{ match: {match}, timeoutSeconds: {seconds} }}"


def decision(timeout, title="Go?"):
    return f"decision: {{ title: '{title}', options: [a, b], timeout: {timeout}, onTimeout: fail }}"


def post(text):
    given = f"{{ channel: C1, text: '{text}' }}"
    return f"integration.invoke: {{ path: slack.post_message, input: {given} }}"


def contradictions(description, *steps):
    text = f"description: {json.dumps(description)}\ndo:\n" + "".join(f"  - {s}\n" for s in steps)
    return [marked for code, marked in found(text) if code == CODE]


@pytest.mark.parametrize(
    ("description", "steps", "marked"),
    [
        ("Wait two days, then ask.", [timer(3600)], "3600"),
        ("Remind, wait seven days, then ask.", [event(10080), decision("5d")], "10080"),
        ("Wait 10 minutes, then wait an hour.", [timer(600), timer(60)], "60"),
        ("Remind.", [post("Pay within three days"), timer(4320)], "4320"),
        ("Lift the ban after 30 minutes.", [timer(30)], "30"),
        ("Page if nobody answers within 15 minutes.", [event(15)], "15"),
        ("Page.", [event(45), post("Still down after 45 minutes")], "45"),
        ("Page.", [event(120), post("No word after 2 hours")], "120"),
        ("Ask.", [decision("2m", "Please answer within 2 hours")], "2m"),
        ("Drop it if not approved within 3 days.", [decision("3h")], "3h"),
        ("Pause.", [timer(5) + " # five minutes"], "5"),
        ("Pause.", [timer(8640) + " # 24h"], "8640"),
    ],
)
def test_a_wait_is_as_long_as_is_said(description, steps, marked):
    assert contradictions(description, *steps) == [marked]


@pytest.mark.parametrize(
    ("description", "steps"),
    [
        ("Wait two days, then ask.", [timer(172800)]),
        ("Wait an hour for the build.", [event(3900)]),
        ("Flag customers who waited 2 days.", [timer(300)]),
        ("Remind.", [post("Return it within 30 days"), timer(43200)]),
        ("Thank them.", [timer(1800), post("The link expires after 30 days")]),
        ("Wait half an hour.", [timer(1800)]),
        ("Wait three days in all.", [timer(86400), timer(172800)]),
        ("Wait two business days.", [timer(345600)]),
        ("Thank them.", [timer(60), post("We reply within an hour")]),
        ("Thank them.", [timer(259200), post("It ships within 30 days")]),
        ("Thank them.", [timer(60), post("The link is good for 1 hour")]),
        ("Refund orders placed within 30 days.", [decision("3d", "Refund within 30 days?")]),
        ("Close issues that are 30 days old.", [timer(30)]),
        ("Page within five minutes.", [timer(10)]),
        ("Deploy.", [event(7200) + " # a deploy takes 20 minutes"]),
        ("Deploy.", [event(7200) + " # 20 minutes is usual"]),
        ("Remind after a day, and wait a week.", [timer(86400), event(604800)]),
        ("Customers wait 3 days for a reply, so escalate them.", [timer(60)]),
        ("The link expires in 7 days.", [timer(3600)]),
        ("Mute the alert for 30 minutes.", [timer(30)]),
        ("Book a call, and a review two weeks later.", [timer(60)]),
        ("Remind them.", [event(3600), post("If you do not hear from us within 2 days, call")]),
        ("Ask.", [decision("4h", "The customer waited 3 days. Refund?")]),
        ("Poll.", [timer(30) + " # the cache lives 5 minutes"]),
    ],
)
def test_other_durations_are_left_alone(description, steps):
    assert contradictions(description, *steps) == []


def test_the_help_gives_the_stated_length():
    [finding] = compiled(f"description: Wait 2 hours.\ndo: [{timer(120)}]").diagnostics
    assert finding.help == "write `7200`, or correct the words"


@pytest.mark.parametrize(
    ("words", "op", "is_wrong"),
    [
        ("a score of 4 or less", "lt", True),
        ("a score of 4 or less", "gt", False),
        ("four stars or more", "gt", True),
        ("at least 4 stars", "gte", False),
        ("usage to stay below 4", "gt", False),
        ("not more than 4 stars", "gte", False),
        ("more than 4 stars", "gte", True),
        ("no more than 4 stars", "lt", True),
        ("below 4", "lte", True),
        ("a bit, then post at most 4 items", "gte", False),
        ("at most 4 tries", "lt", False),
        ("more than 4 days", "gte", False),
        ("at least 4 stars and more than 4 votes", "gt", False),
        ("at least 5 stars", "gt", False),
    ],
)
def test_a_threshold_is_on_the_stated_side(words, op, is_wrong):
    text = f"""
    description: Pause for {words}.
    do: [{{ if: {{ path: trigger.score, op: {op}, value: 4 }}, {timer(60)} }}]
    """
    assert found(text) == [(CODE, op)] * is_wrong
    result = compiled(text)
    for finding in result.diagnostics:
        assert found(apply_edits(result.source.text, finding.fix.edits)) == []


@pytest.mark.parametrize(
    ("title", "yes", "no", "is_swapped"),
    [
        ("Ship it?", "hold", "ship", True),
        ("Ship it?", "ship", "hold", False),
        ("Block this user?", "block", "allow", False),
        ("Is it still needed?", "keep", "drop", False),
    ],
)
def test_a_yes_does_not_refuse(title, yes, no, is_swapped):
    text = f"""
    - decision:
        title: {title}
        options: [{yes}, {no}]
        notify:
          - {{ path: slack.post_message, input: {{ channel: C1, text: Hi }}, handle: {{ ts: ts }} }}
        resolve:
          provider: slack
          event: slack.reaction_added
          match:
            {{ path: trigger.payload.item.ts, op: eq, value: "${{trigger.transport.handle.ts}}" }}
          answer: {{ from: trigger.payload.reaction, map: {{ "+1": {yes}, "-1": {no} }} }}
          actor: trigger.payload.user
          approvers: [U01]
    """
    assert found(text) == [(CODE, yes)] * is_swapped


def test_no_words_make_the_checks_raise():
    rng = random.Random(7)
    words = (
        "Every each on at once 0 1 25:99 9:30 12am 2.5 1,000 two a first 31st of month Monday to "
        "Friday weekdays hour hours minutes days s wait within after not UTC time , . or less"
    )
    crons = ["0 9 29 2 *", "@daily", "0 0 9 * * 1", "0 9 L * *", "0 9 15W * *", "*/7 * * * 1#2"]
    for _ in range(300):
        text = rng.choice(["Every ", "At ", ""]) + " ".join(rng.choices(words.split(), k=6))
        steps = f"[{{ if: {{ path: trigger.n, op: gt, value: 1 }}, {timer(1)} }}]"
        result = compiled(scheduled(text, rng.choice(crons), rng.choice(["UTC", MADRID]), steps))
        assert all(each.related for each in result.diagnostics if each.code == CODE)
