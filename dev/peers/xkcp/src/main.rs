//! `xkcp FILE PARTS`: a thread reads and hashes each part of the file, and prints its KT256.
//!
//! `TWINLOCK_CPU` holds it to the same instructions as twinlock.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::{env, ptr, thread};

// The crate wraps only KT128, but the C library that it builds has both.
use kangarootwelve_xkcp as _;

/// More than a `KangarooTwelve_Instance` needs.
#[repr(align(64))]
struct Instance([u8; 1024]);

/// On a page boundary, where the kernel copies fastest.
#[repr(align(4096))]
struct Buffer([u8; 256 << 10]);

unsafe extern "C" {
    fn KangarooTwelve_Initialize(instance: *mut u8, level: i32, output_len: usize) -> i32;
    fn KangarooTwelve_Update(instance: *mut u8, input: *const u8, len: usize) -> i32;
    fn KangarooTwelve_Final(instance: *mut u8, out: *mut u8, custom: *const u8, len: usize) -> i32;
    #[cfg(target_arch = "x86_64")]
    safe fn KangarooTwelve_DisableAVX512() -> i32;
    #[cfg(target_arch = "x86_64")]
    safe fn KangarooTwelve_DisableAVX2() -> i32;
    #[cfg(target_arch = "x86_64")]
    safe fn KangarooTwelve_DisableSSSE3() -> i32;
}

fn kt256(mut input: impl Read) -> io::Result<[u8; 64]> {
    let (mut instance, mut buffer) = (Instance([0; _]), Buffer([0; _]));
    let (instance, mut digest) = (instance.0.as_mut_ptr(), [0; 64]);
    // SAFETY: each pointer is to at least as many bytes as the library uses.
    unsafe {
        assert_eq!(KangarooTwelve_Initialize(instance, 256, digest.len()), 0);
        while let len @ 1.. = input.read(&mut buffer.0)? {
            assert_eq!(KangarooTwelve_Update(instance, buffer.0.as_ptr(), len), 0);
        }
        let status = KangarooTwelve_Final(instance, digest.as_mut_ptr(), ptr::null(), 0);
        assert_eq!(status, 0);
    }
    Ok(digest)
}

fn main() -> io::Result<()> {
    let [_, path, parts] = &env::args().collect::<Vec<_>>()[..] else {
        panic!("usage: xkcp FILE PARTS");
    };
    #[cfg(target_arch = "x86_64")]
    if let Ok(cpu @ ("avx2" | "portable")) = env::var("TWINLOCK_CPU").as_deref() {
        KangarooTwelve_DisableAVX512();
        if cpu == "portable" {
            KangarooTwelve_DisableAVX2();
            KangarooTwelve_DisableSSSE3();
        }
    }
    let parts: u64 = parts.parse().map_err(io::Error::other)?;
    let part = |index| -> io::Result<()> {
        let mut file = File::open(path)?;
        let len = file.metadata()?.len().div_ceil(parts);
        file.seek(SeekFrom::Start(index * len))?;
        let digest = kt256(file.take(len))?.map(|byte| format!("{byte:02x}"));
        println!("{}", digest.concat());
        Ok(())
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..parts).map(|index| scope.spawn(move || part(index))));
        threads.into_iter().try_for_each(|it| it.join().unwrap())
    })
}
