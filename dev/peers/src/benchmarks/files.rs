//! The two commands, each run as a process, on one post-quantum recipient.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;
use twinlock_crypto::aead::Cipher;
use twinlock_peers::{Result, tools};

use crate::limits::Maker;
use crate::measure::{Samples, interleave, run_time, seconds};
use crate::table::{Row, Unit};

const GIB: u64 = 1 << 30;
const CHUNK: usize = 1 << 16;
const PEER: &str = "age 1.3";

/// A job's name, twinlock's arguments for it, age's, and its input.
type Job = (&'static str, &'static str, &'static str, &'static str);
const ENCRYPT: Job = ("encrypt", "encrypt -R key.pub", "-R key.pub", "plain");
const DECRYPT: Job = ("decrypt", "decrypt -i key", "-d -i key", "sealed");

/// From memory, output discarded.
pub fn speed() -> Result<Vec<Row>> {
    let bench = Bench::with_data(in_memory())?;
    let maker = Maker::fastest(Cipher::ChaCha20Poly1305, CHUNK)?;
    let row = |((name, ours, theirs, input), target): (Job, f64)| {
        let [ours, theirs, limit] = interleave(
            9,
            [
                &mut || run_time(bench.command(&bench.ours, ours).arg(input)),
                &mut || run_time(bench.command(&bench.theirs, theirs).arg(input)),
                &mut || seconds(|| read_and_seal(maker, &bench.path("plain"))),
            ],
        )?;
        Ok(
            Row::new(format!("{name} 1 GiB"), PEER, Unit::Seconds, &ours, &theirs)
                .target(crate::machine::target(target, 2.0))
                .limit(&limit),
        )
    };
    [(ENCRYPT, 2.5), (DECRYPT, 3.0)]
        .into_iter()
        .map(row)
        .collect()
}

/// What signing adds, file to file in memory. age cannot sign, so it does the plain job.
pub fn signed() -> Result<Vec<Row>> {
    let bench = Bench::with_data(in_memory())?;
    for setup in [
        "keygen --sign -o signer",
        "encrypt -R key.pub --sign signer --force -o sealed plain",
    ] {
        tools::output(&mut bench.command(&bench.ours, setup))?;
    }
    let mut rows = Vec::new();
    for ((name, ours, theirs, input), option) in [
        (ENCRYPT, "--sign signer"),
        (DECRYPT, "--signed-by signer.pub"),
    ] {
        let time = |program, arguments: &str| {
            let time = run_time(bench.command(program, arguments).args(["-o", "out", input]))?;
            fs::remove_file(bench.path("out"))?;
            Ok(time)
        };
        let [signed, plain, theirs] = interleave(
            5,
            [
                &mut || time(&bench.ours, &format!("{ours} {option}")),
                &mut || time(&bench.ours, ours),
                &mut || time(&bench.theirs, theirs),
            ],
        )?;
        for (peer, other) in [("twinlock, unsigned", plain), ("age 1.3, unsigned", theirs)] {
            rows.push(Row::new(
                format!("{name} 1 GiB, signed"),
                peer,
                Unit::Seconds,
                &signed,
                &other,
            ));
        }
    }
    Ok(rows)
}

/// File to file. twinlock flushes its output to disk and age does not, so age is timed both ways.
pub fn disk() -> Result<Vec<Row>> {
    let bench = Bench::with_data(std::env::current_exe()?.with_file_name(""))?;
    let mut rows = Vec::new();
    for (name, ours, theirs, input) in [ENCRYPT, DECRYPT] {
        let time = |program, arguments, then_sync| {
            let writing = run_time(bench.command(program, arguments).args(["-o", "out", input]))?;
            // Always done, so that the next contender starts on an idle disk.
            let syncing = seconds(|| Ok(File::open(bench.path("out"))?.sync_all()?))?;
            fs::remove_file(bench.path("out"))?;
            Ok(if then_sync {
                writing + syncing
            } else {
                writing
            })
        };
        let [ours, unsynced, synced] = interleave(
            5,
            [
                &mut || time(&bench.ours, ours, false),
                &mut || time(&bench.theirs, theirs, false),
                &mut || time(&bench.theirs, theirs, true),
            ],
        )?;
        for (peer, theirs) in [
            ("age 1.3, not synced", unsynced),
            ("age 1.3, then fsync", synced),
        ] {
            rows.push(Row::new(
                format!("{name} 1 GiB, file to file"),
                peer,
                Unit::Seconds,
                &ours,
                &theirs,
            ));
        }
    }
    Ok(rows)
}

/// Peak resident memory of each end of `encrypt FILE | decrypt`, on a sparse file.
pub fn memory() -> Result<Vec<Row>> {
    let bench = Bench::new(std::env::temp_dir())?;
    let mut rows = Vec::new();
    for size in [1, 10] {
        File::create(bench.path("plain"))?.set_len(size * GIB)?;
        let ours = bench.peaks(&bench.ours, ENCRYPT.1, DECRYPT.1)?;
        let theirs = bench.peaks(&bench.theirs, ENCRYPT.2, DECRYPT.2)?;
        for (name, (ours, theirs)) in [ENCRYPT.0, DECRYPT.0]
            .into_iter()
            .zip(ours.iter().zip(&theirs))
        {
            rows.push(
                Row::new(
                    format!("{name} {size} GiB"),
                    PEER,
                    Unit::Bytes,
                    ours,
                    theirs,
                )
                .at_most(f64::from(32 << 20)),
            );
        }
    }
    Ok(rows)
}

/// The Python package beside the command, each as a process, from memory, output discarded.
/// `TWINLOCK_PYTHON` may name an interpreter that already has it.
pub fn python() -> Result<Vec<Row>> {
    let bench = Bench::with_data(in_memory())?;
    let python = std::env::var_os("TWINLOCK_PYTHON").map(PathBuf::from);
    let python = python.map_or_else(|| bench.install_package(), Ok)?;
    let keys = [
        "twinlock.Recipient.load('key.pub')",
        "[twinlock.Identity.load('key')]",
    ];
    let mut rows = Vec::new();
    for ((name, arguments, _, input), keys) in [ENCRYPT, DECRYPT].into_iter().zip(keys) {
        let script =
            format!("import twinlock; twinlock.{name}_file('{input}', '/dev/null', {keys})");
        fs::write(bench.path("job.py"), script)?;
        let [ours, theirs] = interleave(
            9,
            [
                &mut || run_time(&mut bench.command(&python, "job.py")),
                &mut || run_time(bench.command(&bench.ours, arguments).arg(input)),
            ],
        )?;
        let (name, peer) = (format!("{name} 1 GiB"), "the command");
        rows.push(Row::new(&name, peer, Unit::Seconds, &ours, &theirs).target(1.0 / 1.1));

        run_time(&mut bench.watched("python", &python, "job.py")?)?;
        run_time(bench.watched("command", &bench.ours, arguments)?.arg(input))?;
        let (ours, theirs) = (bench.peak("python")?, bench.peak("command")?);
        let row = Row::new(name + ", peak memory", peer, Unit::Bytes, &ours, &theirs);
        rows.push(row.at_most(f64::from(64 << 20)));
    }
    Ok(rows)
}

struct Bench {
    directory: TempDir,
    ours: PathBuf,
    theirs: PathBuf,
}

impl Bench {
    fn new(parent: PathBuf) -> Result<Self> {
        let bench = Self {
            directory: tempfile::tempdir_in(parent)?,
            ours: tools::twinlock()?,
            theirs: tools::age()?,
        };
        tools::output(&mut bench.command(&bench.ours, "keygen -o key"))?;
        Ok(bench)
    }

    /// With 1 GiB in `plain`, and age's encryption of it in `sealed`.
    fn with_data(parent: PathBuf) -> Result<Self> {
        let bench = Self::new(parent)?;
        let (mut plain, block) = (
            File::create(bench.path("plain"))?,
            twinlock_testkit::noise(1, 1 << 20),
        );
        (0..1024).try_for_each(|_| plain.write_all(&block))?;
        tools::output(
            bench
                .command(&bench.theirs, ENCRYPT.2)
                .args(["-o", "sealed", "plain"]),
        )?;
        plain.sync_all()?;
        File::open(bench.path("sealed"))?.sync_all()?;
        Ok(bench)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn command(&self, program: &Path, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.directory)
            .args(arguments.split(' '));
        command
    }

    /// An interpreter that has a fresh build of the Python package.
    fn install_package(&self) -> Result<PathBuf> {
        let python = self.path("venv/bin/python");
        let package = concat!(env!("CARGO_MANIFEST_DIR"), "/../../python");
        tools::output(&mut self.command(Path::new("python3"), "-m venv venv"))?;
        tools::output(self.command(&python, "-m pip install").arg(package))?;
        Ok(python)
    }

    fn peaks(&self, program: &Path, encrypt: &str, decrypt: &str) -> Result<[Samples; 2]> {
        let mut first = (self.watched("first", program, encrypt)?)
            .arg("plain")
            .stdout(Stdio::piped())
            .spawn()?;
        let pipe = first.stdout.take().ok_or("no pipe")?;
        let second = run_time(self.watched("second", program, decrypt)?.stdin(pipe));
        first.wait()?;
        second?;
        Ok([self.peak("first")?, self.peak("second")?])
    }

    /// A command that leaves its peak memory in `report`.
    fn watched(&self, report: &str, program: &Path, arguments: &str) -> Result<Command> {
        let mut command = self.command(&tools::find("time")?, "--format=%M --output");
        command.arg(report).arg(program).args(arguments.split(' '));
        Ok(command)
    }

    fn peak(&self, report: &str) -> Result<Samples> {
        let kibibytes: f64 = fs::read_to_string(self.path(report))?.trim().parse()?;
        Ok(Samples(vec![kibibytes * 1024.0]))
    }
}

/// Elsewhere, a file just written is in the page cache.
pub(super) fn in_memory() -> PathBuf {
    Some(PathBuf::from("/dev/shm"))
        .filter(|path| path.is_dir())
        .unwrap_or_else(std::env::temp_dir)
}

/// The limit: every core reads and seals its own part, with no order and no output.
fn read_and_seal(maker: Maker, path: &Path) -> Result {
    let cores = std::thread::available_parallelism()?.get() as u64;
    let part = |index: u64| -> Result {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(index * (GIB / cores)))?;
        let (mut storage, mut seal) = (vec![0; 5 * CHUNK], maker.sealer(Cipher::ChaCha20Poly1305)?);
        // On a page boundary, where the kernel copies fastest.
        let start = storage.as_ptr().align_offset(4096);
        let input = &mut storage[start..][..4 * CHUNK];
        for _ in 0..GIB / cores / input.len() as u64 {
            file.read_exact(input)?;
            input
                .chunks_mut(CHUNK)
                .try_for_each(|chunk| seal(chunk).map(drop))?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..cores)
            .map(|index| scope.spawn(move || part(index)))
            .collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().map_err(|_| "a worker panicked")?)
    })
}
