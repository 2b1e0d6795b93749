// The simulated driver's state, and the checks that every entry point shares.
#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

// A misuse ends the process, because an error code might be ignored.
#define REQUIRE(condition, complaint)                                   \
    do {                                                                \
        if (!(condition)) {                                             \
            fprintf(stderr, "simcuda: %s: %s\n", __func__, complaint);  \
            _Exit(70);                                                  \
        }                                                               \
    } while (0)

// Work runs only when something waits for it, and then only as far as needed.
struct Queue : std::enable_shared_from_this<Queue> {
    std::deque<std::function<void()>> pending;
    size_t done = 0;

    size_t end() const { return done + pending.size(); }
    void runTo(size_t position) {
        while (done < position) {
            pending.front()();
            pending.pop_front();
            done++;
        }
    }
};

struct CUstream_st {
    std::shared_ptr<Queue> queue = std::make_shared<Queue>();
};

struct CUevent_st {
    bool sleeps;
    std::shared_ptr<Queue> queue = std::make_shared<Queue>();
    size_t position = 0;
};

struct CUctx_st {
    int holds = 0;
    CUresult lost = CUDA_SUCCESS;
    CUstream_st legacy;
    std::set<CUstream> streams;
    std::set<CUevent> events;
    std::set<CUmodule> modules;
    std::map<uintptr_t, size_t> device, pinned;  // sizes by address
};

inline std::mutex driverMutex;
inline bool initialized;
inline thread_local std::vector<CUcontext> contextStack;

inline bool capturing;
inline thread_local CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;

#define REQUIRE_NO_CAPTURE() \
    REQUIRE(!capturing || captureMode == CU_STREAM_CAPTURE_MODE_RELAXED, "this call would ruin the capture of a graph")

inline long setting(const char* name, long fallback) {
    const char* value = getenv(name);
    return value ? atol(value) : fallback;
}

// injected returns the error that SIMCUDA_FAIL asks of this call, if any.
CUresult injected(const char* function);

// holds reports whether one of the allocations holds the whole range.
bool holds(const std::map<uintptr_t, size_t>& allocations, uintptr_t address, size_t size);

inline Queue& queueOf(CUcontext context, CUstream stream) {
    if (stream == nullptr || stream == CU_STREAM_LEGACY) return *context->legacy.queue;
    REQUIRE(context->streams.count(stream), "no such stream in the current context");
    return *stream->queue;
}

#define ENTER()                       \
    std::lock_guard lock(driverMutex); \
    if (CUresult error = injected(__func__)) return error

#define ENTER_INITIALIZED() \
    ENTER();                \
    REQUIRE(initialized, "cuInit has not been called")

#define ENTER_CONTEXT()                                                  \
    ENTER_INITIALIZED();                                                 \
    REQUIRE(!contextStack.empty(), "the thread has no current context"); \
    CUcontext context = contextStack.back();                             \
    REQUIRE(context->holds > 0, "the current context was released");     \
    if (context->lost) return context->lost
