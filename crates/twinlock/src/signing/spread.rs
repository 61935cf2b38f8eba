//! Hashing on other threads while this one reads.
//!
//! The reader and the callbacks stay on the caller's thread, so neither need be `Send`. Files
//! are read and not mapped: a mapped file that shrinks kills the process.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::thread;

use crate::Secret;

/// A whole number of eights of KT256's leaves, which fits a core's L2 cache.
const PIECE_LEN: usize = 256 << 10;
const PAGE: usize = 4096;
/// Enough that no helper waits for the reader.
const PIECES_A_HELPER: usize = 4;

/// Has up to `most_helpers` threads `work` on the pieces of `reader`, telling it which is the
/// first, and gives `collect` each piece and its result in order. One helper works in order too.
pub(super) fn spread<T: Send>(
    mut reader: impl Read,
    most_helpers: usize,
    work: impl Fn(&[u8], bool) -> T + Sync,
    mut collect: impl FnMut(&[u8], T),
) -> io::Result<()> {
    let wanted = LazyCell::new(|| match thread::available_parallelism() {
        Ok(cores) if cores.get() > 1 => most_helpers.min(cores.get()),
        _ => 0,
    });
    let (jobs, queue) = channel();
    let queue = Mutex::new(queue);
    let next_job = || (queue.lock().unwrap_or_else(PoisonError::into_inner)).recv();
    let serve = |(piece, is_first, reply): (Piece, bool, Sender<_>)| {
        let result = work(piece.bytes(), is_first);
        // Nobody is waiting if reading has failed.
        let _ = reply.send((piece, result));
    };
    let help = || {
        while let Ok(job) = next_job() {
            serve(job);
        }
    };
    let mut take = |reply: Receiver<(Piece, T)>| {
        let (piece, result) = reply.recv().expect("hashing does not panic");
        collect(piece.bytes(), result);
        piece
    };
    thread::scope(|scope| {
        // The helpers end when this closure, however it ends, drops the sender.
        let (jobs, mut helpers, mut replies) = (jobs, 0, VecDeque::new());
        let (mut is_first, mut is_last) = (true, false);
        while !is_last {
            let is_backlog = replies.len() > helpers * PIECES_A_HELPER;
            let oldest = replies.pop_front_if(|_| is_backlog);
            let mut piece = oldest.map_or_else(Piece::new, &mut take);
            piece.fill(&mut reader)?;
            is_last = piece.len < PIECE_LEN;
            // A small input costs no thread, and if there is none to be had, this one does it all.
            if !is_last && helpers < *wanted {
                helpers += usize::from(thread::Builder::new().spawn_scoped(scope, help).is_ok());
            }
            let (reply, receiver) = channel();
            replies.push_back(receiver);
            let job = (piece, std::mem::take(&mut is_first), reply);
            match helpers {
                0 => serve(job),
                _ => jobs.send(job).expect("the queue outlives the scope"),
            }
        }
        replies.into_iter().map(take).for_each(drop);
        Ok(())
    })
}

/// It starts on a page, where the kernel copies several times faster on AMD Zen 3.
struct Piece {
    storage: Secret,
    start: usize,
    len: usize,
}

impl Piece {
    fn new() -> Self {
        let storage = Secret::zeroed(PIECE_LEN + PAGE);
        Self {
            start: storage.expose().as_ptr().addr().wrapping_neg() % PAGE,
            storage,
            len: 0,
        }
    }

    /// Only the end of the input leaves it short.
    fn fill(&mut self, reader: &mut impl Read) -> io::Result<()> {
        let buffer = &mut self.storage.expose_mut()[self.start..][..PIECE_LEN];
        self.len = 0;
        while self.len < PIECE_LEN {
            match reader.read(&mut buffer[self.len..]) {
                Ok(0) => break,
                Ok(len) => self.len += len,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn bytes(&self) -> &[u8] {
        &self.storage.expose()[self.start..][..self.len]
    }
}
