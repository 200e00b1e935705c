"""A command queue whose enqueue calls cost as little as Python allows.

pyopencl makes an event for every command, and drivers charge for each. These calls ask for none.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyopencl as cl

from armnn_py.backends.opencl.device import Device, failure, typed_errors
from armnn_py.backends.opencl.launch import Variant
from armnn_py.graph import Array, OutputSlot, TensorInfo

# Asked through pyopencl's extension, the linker gives the very OpenCL library that it uses.
_OPENCL = ctypes.CDLL(cl._cl.__file__)
_LARGEST_STAGED_BYTES = 2**22
"""An H100's driver moved 19 MB sooner than it could be staged, and 0.6 MB later."""

Place: TypeAlias = cl.Buffer | OutputSlot
"""A constant's buffer, or a tensor that has yet to be given one."""
Edge: TypeAlias = tuple[cl.Buffer, TensorInfo]


class Call:
    """A kernel with its arguments set."""

    def __init__(
        self, program: cl.Program, name: str, variant: Variant, buffers: Sequence[cl.Buffer]
    ) -> None:
        self.kernel = cl.Kernel(program, name)
        self.sizes = variant.groups * variant.group_size, variant.group_size
        self._buffers = buffers  # A kernel does not keep its arguments alive.
        for index, buffer in enumerate(buffers):
            self.kernel.set_arg(index, buffer)


@typed_errors()
def time_calls(device: Device, calls: Iterable[Call]) -> list[float]:
    """Runs the calls in turn, and gives the seconds that each took on the device."""
    queue = cl.CommandQueue(device.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    events = [
        cl.enqueue_nd_range_kernel(queue, call.kernel, call.sizes[:1], call.sizes[1:]) for call in calls
    ]
    queue.finish()
    return [(event.profile.end - event.profile.start) * 1e-9 for event in events]


class Queue:
    """Copies inputs in, runs a fixed list of calls and copies outputs out."""

    def __init__(
        self, device: Device, inputs: Sequence[Edge], calls: Sequence[Call], outputs: Sequence[Edge]
    ) -> None:
        self._device = device
        self._calls = calls
        self._queue = cl.CommandQueue(device.context)
        self._handle = ctypes.c_void_p(self._queue.int_ptr)
        self._launches = [self._launch_arguments(call) for call in calls]
        self._inputs, self._outputs = (
            [(buffer, info, self._staging(info)) for buffer, info in edges] for edges in (inputs, outputs)
        )

    def run(self, inputs: Sequence[Array], seconds: list[float] | None = None) -> list[Array]:
        """Appends each call's time to `seconds`, if given."""
        sources = [
            np.ascontiguousarray(array) if staging is None else _filled(staging, array)
            for (_, _, staging), array in zip(self._inputs, inputs, strict=True)
        ]
        targets = [
            np.empty(x.shape, x.dtype) if staging is None else staging for _, x, staging in self._outputs
        ]
        try:
            for (buffer, _, _), source in zip(self._inputs, sources, strict=True):
                self._transfer("clEnqueueWriteBuffer", buffer, source)
            if seconds is None:
                self._launch_all()
            else:
                self._finish()
                seconds += time_calls(self._device, self._calls)
            for (buffer, _, _), target in zip(self._outputs, targets, strict=True):
                self._transfer("clEnqueueReadBuffer", buffer, target)
        finally:
            # Even after an error, the device must be done with these arrays before they are freed.
            self._finish()
        return [
            target.copy() if target is staging else target
            for (_, _, staging), target in zip(self._outputs, targets, strict=True)
        ]

    def _staging(self, info: TensorInfo) -> Array | None:
        """Pinned host memory, which a card copies by itself while the kernels are being enqueued."""
        if self._device.shares_host_memory or info.nbytes > _LARGEST_STAGED_BYTES:
            return None
        buffer = cl.Buffer(self._device.context, cl.mem_flags.ALLOC_HOST_PTR, info.nbytes)
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        mapped, _ = cl.enqueue_map_buffer(self._queue, buffer, access, 0, (info.size,), info.dtype)
        return np.reshape(mapped, info.shape)

    def _launch_arguments(self, call: Call) -> tuple[Any, ...]:
        items, group_size = (ctypes.byref(ctypes.c_size_t(size)) for size in call.sizes)
        return self._handle, ctypes.c_void_p(call.kernel.int_ptr), 1, None, items, group_size, 0, None, None

    def _launch_all(self) -> None:
        enqueue = _OPENCL.clEnqueueNDRangeKernel
        for arguments in self._launches:
            if status := enqueue(*arguments):
                raise _failure("clEnqueueNDRangeKernel", status)

    def _transfer(self, function: str, buffer: cl.Buffer, array: Array) -> None:
        handles = self._handle, ctypes.c_void_p(buffer.int_ptr)
        place = ctypes.c_size_t(0), ctypes.c_size_t(array.nbytes), ctypes.c_void_p(array.ctypes.data)
        if status := getattr(_OPENCL, function)(*handles, False, *place, 0, None, None):
            raise _failure(function, status)

    def _finish(self) -> None:
        if status := _OPENCL.clFinish(self._handle):
            raise _failure("clFinish", status)


def _filled(staging: Array, array: Array) -> Array:
    staging[...] = array
    return staging


def _failure(function: str, status: int) -> Exception:
    name = cl.status_code.to_string(status, "status %d")  # type: ignore[operator]
    return failure(status, f"{function} failed: {name}")
