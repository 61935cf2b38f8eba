"""Files pass both ways between the package, the command and age."""

import io
import json
import random
from pathlib import Path

import pytest

import twinlock
from twinlock import Identity, Recipient, SigningKey, VerifyingKey, hpke

DATA = random.Random(1).randbytes(300_000)


@pytest.mark.parametrize(
    ("encrypt", "decrypt"), [("twinlock encrypt", "twinlock decrypt"), ("age -e", "age -d")]
)
@pytest.mark.parametrize("armor", [False, True])
def test_files_go_both_ways(run, identity, encrypt, decrypt, armor):
    sealed = twinlock.encrypt(DATA, [identity.recipient], armor=armor)
    assert sealed.startswith(b"-----BEGIN AGE") == armor
    assert run(f"{decrypt} -i key", sealed) == DATA
    theirs = run(f"{encrypt} -R key.pub {'-a' * armor}", DATA)
    assert twinlock.decrypt(theirs, [identity]) == DATA


def test_keys_from_age(run):
    run("age-keygen -pq -o theirs")
    recipient = Recipient.parse(run("age-keygen -y theirs").decode())
    assert Identity.load(Path("theirs")).recipient == recipient
    assert len({recipient, Recipient.parse(str(recipient))}) == 1
    assert run("age -d -i theirs", twinlock.encrypt(b"hi", [recipient])) == b"hi"


@pytest.mark.parametrize("source", [Path, str, lambda name: io.BytesIO(Path(name).read_bytes())])
@pytest.mark.parametrize("named", [True, False])
def test_paths_and_file_objects(run, identity, source, named):
    def convert(job, name, keys, result):
        target = result if named else io.BytesIO()
        assert job(source(name), target, keys) == len(DATA)
        if not named:
            Path(result).write_bytes(target.getvalue())

    Path("plain").write_bytes(DATA)
    convert(twinlock.encrypt_file, "plain", Recipient.load("key.pub"), "sealed")
    assert run("age -d -i key sealed") == DATA
    convert(twinlock.decrypt_file, "sealed", [identity], "back")
    assert Path("back").read_bytes() == DATA
    assert not named or Path("back").stat().st_mode & 0o777 == 0o600


def test_passphrases(run):
    Path("words").write_text("six wörds\n", encoding="utf-8")
    sealed = twinlock.encrypt(b"hi", passphrase="six wörds")
    assert run("twinlock decrypt --passphrase-file words", sealed) == b"hi"
    run("twinlock keygen --passphrase-file words -o protected")
    sealed = twinlock.encrypt(b"hi", Recipient.load("protected.pub"))
    assert twinlock.decrypt(sealed, [Identity.load("protected", passphrase="six wörds")]) == b"hi"
    with pytest.raises(twinlock.PassphraseError, match="protected needs a passphrase"):
        twinlock.decrypt(sealed, [Identity.load("protected")])


def test_signatures(run):
    Path("plain").write_bytes(DATA)
    key, other = SigningKey.generate(), SigningKey.generate("mldsa87-ed448")
    key.save("signer")
    Path("sig").write_bytes(twinlock.sign(DATA, key, context="release"))
    run("twinlock verify -k signer.pub -s sig --context release plain")

    theirs = run("twinlock sign -k signer plain")
    keys = [other.public_key, VerifyingKey.load("signer.pub")]
    assert twinlock.verify_file("plain", theirs, keys) == key.public_key
    assert twinlock.verify_file(io.BytesIO(DATA), theirs, keys) == key.public_key
    for data, keys_given, context in [(b"x", keys, ""), (DATA, keys[:1], ""), (DATA, keys, "x")]:
        with pytest.raises(twinlock.SignatureError):
            twinlock.verify(data, theirs, keys_given, context=context)

    bare = SigningKey.generate("mldsa65")
    with pytest.raises(twinlock.TooWeakError):
        twinlock.verify(b"", twinlock.sign(b"", bare), [bare.public_key], policy="hybrid")


def test_signatures_in_format_2(run):
    Path("plain").write_bytes(DATA)
    key = SigningKey.generate()
    key.save("signer")
    assert b"format 2" not in twinlock.sign(DATA, key)
    for ours in [
        twinlock.sign(DATA, key, format=2),
        twinlock.sign_file("plain", key, format=2),
        twinlock.sign_file(io.BytesIO(DATA), key, format=2),
    ]:
        Path("sig").write_bytes(ours)
        assert b'"version": 2' in run("twinlock inspect --json sig")
        run("twinlock verify -k signer.pub -s sig plain")

    theirs = run("twinlock sign --format 2 -k signer plain")
    assert twinlock.verify_file("plain", theirs, [key.public_key]) == key.public_key
    with pytest.raises(twinlock.SignatureError):
        twinlock.verify(DATA[1:], theirs, [key.public_key])
    for unknown in [0, 3, 258, -1]:
        with pytest.raises(twinlock.UsageError, match="1 or 2"):
            twinlock.sign(DATA, key, format=unknown)


def test_signed_files(run, identity):
    key = SigningKey.generate()
    key.save("signer")
    with twinlock.open_writer("sealed", [identity.recipient], sign=key, context="db") as writer:
        writer.write(DATA)
    assert run("twinlock decrypt -i key --signed-by signer.pub --context db sealed") == DATA
    assert run("age -d -i key sealed") == DATA

    signed = run("twinlock encrypt -R key.pub --sign signer", DATA)
    assert twinlock.decrypt(signed, [identity], signed_by=[key.public_key]) == DATA
    Path("signers").write_text(f"{SigningKey.generate().public_key}{key.public_key}")
    trusted = {"signed_by": VerifyingKey.load_all("signers"), "policy": "hybrid"}
    with twinlock.open_reader(io.BytesIO(signed), [identity], **trusted) as reader:
        assert reader.signer == key.public_key
    with pytest.raises(twinlock.UsageError):
        twinlock.decrypt(signed, [identity], policy="hybrid")
    unsigned = twinlock.encrypt(DATA, [identity.recipient])
    stranger = SigningKey.generate().public_key
    for file, signers in [(unsigned, [key.public_key]), (signed, [stranger]), (signed, [])]:
        released = io.BytesIO()
        with pytest.raises(twinlock.Error):
            twinlock.decrypt_file(io.BytesIO(file), released, [identity], signed_by=signers)
        assert released.getvalue() == b""


def test_hpke(run):
    key = hpke.PrivateKey.generate()
    key.save("kem")
    Path("psk").write_text("k" * 32)
    flags = "--info app --aad head --kdf shake256 --aead chacha20-poly1305 --psk psk --psk-id one"
    options = {"info": "app", "aad": b"head", "kdf": "shake256", "aead": "chacha20-poly1305"}
    options["psk"] = ("k" * 32, "one")
    ours = hpke.seal(b"hi", hpke.PublicKey.load("kem.pub"), **options)
    assert run(f"twinlock hpke open -k kem {flags}", ours) == b"hi"
    theirs = run("twinlock hpke seal -k kem.pub", b"ho")
    assert hpke.open(theirs, hpke.PrivateKey.load("kem")) == b"ho"
    with pytest.raises(twinlock.InvalidError):
        hpke.open(theirs, key, info="other")
    raw = run("twinlock pubkey --raw kem")
    assert bytes(key.public_key) == raw
    assert str(hpke.PublicKey.from_raw("mlkem768-x25519", raw)) == Path("kem.pub").read_text()


def test_inspect_and_audit_say_what_the_command_says(run, identity):
    facts = json.loads(run("twinlock inspect --json key.pub"))
    assert twinlock.inspect("key.pub") == twinlock.inspect(Path("key.pub").read_bytes()) == facts
    assert twinlock.audit(["."]) == json.loads(run("twinlock audit --json ."))
    with pytest.raises(twinlock.UsageError):
        twinlock.audit([])
    run("age-keygen -o old")
    assert twinlock.audit([Path()])["below_policy"] == 1
    assert twinlock.audit(["."], exclude=["old"])["below_policy"] == 0
