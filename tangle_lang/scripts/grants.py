"""Which of a step's `connections` let its script call a provider."""

from collections.abc import Sequence

from tangle_lang.catalog.hub import Catalog


def grants_for(provider: str, granted: Sequence[str], catalog: Catalog) -> list[str]:
    """List the granted providers or connection ids that may serve a provider, likeliest first."""
    if provider in granted:
        return [provider]
    known = {each.id: each.provider for each in catalog.connections or ()}
    # A connection's id that no catalog explains may be for any provider.
    unexplained = [name for name in granted if name.startswith("hubconn_") and name not in known]
    return [
        *(name for name in granted if known.get(name) == provider),
        *sorted(unexplained, key=lambda name: provider not in name),
    ]
