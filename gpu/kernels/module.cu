// The CUDA twins of internal/kernel. They give its bytes: every floating-point operation here
// is one that IEEE 754 rounds exactly, in the same order, with denormals and without fusing.

#include "mix.cuh"
#include "sweep.cuh"
#include "tabulate.cuh"
