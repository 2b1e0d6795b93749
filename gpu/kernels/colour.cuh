// The arithmetic of one pixel's colour, after primitive/tone.go and kernel/colour.go.
#pragma once

#include "step.cuh"

HELPER int luma(int red, int green, int blue) { return (19595 * red + 38470 * green + 7471 * blue + (1 << 15)) >> 16; }

HELPER int truncated(float value) { return int(fminf(fmaxf(value, 0), 255)); }

HELPER int blend(int base, int level, float factor) { return truncated(float(base) + factor * float(level - base)); }

HELPER void saturate(int& red, int& green, int& blue, float factor) {
    const int grey = luma(red, green, blue);
    red = blend(grey, red, factor), green = blend(grey, green, factor), blue = blend(grey, blue, factor);
}

// times255 truncates the exact product, which a float may round up to a whole number.
HELPER int times255(float x) {
    const int whole = int(x * 255);
    return x * 256 - float(whole) < x ? whole - 1 : whole;
}

HELPER int hueOf(int red, int green, int blue, int value, float chroma) {
    const float primary = red == value ? 0 : green == value ? 2 : 4;
    const int ahead = red == value ? green : green == value ? blue : red;
    const int behind = red == value ? blue : green == value ? red : green;
    const float shortfall = float(value - max(ahead, behind)) / chroma;
    const float circle = (ahead < behind ? primary - 1 + shortfall : primary + 1 - shortfall) / 6;
    return times255(circle < 0 ? circle + 1 : circle);
}

constexpr int sixth = 255;

HELPER int faded(int value, int chroma, int fade) {
    return value - int(float(chroma * clamp(fade, 0, sixth)) * float(1.0 / (255 * sixth)) + 0.5f);
}

HELPER void turnHue(int& red, int& green, int& blue, int turn) {
    const int value = max(red, max(green, blue)), least = min(red, min(green, blue));
    if (value == least) return;
    const int angle = 6 * u8(hueOf(red, green, blue, value, float(value - least)) + turn);
    const int chroma = value * times255(float(value - least) / float(value));
    red = faded(value, chroma, 2 * sixth - abs(angle - 3 * sixth));
    green = faded(value, chroma, abs(angle - 2 * sixth) - sixth);
    blue = faded(value, chroma, abs(angle - 4 * sixth) - sixth);
}
