using namespace nvcuda;
// The pitch of a packed type counts bits or nibbles.
__global__ void bits(const unsigned *a) {
  wmma::fragment<wmma::matrix_a, 8, 8, 128, wmma::experimental::precision::b1, wmma::row_major> tile;
  wmma::load_matrix_sync(tile, a, 128);
}
__global__ void nibbles(const int *a) {
  wmma::fragment<wmma::matrix_a, 8, 8, 32, wmma::experimental::precision::s4, wmma::row_major> tile;
  wmma::load_matrix_sync(tile, a, 32);
}
__global__ void doubles(const double *a) {
  wmma::fragment<wmma::matrix_a, 8, 8, 4, double, wmma::row_major> tile;
  wmma::load_matrix_sync(tile, a, 4);
}
__global__ void halves(const half *a) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> tile;
  wmma::load_matrix_sync(tile, a, 128); //~ kernel-out-of-bounds
}
template <class T> T *zeros(size_t n) { T *p; cudaMalloc(&p, n * sizeof(T)); cudaMemset(p, 0, n * sizeof(T)); return p; }
int main() {
  void *tiles[] = {zeros<unsigned>(32), zeros<int>(32), zeros<double>(32), zeros<half>(256)};
  bits<<<1, 32>>>((unsigned *)tiles[0]);
  nibbles<<<1, 32>>>((int *)tiles[1]);
  doubles<<<1, 32>>>((double *)tiles[2]);
  halves<<<1, 32>>>((half *)tiles[3]);
  cudaDeviceReset();
}
