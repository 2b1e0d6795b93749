// A grid's threads, one after another. Those of a kernel with barriers are fibers, which take turns from one barrier to the next.
#pragma once

#include <ucontext.h>

#include "state.h"

struct Index {
    unsigned x, y, z;
};
static Index gridDim, blockDim, blockIdx, threadIdx;

constexpr unsigned maxThreads = 1024;

struct Fiber {
    ucontext_t context;
    bool waits;
    char stack[64 << 10];
};

static Fiber fibers[maxThreads];
static ucontext_t scheduler;
static const std::function<void()>* fiberWork;

static void __syncthreads() {
    REQUIRE(fiberWork, "the PTX has no barrier here, so it is out of date");
    fibers[threadIdx.x].waits = true;
    swapcontext(&fibers[threadIdx.x].context, &scheduler);
}

static void prepare(Fiber& fiber) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack, 0, sizeof fiber.stack};
    fiber.context.uc_link = &scheduler;
    makecontext(&fiber.context, [] { (*fiberWork)(); }, 0);
}

static void runFibers(const std::function<void()>& thread) {
    fiberWork = &thread;
    for (unsigned i = 0; i < blockDim.x; i++) prepare(fibers[i]);
    do {
        for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) {
            Fiber& fiber = fibers[threadIdx.x];
            fiber.waits = false;
            swapcontext(&scheduler, &fiber.context);
            REQUIRE(fiber.waits == fibers[0].waits, "only some threads of a block reached a barrier");
        }
    } while (fibers[0].waits);
    fiberWork = nullptr;
}

static void runGrid(Index grid, unsigned threads, bool hasBarriers, const std::function<void()>& thread) {
    gridDim = grid;
    blockDim = {threads, 1, 1};
    for (blockIdx.z = 0; blockIdx.z < grid.z; blockIdx.z++) {
        for (blockIdx.y = 0; blockIdx.y < grid.y; blockIdx.y++) {
            for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++) {
                if (hasBarriers) {
                    runFibers(thread);
                } else {
                    for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) thread();
                }
            }
        }
    }
}
