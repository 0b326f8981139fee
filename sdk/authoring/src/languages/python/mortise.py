"""Buffers, columns and errors for a Mortise module. `mortise module build` writes this file.

The module's imports are in `mortise_api.imports`, and the classes that it implements in `mortise_api.exports`.
"""

import functools
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar, get_args, get_type_hints

from componentize_py_types import Err as Err
from mortise_api.imports.types import Buffer as Buffer
from mortise_api.imports.types import Error as Error
from mortise_api.imports.types import ErrorKind as ErrorKind


def error(kind: ErrorKind, message: str, hint: str = "") -> Err[Error]:
    """An exception that reaches the caller as it is. A failing import raises the same type."""
    return Err(Error(kind, message, hint))


def invalid(message: str, hint: str = "") -> Err[Error]:
    """The exception for a malformed argument or file."""
    return error(ErrorKind.INVALID, message, hint)


def read_bytes(buffer: Buffer) -> bytes:
    """A copy of all that a buffer holds."""
    return buffer.read(0, buffer.size())


def read_text(buffer: Buffer) -> str:
    """A buffer as UTF-8 text, without any byte order mark."""
    data = read_bytes(buffer)
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as cause:
        line = data.count(b"\n", 0, cause.start) + 1
        raise invalid(f"line {line} is not UTF-8 text", "save the file as UTF-8") from None


# The types of a column's fields, each with its `struct` format.
F32 = Annotated[float, "f"]
U32 = Annotated[int, "I"]
I32 = Annotated[int, "i"]
U64 = Annotated[int, "Q"]
Vec3 = Annotated[list[float], "fff"]
Vec4 = Annotated[list[float], "ffff"]
Quat = Annotated[list[float], "ffff"]

Row = TypeVar("Row")


@dataclass
class Transform:
    """A row of the `transform` column: where an entity is in the world."""

    position: Vec3
    rotation: Quat
    scale: Vec3


class _Layout(Generic[Row]):
    """How the fields of a dataclass are packed."""

    def __init__(self, row_type: type[Row]) -> None:
        self.row_type = row_type
        self.fields: list[tuple[str, int | slice]] = []
        formats = ""
        for name, hint in get_type_hints(row_type, include_extras=True).items():
            if len(get_args(hint)) != 2:
                raise TypeError(f"{row_type.__name__}.{name} needs a column type such as mortise.F32")
            start = len(formats)
            formats += get_args(hint)[1]
            self.fields.append((name, start if len(formats) == start + 1 else slice(start, len(formats))))
        self.packing = struct.Struct("<" + formats)

    def row(self, numbers: list[Any]) -> Row:
        return self.row_type(*[numbers[place] for _, place in self.fields])

    def pack(self, row: Row) -> bytes:
        numbers: list[Any] = []
        for name, place in self.fields:
            value = getattr(row, name)
            numbers += value if isinstance(place, slice) else [value]
        return self.packing.pack(*numbers)


_layout: Any = functools.cache(_Layout)


def read_rows(buffer: Buffer, row_type: type[Row]) -> list[Row]:
    """A buffer's rows, as a dataclass whose fields have the column's types in the column's order."""
    layout, data = _layout(row_type), read_bytes(buffer)
    if len(data) % layout.packing.size:
        message = f"a buffer of {len(data)} bytes does not hold {row_type.__name__} rows of {layout.packing.size} bytes"
        raise invalid(message, "give the class the fields that the column declares")
    return [layout.row(list(numbers)) for numbers in layout.packing.iter_unpack(data)]


def pack_rows(rows: Iterable[object]) -> bytes:
    """The bytes of such rows."""
    return b"".join([_layout(type(row)).pack(row) for row in rows])


def write_rows(buffer: Buffer, rows: Iterable[object]) -> None:
    """Overwrites a `target` from its start."""
    buffer.write(0, pack_rows(rows))
