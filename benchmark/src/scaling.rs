//! How the cost grows with ten times the code.

use std::fs;
use std::path::Path;

use anyhow::Result;
use tempfile::TempDir;

use crate::checkout::Checkout;
use crate::table::Table;
use crate::tools::{THREADS, Tools};

const FACTOR: usize = 10;
/// In the shorter function: enough that starting the program is a small part of its time.
const STAGES: usize = 250;

pub fn measure(tools: &Tools, checkouts: &[Checkout]) -> Result<Table> {
    let mut table = Table::new("input", "a tenth", &[]);
    let mut compare = |name: &str, write: &dyn Fn(&Path, usize) -> Result<()>| -> Result<()> {
        eprintln!("Measuring {}", name.escape_debug());
        let folders = [TempDir::new()?, TempDir::new()?];
        for (folder, factor) in folders.iter().zip([1, FACTOR]) {
            fs::write(folder.path().join("cuda-lint.toml"), "")?;
            write(folder.path(), factor)?;
        }
        let [small, large] =
            tools.measure(folders.each_ref().map(|folder| tools.lint(folder.path(), THREADS, &["."])))?;
        table.compare(name, large, small, &[]);
        Ok(())
    };
    for checkout in checkouts {
        compare(&format!("{FACTOR} copies of {}", checkout.name), &|folder, count| copy(checkout, folder, count))?;
    }
    let write_function = |folder: &Path, factor| Ok(fs::write(folder.join("long.cu"), function(STAGES * factor))?);
    compare(&format!("a function of {} stages", STAGES * FACTOR), &write_function)?;
    Ok(table)
}

/// Only the sources, so that the copies are one project and not one each.
fn copy(checkout: &Checkout, into: &Path, count: usize) -> Result<()> {
    for file in checkout.sources()? {
        for number in 0..count {
            let copy = into.join(format!("copy{number}")).join(&file);
            fs::create_dir_all(copy.parent().unwrap_or(into))?;
            fs::copy(checkout.folder.join(&file), copy)?;
        }
    }
    Ok(())
}

/// Each stage has a buffer of its own, a branch, a loop, a launch and a way out.
fn function(stages: usize) -> String {
    let stage = |number: usize| {
        format!(
            "  float* buffer{number};
  if (cudaMalloc(&buffer{number}, count * sizeof(float)) != cudaSuccess) return 1;
  cudaMemcpy(buffer{number}, host, count * sizeof(float), cudaMemcpyHostToDevice);
  if (options[{number}]) scale<<<(count + 255) / 256, 256>>>(buffer{number}, count);
  cudaMemcpy(host, buffer{number}, count * sizeof(float), cudaMemcpyDeviceToHost);
  for (int i = 0; i < count; i++) total += host[i];
  cudaFree(buffer{number});
"
        )
    };
    format!(
        "__global__ void scale(float* data, int count) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) data[i] *= 2;
}}

float run(float* host, int count, const bool* options) {{
  float total = 0;
{}  return total;
}}
",
        (0..stages).map(stage).collect::<String>()
    )
}
