//! Running a chunk-by-chunk transform on every core, in order.
//!
//! Each worker repeats three steps:
//!
//! 1. holding the input, it reads a batch: the whole chunks that are ready;
//! 2. holding nothing, it transforms the batch, and for a signature hashes its plaintext;
//! 3. when every earlier batch is out, it writes its own.
//!
//! So a batch stays in one core's cache from read to write, memory is two buffers
//! a worker, and a slow input never holds back a finished chunk. Workers start one
//! at a time as input keeps coming, so a small file costs no thread.

use std::io::{Read, Write};
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};

use twinlock_crypto::kt256::{Leaves, Tree};
use zeroize::Zeroize;

use crate::Error;
use crate::source::Stop;

/// Larger batches fall out of the L2 cache; smaller ones pay more for locks and system calls.
const BATCH_CHUNKS: usize = 4;
/// Keeps the buffers to 16 MiB. Reading and writing are the limit well before this.
const MAX_WORKERS: usize = 32;

pub(crate) trait Transform: Sync {
    /// The length of every input chunk but the last.
    const INPUT_LEN: usize;
    /// The most that a chunk becomes.
    const OUTPUT_LEN: usize;
    /// How many bytes must follow a chunk before it is known not to end the input.
    const LOOK_AHEAD: usize;

    fn apply(&self, batch: Batch<'_>, output: &mut [u8]) -> Outcome;

    /// Which of a batch's two sides is plaintext, if either is.
    fn plaintext<'a>(_input: &'a [u8], _output: &'a [u8]) -> &'a [u8] {
        &[]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub(crate) first_chunk: u64,
    /// Whole chunks, unless `at_end`; then it may even be empty.
    pub(crate) bytes: &'a [u8],
    pub(crate) at_end: bool,
}

#[derive(Default)]
pub(crate) struct Outcome {
    /// The output bytes that are sound, even if an error follows them.
    pub(crate) len: usize,
    /// Whether the stream's last chunk was among them.
    pub(crate) complete: bool,
    pub(crate) error: Option<Error>,
}

impl Outcome {
    pub(crate) fn failed(self, error: Error) -> Self {
        Self {
            error: Some(error),
            ..self
        }
    }
}

/// The bytes that went in and came out.
#[derive(Default)]
pub(crate) struct Totals {
    pub(crate) read: u64,
    pub(crate) written: u64,
}

/// `stop` must be the flag of the [`Source`](crate::source::Source) under `reader`.
/// `tree` is given the plaintext.
pub(crate) fn run<T: Transform>(
    transform: &T,
    reader: &mut (dyn Read + Send),
    writer: &mut (dyn Write + Send),
    threads: Option<NonZero<usize>>,
    stop: &Stop,
    tree: Option<&mut Tree>,
) -> Result<Totals, Error> {
    let pipeline = Pipeline {
        transform,
        hashing: tree.is_some(),
        intake: Mutex::new(Intake {
            reader,
            carried: Buffer::new(T::INPUT_LEN),
            carried_len: 0,
            next_chunk: 0,
            ended: false,
        }),
        outlet: Mutex::new(Outlet {
            writer,
            tree,
            next_chunk: 0,
            complete: false,
            totals: Totals::default(),
            error: None,
        }),
        turn: Condvar::new(),
        workers: AtomicUsize::new(1),
        threads,
        stop,
    };
    thread::scope(|scope| pipeline.work(scope));
    let outlet = pipeline
        .outlet
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    match outlet.error {
        Some(error) => Err(error),
        None if outlet.complete => Ok(outlet.totals),
        None => Err(Error::Truncated {
            offset: outlet.totals.written,
        }),
    }
}

struct Pipeline<'a, T> {
    transform: &'a T,
    hashing: bool,
    intake: Mutex<Intake<'a>>,
    outlet: Mutex<Outlet<'a>>,
    turn: Condvar,
    workers: AtomicUsize,
    threads: Option<NonZero<usize>>,
    stop: &'a Stop,
}

impl<T: Transform> Pipeline<'_, T> {
    fn work<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        let _guard = StopOnPanic(self);
        let mut input = Buffer::new(BATCH_CHUNKS * T::INPUT_LEN + T::LOOK_AHEAD);
        let mut output = Buffer::new(BATCH_CHUNKS * T::OUTPUT_LEN);
        let mut recruited = false;
        while !self.stop.is_set() {
            let Some((batch, read_error)) = lock(&self.intake).next::<T>(&mut input) else {
                return;
            };
            if !batch.at_end && !std::mem::replace(&mut recruited, true) {
                self.recruit(scope);
            }
            let room =
                output.first(batch.bytes.len().div_ceil(T::INPUT_LEN).max(1) * T::OUTPUT_LEN);
            let outcome = match read_error {
                Some(error) => Outcome::default().failed(error),
                None => self.transform.apply(batch, room),
            };
            let plaintext = T::plaintext(batch.bytes, &room[..outcome.len]);
            let leaves = (self.hashing).then(|| Leaves::of(plaintext, batch.first_chunk == 0));

            let waiting = |outlet: &mut Outlet<'_>| {
                outlet.next_chunk != batch.first_chunk && !self.stop.is_set()
            };
            let mut outlet = self
                .turn
                .wait_while(lock(&self.outlet), waiting)
                .unwrap_or_else(PoisonError::into_inner);
            if !self.stop.is_set() {
                outlet.next_chunk += (batch.bytes.len() / T::INPUT_LEN) as u64;
                if let Some((tree, leaves)) = outlet.tree.as_mut().zip(leaves) {
                    tree.add(plaintext, leaves);
                }
                if let Err(error) = outlet.deliver(batch, room, outcome) {
                    outlet.error = Some(error);
                    self.stop.set();
                }
            }
            drop(outlet);
            self.turn.notify_all();
        }
    }

    /// Starts one more worker, which will do the same if there is still input.
    fn recruit<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        let wanted = self
            .threads
            .or_else(|| thread::available_parallelism().ok())
            .map_or(1, NonZero::get);
        if self.workers.fetch_add(1, Ordering::Relaxed) < wanted.min(MAX_WORKERS) {
            // If the system has no thread to spare, those that exist do the work.
            let _ = thread::Builder::new().spawn_scoped(scope, || self.work(scope));
        }
    }
}

struct Intake<'a> {
    reader: &'a mut (dyn Read + Send),
    /// What was read beyond the last whole chunk.
    carried: Buffer,
    carried_len: usize,
    next_chunk: u64,
    ended: bool,
}

impl Intake<'_> {
    /// The next batch, with the error that ended the input if one did.
    fn next<'b, T: Transform>(
        &mut self,
        buffer: &'b mut Buffer,
    ) -> Option<(Batch<'b>, Option<Error>)> {
        if self.ended {
            return None;
        }
        let mut filled = self.carried_len;
        buffer
            .first(filled)
            .copy_from_slice(self.carried.first(filled));
        let mut error = None;
        while filled < T::INPUT_LEN + T::LOOK_AHEAD && !self.ended {
            match self.reader.read(&mut buffer.all()[filled..]) {
                Ok(0) => self.ended = true,
                Ok(len) => filled += len,
                Err(failure) => (self.ended, error) = (true, Some(Error::reading(failure))),
            }
        }
        let chunks = filled.saturating_sub(T::LOOK_AHEAD) / T::INPUT_LEN;
        let (bytes, rest) = buffer.first(filled).split_at(if self.ended {
            filled
        } else {
            chunks * T::INPUT_LEN
        });
        self.carried.first(rest.len()).copy_from_slice(rest);
        self.carried_len = rest.len();
        let batch = Batch {
            first_chunk: self.next_chunk,
            bytes,
            at_end: self.ended,
        };
        self.next_chunk += chunks as u64;
        Some((batch, error))
    }
}

struct Outlet<'a> {
    writer: &'a mut (dyn Write + Send),
    tree: Option<&'a mut Tree>,
    next_chunk: u64,
    complete: bool,
    totals: Totals,
    error: Option<Error>,
}

impl Outlet<'_> {
    fn deliver(&mut self, batch: Batch<'_>, output: &[u8], outcome: Outcome) -> Result<(), Error> {
        if self.complete && !batch.bytes.is_empty() {
            return Err(Error::TrailingData);
        }
        self.writer
            .write_all(&output[..outcome.len])
            .and_then(|()| self.writer.flush())
            .map_err(Error::writing)?;
        self.totals.read += batch.bytes.len() as u64;
        self.totals.written += outcome.len as u64;
        self.complete |= outcome.complete;
        outcome.error.map_or(Ok(()), Err)
    }
}

/// Memory that may hold plaintext. Only the part that was used is wiped, so that
/// a small file does not pay for a whole batch.
///
/// It starts on a page. The allocator's blocks start 16 bytes into one, and at that
/// offset from the page cache the kernel's copy runs several times slower on AMD Zen 3.
struct Buffer {
    storage: Vec<u8>,
    aligned: Range<usize>,
    used: usize,
}

impl Buffer {
    fn new(len: usize) -> Self {
        const PAGE: usize = 4096;
        let storage = vec![0; len + PAGE];
        let start = storage.as_ptr().addr().wrapping_neg() % PAGE;
        Self {
            storage,
            aligned: start..start + len,
            used: 0,
        }
    }

    /// For filling; [`Buffer::first`] must then be told how much was.
    fn all(&mut self) -> &mut [u8] {
        &mut self.storage[self.aligned.clone()]
    }

    fn first(&mut self, len: usize) -> &mut [u8] {
        self.used = self.used.max(len);
        &mut self.all()[..len]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.first(self.used).zeroize();
    }
}

/// Keeps the others from waiting for the turn of a worker whose reader or writer panicked.
struct StopOnPanic<'p, 'a, T>(&'p Pipeline<'a, T>);

impl<T> Drop for StopOnPanic<'_, '_, T> {
    fn drop(&mut self) {
        if thread::panicking() {
            let _outlet = lock(&self.0.outlet);
            self.0.stop.set();
            self.0.turn.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
