//! What a name says about itself: whose macro it is, and whether it belongs to CUDA.

/// Words of switches that select another vendor or turn something off. They are never assumed.
const NOT_CUDA: &[&str] = &[
    "HIP",
    "HIPBLAS",
    "HIPCC",
    "ROCM",
    "AMD",
    "MUSA",
    "SYCL",
    "DPCPP",
    "OPENCL",
    "OCL",
    "METAL",
    "VULKAN",
    "CPU",
    "NO",
    "NOCUDA",
    "NOGPU",
    "NOT",
    "WITHOUT",
    "DISABLE",
    "DISABLED",
    "EMU",
    "EMULATE",
    "EMULATION",
    "EMULATOR",
    "STUB",
    "MOCK",
    "FAKE",
    "DOXYGEN",
    "SWIG",
];

const PLATFORMS: &[&str] =
    &["WIN32", "WIN64", "WINDOWS", "WINAPI_FAMILY", "APPLE", "MACOSX", "ANDROID", "QNX", "NDEBUG", "UNICODE", "sun"];

const COMPILER_PREFIXES: &[&str] = &["__CUDA_ARCH", "__CUDACC", "__CUDA_NO_", "__CUDA_API", "__CUDA__", "_NVHPC"];

const LIBRARIES: &[&str] =
    &["cuda", "cu", "cublas", "cudnn", "cufft", "curand", "cusparse", "cusolver", "nccl", "nvrtc"];

/// The compiler or the platform decides whether it is defined, so that its absence is no guess.
pub(crate) fn is_platform_macro(name: &str) -> bool {
    if !matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]) {
        return PLATFORMS.contains(&name);
    }
    // Projects take reserved names too, such as `__CUDA` and `_USE_GPU_`.
    COMPILER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || !name.split('_').any(|word| matches!(word, "CUDA" | "GPU" | "USE" | "WITH" | "HAVE" | "ENABLE"))
}

pub(crate) fn may_be_assumed(name: &str) -> bool {
    let is_not_cuda = |word: &str| NOT_CUDA.iter().any(|other| other.eq_ignore_ascii_case(word));
    !is_platform_macro(name) && !crate::environment::is_toolkit_guard(name) && !name.split('_').any(is_not_cuda)
}

/// The analysis needs to see these as they are, whatever a project defines them as.
pub(crate) fn is_never_expanded(name: &str) -> bool {
    matches!(name, "__global__" | "__device__" | "__host__" | "__shared__" | "__constant__" | "__managed__")
        || matches!(name, "__launch_bounds__" | "NULL" | "defined" | "__has_include" | "__has_include_next")
}

/// `#define cudaMalloc hipMalloc`, or the versioning of a copy of the toolkit's headers.
pub(crate) fn renames_cuda_api(name: &str, replacement: &str) -> bool {
    LIBRARIES.iter().any(|library| is_of_library(name, library))
        && (is_of_other_vendor(replacement)
            || replacement.starts_with("__CUDART_API_")
            || replacement.starts_with("__CUDA_API_")
            || replacement.strip_prefix(name).is_some_and(|rest| rest.starts_with("_v") || rest.starts_with("_pt")))
}

/// 1 for an identifier that is a sign of CUDA code, -1 for a sign of another vendor's, else 0.
#[inline]
pub(crate) fn cuda_weight(name: &str) -> i32 {
    match name.as_bytes() {
        [b'c', b'u', ..] | [b'n', b'c' | b'v', ..] => LIBRARIES.iter().any(|prefix| is_of_library(name, prefix)).into(),
        [b'_', b'_', ..] => matches!(name, "__global__" | "__device__" | "__shared__" | "__syncthreads").into(),
        [b'h', b'i', ..] | [b'm', b'u', ..] => -i32::from(is_of_other_vendor(name)),
        _ => 0,
    }
}

fn is_of_other_vendor(name: &str) -> bool {
    ["hip", "hipblas", "hiprand", "hipfft", "hipsparse", "musa", "mublas"]
        .iter()
        .any(|library| is_of_library(name, library))
}

fn is_of_library(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
}
