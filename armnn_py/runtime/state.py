"""What a stream carries from one run to the next."""

from __future__ import annotations

from armnn_py.graph import Array


class State:
    """The recurrent state and variables of one stream. `model.run(inputs, state)` advances it.

    It belongs to no model, so the signatures of one file can share it, and it pickles.
    """

    def __init__(self) -> None:
        self.samples: list[dict[str, Array]] = []
        """Tensors by name: one set, or one per sample where a batch runs sample by sample."""

    def reset(self) -> None:
        """Starts the stream again."""
        self.samples = []

    def copy(self) -> State:
        """A stream that goes on from here, apart from this one."""
        state = State()
        state.samples = [{name: array.copy() for name, array in sample.items()} for sample in self.samples]
        return state

    def __repr__(self) -> str:
        return f"<State of {list(self.samples[0]) if self.samples else 'a new stream'}>"
