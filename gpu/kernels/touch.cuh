// The passes that need no neighbours, applied to a quad while it is in registers.
#pragma once

#include "colour.cuh"

// splitMix and normal are those of primitive/noise.go.
HELPER u64 splitMix(u64 seed, u64 i) {
    u64 z = seed + (i + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

HELPER float normal(u64 random) {
    const int sum = (__popcll(random >> 16) << 8) + u8(random >> 8) + u8(random);
    return float(sum - ((24 << 8) + 255)) * float(1 / 892.9471);
}

// inBox replaces each element in a touch's box by change(element, plane, the element's random bits).
template <typename Change>
HELPER void inBox(const Touch& touch, Spot at, Quad& quad, Change change) {
    const Box box = touch.box;
    if (at.y < box.top || at.y >= box.bottom || at.x + 4 <= box.left || at.x >= box.right) return;
    EACH(p, 3) {
        const u64 first = (u64(p) * (box.bottom - box.top) + (at.y - box.top)) * (box.right - box.left) + (at.x - box.left);
        EACH(i, 4) {
            if (at.x + i >= box.left && at.x + i < box.right) quad[p][i] = change(quad[p][i], p, splitMix(touch.key, first + i));
        }
    }
}

HELPER void fillBox(const Touch& touch, Spot at, Quad& quad) {
    inBox(touch, at, quad, [&](int, int plane, u64) { return touch.values[plane]; });
}

HELPER void touchLevels(const Job& job, const Step& step, const Touch& touch, Spot at, Quad& quad) {
    switch (touch.effect) {
    case Effect::lookUp:
    case Effect::lookUpScratch: {
        const u8* table = (touch.effect == Effect::lookUp ? job.staging : job.scratch + step.scratch) + touch.table;
        EACH(p, 3) EACH(i, 4) quad[p][i] = (table + u32(quad[p][i]))[p * 256];
        break;
    }
    case Effect::saturate:
        EACH(i, 4) saturate(quad[0][i], quad[1][i], quad[2][i], touch.factor);
        break;
    case Effect::turnHue:
        EACH(i, 4) turnHue(quad[0][i], quad[1][i], quad[2][i], touch.values[0]);
        break;
    case Effect::addNoise:
        inBox(touch, at, quad, [&](int level, int, u64 random) { return truncated(float(level) + (touch.offset + touch.factor * normal(random))); });
        break;
    case Effect::fill:
        fillBox(touch, at, quad);
        break;
    case Effect::randomize:
        inBox(touch, at, quad, [](int, int, u64 random) { return u8(random); });
        break;
    }
}
