// The end of an image's last step: normalize, erase, pad and write a quad into the tensor.
#pragma once

#include "element.cuh"
#include "touch.cuh"

HELPER void toElements(const Job& job, const Step& step, Spot at, Quad& quad) {
    if (job.element == Element::uint8) return;
    EACH(p, 3) {
        const u32* table = staged<u32>(job, job.table) + min(firstPlane() + p, job.planes - 1) * 256;
        EACH(i, 4) quad[p][i] = table[quad[p][i]];
    }
    LOOP for (u32 t = 0; t < step.storedTouches; t++) {
        const Touch& touch = staged<Touch>(job, step.touches)[step.levelTouches + t];
        if (touch.effect == Effect::fill) {
            fillBox(touch, at, quad);
        } else {
            inBox(touch, at, quad, [&](int, int, u64 random) { return toElement(normal(random), job.element); });
        }
    }
}

template <typename T>
HELPER void writeElements(const Job& job, u32 image, Spot at, const Quad& quad) {
    const u32 area = job.width * job.height, planeStep = job.interleaved ? 1 : area;
    const u32 pixelStep = job.interleaved ? job.planes : 1;
    T* first = reinterpret_cast<T*>(job.output) + u64(image) * (area * job.planes) + ((at.y * job.width + at.x) * pixelStep + firstPlane() * planeStep);
    if (job.width % 4 == 0 && job.planes == 3) {
        EACH(n, 3) {
            Four<T> four;
            EACH(i, 4) four.at[i] = T(job.interleaved ? quad[(4 * n + i) % 3][(4 * n + i) / 3] : quad[n][i]);
            *reinterpret_cast<Four<T>*>(first + n * (job.interleaved ? 4 : area)) = four;
        }
        return;
    }
    EACH(p, 3) EACH(i, 4) {
        if (firstPlane() + p < job.planes && at.x + i < job.width) first[p * planeStep + i * pixelStep] = T(quad[p][i]);
    }
}

HELPER void storeQuad(const Job& job, const Step& step, Spot at, Quad& quad) {
    toElements(job, step, at, quad);
    const int inside = at.y < step.target.height ? step.target.width - at.x : 0;
    if (inside < 4) EACH(p, 3) EACH(i, 4) quad[p][i] = i < inside ? quad[p][i] : job.padding;
    if (job.element == Element::uint8) {
        writeElements<u8>(job, step.image, at, quad);
    } else if (job.element == Element::float32) {
        writeElements<u32>(job, step.image, at, quad);
    } else {
        writeElements<u16>(job, step.image, at, quad);
    }
}
