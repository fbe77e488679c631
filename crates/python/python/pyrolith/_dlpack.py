"""Takes arrays from NumPy and, through DLPack, from other libraries, none of which it imports."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ._native import Array, Tensor

HOST_DEVICES = (1, 3)
"""DLPack's codes for the CPU's memory, plain and pinned."""
CUDA_DEVICES = (2, 13)
"""DLPack's codes for CUDA's memory, plain and managed."""
LEGACY_STREAM = 1
VERSION = (1, 0)

FLOATS = ("float32",)
INDICES = ("int32", "int64")
FLAGS = ("bool", "uint8")


class SupportsDLPack(Protocol):
    """An array of PyTorch, JAX, CuPy, Warp or any other library that speaks DLPack."""

    def __dlpack__(self) -> Any: ...
    def __dlpack_device__(self) -> tuple[Any, int]: ...


AnyArray = ArrayLike | SupportsDLPack
Shape = tuple[int | str, ...]
"""The length of each axis, or a name for a length that is free."""


class Borrowed(NamedTuple):
    """An argument whose type and shape have been checked, and that is not yet copied."""

    tensor: Tensor
    library: str | None = None
    """The library whose current stream it belongs to, if it is on a GPU."""
    ordinal: int | None = None
    stream: int = LEGACY_STREAM

    def copy(self, has_columns: bool = True, components: int = 1) -> Array:
        return self.tensor.copy(has_columns, components, self.stream)


def borrow(name: str, array: Any, dtypes: Sequence[str], *shapes: Shape) -> Borrowed:
    """Borrow the argument `name`, which must have one of these types and one of these shapes."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        borrowed = Borrowed(Tensor(as_numpy(name, array, dtypes).__dlpack__()))
    else:
        borrowed = from_dlpack(name, array)
    check_dtype(name, borrowed.tensor.dtype, dtypes)
    shape = borrowed.tensor.shape
    if shape not in shapes and not any(fits(shape, allowed) for allowed in shapes):
        wanted = " or ".join(str(allowed).replace("'", "") for allowed in shapes)
        raise ValueError(f"{name} must have the shape {wanted}, and has {shape}")
    return borrowed


def fits(shape: tuple[int, ...], allowed: Shape) -> bool:
    return len(shape) == len(allowed) and all(
        length > 0 if isinstance(wanted, str) else length == wanted
        for length, wanted in zip(shape, allowed)
    )


def check_dtype(name: str, dtype: str, dtypes: Sequence[str]) -> None:
    if dtype not in dtypes:
        raise TypeError(
            f"{name} must be {' or '.join(dtypes)}, and is {dtype}. "
            f"Convert it, as with .astype(np.{dtypes[0]}) or .to(torch.{dtypes[0]})"
        )


def as_numpy(name: str, array: Any, dtypes: Sequence[str]) -> np.ndarray[Any, Any]:
    if not isinstance(array, np.ndarray):
        try:
            array = np.asarray(array)
        except (TypeError, ValueError, RuntimeError) as error:
            raise TypeError(f"{name} must be one array, or lists of numbers: {error}") from error
        # Python's numbers have no width of their own, and an empty list has no type.
        if array.size == 0 or (dtypes is FLOATS and array.dtype.kind in "iuf"):
            array = array.astype(dtypes[0])
    if not (array.dtype.isnative and array.dtype.kind in "biuf" and array.itemsize <= 8):
        check_dtype(name, str(array.dtype), dtypes)
    # DLPack before version 1 cannot lend an array that is read-only.
    lendable: np.ndarray[Any, Any] = array if array.flags.behaved else array.copy()
    return lendable


def from_dlpack(name: str, array: Any) -> Borrowed:
    array_type: type = type(array)
    library = library_of(array_type)
    if library == "torch" and array.requires_grad:
        array = array.detach()
    try:
        kind, ordinal = array.__dlpack_device__()
        if kind in HOST_DEVICES:
            return Borrowed(Tensor(capsule(array)))
        if kind in CUDA_DEVICES:
            stream = current_stream(library, ordinal)
            if library == "torch" and sys.modules["torch"].cuda.current_device() != ordinal:
                # PyTorch lends only tensors of its current device.
                with sys.modules["torch"].cuda.device(ordinal):
                    return Borrowed(Tensor(capsule(array, stream=stream)), library, ordinal, stream)
            return Borrowed(Tensor(capsule(array, stream=stream)), library, ordinal, stream)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        message = f"{name} must be a dense array on one device, and cannot be shared: {error}"
        raise TypeError(message) from error
    raise ValueError(
        f"{name} is on a device of DLPack's type {int(kind)}. Move it to the CPU or a CUDA device"
    )


def capsule(array: Any, **keywords: int) -> object:
    try:
        return array.__dlpack__(max_version=VERSION, **keywords)
    except TypeError:
        # A library from before DLPack 1 does not know the keyword.
        return array.__dlpack__(**keywords)


@cache
def library_of(kind: type) -> str | None:
    """The library that a type of array comes from, if it is one with a current stream."""
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((name for name in packages if name in ("torch", "cupy", "warp")), None)


def library_in_use() -> str | None:
    """The library that most likely takes the results, where no argument shows it."""
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        return "torch"
    return "cupy" if "cupy" in sys.modules else None


def current_stream(library: str | None, ordinal: int) -> int:
    """The handle of a library's current stream on a device, as DLPack writes it."""
    handle = None
    if library == "torch":
        handle = sys.modules["torch"].cuda.current_stream(ordinal).cuda_stream
    elif library == "cupy":
        handle = sys.modules["cupy"].cuda.get_current_stream(ordinal).ptr
    elif library == "warp":
        handle = sys.modules["warp"].get_stream(f"cuda:{ordinal}").cuda_stream
    return int(handle or LEGACY_STREAM)
