"""Arm NN's profile: a tree of events, each with one measurement per inference."""

# ruff: noqa: N802

from __future__ import annotations

import itertools
import json
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from armnn_py.backends.interface import Timing

_WORKLOAD_PREFIXES = {"CpuRef": "Ref", "CpuAcc": "Neon", "GpuAcc": "Cl"}
"""Scripts tell a workload's backend from its name, so CpuAcc is Neon on any processor."""


@dataclass
class _Event:
    name: str
    backend: str = "Unknown"
    spans: list[tuple[float, float]] = field(default_factory=list)
    """Its start and its stop in each inference, in microseconds."""
    children: dict[Hashable, _Event] = field(default_factory=dict)

    def add(
        self, name: str, start: float, stop: float, key: Hashable = None, backend: str = "Unknown"
    ) -> _Event:
        child = self.children.setdefault((name, key), _Event(name, backend))
        child.spans.append((start * 1e6, stop * 1e6))
        return child

    @property
    def durations(self) -> list[float]:
        return [stop - start for start, stop in self.spans]

    def walk(self) -> Iterator[_Event]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def as_dict(self, numbers: Iterator[int]) -> dict[str, Any]:
        """One key, which holds the event's number in pre-order."""
        number = next(numbers)
        starts, stops = ([span[end] for span in self.spans] for end in (0, 1))
        fields: dict[str, Any] = {"type": "Event"}
        if self.spans:
            for title, raw in (("", self.durations), (" (Start)", starts), (" (Stop)", stops)):
                fields[f"Wall clock time{title}_#{number}"] = {
                    "type": "Measurement",
                    "raw": raw,
                    "unit": "us",
                }
        for child in self.children.values():
            fields |= child.as_dict(numbers)
        return {f"{self.name}_#{number}": fields}


class IProfiler:
    def __init__(self) -> None:
        self._enabled = False
        self.root = _Event("inference_measurements")

    def EnableProfiling(self, enable: bool) -> None:
        self._enabled = bool(enable)

    def IsProfilingEnabled(self) -> bool:
        return self._enabled

    def as_json(self) -> str:
        return json.dumps({"ArmNN": self.root.as_dict(itertools.count(1))}, indent="\t")

    def event_log(self) -> str:
        rows = (
            f"{event.name:>50}{(stop - start) / 1e3:20.6f}{start / 1e3:20.6f}{stop / 1e3:20.6f}"
            f"{event.backend:>12}\n"
            for event in self.root.walk()
            for start, stop in event.spans
        )
        return "Event Sequence - Name | Duration (ms) | Start (ms) | Stop (ms) | Device\n" + "".join(rows)

    def record(
        self,
        marks: tuple[float, float, float],
        input_count: int,
        timings: Sequence[Timing],
        copies: Sequence[float],
    ) -> None:
        """Adds an inference, from the clock around preparing its edges and around copying each output."""
        start, inputs_ready, clock = marks
        self.root.spans.append((start * 1e6, copies[-1] * 1e6))
        self.root.add("PrepareInputs", start, inputs_ready)
        self.root.add("PrepareOutputs", inputs_ready, clock)
        execute = self.root.add("Execute", clock, copies[-1])
        # Memory is planned at load and backends take their inputs as they run, so these take no time.
        execute.add("Working Memory Allocation", clock, clock)
        for index in range(input_count):
            _add_copy(execute, clock, clock, ("input", index))
        # A layer in a loop runs many times. Layers give durations only, so they are laid end to end.
        totals: dict[tuple[str, str, str], float] = {}
        for layer, _, seconds in timings:
            key = layer.name, layer.type, str(layer.backend)
            totals[key] = totals.get(key, 0) + seconds
        for (name, layer_type, backend), seconds in totals.items():
            workload = f"{_WORKLOAD_PREFIXES[backend]}{layer_type}Workload_Execute"
            execute.add(workload, clock, clock + seconds, name, backend)
            clock += seconds
        for index, span in enumerate(itertools.pairwise(copies)):
            _add_copy(execute, *span, ("output", index))


def _add_copy(execute: _Event, start: float, stop: float, key: Hashable) -> None:
    execute.add("CopyMemGeneric_Execute", start, stop, key).add("Synchronize buffers", start, start)


class ProfilerData(NamedTuple):
    inference_data: dict[str, Any]
    per_workload_execution_data: dict[str, dict[str, Any]]


def get_profiling_data(profiler: IProfiler) -> ProfilerData:
    """The time of each inference, and of each workload in it."""
    execute = profiler.root.children.get(("Execute", None), _Event("Execute"))
    numbers = {id(event): number for number, event in enumerate(profiler.root.walk(), 1)}
    workloads = {
        f"{event.name}_#{numbers[id(event)]}": _times(event) | {"backend": event.backend}
        for event in execute.children.values()
    }
    return ProfilerData(_times(execute), workloads)


def _times(event: _Event) -> dict[str, Any]:
    return {"time_unit": "us", "execution_time": event.durations}
