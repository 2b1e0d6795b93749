// Mixes a batch's rows in place. The structs mirror those in mix.go.
#pragma once

#include "element.cuh"

constexpr int opener = -1;

// A pairing that opens a cycle has its row's element remembered, for the one whose partner is opener.
struct Pairing {
    int row, partner, opens;
};

struct MixJob {
    const u8* staging;
    u8* output;
    u64 pairings, rowLength;  // lengths, and the box, count elements
    u32 count, lineLength, height;
    Box box;
    Element element;
    u32 blends;
    float weight;
};

static_assert(sizeof(Pairing) == 12 && sizeof(MixJob) == 72, "mix.go has the same layout");

template <typename T>
HELPER void mixColumn(const MixJob& job, u64 index) {
    T* column = reinterpret_cast<T*>(job.output) + index;
    const Pairing* pairings = staged<Pairing>(job, job.pairings);
    T remembered = 0, other = 0;
    int lastPartner = opener;
    for (u32 n = 0; n < job.count; n++) {
        const Pairing pairing = pairings[n];
        const T own = pairing.row == lastPartner ? other : column[pairing.row * job.rowLength];
        if (pairing.opens) remembered = own;
        other = pairing.partner == opener ? remembered : column[pairing.partner * job.rowLength];
        lastPartner = pairing.partner;
        const float blended = fromElement(own, job.element) * job.weight + fromElement(other, job.element) * (1 - job.weight);
        column[pairing.row * job.rowLength] = job.blends ? T(toElement(blended, job.element)) : other;
    }
}

// A thread takes one element through all rows, in an order that reads each before it changes.
extern "C" __global__ void mix(const MixJob job) {
    const u64 index = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    const int x = index % job.lineLength, y = index / job.lineLength % job.height;
    if (index >= job.rowLength || x < job.box.left || x >= job.box.right || y < job.box.top || y >= job.box.bottom) return;
    if (job.element == Element::float32) {
        mixColumn<u32>(job, index);
    } else {
        mixColumn<u16>(job, index);
    }
}
