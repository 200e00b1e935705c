"""A command queue whose enqueue calls cost as little as Python allows.

pyopencl makes an event for every command, and drivers charge for each. These calls ask for none.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from typing import Any

import pyopencl as cl

from armnn_py.backends.opencl.device import Device, failure
from armnn_py.backends.opencl.launch import Variant
from armnn_py.graph import Array

# Asked through pyopencl's extension, the linker gives the very OpenCL library that it uses.
_OPENCL = ctypes.CDLL(cl._cl.__file__)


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


def time_calls(device: Device, calls: Iterable[Call]) -> list[float]:
    """Runs the calls in turn, and gives the seconds that each took on the device."""
    queue = cl.CommandQueue(device.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    events = [
        cl.enqueue_nd_range_kernel(queue, call.kernel, call.sizes[:1], call.sizes[1:]) for call in calls
    ]
    queue.finish()
    return [(event.profile.end - event.profile.start) * 1e-9 for event in events]


class Queue:
    """Runs a fixed list of calls. Arrays given to it must live until `finish`."""

    def __init__(self, device: Device, calls: Sequence[Call]) -> None:
        self.calls = calls
        self._queue = cl.CommandQueue(device.context)
        self._handle = ctypes.c_void_p(self._queue.int_ptr)
        self._arguments = [self._launch_arguments(call) for call in calls]

    def _launch_arguments(self, call: Call) -> tuple[Any, ...]:
        items, group_size = (ctypes.byref(ctypes.c_size_t(size)) for size in call.sizes)
        return self._handle, ctypes.c_void_p(call.kernel.int_ptr), 1, None, items, group_size, 0, None, None

    def launch_all(self) -> None:
        enqueue = _OPENCL.clEnqueueNDRangeKernel
        for arguments in self._arguments:
            if status := enqueue(*arguments):
                raise _failure("clEnqueueNDRangeKernel", status)

    def write(self, buffer: cl.Buffer, array: Array) -> None:
        self._transfer("clEnqueueWriteBuffer", buffer, array)

    def read(self, buffer: cl.Buffer, array: Array) -> None:
        self._transfer("clEnqueueReadBuffer", buffer, array)

    def _transfer(self, function: str, buffer: cl.Buffer, array: Array) -> None:
        place = ctypes.c_size_t(0), ctypes.c_size_t(array.nbytes), ctypes.c_void_p(array.ctypes.data)
        if status := getattr(_OPENCL, function)(
            self._handle, ctypes.c_void_p(buffer.int_ptr), 0, *place, 0, None, None
        ):
            raise _failure(function, status)

    def finish(self) -> None:
        if status := _OPENCL.clFinish(self._handle):
            raise _failure("clFinish", status)


def _failure(function: str, status: int) -> Exception:
    return failure(status, f"{function} failed: {cl.status_code.to_string(status, 'status %d')}")
