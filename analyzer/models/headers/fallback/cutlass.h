// CUTLASS's device-wide operators, for a project that does not hold a copy of it: only the stream that each runs on.

#define RUNS(name)                                                                                             \
  int name(cudaStream_t stream = nullptr) { __model_escape(this); __model_work_on(stream); return 0; }         \
  int name(const Arguments &args, void *workspace = nullptr, cudaStream_t stream = nullptr) {                  \
    __model_escape(this, args, workspace); __model_work_on(stream); return 0;                                  \
  }
#define OPERATOR(name) template <class... A> struct name { struct Arguments { __rest rest; }; __rest rest; RUNS(run) RUNS(operator()) };

namespace cutlass {
namespace gemm { namespace device {
OPERATOR(Gemm) OPERATOR(GemmBatched) OPERATOR(GemmArray) OPERATOR(GemmGrouped) OPERATOR(GemmSplitKParallel)
OPERATOR(GemmUniversal) OPERATOR(GemmUniversalAdapter) OPERATOR(GemmUniversalBase)
} }
namespace conv { namespace device { OPERATOR(ImplicitGemmConvolution) OPERATOR(ConvUniversalAdapter) } }
}
