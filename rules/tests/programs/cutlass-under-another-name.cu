#define cutlass own_cutlass
template <class Kernel> void multiply(cudaStream_t stream) {
  cutlass::gemm::device::GemmUniversalAdapter<Kernel> gemm;
  gemm(); //~ wrong-stream
}
