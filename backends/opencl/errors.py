"""The ways in which a device can fail."""

from armnn_py.errors import BackendError


class DeviceMemoryError(BackendError):
    """The device, or its driver, has too little memory."""


class KernelBuildError(BackendError):
    """The device's compiler refused a kernel."""
