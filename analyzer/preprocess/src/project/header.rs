//! The name in an `#include`, and whose header it is.

use crate::intern::intern;
use crate::macros::{Item, Macros, expand_all};
use crate::{Problem, Symbol};

const STANDARD: &[&str] = &[
    "alloca.h",
    "assert.h",
    "complex.h",
    "conio.h",
    "ctype.h",
    "direct.h",
    "dirent.h",
    "dlfcn.h",
    "endian.h",
    "err.h",
    "errno.h",
    "error.h",
    "execinfo.h",
    "fcntl.h",
    "features.h",
    "fenv.h",
    "float.h",
    "getopt.h",
    "glob.h",
    "immintrin.h",
    "inttypes.h",
    "io.h",
    "iso646.h",
    "libgen.h",
    "limits.h",
    "locale.h",
    "malloc.h",
    "math.h",
    "memory.h",
    "mpi.h",
    "netdb.h",
    "omp.h",
    "poll.h",
    "process.h",
    "pthread.h",
    "regex.h",
    "sched.h",
    "search.h",
    "semaphore.h",
    "setjmp.h",
    "signal.h",
    "stdalign.h",
    "stdarg.h",
    "stdatomic.h",
    "stdbool.h",
    "stddef.h",
    "stdint.h",
    "stdio.h",
    "stdlib.h",
    "string.h",
    "strings.h",
    "syslog.h",
    "termios.h",
    "tgmath.h",
    "threads.h",
    "time.h",
    "uchar.h",
    "unistd.h",
    "values.h",
    "wchar.h",
    "wctype.h",
    "windows.h",
];

const STANDARD_CPP: &str = "algorithm any array atomic bitset cassert cctype cerrno cfloat charconv chrono cinttypes \
    climits cmath complex condition_variable cstdarg cstddef cstdint cstdio cstdlib cstring ctime deque exception \
    execution filesystem fstream functional future initializer_list iomanip iosfwd iostream iterator limits list map \
    memory memory_resource mutex new numeric optional ostream queue random regex set shared_mutex sstream stack \
    stdexcept string string_view thread tuple type_traits typeinfo unordered_map unordered_set utility variant vector \
    version";

/// Headers of the toolkit whose names a project may also give to files of its own.
const TOOLKIT: &[&str] = &[
    "cuda.h",
    "cublas.h",
    "cudnn.h",
    "cufft.h",
    "curand.h",
    "cusparse.h",
    "nccl.h",
    "npp.h",
    "nvml.h",
    "nvrtc.h",
    "mma.h",
    "math_constants.h",
    "math_functions.h",
    "vector_types.h",
    "vector_functions.h",
    "device_functions.h",
];

/// Headers that can only be the toolkit's, or a copy or imitation of it.
const RUNTIME: &[&str] = &[
    "cuda_runtime.h",
    "cuda_runtime_api.h",
    "cuda_device_runtime_api.h",
    "driver_types.h",
    "builtin_types.h",
    "device_launch_parameters.h",
    "host_defines.h",
    "cuda_fp16.h",
    "cuda_bf16.h",
    "cuda_fp8.h",
    "cuda_profiler_api.h",
    "cuda_gl_interop.h",
    "cooperative_groups.h",
    "cuComplex.h",
    "cublas_v2.h",
    "cublasLt.h",
    "curand_kernel.h",
    "cusolverDn.h",
];

/// Including the toolkit says more about a branch than a few of its names do, which a stand-in has too.
const TOOLKIT_WEIGHT: i32 = 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Header {
    /// With forward slashes.
    pub name: Symbol,
    pub quoted: bool,
    /// It stands in an `#include_next`.
    pub next: bool,
    pub owner: Owner,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Standard,
    Toolkit,
    Runtime,
    Unknown,
}

impl Header {
    pub fn new(name: &str, quoted: bool, next: bool) -> Self {
        let name = intern(&name.replace('\\', "/"));
        Self { name, quoted, next, owner: owner(&name) }
    }

    /// Parses `"name"` or `<name>`.
    pub fn parse(written: &str, next: bool) -> Option<Self> {
        let quoted = written.starts_with('"');
        let (name, _) = written.strip_prefix(['"', '<'])?.split_once(if quoted { '"' } else { '>' })?;
        Some(Self::new(name.trim(), quoted, next))
    }

    /// The header that tokens spell, once expanded if need be.
    pub fn computed(items: &[Item], macros: &mut Macros) -> Result<Option<Self>, Problem> {
        let spell =
            |items: &[Item]| Self::parse(&items.iter().map(|item| item.text.as_str()).collect::<String>(), false);
        match spell(items) {
            Some(header) => Ok(Some(header)),
            None => Ok(spell(&expand_all(items, macros, 0)?)),
        }
    }

    pub fn is_of_toolkit(self) -> bool {
        matches!(self.owner, Owner::Toolkit | Owner::Runtime)
    }

    /// The predefined macros stand in for it, so it hides no macro that a project would test.
    pub fn is_predefined(self) -> bool {
        self.owner == Owner::Standard
            || matches!(self.name.as_str(), "cuda.h" | "cuda_runtime.h" | "cuda_runtime_api.h")
    }

    /// How strong a sign of CUDA code including it is.
    pub fn cuda_weight(self) -> i32 {
        let has_word = |words: &[&str]| self.name.split(['/', '_', '-', '.']).any(|word| words.contains(&word));
        match self.owner {
            Owner::Toolkit | Owner::Runtime => TOOLKIT_WEIGHT,
            Owner::Unknown if has_word(&["hip", "hipcub", "musa"]) => -TOOLKIT_WEIGHT,
            Owner::Unknown => has_word(&["cuda", "cu", "cuh", "cub", "thrust"]).into(),
            Owner::Standard => 0,
        }
    }
}

fn owner(name: &str) -> Owner {
    let is_in = |list: &[&str]| list.iter().any(|known| known.eq_ignore_ascii_case(name));
    let is_cpp = || !name.contains('.') && STANDARD_CPP.split(' ').any(|known| known == name);
    if is_in(RUNTIME) {
        Owner::Runtime
    } else if is_in(TOOLKIT) {
        Owner::Toolkit
    } else if is_in(STANDARD) || name.starts_with("sys/") || is_cpp() {
        Owner::Standard
    } else {
        Owner::Unknown
    }
}
