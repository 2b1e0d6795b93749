// Histograms turned into tables, after primitive/tone.go.
#pragma once

#include "colour.cuh"

HELPER int contrastEntry(const u32* counts, u64 pixels, float factor, int level) {
    u64 sum = 0;
    for (u32 l = 0; l < 256; l++) sum += u64(counts[l]) * l;
    return blend(int((2 * sum + pixels) / (2 * pixels)), level, factor);
}

HELPER int brightestOf(const u32* counts) {
    int level = 255;
    while (counts[level] == 0) level--;
    return level;
}

HELPER int equalizeEntry(const u32* counts, u32 pixels, int level) {
    const u32 step = (pixels - counts[brightestOf(counts)]) / 255;
    if (step == 0) return level;
    u32 below = step / 2;
    for (int l = 0; l < level; l++) below += counts[l];
    return min(below / step, 255u);
}

HELPER int autocontrastEntry(const u32* counts, int level) {
    const int brightest = brightestOf(counts);
    int darkest = 0;
    while (counts[darkest] == 0) darkest++;
    if (darkest == brightest) return level;
    const double scale = 255 / double(brightest - darkest);
    return clamp(int(level * scale - darkest * scale), 0, 255);
}

// A block counts one image's levels, or for contrast its greys. It has a thread for each plane and level.
extern "C" __global__ void __launch_bounds__(3 * 256) tabulate(const Job job) {
    __shared__ u32 counts[3][256];
    const Step& step = ownStep(job);
    const View source(job, step, step.source);
    const int plane = threadIdx.x / 256, level = threadIdx.x % 256;
    const bool greys = step.work == Work::contrast;
    counts[plane][level] = 0;
    __syncthreads();

    for (u32 index = threadIdx.x;; index += blockDim.x) {
        const Spot at(index, source.width);
        if (at.y >= source.height) break;
        Quad quad;
        source.read<u8>(at.x, at.y, quad);
        EACH(i, 4) {
            if (at.x + i >= source.width) continue;
            if (greys) {
                atomicAdd(&counts[0][luma(quad[0][i], quad[1][i], quad[2][i])], 1);
            } else {
                EACH(p, 3) atomicAdd(&counts[p][quad[p][i]], 1);
            }
        }
    }
    __syncthreads();

    u8* tables = View(job, step, step.target).pixels;
    const u32 pixels = u32(source.width) * source.height;
    if (!greys) {
        tables[threadIdx.x] = step.work == Work::equalize ? equalizeEntry(counts[plane], pixels, level) : autocontrastEntry(counts[plane], level);
    } else if (plane == 0) {
        tables[level] = tables[256 + level] = tables[512 + level] = contrastEntry(counts[0], pixels, step.factor, level);
    }
}
