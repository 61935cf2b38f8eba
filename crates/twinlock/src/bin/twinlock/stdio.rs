//! The standard streams as plain files, without the standard library's buffers.

use std::fs::File;
use std::io;

#[cfg(unix)]
pub fn as_file(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
pub fn as_file(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// Whether reading it drains standard input, as reading /dev/stdin does.
#[cfg(unix)]
pub fn is_the_pipe_on_stdin(file: &File) -> bool {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    let pipe = |file: &File| {
        let pipe = file.metadata().ok().filter(|it| it.file_type().is_fifo())?;
        Some((pipe.dev(), pipe.ino()))
    };
    pipe(file).is_some_and(|it| as_file(io::stdin()).is_ok_and(|stdin| pipe(&stdin) == Some(it)))
}

#[cfg(windows)]
pub fn is_the_pipe_on_stdin(_: &File) -> bool {
    false
}

/// Lets a pipe hold a whole batch; by default it holds one chunk. Anything else is left alone.
pub fn widen_pipe(file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(file, 1 << 20);
    #[cfg(not(target_os = "linux"))]
    let _ = file;
}

/// Waits a moment for a pipe to have something to say, then gives `Interrupted`,
/// so that a failure on another thread is not held up by a silent producer.
pub fn wait_briefly(pipe: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        let moment = Timespec {
            tv_sec: 0,
            tv_nsec: 250_000_000,
        };
        if poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&moment))? == 0 {
            return Err(io::ErrorKind::Interrupted.into());
        }
    }
    #[cfg(not(unix))]
    let _ = pipe;
    Ok(())
}
