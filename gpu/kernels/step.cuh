// What the host asks of the device, and how kernels find their pixels. The structs mirror those in step.go.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#define HELPER __device__ __forceinline__

// Unrolling keeps small arrays in registers. A LOOP is not unrolled, which would take too many of them.
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)
#define LOOP _Pragma("unroll 1")

enum class Place : u32 { staging, scratch, tensor };
enum class Element : u32 { uint8, float16, bfloat16, float32 };
enum class Work : u8 { resampleRows, blurRows, contrast, equalize, autocontrast, read, resampleColumns, blurColumns, warp, sharpen };
enum class Effect : u32 { lookUp, lookUpScratch, saturate, turnHue, addNoise, fill, randomize };

// Offsets count bytes from the start of the batch's staging memory, unless they say otherwise.
struct Taps {
    u64 first, weights;
    int count;
};

struct Region {
    u64 offset, planeStride;  // the offset is within its place
    u32 stride;
    int width, height;
    Place place;
};

struct Box {
    int left, top, right, bottom;
};

struct Touch {
    u64 key, table;
    Box box;
    u32 values[3];
    float factor, offset;
    Effect effect;
};

struct Step {
    Region source, target;
    Taps x, y;
    u64 scratch, warp, touches;
    u32 levelTouches, storedTouches, image;
    float factor;
    u8 fill[6];
    Work work;
    bool pads;
};

struct Job {
    const u8* staging;
    u8 *scratch, *output;
    u64 steps, table;
    int width, height, planes;
    Element element;
    u32 interleaved, padding;
};

static_assert(sizeof(Touch) == 56 && sizeof(Step) == 160 && sizeof(Job) == 64, "step.go has the same layout");

template <typename T, typename AnyJob>
HELPER const T* staged(const AnyJob& job, u64 offset) {
    return reinterpret_cast<const T*>(job.staging + offset);
}

// The grid's y runs over a launch's steps, its x over the pixels of one, and its z over their planes in threes.
HELPER const Step& ownStep(const Job& job) { return staged<Step>(job, job.steps)[blockIdx.y]; }
HELPER u32 ownIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }
HELPER int firstPlane() { return 3 * blockIdx.z; }

HELPER int clamp(int value, int least, int most) { return min(max(value, least), most); }

// Four is one aligned access.
template <typename T>
struct alignas(4 * sizeof(T)) Four {
    T at[4];
};

// Quad is what a thread holds: four pixels side by side, in three planes. Those beyond the image hold junk.
typedef int Quad[3][4];

// View is up to three planes of a region. The last stands in for any that are missing.
// No image reaches 4 GiB, and 32-bit offsets take far fewer instructions.
struct View {
    u8* pixels;
    u32 planeStarts[3], stride;
    int width, height, planes;

    HELPER View(const Job& job, const Step& step, const Region& r) : stride(r.stride), width(r.width), height(r.height), planes(job.planes - firstPlane()) {
        pixels = (r.place == Place::staging ? const_cast<u8*>(job.staging) : job.scratch + step.scratch) + r.offset;
        EACH(p, 3) planeStarts[p] = min(firstPlane() + p, job.planes - 1) * u32(r.planeStride);
    }

    template <typename T = u8>
    HELPER T* at(int plane, int x, int y) const {
        return reinterpret_cast<T*>(pixels + (planeStarts[plane] + (y * stride + x * u32(sizeof(T)))));
    }

    // Rows are padded, so a quad may hang over the right edge.
    template <typename T>
    HELPER void read(int x, int y, Quad& quad) const {
        EACH(p, 3) {
            const Four<T> four = *reinterpret_cast<const Four<T>*>(at<T>(p, x, y));
            EACH(i, 4) quad[p][i] = four.at[i];
        }
    }

    template <typename T>
    HELPER void write(int x, int y, const Quad& quad) const {
        EACH(p, 3) {
            Four<T> four;
            EACH(i, 4) four.at[i] = T(quad[p][i]);
            if (p < planes) *reinterpret_cast<Four<T>*>(at<T>(p, x, y)) = four;
        }
    }
};

// Spot is the left pixel of an image's index-th quad.
struct Spot {
    int x, y;

    HELPER Spot(u32 index, int width) {
        const u32 across = u32(width + 3) / 4;
        y = index / across;
        x = 4 * (index - y * across);
    }
};
