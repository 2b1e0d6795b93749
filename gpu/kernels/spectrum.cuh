// Makes spectrograms, as internal/spectral does. The structs mirror those in spectrum.go.
#pragma once

#include "step.cuh"

struct Term {
    int row;
    float weight;
};

struct Matrix {
    u64 ends, terms;
    int rows;
};

struct Blank {
    int inTime, first, end;
    float value;
};

// A clip goes through its stages and perhaps a bank. With no stages, it is a spectrogram already.
struct Clip {
    u64 samples, matrices, blanks;
    int length, planes, bins, frames;  // the length is that of one plane of samples
    int size, hop, margin, stages, blankCount;
    float scale, floor, range, fill;
    int peak;  // see ordered
    bool reflects, magnitudes, banked, logarithmic;
};

struct SpectrumJob {
    u8* staging;
    float *scratch, *output;
    u64 clips;
    int count, planes, bins, frames;  // of the tensor
    int panelRows;
};

static_assert(sizeof(Matrix) == 24 && sizeof(Clip) == 88 && sizeof(SpectrumJob) == 56, "spectrum.go has the same layout");

// A Column is one thread's frame. Those of a block lie side by side, so that its accesses coalesce.
struct Column {
    float* values;
    HELPER float& operator[](int row) const { return values[row * blockDim.x]; }
};

HELPER void multiply(const SpectrumJob& job, const Matrix& matrix, Column& panel, Column& spare) {
    const int* ends = staged<int>(job, matrix.ends);
    const Term* terms = staged<Term>(job, matrix.terms);
    for (int row = 0, at = 0; row < matrix.rows; row++) {
        float sum = 0;
        for (const int end = ends[row]; at < end; at++) sum += terms[at].weight * panel[terms[at].row];
        spare[row] = sum;
    }
    const Column result = spare;
    spare = panel, panel = result;
}

HELPER float toDecibels(float value, const Clip& clip) {
    if (clip.floor > value) value = clip.floor;
    const int bits = __float_as_uint(value), exponent = (bits - 0x3f3504f3) >> 23;
    const float mantissa = __uint_as_float(bits - (u32(exponent) << 23)), ratio = (mantissa - 1) / (mantissa + 1), square = ratio * ratio;
    const float series = (((2.0f / 9 * square + 2.0f / 7) * square + 2.0f / 5) * square + 2.0f / 3) * square + 2;
    return (series * ratio + exponent * 0.693147180559945309f) * clip.scale + (value - value);
}

// ordered maps a float's bits to an integer that sorts as the float does, and back.
HELPER int ordered(int bits) { return bits < 0 ? bits ^ 0x7fffffff : bits; }

HELPER void analyzeFrame(const SpectrumJob& job, Clip& clip, int plane, int frame, Column panel, Column spare, float* output) {
    const float* samples = staged<float>(job, clip.samples) + u64(plane) * clip.length;
    for (int row = 0; row < clip.size; row++) {
        int at = frame * clip.hop - clip.margin + row;
        if (clip.reflects) at = at < 0 ? -at : min(at, 2 * (clip.length - 1) - at);
        panel[row] = 0 <= at && at < clip.length ? samples[at] : 0;
    }
    const Matrix* matrices = staged<Matrix>(job, clip.matrices);
    for (int stage = 0; stage < clip.stages; stage++) multiply(job, matrices[stage], panel, spare);
    for (int bin = 0; bin <= clip.size / 2; bin++) {
        const float real = panel[2 * bin], imaginary = panel[2 * bin + 1], power = real * real + imaginary * imaginary;
        panel[bin] = clip.magnitudes ? sqrtf(power) : power;
    }
    if (clip.banked) multiply(job, matrices[clip.stages], panel, spare);
    float peak = __uint_as_float(0xff800000);
    for (int bin = 0; bin < clip.bins; bin++) {
        const float value = clip.logarithmic ? toDecibels(panel[bin], clip) : panel[bin];
        output[u64(bin) * job.frames] = value;
        if (value > peak) peak = value;
    }
    atomicMax(&clip.peak, ordered(__float_as_uint(peak)));
}

// The threads share out the tensor's frames, so the scratch memory need not grow with the batch.
extern "C" __global__ void analyze(const SpectrumJob job) {
    float* own = job.scratch + u64(blockIdx.x) * blockDim.x * 2 * job.panelRows + threadIdx.x;
    const u64 total = u64(job.count) * job.planes * job.frames;
    for (u64 index = ownIndex(); index < total; index += gridDim.x * blockDim.x) {
        const u64 sheet = index / job.frames;
        const int frame = index % job.frames, plane = sheet % job.planes;
        Clip& clip = reinterpret_cast<Clip*>(job.staging + job.clips)[sheet / job.planes];
        if (clip.stages > 0 && frame < clip.frames && plane < clip.planes) {
            analyzeFrame(job, clip, plane, frame, {own}, {own + blockDim.x * job.panelRows}, job.output + sheet * job.bins * job.frames + frame);
        }
    }
}

// finish does what must wait for a clip's peak, and pads. A thread has one element.
extern "C" __global__ void finish(const SpectrumJob job) {
    const u64 index = u64(blockIdx.x) * blockDim.x + threadIdx.x, line = index / job.frames, sheet = line / job.bins;
    if (sheet >= u64(job.count) * job.planes) return;
    const int frame = index % job.frames, bin = line % job.bins, plane = sheet % job.planes;
    const Clip& clip = staged<Clip>(job, job.clips)[sheet / job.planes];
    float value = clip.fill;
    if (frame < clip.frames && bin < clip.bins && plane < clip.planes) {
        value = clip.stages > 0 ? job.output[index] : staged<float>(job, clip.samples)[(plane * clip.bins + bin) * clip.frames + frame];
        const float least = __uint_as_float(ordered(clip.peak)) - clip.range;
        if (clip.logarithmic && least > value) value = least;
        const Blank* blanks = staged<Blank>(job, clip.blanks);
        for (int i = 0; i < clip.blankCount; i++) {
            const int place = blanks[i].inTime ? frame : bin;
            if (blanks[i].first <= place && place < blanks[i].end) value = blanks[i].value;
        }
    }
    job.output[index] = value;
}
