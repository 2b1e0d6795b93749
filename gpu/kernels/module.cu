// The CUDA twins of internal/kernel and internal/spectral. They give the same bytes: every floating-point operation here
// is one that IEEE 754 rounds exactly, in the same order, with denormals and without fusing.

#include "mix.cuh"
#include "spectrum.cuh"
#include "sweep.cuh"
#include "tabulate.cuh"
