"""Everything that one reading of a model's files gives. A reload replaces it whole."""

from __future__ import annotations

import weakref

from armnn_py import parsers, vision
from armnn_py.errors import Error, InputError
from armnn_py.parsers.reader import in_file
from armnn_py.serve.batching import batch_limit
from armnn_py.serve.description import describe
from armnn_py.serve.pictures import PictureModel
from armnn_py.serve.settings import Settings, Source


class Loaded:
    def __init__(self, source: Source, settings: Settings) -> None:
        file = parsers.read(source.model)
        with in_file(source.model):
            self.model = settings.load(parsers.parse(file))
            # The model is closed once the last request that uses it lets go.
            weakref.finalize(self, self.model.close).atexit = False
            self.description = describe(self.model, file)
            self.batch_limit = batch_limit(self.model, settings.max_batch)
            try:
                self._pictures: PictureModel | str = PictureModel(self.model, source, vision.Metadata(file))
            except Error as error:
                if source.expects_pictures:
                    raise
                self._pictures = str(error)

    @property
    def pictures(self) -> PictureModel:
        if isinstance(self._pictures, str):
            raise InputError(f"the model takes no pictures: {self._pictures}")
        return self._pictures
