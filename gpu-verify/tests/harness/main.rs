//! Tests of the gpu-verify program. A C compiler and the scripts in `mocks/` stand in for CUDA and the linter.
#![cfg(target_os = "linux")]

mod evidence;
mod needs;
mod project;
mod reproduce;
mod verdicts;
