import os

from hypothesis import settings

os.environ["TANGLE_LANG_NO_PROGRESS"] = "1"  # What a command prints must not depend on its speed.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
