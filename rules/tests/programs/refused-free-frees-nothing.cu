// Memory of unknown origin suits only one kind of free.
void printed() { char *line = NULL; if (asprintf(&line, "%d", 7) < 0) return; cudaFree(line); free(line); }
void either(float *p) { if (cudaFreeHost(p) != cudaSuccess) cudaGetLastError(); cudaFree(p); }
void known() { float *p = (float *)malloc(64); cudaFree(p); free(p); } //~ mismatched-free
void twice(float *p) { cudaFree(p); cudaFree(p); } //~ double-free
