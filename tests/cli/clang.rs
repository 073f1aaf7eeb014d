//! `--clang`. With libclang installed: `cargo test --test cli -- --ignored`.

use crate::sandbox::{NOTHING, Run, Sandbox};

/// Only `<sys/mman.h>` says that `mlock` cannot set its argument, and only `<netinet/in.h>` how large an address is.
const PROGRAM: &str = "#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/stat.h>
__global__ void route(in6_addr *addresses) {}
void clear() {
  char *buffer = nullptr;
  mlock(buffer, 256);
  cudaMemset(buffer, 0, 256);
  cudaFree(buffer);
}
void upload(const char *path) {
  struct stat status;
  stat(path, &status);
  in6_addr *addresses, first = {};
  cudaMalloc(&addresses, 16);
  cudaMemcpy(addresses, &first, sizeof first, cudaMemcpyHostToDevice);
  route<<<1, 1>>>(addresses);
  cudaMemset(addresses, 0, 2 * sizeof(in6_addr));
  cudaFree(addresses);
}
";

#[test]
#[ignore = "needs libclang and the C library's headers"]
fn types_from_system_headers_reveal_faults() {
    let sandbox = Sandbox::repository().with("a.cu", PROGRAM);
    assert_eq!(sandbox.places(""), NOTHING);
    assert_eq!(sandbox.places("--clang"), ["a.cu:8", "a.cu:18"]);
    sandbox.pipe(PROGRAM, "--clang --stdin-filename unsaved.cu").exits(1).prints("unsaved.cu:8");
}

#[test]
fn without_libclang_only_the_flag_fails() {
    let sandbox = Sandbox::repository().with("a.cu", PROGRAM);
    let run = |args| Run::from(sandbox.command(args).env("LIBCLANG_PATH", sandbox.path(".git")).output().unwrap());
    run("").exits(0);
    run("--clang").exits(2).says("--clang needs libclang").says("LIBCLANG_PATH");
}
