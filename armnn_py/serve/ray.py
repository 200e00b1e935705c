"""The app as a Ray Serve deployment, and picture folders scored with Ray Data. Needs the `ray` extra."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import ray.data
import ray.serve
from starlette.applications import Starlette

from armnn_py import vision
from armnn_py.errors import Error
from armnn_py.files import FilePath
from armnn_py.formatting import printable
from armnn_py.serve.app import create_app
from armnn_py.serve.loaded import Loaded
from armnn_py.serve.pictures import PictureOptions
from armnn_py.serve.settings import Settings, Source, SourceLike, load_with_defaults

_PICTURES_PER_BLOCK = 256
_ROW_FIELDS = [("id", pa.int64()), ("label", pa.string())]
_SCORED_FIELDS = [*_ROW_FIELDS, ("score", pa.float64())]
_RESULT_COLUMNS = {
    vision.Classifier: ("classes", _SCORED_FIELDS),
    vision.Detector: ("detections", [*_SCORED_FIELDS, ("box", pa.list_(pa.float64()))]),
    vision.Segmenter: ("segments", [*_ROW_FIELDS, ("share", pa.float64())]),
}


def deployment(
    models: Mapping[str, SourceLike], settings: Settings | None = None, *, cpus: int = 1, **options: Any
) -> ray.serve.Application:
    """What `ray.serve.run` takes. Each replica reserves `cpus`; `options` go to `ray.serve.deployment`.

    The files are read and checked here, and travel with the deployment.
    """
    sources = {name: Source.of(source).portable() for name, source in models.items()}
    settings = _within(cpus, settings or Settings())
    create_app(sources, settings)
    # Ray lets 5 requests into a replica, too few to make a batch, and queues the rest without bound.
    defaults: dict[str, Any] = {
        "name": "armnn-py",
        "max_ongoing_requests": min(settings.queue_size, 4 * settings.worker_count * settings.max_batch),
        "max_queued_requests": settings.queue_size,
    }
    actor = {"num_cpus": cpus, **options.pop("ray_actor_options", {})}
    decorate = ray.serve.deployment(**(defaults | options), ray_actor_options=actor)
    application: ray.serve.Application = decorate(ray.serve.ingress()(_Replica)).bind(sources, settings)
    return application


class _Replica:
    def __init__(self, sources: Mapping[str, Source], settings: Settings) -> None:
        self._app = create_app(sources, settings)

    def __serve_build_asgi_app__(self) -> Starlette:
        return self._app


def score_pictures(
    model: SourceLike,
    folder: FilePath,
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    cpus: int = 1,
    **options: float,
) -> ray.data.Dataset:
    """A row for each picture under `folder`, with its `path`, and its results or its `error`.

    Every node must see the folder. `workers` is by default as many as the cluster has room for.
    `options` are the picture endpoint's: `top` and `threshold`.
    """
    settings = _within(cpus, settings or Settings())
    arguments = (Source.of(model).portable(), settings, PictureOptions.of(options))
    _Scorer(*arguments)
    # Ray's own readers would skip names such as a camera's _DSC0001.JPG.
    paths = [os.fsencode(path) for path in vision.pictures_under(Path(folder).absolute())]
    blocks = min(len(paths), max(len(paths) // _PICTURES_PER_BLOCK, 4 * (workers or 16)))
    return ray.data.from_items([{"path": path} for path in paths], override_num_blocks=blocks).map_batches(
        _Scorer,
        fn_constructor_args=arguments,
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=cpus,
    )


class _Scorer:
    def __init__(self, source: Source, settings: Settings, options: PictureOptions) -> None:
        self._loaded = Loaded(source, settings)
        self._max_pixels = settings.max_pixels
        self._options = options
        column, fields = _RESULT_COLUMNS[type(self._loaded.pictures.task)]
        # Stated, because a block of nothing but errors or empty results would be given other types.
        self._schema = pa.schema(
            [("path", pa.string()), (column, pa.list_(pa.struct(fields))), ("error", pa.string())]
        )

    def __call__(self, block: pa.Table) -> pa.Table:
        return pa.Table.from_pylist([self._row(path) for path in block["path"].to_pylist()], self._schema)

    def _row(self, path: bytes) -> dict[str, Any]:
        name, pictures = os.fsdecode(path), self._loaded.pictures
        row = {"path": path.decode(errors="backslashreplace")}
        try:
            outputs = self._loaded.model.run(pictures.inputs(name, self._max_pixels))
        except Error as error:
            return row | {"error": printable(error)}
        return row | pictures.results(outputs, self._options)


def _within(cpus: int, settings: Settings) -> Settings:
    """Ray does not confine a worker to the CPUs it reserves, so the defaults would take the whole node."""
    if settings.load is load_with_defaults:
        settings = replace(settings, load=partial(load_with_defaults, threads=cpus))
    return replace(settings, workers=settings.workers or cpus)
