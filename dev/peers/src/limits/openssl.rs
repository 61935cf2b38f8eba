//! OpenSSL 4's ciphers in this process, from the library that the `openssl` command came with.

#![allow(unsafe_code)]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;
use twinlock_crypto::aead::Tag;
use twinlock_peers::{Result, pki_tools};

const EVP_CTRL_AEAD_GET_TAG: c_int = 0x10;

type Object = *mut c_void;
type Init = unsafe extern "C" fn(Object, Object, Object, *const u8, *const u8) -> c_int;

/// An `EVP_CIPHER_CTX` with its key set, and the functions of evp.h that it needs.
pub struct Context {
    context: Object,
    init: Init,
    update: unsafe extern "C" fn(Object, *mut u8, *mut c_int, *const u8, c_int) -> c_int,
    finish: unsafe extern "C" fn(Object, *mut u8, *mut c_int) -> c_int,
    control: unsafe extern "C" fn(Object, c_int, c_int, *mut u8) -> c_int,
    free: unsafe extern "C" fn(Object),
}

// SAFETY: OpenSSL lets any one thread at a time use a context.
unsafe impl Send for Context {}

impl Context {
    pub fn new(cipher: &CStr, key: &[u8; 32]) -> Result<Self> {
        let command = pki_tools::openssl()?.canonicalize()?;
        let path = command.with_file_name(format!("../lib/{DLL_PREFIX}crypto{DLL_SUFFIX}"));
        // SAFETY: the types are those of evp.h, no cipher has a longer key, and the library
        // is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path)?));
            let new = library.get::<unsafe extern "C" fn() -> Object>(b"EVP_CIPHER_CTX_new")?;
            let named: unsafe extern "C" fn(*const c_char) -> Object =
                *library.get(b"EVP_get_cipherbyname")?;
            let this = Self {
                init: *library.get(b"EVP_EncryptInit_ex")?,
                update: *library.get(b"EVP_EncryptUpdate")?,
                finish: *library.get(b"EVP_EncryptFinal_ex")?,
                control: *library.get(b"EVP_CIPHER_CTX_ctrl")?,
                free: *library.get(b"EVP_CIPHER_CTX_free")?,
                context: new(),
            };
            let cipher = named(cipher.as_ptr());
            let is_ready = !this.context.is_null()
                && (this.init)(this.context, cipher, null_mut(), key.as_ptr(), null()) == 1;
            Ok(is_ready.then_some(this).ok_or("OpenSSL lacks the cipher")?)
        }
    }

    pub fn seal(&mut self, nonce: &[u8; 12], data: &mut [u8]) -> Result<Tag> {
        let (len, data) = (c_int::try_from(data.len())?, data.as_mut_ptr());
        let (context, mut tag, mut written) = (self.context, Tag::default(), 0);
        // SAFETY: these are stream ciphers, which write `len` bytes, and none at the end.
        let sealed = unsafe {
            (self.init)(context, null_mut(), null_mut(), null(), nonce.as_ptr()) == 1
                && (self.update)(context, data, &mut written, data, len) == 1
                && (self.finish)(context, tag.as_mut_ptr(), &mut written) == 1
                && (self.control)(context, EVP_CTRL_AEAD_GET_TAG, 16, tag.as_mut_ptr()) == 1
        };
        Ok(sealed.then_some(tag).ok_or("OpenSSL did not seal")?)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context is ours or null, and is not used again.
        unsafe { (self.free)(self.context) }
    }
}
