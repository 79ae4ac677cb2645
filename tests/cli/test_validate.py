import json
import os
import pty
import re
import signal
import subprocess
import sys
from functools import partial

import pytest

from cli.folders import CLEAN, HINTED, TYPO, WARNED, as_json, git, write
from support import COMMAND, ROOT, run, workflow


def on_a_terminal(*arguments, cwd, env=None):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **(env or {})}
    process = subprocess.Popen(
        [COMMAND, *arguments], cwd=cwd, env=environment, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    output = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError, match="Input/output"):  # noqa: PT012
        while True:
            output += terminal.read(4096)
    process.wait()
    return output.decode()


def test_annotated_output():
    done = run("validate", "-", stdin=TYPO)
    assert done.returncode == 1
    assert done.stdout == (
        "error[unknown_key]: `decision` has no key `promt`\n"
        " --> <stdin>:4:44  (do.0.decision.promt)\n"
        "  |\n"
        "4 |   - decision: { title: 🚀, options: [a, b], promt: p }\n"
        "  |                                             ^^^^^\n"
        "  = help: did you mean `prompt`?\n\n"
    )
    assert done.stderr == "Checked 1 file: 1 error. --fix fixes 1.\n"


def test_json_output():
    where = {"line": 4, "column": 44, "endLine": 4, "endColumn": 49}
    assert as_json("-", stdin=TYPO) == {
        "files": 1,
        "diagnostics": [
            {
                "file": "<stdin>",
                "code": "unknown_key",
                "severity": "error",
                "category": "schema",
                "message": "`decision` has no key `promt`",
                "path": "do.0.decision.promt",
                "help": "did you mean `prompt`?",
                "related": [],
                "fix": {
                    "title": "Write `prompt`",
                    "safe": True,
                    "edits": [{"text": "prompt", **where}],
                },
                **where,
            }
        ],
    }


def test_github_annotations_keep_users_text_as_text(tmp_path):
    write(tmp_path, {"a,b:c.yml": CLEAN + '"x%\\n::error::y": 1\n'})
    (line,) = run("validate", "a,b:c.yml", "--format", "github", cwd=tmp_path).stdout.splitlines()
    assert line.startswith("::error title=unknown_key,file=a%2Cb%3Ac.yml,line=5,endLine=5,col=1,")
    assert "`x%25\\n::error::y`" in line


def test_sarif_output(tmp_path):
    write(tmp_path, {"my flows/a.yml": TYPO})
    done = run("validate", tmp_path, "--format", "sarif", cwd=tmp_path)
    (sarif,) = json.loads(done.stdout)["runs"]
    (result,) = sarif["results"]
    assert [rule["id"] for rule in sarif["tool"]["driver"]["rules"]] == [result["ruleId"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20flows/a.yml"},
        "region": {"startLine": 4, "startColumn": 44, "endLine": 4, "endColumn": 49},
    }


def test_code_hosts_get_paths_from_the_root_of_the_repository(tmp_path):
    write(tmp_path, {"bot/a.yml": TYPO, "other/b.yml": TYPO})
    git(tmp_path, "init")
    arguments = ["validate", "a.yml", "../other/b.yml", "--format"]
    annotations = run(*arguments, "github", cwd=tmp_path / "bot").stdout
    assert re.findall("file=([^,]*)", annotations) == ["bot/a.yml", "other/b.yml"]
    sarif = run(*arguments, "sarif", cwd=tmp_path / "bot").stdout
    assert set(re.findall('"uri": "(.*)"', sarif)) == {"bot/a.yml", "other/b.yml"}


def test_sarif_describes_rules_and_follows_a_finding_that_moves():
    def sarif(text):
        return json.loads(run("validate", "-", "--format", "sarif", stdin=text).stdout)["runs"][0]

    text = workflow(f"""
        - agent.run: {{ profile: p, prompt: ghp_{"a1" * 18} }}
        - wait.timer: {{ seconds: 1, "{{0}}": 1 }}
        - wait.timer: {{ seconds: 1, "{{0}}": 1 }}
    """)
    before, after = sarif(text), sarif("# moved\n" + text)
    rules = before["tool"]["driver"]["rules"]
    assert all(rule["fullDescription"]["text"] for rule in rules)
    scored = {r["properties"]["tags"][0]: "security-severity" in r["properties"] for r in rules}
    assert scored == {"security": True, "schema": False}
    assert "`{{0}}`" in before["results"][-1]["message"]["text"]
    assert all("{{" not in rule["help"]["markdown"] for rule in rules)
    assert any("{ " in rule["help"]["markdown"] for rule in rules)
    prints = [[str(r["partialFingerprints"]) for r in each["results"]] for each in (before, after)]
    assert prints[0] == prints[1]
    assert len(set(prints[0])) == 3


@pytest.mark.parametrize("style", ["concise", "github"])
def test_formats_for_programs_are_utf8_in_any_locale(style):
    text, locale = CLEAN + "größe: 1\n", {"PYTHONIOENCODING": "cp1252"}
    assert "`größe`" in run("validate", "-", "--format", style, stdin=text, env=locale).stdout


@pytest.mark.parametrize(
    ("text", "options", "status", "shown"),
    [
        (CLEAN, ["--strict"], 0, False),
        (WARNED, [], 0, True),
        (WARNED, ["--strict"], 1, True),
        (HINTED, ["--strict"], 0, False),
        (HINTED, ["--hints"], 0, True),
        ("", [], 1, True),
        (CLEAN, ["--now", "tomorrow"], 2, False),
    ],
)
def test_status_and_visibility(text, options, status, shown):
    done = run("validate", "-", "--format", "concise", *options, stdin=text)
    assert (done.returncode, bool(done.stdout)) == (status, shown)


def test_a_folder_gives_only_our_files(tmp_path):
    ours = {
        ".tangle/workflows/a.yaml": "x: 1\n",
        "b.tangle.yml": "x: 1\n",
        "deep/c.yml": TYPO,
        "flow.yml": '{ "name": "n", "do": [] }',
        "half.yml": "name: n\ndo:\n  - a: [\n",
    }
    others = {
        ".github/workflows/ci.yml": "name: ci\non: push\njobs: {}\n",
        "node_modules/d.yml": TYPO,
        "latin.yml": b"caf\xe9: 1",
        "notes.txt": TYPO,
    }
    write(tmp_path, ours | others)
    report = as_json(cwd=tmp_path)
    assert report["files"] == len(ours)
    assert {each["file"] for each in report["diagnostics"]} == set(ours)
    assert as_json("--only-ours", *ours, *list(others)[::2], cwd=tmp_path)["files"] == len(ours)


def test_an_empty_folder_says_so(tmp_path):
    done = run("validate", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, "error: no workflow was found in `.`\n")
    assert run("validate", "--only-ours", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot read bad.yml: No such file"),
        (b"name: n\ndescription: caf\xe9\n", "bad.yml is not UTF-8 (see line 2)"),
        (CLEAN.encode("utf-16"), "bad.yml is not UTF-8"),
        (b"#" * (17 << 20), "larger than the limit of 16 MiB"),
    ],
    ids=["missing", "latin-1", "utf-16", "huge"],
)
def test_an_unreadable_file_does_not_stop_the_others(tmp_path, content, complaint):
    write(tmp_path, {"typo.yml": TYPO} | ({"bad.yml": content} if content else {}))
    done = run("validate", "bad.yml", "typo.yml", cwd=tmp_path)
    assert done.returncode == 2
    assert complaint in done.stderr
    assert "promt" in done.stdout
    (fault,) = as_json("bad.yml", cwd=tmp_path)["diagnostics"]
    assert (fault["file"], fault["code"]) == ("bad.yml", "unreadable_file")


@pytest.mark.skipif(sys.platform != "linux", reason="reads a Linux terminal to its end")
def test_a_terminal_gets_colour_and_progress(tmp_path):
    write(tmp_path, {f"{n:03}.yml": TYPO if n % 100 == 7 else CLEAN for n in range(220)})
    coloured = on_a_terminal("validate", cwd=tmp_path)
    assert "\x1b[31m" in coloured
    assert "220/220" in coloured
    assert coloured.index("007.yml") < coloured.index("107.yml") < coloured.index("207.yml")
    assert "\x1b" not in on_a_terminal("validate", "007.yml", cwd=tmp_path, env={"NO_COLOR": "1"})


def test_control_characters_and_odd_names_cannot_break_the_output(tmp_path):
    name = os.fsdecode(b"a\xff\x1b[2J\n.yml")
    write(tmp_path, {name: CLEAN + "\x1b[31m🚀\u202e: 1\n"})
    for style in ("annotated", "concise", "json", "sarif", "github"):
        done = run("validate", "--format", style, cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"})
        assert done.returncode == 1
        assert "unknown_key" in done.stdout
        assert "\x1b" not in done.stdout
        assert "Traceback" not in done.stderr


def test_a_closed_pipe_is_no_traceback(tmp_path):
    write(tmp_path, {"a.yml": CLEAN + "".join(f"key{n}: 1\n" for n in range(900))})
    with subprocess.Popen(
        [COMMAND, "validate"], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_fix_changes_no_other_byte(tmp_path):
    saved = ("\ufeff" + TYPO + "# the end").replace("\n", "\r\n").encode()
    write(tmp_path, {"real.txt": saved})
    (tmp_path / "real.txt").chmod(0o640)
    (tmp_path / "link.yml").symlink_to("real.txt")
    preview = run("validate", "link.yml", "--diff", cwd=tmp_path)
    assert preview.returncode == 1
    assert "+  - decision: { title: 🚀, options: [a, b], prompt: p }" in preview.stdout
    assert (tmp_path / "real.txt").read_bytes() == saved
    assert run("validate", "link.yml", "--fix", cwd=tmp_path).returncode == 0
    assert (tmp_path / "real.txt").read_bytes() == saved.replace(b"promt", b"prompt")
    assert (tmp_path / "real.txt").stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(tmp_path)) == ["link.yml", "real.txt"]


def test_only_unsafe_fixes_guess():
    text = workflow("""
        - { id: one, wait.timer: { seconds: 1 } }
        - { needs: [on], wait.timer: { secnds: 1 } }
    """)
    safe = text.replace("secnds", "seconds")
    guessed = safe.replace("[on]", "[one]")
    assert run("validate", "-", "--fix", stdin=text).stdout == safe
    assert run("validate", "-", "--unsafe-fixes", stdin=text).stdout == guessed


@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")
def test_a_full_disk_leaves_the_file_whole(tmp_path):
    write(tmp_path, {"a.yml": TYPO})
    limited = ["sh", "-c", 'ulimit -f 0; exec "$0" validate --fix a.yml', COMMAND]
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(limited, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert "cannot write a.yml" in done.stderr
    assert os.listdir(tmp_path) == ["a.yml"]
    assert (tmp_path / "a.yml").read_text(encoding="utf-8") == TYPO


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_message():
    with open("/dev/full", "w") as full:
        done = subprocess.run([COMMAND, "schema"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: No space left on device\n")


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_an_interrupted_fix_leaves_each_file_old_or_new(tmp_path):
    write(tmp_path, {f"{n:03}.yml": TYPO for n in range(600)})
    command = [COMMAND, "validate", "--fix"]
    # A shell starts a background job with SIGINT ignored, and its children would inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, process_group=0, preexec_fn=listen
    ) as fixer:
        while "promt" in (tmp_path / "010.yml").read_text(encoding="utf-8"):
            assert fixer.poll() is None
        os.killpg(fixer.pid, signal.SIGINT)
        assert b"Traceback" not in fixer.stderr.read()
    texts = [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()]
    assert len(texts) == 600
    assert set(texts) == {TYPO, TYPO.replace("promt", "prompt")}


def test_the_examples_are_clean_and_the_broken_one_is_not():
    assert run("validate", "--strict", ROOT / "examples").returncode == 0
    assert run("validate", ROOT / "examples" / "broken" / "release.yml").returncode == 1
