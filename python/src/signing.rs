//! `twinlock::signing`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use twinlock::signing::{self, Format, Sign, Signature, Verify};
use twinlock::{Error, ErrorKind};

use crate::job::{Job, Text, exception, reveal, run, unlock};
use crate::streams::{FileObject, Place};

/// A private key that signs.
#[pyclass(frozen, from_py_object, module = "twinlock")]
#[derive(Clone)]
pub struct SigningKey(pub signing::SigningKey);

#[pymethods]
impl SigningKey {
    /// A new key: hybrid, unless another algorithm is named.
    #[staticmethod]
    #[pyo3(signature = (algorithm = None))]
    fn generate(py: Python<'_>, algorithm: Option<&str>) -> PyResult<Self> {
        use signing::SigningKey as Key;
        run(py, |_| {
            algorithm.map_or_else(Key::generate, Key::generate_with)
        })
        .map(Self)
    }

    /// The key in a PKCS#8 file.
    #[staticmethod]
    #[pyo3(signature = (path, *, passphrase = None))]
    fn load(py: Python<'_>, path: PathBuf, passphrase: Option<Text>) -> PyResult<Self> {
        unlock(py, passphrase, |it| {
            signing::SigningKey::load_with(path, &it)
        })
        .map(Self)
    }

    /// The same, from the file's content.
    #[staticmethod]
    #[pyo3(signature = (content, *, passphrase = None))]
    fn parse(py: Python<'_>, content: Text, passphrase: Option<Text>) -> PyResult<Self> {
        unlock(py, passphrase, |callbacks| {
            signing::SigningKey::parse_with("the signing key", content.as_ref(), &callbacks)
        })
        .map(Self)
    }

    /// What verifies its signatures.
    #[getter]
    fn public_key(&self) -> VerifyingKey {
        VerifyingKey(self.0.public_key())
    }

    /// Writes it to `path`, for the owner only, and its public key to `path.pub`. Nothing is replaced.
    #[pyo3(signature = (path, *, passphrase = None))]
    fn save(&self, py: Python<'_>, path: PathBuf, passphrase: Option<Text>) -> PyResult<()> {
        run(py, |callbacks| {
            self.protected(passphrase).save_with(path, &callbacks)
        })
    }

    /// The content of its file, which is secret.
    #[pyo3(signature = (*, passphrase = None))]
    fn export<'py>(
        &self,
        py: Python<'py>,
        passphrase: Option<Text>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        Ok(reveal(
            py,
            run(py, |_| self.protected(passphrase).to_file())?,
        ))
    }

    fn __repr__(&self) -> String {
        format!("<twinlock.SigningKey {}>", self.public_key().summary())
    }
}

impl SigningKey {
    fn protected(&self, passphrase: Option<Text>) -> signing::SigningKey {
        let protect = |key: signing::SigningKey, it: Text| key.protect(it.secret());
        passphrase.into_iter().fold(self.0.clone(), protect)
    }
}

/// A public key that verifies signatures. `str()` gives its PEM.
#[pyclass(frozen, eq, from_py_object, module = "twinlock")]
#[derive(Clone, PartialEq)]
pub struct VerifyingKey(pub signing::PublicKey);

#[pymethods]
impl VerifyingKey {
    /// The key in a public key's or a certificate's file. A certificate is not checked.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        run(py, |_| signing::PublicKey::load(path)).map(Self)
    }

    /// Every key in a file of signers.
    #[staticmethod]
    fn load_all(py: Python<'_>, path: PathBuf) -> PyResult<Vec<Self>> {
        let all = run(py, |_| signing::PublicKey::load_all(path))?;
        Ok(all.into_iter().map(Self).collect())
    }

    /// The one key in a file's content.
    #[staticmethod]
    fn parse(content: Text) -> PyResult<Self> {
        signing::PublicKey::parse(content)
            .map(Self)
            .map_err(exception)
    }

    /// Such as "mldsa65-ed25519".
    #[getter]
    fn algorithm(&self) -> &'static str {
        self.0.algorithm()
    }

    /// "hybrid", "post-quantum" or "classical".
    #[getter]
    fn level(&self) -> &'static str {
        self.0.level().name()
    }

    /// A short form to compare by eye.
    #[getter]
    fn fingerprint(&self) -> String {
        self.0.fingerprint().to_string()
    }

    fn __str__(&self) -> &str {
        self.0.to_pem()
    }

    fn __repr__(&self) -> String {
        format!("<twinlock.VerifyingKey {}>", self.summary())
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        self.fingerprint().into_pyobject(py)?.hash()
    }
}

impl VerifyingKey {
    fn summary(&self) -> String {
        format!("{} {}", self.algorithm(), self.fingerprint())
    }
}

#[derive(FromPyObject)]
pub enum Data {
    Bytes(PyBackedBytes),
    File(Place),
}

#[pyfunction]
pub fn sign(
    py: Python<'_>,
    data: Data,
    key: SigningKey,
    context: Text,
    format: i64,
) -> PyResult<Vec<u8>> {
    let format = u8::try_from(format).ok().and_then(Format::by_number);
    let unknown = || exception(Error::new(ErrorKind::Usage, "format must be 1 or 2"));
    let format = format.ok_or_else(unknown)?;
    let job = Job::default();
    let sign = Sign::with(&key.0)
        .context(context)
        .format(format)
        .callbacks(job.callbacks(None));
    let signature = match data {
        Data::Bytes(bytes) => job.run_long(py, Some(bytes.len()), || sign.bytes(&bytes)),
        Data::File(Place::Path(path)) => job.run_long(py, None, || sign.file(path)),
        Data::File(Place::Object(file)) => {
            job.run(py, || sign.stream(FileObject(file, job.clone())))
        }
    };
    Ok(signature?.to_bytes())
}

#[pyfunction]
pub fn verify(
    py: Python<'_>,
    data: Data,
    signature: Text,
    keys: Vec<VerifyingKey>,
    context: Text,
    policy: Option<&str>,
) -> PyResult<VerifyingKey> {
    let job = Job::default();
    let signature = Signature::parse(signature).map_err(exception)?;
    let verify = verifier(keys, context, policy)?.callbacks(job.callbacks(None));
    match data {
        Data::Bytes(it) => job.run_long(py, Some(it.len()), || verify.bytes(&it, &signature)),
        Data::File(Place::Path(path)) => job.run_long(py, None, || verify.file(path, &signature)),
        Data::File(Place::Object(file)) => job.run(py, || {
            verify.stream(FileObject(file, job.clone()), &signature)
        }),
    }
    .map(VerifyingKey)
}

pub fn verifier(
    keys: Vec<VerifyingKey>,
    context: impl AsRef<[u8]>,
    policy: Option<&str>,
) -> PyResult<Verify> {
    let verify = Verify::by(keys.into_iter().map(|key| key.0)).context(context);
    let policy = policy.map(crate::inspect::policy).transpose()?;
    Ok(policy.into_iter().fold(verify, Verify::policy))
}
