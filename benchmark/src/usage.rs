//! What one run of a program costs.

use std::io::{Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// User and system time, in seconds.
    pub cpu: f64,
    pub wall: f64,
    pub peak_megabytes: f64,
}

impl Usage {
    /// Runs the command, which must exit with 0, or with 1 for findings.
    pub fn of(command: &mut Command) -> Result<Usage> {
        let name = command.get_program().to_string_lossy().into_owned();
        let mut errors = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors.try_clone()?);
        let started = Instant::now();
        let child = command.spawn().with_context(|| format!("cannot run {name}"))?;
        let (status, usage) = wait(child.id())?;
        let wall = started.elapsed().as_secs_f64();

        let mut said = Vec::new();
        errors.rewind()?;
        errors.take(2_000).read_to_end(&mut said)?;
        ensure!(matches!(status.code(), Some(0 | 1)), "{name} failed ({status}): {}", String::from_utf8_lossy(&said));
        Ok(Usage { wall, ..usage })
    }

    /// The median of each figure.
    pub fn median(runs: &[Usage]) -> Usage {
        let middle = |figure: fn(&Usage) -> f64| {
            let mut sorted: Vec<_> = runs.iter().map(figure).collect();
            sorted.sort_by(f64::total_cmp);
            (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
        };
        Usage {
            cpu: middle(|run| run.cpu),
            wall: middle(|run| run.wall),
            peak_megabytes: middle(|run| run.peak_megabytes),
        }
    }

    /// The cost of running one after the other.
    pub fn then(self, next: Usage) -> Usage {
        Usage {
            cpu: self.cpu + next.cpu,
            wall: self.wall + next.wall,
            peak_megabytes: self.peak_megabytes.max(next.peak_megabytes),
        }
    }
}

#[cfg(unix)]
fn wait(child: u32) -> Result<(ExitStatus, Usage)> {
    use std::os::unix::process::ExitStatusExt;

    const BYTES_PER_UNIT: f64 = if cfg!(target_vendor = "apple") { 1.0 } else { 1024.0 };
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers, and both pointers are to live locals.
    let (waited, used) = unsafe {
        let mut used: libc::rusage = std::mem::zeroed();
        (libc::wait4(child.try_into()?, &mut status, 0, &mut used), used)
    };
    ensure!(waited >= 0, std::io::Error::last_os_error());
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let cpu = seconds(used.ru_utime) + seconds(used.ru_stime);
    let peak_megabytes = used.ru_maxrss as f64 * BYTES_PER_UNIT / 1e6;
    Ok((ExitStatus::from_raw(status), Usage { cpu, wall: 0.0, peak_megabytes }))
}

#[cfg(not(unix))]
fn wait(_: u32) -> Result<(ExitStatus, Usage)> {
    anyhow::bail!("the benchmark needs a Unix system")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(cpu: f64, peak_megabytes: f64) -> Usage {
        Usage { cpu, wall: 1.0, peak_megabytes }
    }

    #[test]
    fn each_figure_has_its_own_median() {
        let median = Usage::median(&[run(9.0, 1.0), run(1.0, 7.0), run(2.0, 9.0)]);
        assert_eq!((median.cpu, median.peak_megabytes), (2.0, 7.0));
        assert_eq!(Usage::median(&[run(1.0, 0.0), run(2.0, 0.0)]).cpu, 1.5);
    }

    #[test]
    fn runs_in_a_row_add_their_time_but_not_their_memory() {
        let both = run(1.0, 5.0).then(run(2.0, 3.0));
        assert_eq!((both.cpu, both.wall, both.peak_megabytes), (3.0, 2.0, 5.0));
    }
}
