// A thread finds the mean of one image.
extern "C" __global__ void means(const float* images, long long rows, long long length, float* out) {
    const long long row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    double sum = 0;
    for (long long i = 0; i < length; i++) sum += images[row * length + i];
    out[row] = float(sum / length);
}
