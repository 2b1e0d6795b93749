// The CUDA twin of kernel.Scratch.Render: resample, border, flip and store, for a whole batch.
// It uses only integers, so its bytes are the CPU's. The structs mirror those in render.go.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

constexpr int weightBits = 22;
constexpr int half = 1 << (weightBits - 1);
constexpr int outside = -1;

// Offsets count bytes from the start of the batch's staging memory.
struct Taps {
    u64 first, weights;
    int count;
};

struct Sample {
    u64 pixels, stride, planeStride;
    Taps x, y;
    u8 fill[6];
};

struct Job {
    const u8* staging;
    u8* output;
    u64 samples, table;
    u64 pixelStep, planeStep;  // in elements of the output
    u32 rows, width, height, planes;
    u32 elementSize;
};

static_assert(sizeof(Sample) == 80 && sizeof(Job) == 72, "render.go has the same layout");

template <typename T>
__device__ inline const T* staged(const Job& job, u64 offset) {
    return reinterpret_cast<const T*>(job.staging + offset);
}

__device__ inline int level(int sum) {
    sum >>= weightBits;
    return sum < 0 ? 0 : sum > 255 ? 255 : sum;
}

// resample computes one pixel of N planes. Filtering each row anew for every pixel below it
// costs less than the memory traffic of an intermediate image.
template <int N>
__device__ inline void resample(const Job& job, const Sample& sample, u32 x, u32 y, u32 plane, int (&levels)[N]) {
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
        for (int p = 0; p < N; p++) totals[p] += down[j] * level(sums[p]);
    }
    for (int p = 0; p < N; p++) levels[p] = level(totals[p]);
}

__device__ inline void store(const Job& job, u64 element, u32 plane, int value) {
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
__device__ inline void renderPlanes(const Job& job, u32 row, u32 pixel, u32 plane) {
    int levels[N];
    resample(job, staged<Sample>(job, job.samples)[row], pixel % job.width, pixel / job.width, plane, levels);
    const u64 origin = u64(row) * job.width * job.height * job.planes + pixel * job.pixelStep;
    for (int p = 0; p < N; p++) store(job, origin + (plane + p) * job.planeStep, plane + p, levels[p]);
}

// A thread makes one pixel. The grid's x runs over an image, and its y over the batch.
extern "C" __global__ void render(const Job job) {
    const u32 pixel = blockIdx.x * blockDim.x + threadIdx.x;
    if (pixel >= job.width * job.height) return;
    for (u32 row = blockIdx.y; row < job.rows; row += gridDim.y) {
        u32 plane = 0;
        for (; plane + 3 <= job.planes; plane += 3) renderPlanes<3>(job, row, pixel, plane);
        for (; plane < job.planes; plane++) renderPlanes<1>(job, row, pixel, plane);
    }
}
