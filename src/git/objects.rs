//! The contents of files, from one `git cat-file` that is started when first needed.

use cuda_lint_preprocess::MAX_FILE_BYTES;
use sha1::{Digest, Sha1};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Objects {
    top: PathBuf,
    batch: Mutex<Option<Batch>>,
    has_failed: AtomicBool,
}

struct Batch {
    git: Child,
    answers: BufReader<ChildStdout>,
}

/// Never so in a repository that hashes with SHA-256, which only costs time.
pub fn has_id(contents: &[u8], id: &str) -> bool {
    let hash = Sha1::new_with_prefix(format!("blob {}\0", contents.len())).chain_update(contents).finalize();
    String::from_iter(hash.iter().map(|byte| format!("{byte:02x}"))) == id
}

impl Objects {
    pub fn new(top: &Path) -> Self {
        Self { top: top.into(), batch: Mutex::new(None), has_failed: AtomicBool::new(false) }
    }

    pub fn read(&self, id: &str) -> io::Result<Vec<u8>> {
        let mut batch = self.batch.lock().expect("no panic under the lock");
        let mut read = || match &mut *batch {
            Some(batch) => batch.read(id),
            none => none.insert(Batch::start(&self.top)?).read(id),
        };
        read().inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }
}

impl Batch {
    fn start(top: &Path) -> io::Result<Self> {
        let mut command = super::git(top);
        command.args(["cat-file", "--batch=%(objectsize)"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut git = command.stderr(Stdio::null()).spawn()?;
        Ok(Self { answers: BufReader::new(git.stdout.take().expect("it is piped")), git })
    }

    /// What is too large is cut one byte past the limit, for the reader to refuse.
    fn read(&mut self, id: &str) -> io::Result<Vec<u8>> {
        self.git.stdin.as_mut().expect("it is piped").write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size: u64 = header.trim().parse().map_err(|_| io::Error::other("git lacks its contents"))?;
        let (mut contents, kept) = (Vec::new(), size.min(MAX_FILE_BYTES as u64 + 1));
        self.answers.by_ref().take(kept).read_to_end(&mut contents)?;
        let rest = io::copy(&mut self.answers.by_ref().take(size - kept + 1), &mut io::sink())?;
        if rest == size - kept + 1 { Ok(contents) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

impl Drop for Batch {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        let _ = self.git.wait();
    }
}
