#include <thrust/device_vector.h>
struct Holder {
  Holder() : owner(new thrust::device_vector<int>(1, 1)), raw(nullptr) {}
  Holder(const Holder& other) { owner = other.owner; raw = other.owner->data().get(); }
  thrust::device_vector<int>* owner;
  int* raw;
};
__global__ void show(Holder holder) { *holder.raw += 1; }
int main() {
  Holder holder;
  show<<<1, 1>>>(holder);
  cudaDeviceSynchronize();
}
