"""A stand-in for Tangle's CLI. It answers from the JSON file named by `STAND_IN_REPLIES`.

The file maps the arguments between `hub` and `--json` to a reply, or to `[status, stdout, stderr]`.
"""

import json
import os
import sys
from pathlib import Path

file = Path(os.environ["STAND_IN_REPLIES"])
first, *arguments, last = sys.argv[1:]
assert (first, last) == ("hub", "--json")
question = " ".join(arguments)
with file.with_suffix(".log").open("a") as log:
    log.write(question + "\n")

not_found = {"error": {"code": "HUB_NOT_FOUND", "message": "Not found", "status": 404}}
reply = json.loads(file.read_text()).get(question, not_found)
if isinstance(reply, dict):
    reply = [int("error" in reply), json.dumps(reply), ""]
status, stdout, stderr = reply
sys.stdout.write(stdout)
sys.stderr.write(stderr)
sys.exit(status)
