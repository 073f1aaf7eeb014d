//! Makes Ctrl-C and its like wait until a write is whole.

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::{flag, low_level};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

#[derive(Default)]
struct Signals {
    act_at_once: Arc<AtomicBool>,
    /// The one that waits, or 0.
    pending: Arc<AtomicUsize>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    const CATCHABLE: &str = "this signal can be caught";
    let signals = Signals { act_at_once: Arc::new(true.into()), ..Signals::default() };
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        flag::register_conditional_default(signal, signals.act_at_once.clone()).expect(CATCHABLE);
        flag::register_usize(signal, signals.pending.clone(), signal as usize).expect(CATCHABLE);
    }
    // Once this is caught, a write past `ulimit -f` fails like any other.
    flag::register(SIGXFSZ, Arc::default()).expect(CATCHABLE);
    signals
});

/// A signal that arrives during `work` ends the process after it. Calls may nest.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let is_outermost = SIGNALS.act_at_once.swap(false, SeqCst);
    let result = work();
    SIGNALS.act_at_once.store(is_outermost, SeqCst);
    if is_outermost && let signal @ 1.. = SIGNALS.pending.load(SeqCst) {
        let _ = low_level::emulate_default_handler(signal as i32);
    }
    result
}
