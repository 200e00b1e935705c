"""Links steps into the structures that the C executor runs, and runs them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from typing import Any

from armnn_py.backends.arena import Lifetime, plan_arena
from armnn_py.backends.cpu.assembly import Assembly
from armnn_py.backends.cpu.constants import place
from armnn_py.backends.cpu.native import address_of, ffi, lib
from armnn_py.backends.cpu.schedule import Stage, schedule
from armnn_py.backends.cpu.session import CpuSession
from armnn_py.backends.cpu.steps import Assembler, Buffer, Rows, Step, Value, round_up, window_fields
from armnn_py.backends.cpu.workloads.copying import copy_view, layout
from armnn_py.backends.interface import LoadContext, Program, Segment, Session

_PAGE = 4096
_LARGE = 1 << 17
"""From this many bytes, copying an output costs more than making room for it at each run."""


class CpuProgram(Program):
    def __init__(self, assembly: Assembly, segment: Segment, context: LoadContext) -> None:
        assembler = assembly.assembler
        self.isa = assembler.isa
        self.layers = segment.layers
        self.threads = min(context.threads, lib.ANN_MAX_PARTS)
        self.pool = context.shared("pool", lambda: _new_pool(self.threads, context.cores))
        self._kept_alive: list[Any] = []

        inputs = [assembly.value(slot) for slot in segment.inputs]
        outputs = [_in_arena(assembler, assembly.value(slot)) for slot in segment.outputs]
        stages = list(schedule(assembler.steps, [value.buffer for value in outputs], self.threads))
        self.steps = [step for stage in stages for step in stage.steps]

        results = self._results(inputs, outputs)
        self.results = [(outputs.index(x), x.info) for x in results.values()]
        offsets, shared_bytes = _plan_memory(stages, inputs, outputs, results)
        self.inputs, self.outputs = (
            [
                (offsets[root] + at, x.info)
                for x in values
                for root, at in [x.buffer.root()]
                if root in offsets
            ]
            for values in (inputs, outputs)
        )
        addresses = {buffer: (lib.ANN_ARENA, offset) for buffer, offset in offsets.items()}
        addresses |= {buffer: (lib.ANN_RESULT + index, 0) for index, buffer in enumerate(results)}
        self.native = self._link(stages, addresses, round_up(shared_bytes + lib.ANN_SLACK, _PAGE), context)
        self.working_bytes = self.native.thread_offset + self.threads * self.native.thread_bytes

    def new_session(self) -> Session:
        return CpuSession(self)

    def _results(self, inputs: list[Value], outputs: list[Value]) -> dict[Buffer, Value]:
        """The large outputs that can be made in the caller's arrays, which have no slack for a reader."""
        large = [x for x in outputs if x.info.nbytes >= _LARGE and not self.isa.byte_shift(x.info.dtype)]
        if not large:
            return {}
        read = [operand.buffer for step in self.steps for operand in step.operands[1:]]
        uses = Counter(buffer.root()[0] for buffer in read + [x.buffer for x in (*inputs, *outputs)])
        results = [
            (root, x)
            for x in large
            for root, _ in [x.buffer.root()]
            if uses[root] == 1 and root.size == x.info.nbytes
        ]
        return dict(results[: lib.ANN_MAX_RESULTS])

    def _link(
        self,
        stages: list[Stage],
        addresses: dict[Buffer, tuple[int, int]],
        shared_bytes: int,
        context: LoadContext,
    ) -> Any:
        steps: list[tuple[Any, ...]] = []
        native_stages, private_bytes = [], 0
        for stage in stages:
            native_stages.append((len(steps), len(stage.steps), *stage[1:4]))
            rings = {buffer: rows for buffer, rows, _ in stage.rings}
            producers = {step.operands[0].buffer: index for index, step in enumerate(stage.steps[:-1])}
            private = {buffer: rows * size for buffer, rows, size in stage.rings}
            private |= {
                o.buffer: o.buffer.size for step in stage.steps for o in step.operands if o.buffer.is_private
            }
            used = 0
            for buffer, size in private.items():
                addresses[buffer] = lib.ANN_THREAD, used
                used += round_up(size, 64)
            private_bytes = max(private_bytes, used)

            def linked(
                operand: Rows, rings: dict[Buffer, int] = rings, producers: dict[Buffer, int] = producers
            ) -> tuple[int, ...]:
                root, offset = operand.buffer.root()
                if root not in addresses:
                    addresses[root] = lib.ANN_ABSOLUTE, address_of(self._keep(place(root, self.isa, context)))
                space, start = addresses[root]
                ring, producer = rings.get(root, operand.ring), producers.get(root, -1)
                return space, start + offset + operand.offset, operand.stride, operand.repeat, ring, producer

            steps += [self._link_step(step, list(map(linked, step.operands))) for step in stage.steps]

        scratch = max((step.scratch for step in self.steps), default=0)
        return ffi.new(
            "ann_program *",
            {
                "steps": self._keep(ffi.new("ann_step[]", steps)),
                "stages": self._keep(ffi.new("ann_stage[]", native_stages)),
                "step_count": len(steps),
                "stage_count": len(stages),
                "thread_offset": shared_bytes,
                "thread_bytes": round_up(private_bytes + scratch + lib.ANN_SLACK, _PAGE),
                "scratch_offset": private_bytes,
            },
        )

    def _link_step(self, step: Step, operands: list[tuple[int, ...]]) -> tuple[Any, ...]:
        return (
            (step.isa or self.isa).kernels[step.kernel],
            self._keep(ffi.new(f"{step.struct} *", step.parameters)),
            self._keep(ffi.new("ann_operand[]", operands)),
            len(operands),
            step.rows,
            step.columns,
            window_fields(step.window) if step.window else (),
        )

    def _keep(self, memory: Any) -> Any:
        self._kept_alive.append(memory)
        return memory


def _new_pool(threads: int, cores: int) -> Any:
    return ffi.gc(lib.ann_pool_create(threads, cores), lib.ann_pool_destroy) if threads > 1 else ffi.NULL


def _in_arena(assembler: Assembler, value: Value) -> Value:
    """Outputs are read from the arena, where a view of a constant does not lie."""
    return copy_view(assembler, value, layout(value)) if value.buffer.root()[0].recipe else value


def _plan_memory(
    stages: list[Stage], inputs: list[Value], outputs: list[Value], results: Container[Buffer]
) -> tuple[dict[Buffer, int], int]:
    uses = [[value.buffer for value in inputs]]
    for stage in stages:
        rings = {buffer for buffer, _, _ in stage.rings}
        uses.append([o.buffer for step in stage.steps for o in step.operands if o.buffer not in rings])
    uses.append([value.buffer for value in outputs])

    lifetimes: dict[Buffer, Lifetime] = {}
    for time, buffers in enumerate(uses):
        for root, _ in map(Buffer.root, buffers):
            if not (root.recipe or root.is_private or root in results):
                lifetimes[root] = Lifetime(
                    root.size, lifetimes[root].first if root in lifetimes else time, time
                )
    offsets, size = plan_arena(list(lifetimes.values()))
    return dict(zip(lifetimes, offsets, strict=True)), size
