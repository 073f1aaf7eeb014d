//! `gpu-verify` as a second command of this package, since a wheel is built from one.

use std::process::ExitCode;

#[cfg(target_os = "linux")]
fn main() -> ExitCode {
    gpu_verify::main()
}

#[cfg(not(target_os = "linux"))]
fn main() -> ExitCode {
    eprintln!("error: gpu-verify runs on Linux only");
    ExitCode::from(2)
}
