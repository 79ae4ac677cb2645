"""`tangle-lang fleet`."""

import sys
from datetime import datetime

import click

from tangle_lang.cli import common, searching


@click.command("fleet")
@click.argument("paths", nargs=-1, type=common.FILE)
@common.style_option(["table", "markdown", "json"], "How to print it.")
@searching.max_states_option
@common.secrets_option
@common.rejudge_option
@common.now_option
def command(
    paths: tuple[str, ...], style: str, max_states: int, show_secrets: bool, now: datetime
) -> None:
    """List what workflows write and spend, and which start which.

    PATHS are as for validate. Children stand before their parents, which is the order to deploy in.
    """
    from tangle_lang.base.wording import plural
    from tangle_lang.cli import fleet_tables, projects
    from tangle_lang.fleet.inventory import inventory
    from tangle_lang.fleet.links import MOST_LINKS
    from tangle_lang.fleet.searches import Searches

    with common.open_workspace(show_secrets) as workspace:
        fleets = projects.fleets_at(workspace, paths)
        searches = Searches(workspace, max_states)
        name = plural(sum(len(each.chosen) for each in fleets), "workflow")
        with searching.tracking("Exploring", name) as track:
            listed = inventory(fleets, searches, now, track)
        listed = workspace.secrets.hide(listed)
    if style == "json":
        common.print_json(listed)
    else:
        lines = fleet_tables.markdown(listed) if style == "markdown" else fleet_tables.text(listed)
        common.print_utf8("".join(f"{line}\n" for line in lines))
    if cut := sum(e["hasMoreLinks"] for each in listed["workflows"] for e in each["effects"]):
        common.warn(
            f"only {MOST_LINKS} links are listed for {plural(cut, 'write')} with more:"
            f" name up to {MOST_LINKS} files to see all of theirs"
        )
    incomplete = [each for each in listed["workflows"] if each["whyIncomplete"]]
    for each in incomplete:
        common.complain(f"{each['file']} is only partly listed: {each['whyIncomplete']}")
    sys.exit(common.FAILED if incomplete else 0)
