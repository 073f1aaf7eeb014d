//! How the cost grows with ten times the code.

use std::fs;
use std::path::Path;

use anyhow::Result;
use tempfile::TempDir;

use crate::checkout::Checkout;
use crate::generated::SHAPES;
use crate::table::Table;
use crate::tools::{THREADS, Tools};

const FACTOR: usize = 10;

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
    for shape in SHAPES {
        let write = |folder: &Path, factor: usize| {
            (shape.files)(shape.size * factor)
                .iter()
                .try_for_each(|(name, text)| Ok(fs::write(folder.join(name), text)?))
        };
        compare(&shape.name.replace('$', &(shape.size * FACTOR).to_string()), &write)?;
    }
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
