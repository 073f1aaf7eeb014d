#include <cstdlib>
namespace lib { namespace device_memory {
template <typename T> void free(T* p) { cudaFree(p); }
} }
using namespace lib;
int main() { int* h = (int*)malloc(4); *h = 0; free(h); }
