"""R's serialisation, as saveRDS() and save() write it, parsed into plain data.

The format is described in "R Internals", section 1.8. Functions, byte code and pointers are read
past and dropped, so nothing in a file is ever run.
"""

import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from isal import igzip, isal_zlib

from nca_core.errors import InputError
from nca_core.io.cell_files import UNPACKING_ERRORS, is_r_file, unpacked
from nca_core.limits import Limit

DATA_BYTES = Limit(16_000_000_000, "bytes in an R file, unpacked")
ITEMS = Limit(100_000_000, "strings and objects in an R file")
NA_INTEGER = -(2**31)
MISFITS = (ValueError, LookupError, TypeError, AttributeError, OverflowError)
"""What is raised where a part of an object is not of the kind that belongs there."""

_SYMBOL, _ENVIRONMENT, _CHARACTERS, _LOGICAL, _STRINGS = 1, 4, 9, 10, 16
_BYTE_CODE, _POINTER, _WEAK_REFERENCE, _S4, _COMPACT, _NULL, _REFERENCE = (
    21,
    22,
    23,
    25,
    238,
    254,
    255,
)
_NUMBERS = {_LOGICAL: "i4", 13: "i4", 14: "f8", 15: "c16", 24: "u1"}
_PAIRS, _LISTS, _BUILT_IN = {2, 3, 5, 6, 17}, {19, 20}, {7, 8}
_CONSTANTS, _PACKAGES = {241, 242, 250, 251, 252, 253, _NULL}, {247, 248, 249}
_SHARED_CALL, _CALL_REFERENCE, _CALLS_WITH_ATTRIBUTES = 244, 243, {239, 240}
_CALLS = {2, 6, _SHARED_CALL, _CALL_REFERENCE, *_CALLS_WITH_ATTRIBUTES}
_HAS_ATTRIBUTES, _HAS_TAG, _LATIN1 = 1 << 9, 1 << 10, 1 << 14
_BLOCK = 1 << 20


@dataclass(eq=False, repr=False, slots=True)
class RObject:
    """`value` is an array, a list of objects, a symbol's name or None. Slots are attributes.

    Strings are an array of objects, with None for NA. Pairlists and environments are named lists.
    """

    value: Any = None
    attributes: dict[str, "RObject"] = field(default_factory=dict)
    logical: bool = False

    def __getitem__(self, name: str) -> "RObject":
        """An attribute, or NULL."""
        return self.attributes.get(name) or RObject()

    def tolist(self) -> list[Any]:
        return self.value.tolist() if isinstance(self.value, np.ndarray) else []

    @property
    def classes(self) -> list[str]:
        return self["class"].tolist()

    @property
    def members(self) -> dict[str, "RObject"]:
        """A list's items by name, or by their number from 1."""
        items = self.value if isinstance(self.value, list) else []
        names = self["names"].tolist() or [None] * len(items)
        return {str(name or at + 1): items[at] for at, name in enumerate(names[: len(items)])}


def read_r_objects(path: str | Path) -> dict[str, RObject]:
    """The objects of an .rda file by name, or that of an .rds file under the name ""."""
    try:
        with unpacked(path, igzip.open) as stream:
            return _Parser(stream, path).file()
    except InputError:
        raise
    except MemoryError:
        reason = "it does not fit in memory"
    except RecursionError:
        reason = "its objects are nested too deeply. Save only the data"
    except (*UNPACKING_ERRORS, isal_zlib.IsalError, *MISFITS) as error:  # type: ignore[misc]
        reason = getattr(error, "strerror", None) or "it is cut off or damaged. Get it again"
    raise InputError(f"Cannot read {path} as R data: {reason}.")


class _Parser:
    def __init__(self, stream: Any, path: str | Path) -> None:
        self.stream, self.path = stream, path
        self.buffer, self.at = b"", 0
        self.n_bytes = self.n_items = 0
        self.references: list[RObject] = []
        self.encoding = "utf-8"

    def file(self) -> dict[str, RObject]:
        start = self.buffer = self.stream.read(64)
        self.at = 5 if start.startswith(b"RDX") else 0
        if not start.startswith(b"X\n", self.at):
            reason = "it was not written by saveRDS() or save()"
            if is_r_file(start) or start.startswith(b"\x28\xb5\x2f\xfd"):
                reason = "it is in text form or packed by zstd. Save it again with saveRDS(x, file)"
            raise InputError(f"Cannot read {self.path} as R data: {reason}.")
        version = struct.unpack(">2x3i", self.take(14))[0]
        if version == 3 and self.take(self.integer()).upper() in (b"CP1252", b"ISO-8859-1"):
            self.encoding = "cp1252"
        found = self.item()
        self.stream.read(1)  # Only at its end does a packed stream compare its checksum.
        return found.members if start.startswith(b"RDX") else {"": found}

    def count(self, n_bytes: int = 0, n_items: int = 0) -> None:
        """Lengths stand before the content, so too much is refused before it is unpacked."""
        if min(n_bytes, n_items) < 0:
            raise ValueError
        self.n_bytes += n_bytes
        self.n_items += n_items
        DATA_BYTES.check(self.n_bytes, self.path)
        ITEMS.check(self.n_items, self.path)

    def fill(self, size: int) -> None:
        """Have at least so many bytes after `at`."""
        if (lacking := size - len(self.buffer) + self.at) > 0:
            self.count(max(lacking, _BLOCK))
            self.buffer = self.buffer[self.at :] + self.stream.read(max(lacking, _BLOCK))
            self.at = 0
        if not 0 <= size <= len(self.buffer):
            raise EOFError

    def take(self, size: int) -> bytes:
        self.fill(size)
        self.at += size
        return self.buffer[self.at - size : self.at]

    def integer(self) -> int:
        return int.from_bytes(self.take(4), signed=True)

    def length(self) -> int:
        length = self.integer()
        return int.from_bytes(self.take(8)) if length == -1 else length

    def item(self, flags: int | None = None) -> RObject:
        flags = self.integer() if flags is None else flags
        kind, found = flags & 0xFF, RObject()
        if kind in _CONSTANTS:
            return found
        if kind == _REFERENCE:
            return self.references[((flags >> 8) or self.integer()) - 1]
        if kind in _PAIRS:
            return self.pairs(flags)
        if kind == _COMPACT:
            return self.compact()
        if kind in (_SYMBOL, _ENVIRONMENT, _POINTER, _WEAK_REFERENCE) or kind in _PACKAGES:
            self.references.append(found)
        if kind == _SYMBOL:
            found.value = self.strings(1)[0]
        elif kind == _ENVIRONMENT:
            self.environment(found)
        elif kind in _NUMBERS:
            found.value, found.logical = self.numbers(_NUMBERS[kind]), kind == _LOGICAL
        elif kind == _STRINGS:
            found.value = self.strings(self.length())
        elif kind in _LISTS:
            # An object takes ten times the memory and the time of a string.
            self.count(n_items=10 * (length := self.length()))
            found.value = [self.item() for _ in range(length)]
        else:
            self.skip(kind)
        if flags & _HAS_ATTRIBUTES:
            found.attributes = self.item().members
        return found

    def numbers(self, code: str) -> np.ndarray:
        length, stored = self.length(), np.dtype(f">{code}")
        self.count(length * stored.itemsize)
        values = np.empty(length, code)
        self.n_bytes -= values.nbytes  # They are counted as they come.
        step = _BLOCK // stored.itemsize
        for start in range(0, length, step):
            part = values[start : start + step]
            part[:] = np.frombuffer(self.take(part.nbytes), stored)
        return values

    def strings(self, length: int) -> np.ndarray:
        """Each has 4 bytes of flags and 4 of size. Those that repeat are decoded once."""
        self.count(n_items=length)
        header, found = struct.Struct(">ii").unpack_from, []
        known: dict[bytes, str | None] = {}
        buffer, at, end = self.buffer, self.at, len(self.buffer)
        for _ in range(length):
            if at + 8 > end or at + 8 + (size := header(buffer, at)[1]) > end:
                self.at = at
                self.fill(8)
                size = header(self.buffer, self.at)[1]
                self.fill(8 + max(size, 0))
                buffer, at, end = self.buffer, self.at, len(self.buffer)
            record = buffer[at : (at := at + 8 + size if size > 0 else at + 8)]
            if record not in known:
                known[record] = self.text(record, size)
            found.append(known[record])
        self.at = at
        return np.array(found, object)

    def text(self, record: bytes, size: int) -> str | None:
        if record[3] != _CHARACTERS or size < -1:
            raise ValueError
        marks = record[2] << 8
        encoding = "cp1252" if marks & _LATIN1 else "utf-8" if marks else self.encoding
        return None if size == -1 else record[8:].decode(encoding, "backslashreplace")

    def pairs(self, flags: int) -> RObject:
        names, items = [], []
        while flags & 0xFF in _PAIRS:
            self.count(n_items=10)
            if flags & _HAS_ATTRIBUTES:
                self.item()
            tag = self.item().value if flags & _HAS_TAG else None
            names.append(tag if isinstance(tag, str) else None)
            items.append(self.item())
            flags = self.integer()
        if flags != _NULL:
            names.append(None)
            items.append(self.item(flags))
        return RObject(items, {"names": RObject(np.array(names, object))})

    def environment(self, found: RObject) -> None:
        self.integer()
        _, frame, hashed, attributes = (self.item() for _ in range(4))
        chains = [frame, *hashed.members.values()]
        members = {name: it for chain in chains for name, it in chain.members.items()}
        found.value = list(members.values())
        found.attributes = attributes.members | {"names": RObject(np.array(list(members), object))}

    def compact(self) -> RObject:
        """R's short forms (ALTREP) of 1:n, of as.character(numbers) and of a wrapped vector."""
        kind, state, attributes = self.item().value[0].value, self.item(), self.item().members
        if kind in ("compact_intseq", "compact_realseq"):
            length, first, step = map(int, np.nan_to_num(state.value).clip(-(2**53), 2**53))
            self.count(8 * length)
            values = np.arange(first, first + length * step, step or 1)
            return RObject(values.astype("i4" if kind == "compact_intseq" else "f8"), attributes)
        if kind == "deferred_string":
            numbers = state.value[0].tolist()
            self.count(n_items=len(numbers))
            texts = [None if it == NA_INTEGER or it != it else f"{it:.15g}" for it in numbers]
            return RObject(np.array(texts, object), attributes)
        if str(kind).startswith("wrap_"):
            return RObject(state.value[0].value, attributes, state.value[0].logical)
        raise InputError(
            f"{self.path} holds a vector of the kind {kind!r}, which only its R package can read."
        )

    def skip(self, kind: int) -> None:
        if kind in _BUILT_IN:
            self.take(self.integer())
        elif kind in _PACKAGES:
            self.integer()
            self.strings(self.integer())
        elif kind == _POINTER:
            self.item()
            self.item()
        elif kind == _BYTE_CODE:
            self.integer()
            self.skip_code()
        elif kind not in (_S4, _WEAK_REFERENCE):
            raise ValueError

    def skip_code(self) -> None:
        self.item()
        for _ in range(self.integer()):
            if (kind := self.integer()) == _BYTE_CODE:
                self.skip_code()
            else:
                self.skip_call(kind)

    def skip_call(self, kind: int) -> None:
        while kind in _CALLS:
            self.count(n_items=10)
            if kind == _CALL_REFERENCE:
                self.integer()
                return
            if kind == _SHARED_CALL:
                self.integer()
                kind = self.integer()
            if kind in _CALLS_WITH_ATTRIBUTES:
                self.item()
            self.item()
            self.skip_call(self.integer())
            kind = self.integer()
        self.item()
