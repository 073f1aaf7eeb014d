//! The installed PyTorch, for the fixtures that link against it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::process;
use crate::sources::read;

const TIMEOUT: Duration = Duration::from_secs(60);
/// Importing the package would take seconds.
const LOCATE: &str = "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])";
/// Newest layout first.
const VERSION_HEADERS: [&str; 2] = ["torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h"];
const LIBRARIES: [&str; 4] = ["torch_cuda", "torch_cpu", "c10_cuda", "c10"];

pub struct PyTorch {
    folder: PathBuf,
    pub version: String,
}

impl PyTorch {
    /// Only a folder that was named must be usable.
    pub fn find(named: Option<&Path>) -> Result<Option<Self>> {
        match named {
            Some(folder) => Self::at(folder).map(Some),
            None => Ok(folder_of_package().and_then(|folder| Self::at(&folder).ok())),
        }
    }

    fn at(folder: &Path) -> Result<Self> {
        ensure!(folder.join("lib/libtorch_cuda.so").exists(), "{} holds no PyTorch for CUDA", folder.display());
        let mut headers = VERSION_HEADERS.iter().filter_map(|path| read(&folder.join("include").join(path)).ok());
        let version = headers.find_map(|header| version_in(&header));
        let version = version.with_context(|| format!("{} lacks PyTorch's headers", folder.display()))?;
        Ok(Self { folder: std::path::absolute(folder)?, version })
    }

    pub fn include_flag(&self) -> String {
        format!("-I{}/include", self.folder.display())
    }

    pub fn nvcc_flags(&self) -> Vec<String> {
        let folder = self.folder.display();
        let mut flags = vec!["-std=c++17".to_owned(), self.include_flag(), format!("-L{folder}/lib")];
        // Nothing names a symbol of torch_cuda, which registers its operators as it loads.
        for option in [format!("-rpath={folder}/lib"), "--no-as-needed".to_owned()] {
            flags.extend(["-Xlinker".to_owned(), option]);
        }
        flags.extend(LIBRARIES.map(|name| format!("-l{name}")));
        flags
    }
}

fn folder_of_package() -> Option<PathBuf> {
    let output = process::run(Command::new("python3").args(["-c", LOCATE]), TIMEOUT).ok()?;
    output.stdout.lines().last().filter(|_| output.status.success()).map(PathBuf::from)
}

fn version_in(header: &str) -> Option<String> {
    let number = |part| {
        let definition = format!("#define TORCH_VERSION_{part} ");
        header.lines().find_map(|line| Some(line.strip_prefix(&definition)?.trim()))
    };
    Some([number("MAJOR")?, number("MINOR")?, number("PATCH")?].join("."))
}
