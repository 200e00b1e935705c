"""From the model record to layers. Each module here registers the lowerings of one operator family."""

from __future__ import annotations

import importlib
import pkgutil

from armnn_py.errors import MalformedModelError, UnsupportedError
from armnn_py.graph import Network
from armnn_py.parsers import record
from armnn_py.parsers.calls import check_calls
from armnn_py.parsers.lowering.scope import Job
from armnn_py.parsers.variables import thread_variables

_MOST_NAMED = 40

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def lower(
    model: record.Model, subgraph: int, signature: record.Signature | None, *, stand_ins: bool
) -> Network:
    """One subgraph as a network. All that is unsupported is named in one error."""
    check_calls(model, subgraph)
    job = Job(thread_variables(model, subgraph))
    try:
        network = job.lower(subgraph, signature)
    except MalformedModelError:
        # After a stand-in, declared shapes are unconfirmed, so this may be only a consequence.
        if stand_ins or not job.refusals:
            raise
    else:
        if stand_ins or not job.refusals:
            return network
    named = [
        f"{reason} at {places[0]}" + (f" and {len(places) - 1} more" if len(places) > 1 else "")
        for reason, places in job.refusals.items()
    ]
    rest = [f"and {len(named) - _MOST_NAMED} others"] * (len(named) > _MOST_NAMED)
    raise UnsupportedError(f"not supported: {'; '.join(named[:_MOST_NAMED] + rest)}")
