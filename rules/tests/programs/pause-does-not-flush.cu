__global__ void k() { printf("x"); }

int main() {
  for (int i = 0; i < 3; i++)
    k<<<1, 1>>>(); //~ missing-sync-before-exit
  std::cout << "done" << std::endl;
  getchar();
  system("pause");
  return 0;
}
