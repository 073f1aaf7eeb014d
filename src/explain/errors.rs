//! Tells which run-time error a name, a number or a pasted message means.

use cuda_lint_rules::Rule;

/// Each `cudaError_t`, with what `cudaGetErrorString` and other reporters say of it. A signal's number is a shell's
/// exit status.
const ERRORS: &[(u32, &str, &[&str])] = &[
    (1, "cudaErrorInvalidValue", &["invalid argument"]),
    (2, "cudaErrorMemoryAllocation", &["out of memory"]),
    (3, "cudaErrorInitializationError", &["initialization error"]),
    (4, "cudaErrorCudartUnloading", &["driver shutting down"]),
    (9, "cudaErrorInvalidConfiguration", &["invalid configuration"]),
    (12, "cudaErrorInvalidPitchValue", &["invalid pitch"]),
    (13, "cudaErrorInvalidSymbol", &["invalid device symbol"]),
    (17, "cudaErrorInvalidDevicePointer", &["invalid device pointer"]),
    (21, "cudaErrorInvalidMemcpyDirection", &["invalid copy direction"]),
    (35, "cudaErrorInsufficientDriver", &["driver version is insufficient"]),
    (46, "cudaErrorDevicesUnavailable", &["busy or unavailable"]),
    (98, "cudaErrorInvalidDeviceFunction", &["invalid device function"]),
    (100, "cudaErrorNoDevice", &["no CUDA-capable device"]),
    (101, "cudaErrorInvalidDevice", &["invalid device ordinal"]),
    (134, "SIGABRT", &["aborted (core dumped)", "double free or corruption", "double free detected"]),
    (139, "SIGSEGV", &["segmentation fault", "segfault"]),
    (201, "cudaErrorDeviceUninitialized", &["invalid device context"]),
    (209, "cudaErrorNoKernelImageForDevice", &["no kernel image"]),
    (222, "cudaErrorUnsupportedPtxVersion", &["unsupported toolchain"]),
    (400, "cudaErrorInvalidResourceHandle", &["invalid resource handle", "invalid handle"]),
    (500, "cudaErrorSymbolNotFound", &["named symbol not found"]),
    (600, "cudaErrorNotReady", &["device not ready"]),
    (700, "cudaErrorIllegalAddress", &["illegal memory access"]),
    (701, "cudaErrorLaunchOutOfResources", &["too many resources requested"]),
    (702, "cudaErrorLaunchTimeout", &["launch timed out"]),
    (709, "cudaErrorContextIsDestroyed", &["context is destroyed"]),
    (710, "cudaErrorAssert", &["device-side assert"]),
    (712, "cudaErrorHostMemoryAlreadyRegistered", &["range is already mapped"]),
    (713, "cudaErrorHostMemoryNotRegistered", &["registered memory region"]),
    (715, "cudaErrorIllegalInstruction", &["illegal instruction was encountered"]),
    (716, "cudaErrorMisalignedAddress", &["misaligned address"]),
    (717, "cudaErrorInvalidAddressSpace", &["global/shared address space"]),
    (718, "cudaErrorInvalidPc", &["invalid program counter"]),
    (719, "cudaErrorLaunchFailure", &["unspecified launch failure", "launch failed"]),
    (720, "cudaErrorCooperativeLaunchTooLarge", &["too many blocks in cooperative launch"]),
    (900, "cudaErrorStreamCaptureUnsupported", &["not permitted when stream is capturing"]),
    (901, "cudaErrorStreamCaptureInvalidated", &["previous error during capture"]),
    (904, "cudaErrorStreamCaptureUnjoined", &["unjoined work"]),
    (906, "cudaErrorStreamCaptureImplicit", &["depend on a capturing blocking stream"]),
    (907, "cudaErrorCapturedEvent", &["event last recorded in a capturing stream"]),
    (999, "cudaErrorUnknown", &["unknown error"]),
];

/// Those that some rule has as its symptom.
pub fn symptoms() -> impl Iterator<Item = &'static str> {
    Rule::ALL.iter().flat_map(|rule| rule.errors()).copied()
}

pub fn number(error: &str) -> Option<u32> {
    ERRORS.iter().find(|(_, name, _)| *name == error).map(|(number, ..)| *number)
}

/// A message holds line numbers too, so a name or a text counts before a number.
pub fn recognise(message: &str) -> Option<&'static str> {
    let words = Vec::from_iter(message.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()));
    words.iter().find_map(|word| by_name(word)).or_else(|| by_text(message)).or_else(|| by_number(&words))
}

/// Also as the driver and HIP spell it.
fn by_name(word: &str) -> Option<&'static str> {
    let word = letters(word);
    let word = word.strip_prefix("hiperror").map_or(word.clone(), |rest| format!("cudaerror{rest}"));
    ERRORS.iter().map(|(_, name, _)| *name).chain(symptoms()).find(|name| letters(name) == word)
}

/// The first that is mentioned, since advice that follows may mention others.
fn by_text(message: &str) -> Option<&'static str> {
    let message = &letters(message);
    let found =
        ERRORS.iter().flat_map(|(_, name, texts)| texts.iter().map(move |text| (message.find(&letters(text)), *name)));
    found.filter(|(at, _)| at.is_some()).min().map(|(_, name)| name)
}

fn by_number(words: &[&str]) -> Option<&'static str> {
    let leads =
        |word: &str| ["error", "code", "status", "failure", "returned"].iter().any(|end| letters(word).ends_with(end));
    let mut numbers =
        (0..words.len()).filter(|index| *index == 0 && words.len() == 1 || *index > 0 && leads(words[index - 1]));
    let wanted: u32 = numbers.find_map(|index| words[index].parse().ok())?;
    ERRORS.iter().find(|(number, ..)| *number == wanted).map(|(_, name, _)| *name)
}

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
