"""Makes a model's variables explicit, so that every subgraph is a pure function.

Afterwards there are no resource handles. Each variable is a variable tensor, named alike in every
subgraph that uses it, and control flow passes it in and out after its other tensors:

    h = VAR_HANDLE()            VAR_HANDLE()
    x = READ_VARIABLE(h)        x = READ_VARIABLE(v)
    ASSIGN_VARIABLE(h, y)       v = ASSIGN_VARIABLE(y)
    z = WHILE(z)                z, v = WHILE(z, v)

Tensors and operators keep their indices.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from armnn_py import limits
from armnn_py.errors import MalformedModelError, UnsupportedError, located
from armnn_py.parsers import record
from armnn_py.parsers.calls import CALLEES

_TENSORS_PER_LAYER = 8
"""Copying this many tensors counts as one layer against the limit, which real models stay far below."""

_Handles = tuple[str | None, ...]
"""For each of some tensors, the variable that it is a handle to, if it is one."""


def state_name(subgraph: int, tensor: int) -> str:
    """The name of the state that a variable tensor holds."""
    return f"State:{subgraph}:{tensor}"


def thread_variables(model: record.Model, entry: int) -> record.Model:
    """A copy of `model`, rewritten from subgraph `entry` down. `check_calls` must have passed."""
    tensors = (tensor for subgraph in model.subgraphs for tensor in subgraph.tensors)
    if not any(tensor.is_variable or tensor.type == "RESOURCE" for tensor in tensors):
        return model
    threader = _Threader(model)
    threader.subgraphs[entry] = threader.rewritten(entry, ()).subgraph
    return replace(model, subgraphs=threader.subgraphs)


@dataclass(eq=False)
class _Body:
    """A subgraph, rewritten for the handles that it is given."""

    index: int
    subgraph: record.Subgraph
    handles: dict[int, str] = field(default_factory=dict)
    variables: dict[str, int] = field(default_factory=dict)
    """The tensor of each variable that it, or a subgraph that it calls, uses."""
    assigns: bool = False

    def variable(self, name: str, like: record.Tensor) -> int:
        if name not in self.variables:
            self.variables[name] = len(self.subgraph.tensors)
            self.subgraph.tensors.append(replace(like, name=name, data=None, sparsity=None, is_variable=True))
        return self.variables[name]

    def named(self, indices: Sequence[int]) -> _Handles:
        return tuple(self.handles.get(index) for index in indices)

    def plain(self, indices: Sequence[int]) -> list[int]:
        return [index for index in indices if index not in self.handles]


class _Threader:
    def __init__(self, model: record.Model) -> None:
        self.subgraphs = list(model.subgraphs)
        self._originals = model.subgraphs
        self._bodies: dict[tuple[int, _Handles], _Body] = {}
        self._placed: dict[tuple[_Body, tuple[str, ...], bool], int] = {}
        self._replaced: set[int] = set()
        self._work = 0

    def rewritten(self, index: int, arguments: _Handles) -> _Body:
        if (index, arguments) in self._bodies:
            return self._bodies[index, arguments]

        original = self._originals[index]
        self._count(len(original.operators) + len(original.tensors) // _TENSORS_PER_LAYER)
        body = _Body(index, replace(original, tensors=list(original.tensors), operators=[]))
        body.handles = {i: name for i, name in zip(original.inputs, arguments, strict=False) if name}
        for i, tensor in enumerate(original.tensors):
            if tensor.is_variable and i not in original.inputs:
                body.subgraph.tensors[i] = replace(tensor, name=state_name(index, i))
                body.variables[state_name(index, i)] = i
                body.assigns = True
        for number, operator in enumerate(original.operators):
            with located(f"operator {number} of subgraph {index} ({operator.name})"):
                body.subgraph.operators.append(self._operator(body, operator))
        self._bodies[index, arguments] = body
        return body

    def _operator(self, body: _Body, operator: record.Operator) -> record.Operator:
        inputs, outputs, tensors = operator.inputs, operator.outputs, body.subgraph.tensors
        match None if operator.is_custom else operator.name, inputs, outputs:
            case "VAR_HANDLE", [], [handle]:
                names = (operator.options.get(key, "") for key in ("container", "shared_name"))
                body.handles[handle] = "Variable:" + "/".join(filter(None, map(str, names)))
                return replace(operator, outputs=[])
            case "READ_VARIABLE", [handle], [value] if handle in body.handles:
                return replace(operator, inputs=[body.variable(body.handles[handle], tensors[value])])
            case "ASSIGN_VARIABLE", [handle, value], [] if handle in body.handles and value != record.ABSENT:
                body.assigns = True
                return replace(
                    operator, inputs=[value], outputs=[body.variable(body.handles[handle], tensors[value])]
                )
            case "VAR_HANDLE" | "READ_VARIABLE" | "ASSIGN_VARIABLE", _, _:
                raise MalformedModelError(
                    f"inputs {list(inputs)} and outputs {list(outputs)} do not fit it, "
                    "or hold no handle from VAR_HANDLE"
                )
            case name, _, _ if name in CALLEES:
                return self._call(body, operator)
        return operator

    def _call(self, body: _Body, operator: record.Operator) -> record.Operator:
        arguments = body.named(operator.inputs[1:] if operator.name == "IF" else operator.inputs)
        callees = {
            key: self.rewritten(operator.options.get(key, 0), arguments) for key in CALLEES[operator.name]
        }
        variables = {
            name: callee.subgraph.tensors[i]
            for callee in callees.values()
            for name, i in callee.variables.items()
        }
        self._count(len(variables))
        body.assigns |= any(callee.assigns for callee in callees.values())

        results = {arguments} if operator.name == "WHILE" else set()
        options = dict(operator.options)
        for key, callee in callees.items():
            if key != "cond_subgraph_index":
                results.add(tuple(callee.named(callee.subgraph.outputs)))
            elif callee.assigns:
                raise UnsupportedError("the condition changes a variable")
            options[key] = self._place(callee, variables, gives=key != "cond_subgraph_index")
        if len({tuple(pair for pair in enumerate(handles) if pair[1]) for handles in results}) > 1:
            raise UnsupportedError("which variable a handle names depends on data")
        body.handles |= {i: name for i, name in zip(operator.outputs, results.pop(), strict=False) if name}

        carried = [body.variable(name, like) for name, like in variables.items()]
        inputs, outputs = (body.plain(edge) + carried for edge in (operator.inputs, operator.outputs))
        return replace(operator, inputs=inputs, outputs=outputs, options=options)

    def _place(self, callee: _Body, variables: dict[str, record.Tensor], *, gives: bool) -> int:
        """Puts a form of `callee` that takes these variables in the model, and gives its index."""
        key = callee, tuple(variables), gives
        if key not in self._placed:
            self._count(len(callee.subgraph.tensors) // _TENSORS_PER_LAYER)
            subgraph = replace(callee.subgraph, tensors=list(callee.subgraph.tensors))
            form = replace(callee, subgraph=subgraph, variables=dict(callee.variables))
            carried = [form.variable(name, like) for name, like in variables.items()]
            subgraph.inputs = form.plain(subgraph.inputs) + carried
            subgraph.outputs = form.plain(subgraph.outputs) + (carried if gives else [])
            if callee.index in self._replaced:
                self._placed[key] = len(self.subgraphs)
                self.subgraphs.append(subgraph)
            else:
                self._replaced.add(callee.index)
                self._placed[key] = callee.index
                self.subgraphs[callee.index] = subgraph
        return self._placed[key]

    def _count(self, work: int) -> None:
        self._work += work
        limits.check("layers", self._work, "the model")
