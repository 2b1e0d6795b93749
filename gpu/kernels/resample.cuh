// Resampling in two steps, rows and then columns, with an image between them.
#pragma once

#include "step.cuh"

constexpr int weightBits = 22;
constexpr int half = 1 << (weightBits - 1);
constexpr int outside = -1;

HELPER int toLevel(int sum) { return clamp(sum >> weightBits, 0, 255); }

// A thread makes four pixels below one another, which share their weights.
extern "C" __global__ void resampleRows(const Job job) {
    const Step& step = ownStep(job);
    const u32 width = step.target.width;
    const int x = ownIndex() % width, top = ownIndex() / width * 4, last = step.target.height - 1;
    if (top > last) return;
    const int first = max(staged<int>(job, step.x.first)[x], 0), count = step.x.count;  // the border is painted later
    const int* weights = staged<int>(job, step.x.weights) + u64(x) * count;
    const View source(job, step, step.source), target(job, step, step.target);
    const u8* runs[3][4];
    int sums[3][4];
    EACH(p, 3) EACH(j, 4) runs[p][j] = source.row(p, min(top + j, last)) + first, sums[p][j] = half;
    _Pragma("unroll 2") for (int k = 0; k < count; k++) {
        EACH(p, 3) EACH(j, 4) sums[p][j] += weights[k] * runs[p][j][k];
    }
    EACH(p, 3) EACH(j, 4) {
        if (p < target.planes && top + j <= last) target.row(p, top + j)[x] = toLevel(sums[p][j]);
    }
}

HELPER void resampleColumns(const Job& job, const Step& step, const View& source, Spot at, Quad& quad) {
    const int top = staged<int>(job, step.y.first)[at.y], count = top == outside ? 0 : step.y.count;
    const int* weights = staged<int>(job, step.y.weights) + u64(at.y) * count;
    EACH(p, 3) EACH(i, 4) quad[p][i] = half;
    _Pragma("unroll 2") for (int k = 0; k < count; k++) {
        Quad levels;
        source.read<u8>(at.x, top + k, levels);
        EACH(p, 3) EACH(i, 4) quad[p][i] += weights[k] * levels[p][i];
    }
    EACH(i, 4) {
        const bool border = top == outside || staged<int>(job, step.x.first)[min(at.x + i, source.width - 1)] == outside;
        EACH(p, 3) quad[p][i] = border ? step.fill[firstPlane() + p] : toLevel(quad[p][i]);
    }
}
