//! When to analyse: an edited buffer at once and by itself, and all buffers with their callers once typing pauses.

use super::documents::Documents;
use super::session::Job;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const TYPING_PAUSE: Duration = Duration::from_millis(500);
/// A save or a checkout is several events.
const DISK_PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Schedule {
    /// When the next thorough pass is to start.
    due: Option<Instant>,
    touched: Option<BTreeSet<PathBuf>>,
    is_running: bool,
    /// Stops the running pass, if that is a thorough one.
    cancel: Option<Arc<AtomicBool>>,
}

impl Schedule {
    pub fn edited(&mut self) {
        self.due = Some(Instant::now() + TYPING_PAUSE);
        self.cancel();
    }

    /// A buffer was opened, saved or closed.
    pub fn look_again(&mut self) {
        self.touched.get_or_insert_default();
        self.due = Some(Instant::now());
        self.cancel();
    }

    pub fn touched(&mut self, paths: Vec<PathBuf>) {
        self.touched.get_or_insert_default().extend(paths);
        self.due.get_or_insert(Instant::now() + DISK_PAUSE);
    }

    pub fn cancel(&mut self) {
        self.cancel.iter().for_each(|flag| flag.store(true, Ordering::Relaxed));
    }

    /// Returns whether the job's report counts.
    pub fn finish(&mut self, job: &Job) -> bool {
        (self.is_running, self.cancel) = (false, None);
        !job.is_cancelled.load(Ordering::Relaxed)
    }

    /// How long there is nothing to start.
    pub fn idle_time(&self) -> Option<Duration> {
        self.due.filter(|_| !self.is_running).map(|due| due.saturating_duration_since(Instant::now()))
    }

    pub fn next(&mut self, documents: &mut Documents) -> Option<Job> {
        if self.is_running {
            return None;
        }
        let edited = Some(documents.take_edited()).filter(|edited| !edited.is_empty());
        let is_cancelled = Arc::<AtomicBool>::default();
        if edited.is_none() {
            self.due.take_if(|due| *due <= Instant::now())?;
            self.cancel = Some(is_cancelled.clone());
        }
        self.is_running = true;
        Some(Job { buffers: documents.buffers(), edited, touched: self.touched.take(), is_cancelled })
    }
}
