//! Files that take their name only once they are whole.

use super::io::{advise, is_standard, print};
use crate::{runtime::fallible, system::files as system};
use anyhow::{Context, Result};
use parking_lot::{Mutex, RwLock};
use std::{
    fs::{self, File, Metadata},
    io::{self, BufWriter, ErrorKind, Read, Seek, Write},
    mem,
    path::{self, Path, PathBuf},
};
use tempfile::{SpooledTempFile, TempPath};

/// What a spool keeps in memory before it moves to an unnamed temporary file: more than any ordinary picture.
const SPOOL_BYTES: usize = 64 << 20;
/// The block in which a spool is copied out, and in which small writes are gathered.
const BLOCK_BYTES: usize = 256 << 10;

/// The temporary files that are being written.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
/// Shared by those who are replacing a file, which on Windows is more than one step. An interrupt waits for them.
static REPLACING: RwLock<()> = RwLock::new(());

/// Writes a whole file.
pub fn save(path: &Path, contents: &[u8]) -> Result<()> {
    let mut output = OutputFile::create(path, false)?;
    output.write(contents)?;
    output.finish().map(drop)
}

/// A file that is being written. If it is dropped before [`finish`](Self::finish), an earlier file stays intact.
pub struct OutputFile {
    path: PathBuf,
    target: OutputTarget,
    len: u64,
}

enum OutputTarget {
    Memory(Vec<u8>),
    File(Replacement),
    Pipe(Pipe),
    /// A pipe cannot seek, so a file whose header is written last waits in a spool.
    Spooled(Spool, Pipe),
}

impl OutputFile {
    /// `rewinds` says whether [`rewrite_start`](Self::rewrite_start) will be called.
    pub fn create(path: &Path, rewinds: bool) -> Result<Self> {
        let piped = |pipe: Pipe| {
            if rewinds { OutputTarget::Spooled(Spool::new(), pipe) } else { OutputTarget::Pipe(pipe) }
        };
        let open = || match is_standard(path) {
            true => Ok(piped(Pipe::Standard)),
            false => match system::stream_at(path)? {
                Some(file) => Ok(piped(Pipe::Other(file))),
                None => Replacement::new(path).map(OutputTarget::File),
            },
        };
        let target = open().map_err(advise).with_context(|| cannot_write(path))?;
        Ok(Self { path: path.to_owned(), target, len: 0 })
    }

    pub fn in_memory() -> Self {
        Self { path: PathBuf::new(), target: OutputTarget::Memory(Vec::new()), len: 0 }
    }

    /// The bytes that have been written, and so the offset of the next.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        let outcome = match &mut self.target {
            OutputTarget::Memory(all) => {
                return Ok(fallible::reserve(all, bytes.len()).map(|()| all.extend(bytes))?);
            }
            OutputTarget::Pipe(pipe) => return pipe.write(bytes, &self.path),
            OutputTarget::Spooled(spool, _) => {
                return spool.write(bytes).with_context(|| cannot_write(&self.path));
            }
            OutputTarget::File(replacement) => replacement.file.write_all(bytes),
        };
        outcome.map_err(advise).with_context(|| cannot_write(&self.path))
    }

    /// Replaces the first bytes. Nothing may be written after that.
    pub fn rewrite_start(&mut self, bytes: &[u8]) -> Result<()> {
        let rewrite = |file: &mut dyn SeekWrite| file.rewind().and_then(|()| file.write_all(bytes));
        let outcome = match &mut self.target {
            OutputTarget::Memory(all) => rewrite(&mut io::Cursor::new(all)),
            OutputTarget::File(replacement) => rewrite(&mut replacement.file),
            OutputTarget::Spooled(spool, _) => rewrite(&mut spool.file),
            OutputTarget::Pipe(_) => Err(ErrorKind::NotSeekable.into()),
        };
        outcome.map_err(advise).with_context(|| cannot_write(&self.path))
    }

    /// Gives the file its name. The result is the contents of an output [in memory](Self::in_memory), and else empty.
    pub fn finish(self) -> Result<Vec<u8>> {
        match self.target {
            OutputTarget::Memory(all) => return Ok(all),
            OutputTarget::Pipe(_) => {}
            OutputTarget::Spooled(spool, mut pipe) => spool.drain(|block| pipe.write(block, &self.path))?,
            OutputTarget::File(file) => {
                file.rename().map_err(advise).with_context(|| cannot_write(&self.path))?
            }
        }
        Ok(Vec::new())
    }
}

trait SeekWrite: Seek + Write {}

impl<T: Seek + Write> SeekWrite for T {}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Anything that cannot be replaced: standard output, a pipe or a device.
enum Pipe {
    Standard,
    Other(File),
}

impl Pipe {
    /// A reader that has left is no error.
    fn write(&mut self, bytes: &[u8], path: &Path) -> Result<()> {
        let Self::Other(file) = self else { return print(bytes) };
        match file.write_all(bytes) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome.map_err(advise).with_context(|| cannot_write(path)),
        }
    }
}

/// Bytes that must wait their turn. Many of them wait in an unnamed temporary file, and not in memory.
pub struct Spool {
    file: SpooledTempFile,
    len: u64,
}

impl Spool {
    pub fn new() -> Self {
        Self { file: SpooledTempFile::new(SPOOL_BYTES), len: 0 }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        self.file.write_all(bytes).map_err(advise).context("in the folder for temporary files")
    }

    /// Gives all the bytes to `sink`, a block at a time.
    pub fn drain(mut self, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut block = vec![0; BLOCK_BYTES.min(self.len as usize)];
        self.file.rewind()?;
        loop {
            match self.file.read(&mut block)? {
                0 => return Ok(()),
                len => sink(&block[..len])?,
            }
        }
    }
}

/// A temporary file beside `path`, which is renamed to that once it is whole.
struct Replacement {
    // It is closed before it is deleted, as Windows needs.
    file: BufWriter<File>,
    temporary: Unfinished,
    path: PathBuf,
    earlier: Option<Metadata>,
}

impl Replacement {
    fn new(path: &Path) -> io::Result<Self> {
        // A link stays a link.
        let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
        let mut unfinished = UNFINISHED.lock();
        // It is made as any other file is, since it will be the user's.
        let made = tempfile::Builder::new()
            .prefix(".ironwarp-")
            .make_in(path.parent().unwrap_or(&path), |at| File::create_new(at));
        let (file, temporary) = made?.into_parts();
        unfinished.push(temporary.to_path_buf());
        drop(unfinished);

        let (temporary, earlier) = (Unfinished(Some(temporary)), fs::metadata(&path).ok());
        earlier.iter().try_for_each(|earlier| system::prepare_replacement(&file, earlier))?;
        Ok(Self { file: BufWriter::with_capacity(BLOCK_BYTES, file), temporary, path, earlier })
    }

    fn rename(mut self) -> io::Result<()> {
        let file = self.file.into_inner()?;
        let temporary = self.temporary.0.as_mut().expect("it is taken only when it is dropped");
        match self.earlier {
            // A new file is not synced, since waiting for the disk takes several times as long as a GPU takes for a photograph.
            None => fs::rename(&temporary, &self.path)?,
            // A power cut must not take an earlier file.
            Some(earlier) => {
                file.sync_data()?;
                let _replacing = REPLACING.read();
                system::replace(file, temporary, &self.path, &earlier)?
            }
        }
        temporary.disable_cleanup(true);
        Ok(())
    }
}

/// A path that is listed in [`UNFINISHED`] until its file has been renamed or deleted.
struct Unfinished(Option<TempPath>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        let path = self.0.take().map(|temporary| temporary.to_path_buf());
        UNFINISHED.lock().retain(|other| Some(other) != path.as_ref());
    }
}

/// Deletes the temporary files, for a signal handler that then ends the process. The locks are never released, so that no
/// other file is begun.
pub fn remove_unfinished() {
    mem::forget(REPLACING.write());
    let unfinished = UNFINISHED.lock();
    unfinished.iter().for_each(|path| drop(fs::remove_file(path)));
    mem::forget(unfinished);
}
