//! Standard output and standard error.

use crate::escape::printable;
use anstream::AutoStream;
use anyhow::{Context, Result};
use clap::ColorChoice;
use clap::builder::styling::{AnsiColor, Style};
use std::io::{self, Write};

pub fn set_color(choice: ColorChoice) {
    match choice {
        ColorChoice::Auto => anstream::ColorChoice::Auto,
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
    }
    .write_global();
}

pub fn stdout_has_color() -> bool {
    AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Writes to standard output. A reader that has gone away, as `head` does, is no error.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn say(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

pub fn error(message: &str) {
    say_as("error", AnsiColor::Red, message);
}

pub fn warning(message: &str) {
    say_as("warning", AnsiColor::Yellow, message);
}

fn say_as(level: &str, color: AnsiColor, message: &str) {
    let style = Style::new().fg_color(Some(color.into())).bold();
    say(&format!("{style}{level}:{style:#} {}", printable(message)));
}
