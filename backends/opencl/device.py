"""Finds and opens OpenCL devices, and turns their failures into typed errors."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyopencl as cl

from armnn_py.backends.opencl.errors import DeviceMemoryError, KernelBuildError
from armnn_py.backends.opencl.launch import Capacity, Variant
from armnn_py.errors import BackendError, InputError
from armnn_py.graph import Array

_KINDS = {"gpu": cl.device_type.GPU, "accelerator": cl.device_type.ACCELERATOR, "cpu": cl.device_type.CPU}
_ERRORS: dict[int, type[BackendError]] = {
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE: DeviceMemoryError,
    cl.status_code.OUT_OF_HOST_MEMORY: DeviceMemoryError,
    cl.status_code.OUT_OF_RESOURCES: DeviceMemoryError,
    cl.status_code.BUILD_PROGRAM_FAILURE: KernelBuildError,
    cl.status_code.COMPILER_NOT_AVAILABLE: KernelBuildError,
}


def failure(code: int, message: str) -> BackendError:
    return _ERRORS.get(code, BackendError)(f"OpenCL: {message}")


@contextmanager
def typed_errors() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise failure(error.code, str(error)) from error


@functools.cache
def _first_process() -> int:
    return os.getpid()


def check_process() -> None:
    """A driver's threads do not survive a fork, and calls that wait for them would hang."""
    if os.getpid() != _first_process():
        raise BackendError("OpenCL was started before this process was forked; start it with 'spawn' instead")


def list_devices() -> list[cl.Device]:
    """Every usable device, GPUs first. Raises `BackendError` if there is none."""
    check_process()
    try:
        platforms = cl.get_platforms()
    except cl.Error as error:
        raise BackendError(f"no OpenCL driver is installed ({error})") from error
    with typed_errors():
        found = [device for platform in platforms for device in platform.get_devices()]
        usable = [device for device in found if device.available and device.compiler_available]
        devices = dict.fromkeys(device for kind in _KINDS.values() for device in usable if device.type & kind)
    if not devices:
        raise BackendError("the installed OpenCL drivers offer no device")
    return list(devices)


def find_device(choice: str | int | None = None) -> Device:
    """The first device that `choice` names: by kind, by number or by part of its name."""
    devices = list_devices()
    names = [f"{device.name.strip()} ({device.platform.name})" for device in devices]
    wanted = "0" if choice is None else str(choice).strip().lower()
    for number, (device, name) in enumerate(zip(devices, names, strict=True)):
        if wanted in _KINDS:
            matches = bool(device.type & _KINDS[wanted])
        else:
            matches = wanted == str(number) if wanted.isdigit() else wanted in name.lower()
        if matches:
            return _open(device)
    listed = "; ".join(f"{number}: {name}" for number, name in enumerate(names))
    raise InputError(f"no OpenCL device matches {choice!r}; the devices are {listed}")


class Device:
    """One device, with the context that every model on it shares."""

    def __init__(self, handle: cl.Device) -> None:
        self.handle = handle
        self.context = cl.Context([handle])
        self.name = handle.name.strip()
        self.driver = f"{handle.platform.version} {handle.driver_version}"
        self.features = _features(handle)
        self.largest_buffer = handle.max_mem_alloc_size
        self.shares_host_memory = bool(handle.host_unified_memory)
        self.capacity = Capacity(
            is_cpu=bool(handle.type & cl.device_type.CPU),
            units=handle.max_compute_units,
            group_size=min(handle.max_work_group_size, handle.max_work_item_sizes[0]),
            local_bytes=handle.local_mem_size,
        )

    def allocate(self, size: int) -> cl.Buffer:
        self.check_size(size)
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, size)

    def upload(self, array: Array, *, writable: bool = False) -> cl.Buffer:
        self.check_size(array.nbytes)
        flags = cl.mem_flags.COPY_HOST_PTR | (cl.mem_flags.READ_WRITE if writable else cl.mem_flags.READ_ONLY)
        return cl.Buffer(self.context, flags, hostbuf=np.ascontiguousarray(array))

    def can_launch(self, program: cl.Program, kernel: str, variant: Variant) -> bool:
        """A kernel that needs many registers may be held to smaller work-groups than the device is."""
        limit = cl.Kernel(program, kernel).get_work_group_info(
            cl.kernel_work_group_info.WORK_GROUP_SIZE, self.handle
        )
        return bool(variant.group_size <= limit)

    def check_size(self, size: int) -> None:
        if size > self.largest_buffer:
            raise DeviceMemoryError(
                f"the model needs a buffer of {size} bytes; {self.name} allows {self.largest_buffer}"
            )


_open = functools.cache(Device)


def _features(device: cl.Device) -> tuple[str, ...]:
    """The macros that switch on the device's extensions in the kernels."""
    extensions = device.extensions.split()
    features = ["HAS_HALF"] if "cl_khr_fp16" in extensions else []
    if "cl_arm_integer_dot_product_int8" in extensions:
        features.append("HAS_ARM_DOT")
    elif "cl_nv_device_attribute_query" in extensions:
        if (device.compute_capability_major_nv, device.compute_capability_minor_nv) >= (6, 1):
            features.append("HAS_NVIDIA_DOT")
    elif "cl_khr_integer_dot_product" in extensions and device.version.startswith("OpenCL 3"):
        features.append("HAS_KHR_DOT")
    return tuple(features)
