fn main() -> std::process::ExitCode {
    gpu_verify::main()
}
