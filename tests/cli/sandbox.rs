//! A temporary project, and runs of the binary in it.

use serde_json::Value;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;

pub const NOTHING: [&str; 0] = [];

pub struct Sandbox(TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A folder with no root marker.
    pub fn bare() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn repository() -> Self {
        Self::bare().with(".git/HEAD", "")
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        dunce::canonicalize(self.0.path()).unwrap().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `args` are split as a shell would.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cuda-lint"));
        command.args(shlex::split(args).unwrap()).current_dir(self.0.path()).env("RAYON_NUM_THREADS", "2");
        for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "RUST_BACKTRACE"] {
            command.env_remove(name);
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &str) -> Run {
        self.command(args).output().unwrap().into()
    }

    pub fn run_in(&self, folder: &str, args: &str) -> Run {
        self.command(args).current_dir(self.path(folder)).output().unwrap().into()
    }

    pub fn pipe(&self, input: &str, args: &str) -> Run {
        let mut child = self.command(args).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// Runs git in `folder`, whatever the user's own configuration and a surrounding hook say.
    #[track_caller]
    pub fn git_in(&self, folder: &str, args: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.path(folder)).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE");
        git.env("GIT_CONFIG_GLOBAL", self.path("no-config")).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args("-c user.name=a -c user.email=a@example.com -c protocol.file.allow=always".split(' '));
        Run::from(git.args(shlex::split(args).unwrap()).output().unwrap()).exits(0).stdout
    }

    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        self.git_in("", args)
    }

    /// Commits all that it holds, to a new repository if it has none.
    pub fn committed(self) -> Self {
        for args in ["init", "add .", "commit --allow-empty -m all"] {
            self.git(args);
        }
        self
    }

    /// `path:line` of each finding.
    #[track_caller]
    pub fn places(&self, args: &str) -> Vec<String> {
        self.findings(args, |finding| format!("{}:{}", finding["path"].as_str().unwrap(), finding["start"]["line"]))
    }

    #[track_caller]
    pub fn rules(&self, args: &str) -> Vec<String> {
        self.findings(args, |finding| finding["rule"].as_str().unwrap().into())
    }

    #[track_caller]
    fn findings(&self, args: &str, describe: impl Fn(&Value) -> String) -> Vec<String> {
        let run = self.run(&format!("--format json {args}"));
        assert_ne!(run.code, 2, "{}", run.stderr);
        let findings = Vec::from_iter(run.json().as_array().unwrap().iter().map(describe));
        assert_eq!(run.code, i32::from(!findings.is_empty()));
        findings
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in stdout:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in stderr:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }

    /// The tool notifications of a SARIF report, as one text.
    #[track_caller]
    pub fn notifications(&self) -> String {
        self.json()["runs"][0]["invocations"][0]["toolExecutionNotifications"].to_string()
    }
}

pub fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

/// The ways that editors save `text`, whose characters are all in Latin-1.
pub fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let latin1 = text.chars().map(|c| u8::try_from(c).unwrap()).collect();
    as_unicode(text).into_iter().chain([latin1]).collect()
}

/// Those of the ways that keep its characters.
pub fn as_unicode(text: &str) -> Vec<Vec<u8>> {
    vec![
        text.into(),
        text.trim_end().into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        format!("\u{feff}{text}").into(),
        utf16(&text.replace('\n', "\r\n")),
    ]
}
