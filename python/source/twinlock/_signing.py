"""Signing, and checking signatures."""

from __future__ import annotations

from . import _native
from ._arguments import Source, as_bytes
from ._native import SigningKey, VerifyingKey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._types import Data, Path, Readable, Text


def sign(data: Data, key: SigningKey, *, context: Text = "", format: int = 1) -> bytes:
    """The signature file's content for `data`. It verifies only for the same `context`.

    `format=2` hashes on every core, but a `twinlock` command that lacks `sign --format`
    cannot verify it.
    """
    return _native.sign(as_bytes(data), key, context, format)


def sign_file(
    source: Path | Readable, key: SigningKey, *, context: Text = "", format: int = 1
) -> bytes:
    """The same, for a file of any size."""
    with Source(source) as source:
        return _native.sign(source, key, context, format)


def verify(
    data: Data,
    signature: Text,
    keys: Iterable[VerifyingKey],
    *,
    context: Text = "",
    policy: str | None = None,
) -> VerifyingKey:
    """Returns the one of `keys` that signed `data`, or raises `SignatureError`.

    With a `policy` of "hybrid" or "post-quantum", a weaker signature raises `TooWeakError`.
    """
    return _native.verify(as_bytes(data), signature, list(keys), context, policy)


def verify_file(
    source: Path | Readable,
    signature: Text,
    keys: Iterable[VerifyingKey],
    *,
    context: Text = "",
    policy: str | None = None,
) -> VerifyingKey:
    """The same, for a file of any size. `signature` is the signature file's content."""
    with Source(source) as source:
        return _native.verify(source, signature, list(keys), context, policy)
