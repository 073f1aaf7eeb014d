__constant__ float weights[4];

int main() {
  weights[0] = 1; //~ symbol-misuse
}
