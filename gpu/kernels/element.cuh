// The floating-point types of a tensor, as bits. Rounding is to the nearest even value.
#pragma once

#include "step.cuh"

constexpr u32 halfInfinity = 0x7c00, halfToFloatBias = (127 - 15) << 23;

HELPER u32 toFloat16(u32 bits) {
    const u32 sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    if (size > 0x7f800000) return sign | halfInfinity | 0x200;
    // Beside 0.5, the last bit of a float is worth as much as that of a denormal float16.
    if (size < halfToFloatBias + (1 << 23)) return sign | (__float_as_uint(__uint_as_float(size) + 0.5f) - __float_as_uint(0.5f));
    return sign | min((size - halfToFloatBias + 0xfff + (size >> 13 & 1)) >> 13, u32(halfInfinity));
}

HELPER float fromFloat16(u32 bits) {
    const u32 sign = (bits & 0x8000) << 16, size = bits & 0x7fff;
    if (size >= halfInfinity) return __uint_as_float(sign | 0x7f800000 | size << 13);
    return __uint_as_float(sign | size << 13) * 0x1p112f;
}

HELPER u32 toElement(float value, Element element) {
    const u32 bits = __float_as_uint(value);
    if (element == Element::float16) return toFloat16(bits);
    return element == Element::bfloat16 ? (bits + 0x7fff + (bits >> 16 & 1)) >> 16 : bits;
}

HELPER float fromElement(u32 bits, Element element) {
    if (element == Element::float16) return fromFloat16(bits);
    return __uint_as_float(element == Element::bfloat16 ? bits << 16 : bits);
}
