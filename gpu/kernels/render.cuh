// The whole of kernel.Scratch.Render in one launch, for a batch whose images each take one resample with few taps.
// It uses only integers. The structs mirror those in render.go.
#pragma once

#include "resample.cuh"

struct Sample {
    u64 pixels, stride, planeStride;
    Taps x, y;
    u8 fill[6];
};

struct RenderJob {
    const u8* staging;
    u8* output;
    u64 samples, table;
    u64 pixelStep, planeStep;  // in elements of the output
    u32 rows, width, height, planes;
    u32 elementSize;
};

static_assert(sizeof(Sample) == 80 && sizeof(RenderJob) == 72, "render.go has the same layout");

// resample computes one pixel of N planes. Filtering each row anew for every pixel below it
// costs less than the memory traffic of an intermediate image.
template <int N>
__device__ inline void resample(const RenderJob& job, const Sample& sample, u32 x, u32 y, u32 plane, int (&levels)[N]) {
    const int left = staged<int>(job, sample.x.first)[x], top = staged<int>(job, sample.y.first)[y];
    if (left == outside || top == outside) {
        for (int p = 0; p < N; p++) levels[p] = sample.fill[plane + p];
        return;
    }
    const int columns = sample.x.count, rows = sample.y.count;
    const int* across = staged<int>(job, sample.x.weights) + u64(x) * columns;
    const int* down = staged<int>(job, sample.y.weights) + u64(y) * rows;
    const u64 stride = sample.stride, planeStride = sample.planeStride;
    const u8* row = staged<u8>(job, sample.pixels) + plane * planeStride + top * stride + left;

    int totals[N];
    for (int p = 0; p < N; p++) totals[p] = half;
    for (int j = 0; j < rows; j++, row += stride) {
        int sums[N];
        for (int p = 0; p < N; p++) sums[p] = half;
        for (int i = 0; i < columns; i++) {
            for (int p = 0; p < N; p++) sums[p] += across[i] * row[p * planeStride + i];
        }
        for (int p = 0; p < N; p++) totals[p] += down[j] * toLevel(sums[p]);
    }
    for (int p = 0; p < N; p++) levels[p] = toLevel(totals[p]);
}

__device__ inline void store(const RenderJob& job, u64 element, u32 plane, int value) {
    if (job.elementSize == 1) {
        job.output[element] = u8(value);
        return;
    }
    const u32 bits = staged<u32>(job, job.table)[plane * 256 + value];
    if (job.elementSize == 2) {
        reinterpret_cast<u16*>(job.output)[element] = u16(bits);
    } else {
        reinterpret_cast<u32*>(job.output)[element] = bits;
    }
}

template <int N>
__device__ inline void renderPlanes(const RenderJob& job, u32 row, u32 pixel, u32 plane) {
    int levels[N];
    resample(job, staged<Sample>(job, job.samples)[row], pixel % job.width, pixel / job.width, plane, levels);
    const u64 origin = u64(row) * job.width * job.height * job.planes + pixel * job.pixelStep;
    for (int p = 0; p < N; p++) store(job, origin + (plane + p) * job.planeStep, plane + p, levels[p]);
}

// A thread makes one pixel. The grid's x runs over an image, and its y over the batch.
extern "C" __global__ void render(const RenderJob job) {
    const u32 pixel = blockIdx.x * blockDim.x + threadIdx.x;
    if (pixel >= job.width * job.height) return;
    for (u32 row = blockIdx.y; row < job.rows; row += gridDim.y) {
        u32 plane = 0;
        for (; plane + 3 <= job.planes; plane += 3) renderPlanes<3>(job, row, pixel, plane);
        for (; plane < job.planes; plane++) renderPlanes<1>(job, row, pixel, plane);
    }
}
