"""A hash table that numbers keys in the order it meets them."""

from laso.native.primitives import reserve
from laso.native.struct import Ids, Ints, Struct

_SMALLEST = 256
_SPARSITY = 4  # slots for each key, at least: a collision costs a branch that is hard to foresee


class Index(Struct):
    """Keys must be well mixed already. Owners keep their values in arrays, by number."""

    keys: Ints
    size: int
    slots: Ids  # a key's number plus one, or 0
    room: int

    def clear(self) -> None:
        """The room stays for the next keys, and shrinks while they leave most of it unused."""
        if self.size:
            self._wipe(self.room >> (self.size * _SPARSITY * 8 < self.room))
            self.size = 0

    def number(self, key: int) -> int:
        """The key's number. A new key gets the next one, which was `size`."""
        if _SPARSITY * self.size >= self.room:
            self._widen()
        at = self._find(key)
        if self.slots[at] == 0:
            self.keys[self.size] = key
            self.size += 1
            self.slots[at] = self.size
        return int(self.slots[at] - 1)

    def get(self, key: int) -> int:
        """The key's number, or -1."""
        return int(self.slots[self._find(key)] - 1) if self.size else -1

    def _find(self, key: int) -> int:
        at = key & (self.room - 1)
        while self.slots[at] and self.keys[self.slots[at] - 1] != key:
            at = (at + 1) & (self.room - 1)
        return at

    def _wipe(self, room: int) -> None:
        self.room = room = max(room, _SMALLEST)
        reserve(self, "slots", room)
        reserve(self, "keys", room // _SPARSITY)
        slots = self.slots
        for at in range(room):
            slots[at] = 0

    def _widen(self) -> None:
        self._wipe(4 * self.room)
        for number in range(self.size):
            self.slots[self._find(self.keys[number])] = number + 1
