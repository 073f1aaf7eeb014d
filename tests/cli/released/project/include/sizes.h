#define FEW 2
