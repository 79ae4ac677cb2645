"""All the workflows of a project together: their links, their loops and the rules over them.

`workspace.fleets` loads a `Fleet`. `findings.findings_in` checks one, and `inventory` lists it.
"""
