"""A stand-in for Tangle's CLI. It logs its arguments, and answers from `replies.json` beside it.

That file maps the first words of a command to a list of replies, of which the last repeats. A reply
has `json` or `stdout`, and may have `stderr`, `status`, `sleep`, and `signal` for its parent.
"""

import json
import os
import sys
import time
from pathlib import Path

folder, arguments = Path(sys.argv[0]).parent, sys.argv[1:]
log = folder / "log.jsonl"
earlier = log.read_text().splitlines() if log.exists() else []
files = [Path(each).read_text() for each in arguments if each.endswith(("profile.json", ".yml"))]
with log.open("a") as stream:
    stream.write(json.dumps({"arguments": arguments, "files": files}) + "\n")


def starts(words, key):
    return " ".join(words).startswith(key)


replies = json.loads((folder / "replies.json").read_text())
key = max((each for each in replies if starts(arguments, each)), key=len)
count = sum(starts(json.loads(line)["arguments"], key) for line in earlier)
reply = replies[key][min(count, len(replies[key]) - 1)]
if "signal" in reply:
    os.kill(os.getppid(), reply["signal"])
time.sleep(reply.get("sleep", 0))
sys.stdout.write(json.dumps(reply["json"]) if "json" in reply else reply.get("stdout", ""))
sys.stderr.write(reply.get("stderr", ""))
sys.exit(reply.get("status", 0))
