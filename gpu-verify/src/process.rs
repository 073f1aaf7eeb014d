//! Runs a program in a process group of its own, under a time-out.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

const OUTPUT_LIMIT: u64 = 16 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// The error of a program that was killed at its time-out.
#[derive(Debug)]
pub struct TimedOut(Duration);

impl std::fmt::Display for TimedOut {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "killed after {:?}", self.0)
    }
}

impl std::error::Error for TimedOut {}

pub fn run(command: &mut Command, timeout: Duration) -> Result<Output> {
    // Files rather than pipes: a child that outlives its parent cannot keep us waiting on them.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let start = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Output { status, stdout: read_back(stdout)?, stderr: read_back(stderr)? });
        }
        if start.elapsed() > timeout {
            killpg(Pid::from_raw(child.id().try_into()?), Signal::SIGKILL)?;
            child.wait()?;
            return Err(TimedOut(timeout).into());
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn read_back(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(OUTPUT_LIMIT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Output {
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.stdout.lines().chain(self.stderr.lines()).map(str::trim).filter(|line| !line.is_empty())
    }

    /// The line that best says why a tool failed.
    pub fn complaint(&self) -> String {
        let mentioning = |word| self.lines().find(|line| line.to_lowercase().contains(word));
        let line = mentioning("undefined reference").or_else(|| mentioning("error")).or_else(|| self.lines().last());
        line.map_or_else(|| self.status.to_string(), str::to_owned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_out_kills_grandchildren_too() {
        let folder = tempfile::tempdir().unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", "(sleep 2; touch survived) & wait"]).current_dir(&folder);
        assert!(run(&mut shell, Duration::from_millis(200)).is_err_and(|error| error.is::<TimedOut>()));
        std::thread::sleep(Duration::from_millis(2500));
        assert!(!folder.path().join("survived").exists());
    }
}
