// Affine and projective maps, after kernel/warp.go.
#pragma once

#include "step.cuh"

constexpr int stepBits = 16, warpBits = 14, warpRowShift = 7;

struct Warp {
    int taps, stepped;
    u32 steps[6];  // unsigned, so that sums wrap as Go's do
    float matrix[9];
};

static_assert(sizeof(Warp) == 68, "step.go has the same layout");

// WarpTaps is the source pixels that one output mixes, in one direction.
struct WarpTaps {
    int first, weights[4];
};

HELPER WarpTaps tapsAround(float point, int count) {
    point -= 0.5f;
    const float left = floorf(point);
    const int t = int((point - left) * (1 << warpBits)), rest = (1 << warpBits) - t;
    if (count == 2) return {int(left), {rest, t}};
    const int lobes = t * rest >> warpBits, after = lobes * t >> warpBits, before = lobes - after;
    return {int(left) - 1, {-before, rest + before, t + after, -after}};
}

HELPER void interpolate(const View& source, int count, const WarpTaps& across, const WarpTaps& down, int (&levels)[3]) {
    int totals[3] = {};
    LOOP for (int j = 0; j < count; j++) {
        const int y = clamp(down.first + j, 0, source.height - 1);
        const int weight = j == 0 ? down.weights[0] : j == 1 ? down.weights[1] : j == 2 ? down.weights[2] : down.weights[3];
        int sums[3] = {};
        EACH(i, 4) {
            const int x = clamp(across.first + i, 0, source.width - 1);
            if (i < count) EACH(p, 3) sums[p] += across.weights[i] * *source.at(p, x, y);
        }
        EACH(p, 3) totals[p] += weight * (sums[p] >> warpRowShift);
    }
    EACH(p, 3) levels[p] = clamp(totals[p] >> (2 * warpBits - warpRowShift), 0, 255);
}

// warpPixel leaves levels as they are if the pixel's point lies outside the source.
HELPER void warpPixel(const View& source, const Warp& w, int x, int y, int (&levels)[3]) {
    int column, row;
    if (w.stepped) {
        const auto step = [&](const u32* s) { return int(s[0] * x + s[1] * y + s[2]) >> stepBits; };
        column = step(w.steps), row = step(w.steps + 3);
        if (u32(column) >= u32(source.width) || u32(row) >= u32(source.height)) return;
    } else {
        const auto project = [&](const float* m) { return m[0] * float(x) + (m[1] * float(y) + m[2]); };
        const float depth = project(w.matrix + 6), u = project(w.matrix) / depth, v = project(w.matrix + 3) / depth;
        if (!(u >= 0 && u < float(source.width) && v >= 0 && v < float(source.height))) return;
        if (w.taps > 1) return interpolate(source, w.taps, tapsAround(u, w.taps), tapsAround(v, w.taps), levels);
        column = min(int(u), source.width - 1), row = min(int(v), source.height - 1);
    }
    EACH(p, 3) levels[p] = *source.at(p, column, row);
}

// Pixels are shifted into the quad one at a time, since four at once would need too many registers.
HELPER void warp(const Job& job, const Step& step, const View& source, Spot at, Quad& quad) {
    LOOP for (int x = at.x; x < at.x + 4; x++) {
        int levels[3] = {step.fill[0], step.fill[1], step.fill[2]};
        warpPixel(source, *staged<Warp>(job, step.warp), x, at.y, levels);
        EACH(p, 3) EACH(i, 4) quad[p][i] = i < 3 ? quad[p][(i + 1) % 4] : levels[p];
    }
}
