import builtins
import pathlib
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import ClassVar, final

from typing_extensions import Self

from ._types import Path, Readable, Text, Writable

__all__ = [
    "Authority",
    "Certificate",
    "Decrypt",
    "Encrypt",
    "HpkeMessage",
    "HpkePrivateKey",
    "HpkePublicKey",
    "Identity",
    "Reader",
    "Recipient",
    "RecordEntry",
    "SigningKey",
    "VerifyingKey",
    "Writer",
    "audit",
    "inspect",
    "request_certificate",
    "sign",
    "verify",
]

@final
class Identity:
    @staticmethod
    def generate() -> Identity: ...
    @staticmethod
    def load(path: Path, *, passphrase: Text | None = None) -> Identity: ...
    @staticmethod
    def parse(content: Text, *, passphrase: Text | None = None) -> Identity: ...
    @property
    def recipient(self) -> Recipient: ...
    def save(self, path: Path, *, passphrase: Text | None = None) -> None: ...
    def export(self, *, passphrase: Text | None = None) -> bytes: ...

@final
class Recipient:
    @staticmethod
    def parse(text: str) -> Recipient: ...
    @staticmethod
    def load(path: Path) -> list[Recipient]: ...
    @property
    def level(self) -> str: ...
    @property
    def fingerprint(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Encrypt:
    def __new__(
        cls,
        to: list[Recipient] | Text,
        /,
        *,
        armor: bool = False,
        allow_classical: bool = False,
        sign: SigningKey | None = None,
        context: Text | None = None,
        replace: bool = False,
    ) -> Self: ...
    def file(self, source: Path | Readable, target: Path | Writable) -> int: ...
    def writer(self, target: Path | Writable) -> Writer: ...
    def bytes(self, data: builtins.bytes) -> builtins.bytes: ...

@final
class Decrypt:
    def __new__(
        cls,
        keys: list[Identity] | Text,
        /,
        *,
        signed_by: Sequence[VerifyingKey] | None = None,
        context: Text | None = None,
        policy: str | None = None,
        replace: bool = False,
    ) -> Self: ...
    def file(self, source: Path | Readable, target: Path | Writable) -> int: ...
    def reader(self, source: Path | Readable) -> Reader: ...
    def bytes(self, data: builtins.bytes) -> builtins.bytes: ...

@final
class Writer:
    def write(self, data: bytes) -> None: ...
    def finish(self) -> None: ...
    def discard(self) -> None: ...

@final
class Reader:
    def signer(self) -> VerifyingKey | None: ...
    def read(self, size: int) -> bytes: ...

@final
class SigningKey:
    @staticmethod
    def generate(algorithm: str | None = None) -> SigningKey: ...
    @staticmethod
    def load(path: Path, *, passphrase: Text | None = None) -> SigningKey: ...
    @staticmethod
    def parse(content: Text, *, passphrase: Text | None = None) -> SigningKey: ...
    @property
    def public_key(self) -> VerifyingKey: ...
    def save(self, path: Path, *, passphrase: Text | None = None) -> None: ...
    def export(self, *, passphrase: Text | None = None) -> bytes: ...

@final
class VerifyingKey:
    @staticmethod
    def load(path: Path) -> VerifyingKey: ...
    @staticmethod
    def load_all(path: Path) -> list[VerifyingKey]: ...
    @staticmethod
    def parse(content: Text) -> VerifyingKey: ...
    @property
    def algorithm(self) -> str: ...
    @property
    def level(self) -> str: ...
    @property
    def fingerprint(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

def sign(data: bytes | Path | Readable, key: SigningKey, context: Text, format: int) -> bytes: ...
def verify(
    data: bytes | Path | Readable,
    signature: Text,
    keys: list[VerifyingKey],
    context: Text,
    policy: str | None,
) -> VerifyingKey: ...

@final
class HpkePrivateKey:
    @staticmethod
    def generate(kem: str | None = None) -> HpkePrivateKey: ...
    @staticmethod
    def load(path: Path) -> HpkePrivateKey: ...
    @staticmethod
    def parse(content: Text) -> HpkePrivateKey: ...
    @property
    def public_key(self) -> HpkePublicKey: ...
    def save(self, path: Path) -> None: ...
    def export(self) -> bytes: ...

@final
class HpkePublicKey:
    @staticmethod
    def load(path: Path) -> HpkePublicKey: ...
    @staticmethod
    def parse(content: Text) -> HpkePublicKey: ...
    @staticmethod
    def from_raw(kem: str, key: bytes) -> HpkePublicKey: ...
    @property
    def kem(self) -> str: ...
    @property
    def level(self) -> str: ...
    def __bytes__(self) -> bytes: ...

@final
class HpkeMessage:
    def __new__(
        cls,
        *,
        info: Text | None = None,
        aad: Text | None = None,
        kdf: str | None = None,
        aead: str | None = None,
        psk: tuple[Text, Text] | None = None,
    ) -> Self: ...
    def seal(self, data: bytes, key: HpkePublicKey) -> bytes: ...
    def open(self, message: bytes, key: HpkePrivateKey) -> bytes: ...

@final
class Certificate:
    __hash__: ClassVar[None]  # type: ignore[assignment]
    @staticmethod
    def load(path: Path) -> Certificate: ...
    @property
    def serial(self) -> str: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def not_after(self) -> datetime: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class RecordEntry:
    @property
    def serial(self) -> str: ...
    @property
    def names(self) -> str: ...
    @property
    def not_after(self) -> datetime: ...
    @property
    def status(self) -> str: ...

@final
class Authority:
    def __new__(cls, prefix: Path, *, passphrase: Text | None = None) -> Self: ...
    @staticmethod
    def create(
        name: str,
        prefix: Path,
        *,
        parent: Authority | None = None,
        valid_for: timedelta | None = None,
        algorithm: str | None = None,
        passphrase: Text | None = None,
    ) -> Authority: ...
    @property
    def certificate(self) -> Certificate: ...
    def issue(
        self,
        names: Sequence[str],
        prefix: Path,
        *,
        client: bool = False,
        server: bool = False,
        valid_for: timedelta | None = None,
        algorithm: str | None = None,
        passphrase: Text | None = None,
        replace: bool = False,
    ) -> Certificate: ...
    def grant(
        self,
        request: Path,
        names: Sequence[str],
        prefix: Path,
        *,
        valid_for: timedelta | None = None,
        replace: bool = False,
    ) -> Certificate: ...
    def renew(
        self,
        certificate: Certificate,
        prefix: Path,
        *,
        valid_for: timedelta | None = None,
        replace: bool = False,
    ) -> Certificate: ...
    def revoke(self, certificate: Certificate, reason: str = "unspecified") -> None: ...
    def save_revocation_list(self, path: Path, valid_for: timedelta) -> None: ...
    def issued(self) -> list[RecordEntry]: ...

def request_certificate(
    names: Sequence[str],
    prefix: Path,
    *,
    client: bool = False,
    server: bool = False,
    algorithm: str | None = None,
    passphrase: Text | None = None,
) -> pathlib.Path: ...
def inspect(subject: Path | bytes) -> str: ...
def audit(
    paths: Sequence[Path], policy: str, exclude: Sequence[Path], passphrase: Text | None
) -> str: ...
