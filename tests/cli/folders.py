"""Small workflows, and folders made of them."""

import json
import subprocess

from support import run, workflow

CLEAN = workflow("- wait.timer: { seconds: 1 }\n")
TYPO = workflow("- decision: { title: 🚀, options: [a, b], promt: p }\n")
WARNED = workflow("- agent.run: { profile: p, prompt: '${steps.nothing}' }\n")
HINTED = workflow("- notify: { url: 'https://example.com' }\n")


def cases_for(name, step="step-1"):
    return f"workflow: {name}\ncases:\n  - {{ name: a, expect: {{ ran: [{step}] }} }}\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def as_json(*arguments, **options):
    return json.loads(run("validate", *arguments, "--format", "json", **options).stdout)


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)
