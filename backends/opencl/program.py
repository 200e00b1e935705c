"""A segment compiled for a device, and the sessions that run it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyopencl as cl

from armnn_py.backends.interface import LoadContext, Program, Segment, Session, Timing
from armnn_py.backends.opencl.chains import find_chains
from armnn_py.backends.opencl.compiler import Compiler
from armnn_py.backends.opencl.device import check_process, find_device, typed_errors
from armnn_py.backends.opencl.errors import KernelBuildError
from armnn_py.backends.opencl.launch import Argument, Launch, Upload, Variant
from armnn_py.backends.opencl.memory import MemoryPlan
from armnn_py.backends.opencl.options import GpuOptions
from armnn_py.backends.opencl.queue import Call, Place, Queue
from armnn_py.backends.opencl.storage import cache_folder
from armnn_py.backends.opencl.tuner import Tuner
from armnn_py.graph import Array, OutputSlot


class _Step(NamedTuple):
    launch: Launch
    variant: Variant
    program: cl.Program
    arguments: list[Place]


class DeviceProgram(Program):
    def __init__(self, segment: Segment, context: LoadContext) -> None:
        options = context.gpu or GpuOptions()
        self.segment = segment
        self.device = device = find_device(options.device)
        self.chains = find_chains(segment.layers, set(segment.outputs), fuse=context.options.rewrite)
        launches = [launch for chain in self.chains for launch in chain.launches]
        self.memory = MemoryPlan(segment, launches)
        self.working_bytes = sum(self.memory.sizes)
        device.check_size(max(self.memory.sizes, default=0))

        def resolve(argument: Argument) -> Place:
            if isinstance(argument, Upload):
                return context.shared(
                    (device, argument.key), lambda: device.upload(argument.make()), argument.sources
                )
            value = self.memory.owner(argument).value
            return (
                argument if value is None else context.shared(device, lambda: device.upload(value), [value])
            )

        # Uploaded before the tuner's short-lived buffers, the constants lie together.
        places = [list(map(resolve, launch.arguments)) for launch in launches]
        tuner = context.shared(Tuner, lambda: Tuner(device, options))
        ranked = tuner.choose(launches, places)
        compiler = Compiler(device, cache_folder(options))
        programs = compiler.build(
            (launch, variants[0]) for launch, variants in zip(launches, ranked, strict=True)
        )
        self.steps = [
            _Step(launch, *self._launchable(compiler, launch, variants, program), arguments)
            for launch, variants, program, arguments in zip(launches, ranked, programs, places, strict=True)
        ]
        self.outputs = list(map(resolve, segment.outputs))

    def _launchable(
        self, compiler: Compiler, launch: Launch, variants: list[Variant], first: cl.Program
    ) -> tuple[Variant, cl.Program]:
        for variant in variants:
            program = first if variant is variants[0] else compiler.build([(launch, variant)])[0]
            if self.device.can_launch(program, launch.kernel, variant):
                return variant, program
        raise KernelBuildError(
            f"{launch.output.layer}: no form of kernel {launch.kernel!r} fits {self.device.name}"
        )

    def new_session(self) -> Session:
        check_process()
        with typed_errors():
            return _DeviceSession(self)


class _DeviceSession(Session):
    def __init__(self, program: DeviceProgram) -> None:
        self._program = program
        memory, segment = program.memory, program.segment
        buffers = [program.device.allocate(size) for size in memory.sizes]

        def buffer(argument: Place) -> cl.Buffer:
            return (
                buffers[memory.places[memory.owner(argument)]]
                if isinstance(argument, OutputSlot)
                else argument
            )

        inputs = [(buffer(slot), slot.info) for slot in segment.inputs]
        outputs = [
            (buffer(place), slot.info) for place, slot in zip(program.outputs, segment.outputs, strict=True)
        ]
        calls = [
            Call(
                step.program,
                step.launch.kernel,
                step.variant,
                [buffer(argument) for argument in step.arguments],
            )
            for step in program.steps
        ]
        self._queue = Queue(program.device, inputs, calls, outputs)

    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        check_process()
        if timings is None:
            return self._queue.run(inputs)
        seconds: list[float] = []
        outputs = self._queue.run(inputs, seconds)
        timings += self._by_layer(iter(seconds))
        return outputs

    def _by_layer(self, seconds: Iterator[float]) -> list[Timing]:
        """A chain's time goes to its first layer."""
        timings = {}
        for (first, *rest), launches in self._program.chains:
            kernel = launches[0].kernel if launches else "alias"
            timings[first] = Timing(first, kernel, sum((next(seconds) for _ in launches), 0.0))
            timings |= {layer: Timing(layer, f"in {kernel}", 0.0) for layer in rest}
        return [timings[layer] for layer in self._program.segment.layers]
