// Resampling in two steps, rows and then columns, with an image between them.
#pragma once

#include "step.cuh"

constexpr int weightBits = 22;
constexpr int half = 1 << (weightBits - 1);
constexpr int outside = -1;
constexpr int stripHeight = 8;  // as in schedule.go

HELPER int toLevel(int sum) { return clamp(sum >> weightBits, 0, 255); }

// mixRuns makes one column of a strip. If COUNT is not 0, it is the number of taps, whose weights then stay in registers.
template <int COUNT>
HELPER void mixRuns(const View& source, const View& target, const int* weights, int count, int first, int x, int top) {
    int held[COUNT + 1];
    EACH(k, COUNT) held[k] = weights[k];
    LOOP for (int y = top; y < min(top + stripHeight, target.height); y++) {
        int sums[3] = {half, half, half};
        EACH(p, 3) {
            const u8* run = source.at(p, first, y);
            EACH(k, COUNT) sums[p] += held[k] * run[k];
            for (int k = 0; COUNT == 0 && k < count; k++) sums[p] += weights[k] * run[k];
        }
        EACH(p, 3) *target.at(p, x, y) = toLevel(sums[p]);  // a stand-in plane repeats the same write
    }
}

template <int MOST>
HELPER void mixRunsOfUpTo(const View& source, const View& target, const int* weights, int count, int first, int x, int top) {
    if constexpr (MOST > 0) {
        if (count != MOST) return mixRunsOfUpTo<MOST - 1>(source, target, weights, count, first, x, top);
    }
    mixRuns<MOST>(source, target, weights, count, first, x, top);
}

// A thread makes a strip of pixels below one another, which share their weights.
extern "C" __global__ void resampleRows(const Job job) {
    const Step& step = ownStep(job);
    const View source(job, step, step.source), target(job, step, step.target);
    const int x = ownIndex() % target.width, top = ownIndex() / target.width * stripHeight, count = step.x.count;
    if (top >= target.height) return;
    const int first = max(staged<int>(job, step.x.first)[x], 0);  // the border is painted later
    mixRunsOfUpTo<16>(source, target, staged<int>(job, step.x.weights) + x * count, count, first, x, top);
}

HELPER void resampleColumns(const Job& job, const Step& step, const View& source, Spot at, Quad& quad) {
    const int top = staged<int>(job, step.y.first)[at.y], count = top == outside ? 0 : step.y.count;
    const int* weights = staged<int>(job, step.y.weights) + at.y * count;
    EACH(p, 3) EACH(i, 4) quad[p][i] = half;
    _Pragma("unroll 2") for (int k = 0; k < count; k++) {
        Quad levels;
        source.read<u8>(at.x, top + k, levels);
        EACH(p, 3) EACH(i, 4) quad[p][i] += weights[k] * levels[p][i];
    }
    EACH(p, 3) EACH(i, 4) quad[p][i] = toLevel(quad[p][i]);
    if (!step.pads) return;
    EACH(i, 4) {
        const bool border = top == outside || staged<int>(job, step.x.first)[min(at.x + i, source.width - 1)] == outside;
        if (border) EACH(p, 3) quad[p][i] = step.fill[firstPlane() + p];
    }
}
