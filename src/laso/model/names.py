"""The names of a model's features as its file holds them. Prediction never unpacks them."""

import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from laso.formats.model_file import Arrays, refusing_damage, take
from laso.lazy import cached_property

_MOST_SHRINKAGE = 50  # or else a small file could unpack to gigabytes


@dataclass(eq=False)
class PackedNames(Mapping[int, str]):
    feature_keys: NDArray[np.int64]
    packed: NDArray[np.uint8]
    file: str = ""

    @classmethod
    def of(cls, names: Mapping[int, str]) -> "PackedNames":
        if isinstance(names, cls):
            return names
        text = json.dumps([*names.values()]).encode()
        packed = zlib.compress(text, 1)
        if len(text) > _MOST_SHRINKAGE * len(packed):
            packed = zlib.compress(text, 0)
        return cls(np.fromiter(names, np.int64, len(names)), np.frombuffer(packed, np.uint8))

    def to_arrays(self) -> Arrays:
        return {"names.keys": self.feature_keys, "names.texts": self.packed}

    @classmethod
    def from_arrays(cls, arrays: Arrays, file: str) -> "PackedNames":
        return cls(take(arrays, "names.keys", "i"), take(arrays, "names.texts", "u"), file)

    @cached_property
    def _table(self) -> dict[int, str]:
        with refusing_damage(self.file):
            packed = self.packed.tobytes()
            text = zlib.decompressobj().decompress(packed, _MOST_SHRINKAGE * len(packed))
            return dict(zip(self.feature_keys.tolist(), map(str, json.loads(text)), strict=True))

    def __getitem__(self, key: int) -> str:
        return self._table[key]

    def __iter__(self) -> Iterator[int]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)
