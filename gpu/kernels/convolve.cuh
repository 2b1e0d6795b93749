// Blur and sharpness, after kernel/convolve.go.
#pragma once

#include "colour.cuh"

constexpr int blurWeightBits = 15, blurLevelBits = 6;

HELPER int reflect(int position, int length) {
    if (length == 1) return 0;
    while (u32(position) >= u32(length)) position = position < 0 ? -position : 2 * (length - 1) - position;
    return position;
}

// pull is what two neighbours, at one distance, add to a value.
HELPER int pull(int weight, int before, int own, int after) {
    return (weight * (before + after - 2 * own) + (1 << (blurWeightBits - 1))) >> blurWeightBits;
}

HELPER int toBlurLevel(int sum) { return clamp(sum, 0, 255 << blurLevelBits); }

// A thread makes a quad of 16-bit values. Two windows slide away from it, so each distance costs two reads.
extern "C" __global__ void blurRows(const Job job) {
    const Step& step = ownStep(job);
    const View source(job, step, step.source);
    const Spot at(ownIndex(), source.width);
    if (at.y >= source.height) return;
    const auto wide = [&](int plane, int x) { return *source.at(plane, x, at.y) << blurLevelBits; };
    Quad own, before, after, sums;
    EACH(i, 4) {
        const int x = reflect(at.x + i, source.width);
        EACH(p, 3) own[p][i] = before[p][i] = after[p][i] = sums[p][i] = wide(p, x);
    }
    LOOP for (int k = 1; k <= step.x.count; k++) {
        const int weight = staged<short>(job, step.x.weights)[k - 1];
        const int left = reflect(at.x - k, source.width), right = reflect(at.x + 3 + k, source.width);
        EACH(p, 3) {
            EACH(i, 3) before[p][3 - i] = before[p][2 - i], after[p][i] = after[p][i + 1];
            before[p][0] = wide(p, left), after[p][3] = wide(p, right);
            EACH(i, 4) sums[p][i] += pull(weight, before[p][i], own[p][i], after[p][i]);
        }
    }
    EACH(p, 3) EACH(i, 4) sums[p][i] = toBlurLevel(sums[p][i]);
    View(job, step, step.target).write<u16>(at.x, at.y, sums);
}

HELPER void blurColumns(const Job& job, const Step& step, const View& source, Spot at, Quad& quad) {
    Quad own, before, after;
    source.read<u16>(at.x, at.y, own);
    EACH(p, 3) EACH(i, 4) quad[p][i] = own[p][i];
    LOOP for (int k = 1; k <= step.y.count; k++) {
        const int weight = staged<short>(job, step.y.weights)[k - 1];
        source.read<u16>(at.x, reflect(at.y - k, source.height), before);
        source.read<u16>(at.x, reflect(at.y + k, source.height), after);
        EACH(p, 3) EACH(i, 4) quad[p][i] += pull(weight, before[p][i], own[p][i], after[p][i]);
    }
    EACH(p, 3) EACH(i, 4) quad[p][i] = (toBlurLevel(quad[p][i]) + (1 << (blurLevelBits - 1))) >> blurLevelBits;
}

// sharpen leaves the outermost pixels as they are.
HELPER void sharpen(const View& source, float factor, Spot at, Quad& quad) {
    source.read<u8>(at.x, at.y, quad);
    if (at.y == 0 || at.y == source.height - 1) return;
    const int left = max(at.x - 1, 0), right = min(at.x + 4, source.width - 1);
    Quad sums;
    EACH(p, 3) EACH(i, 4) sums[p][i] = 4 * quad[p][i];
    LOOP for (int y = at.y - 1; y <= at.y + 1; y++) {
        Quad row;
        source.read<u8>(at.x, y, row);
        EACH(p, 3) {
            const int wider[6] = {*source.at(p, left, y), row[p][0], row[p][1], row[p][2], row[p][3], *source.at(p, right, y)};
            EACH(i, 4) sums[p][i] += wider[i] + wider[i + 1] + wider[i + 2];
        }
    }
    EACH(i, 4) {
        if (at.x + i > 0 && at.x + i < source.width - 1) EACH(p, 3) quad[p][i] = blend(u32(sums[p][i] + 6) / 13, quad[p][i], factor);
    }
}
