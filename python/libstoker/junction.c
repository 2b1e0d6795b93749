//go:build cgo && linux

#include "junction.h"

#include <dlfcn.h>
#include <pthread.h>

enum { stream_non_blocking = 1, event_disable_timing = 2 };

static void* driver;

static void load_driver(void) { driver = dlopen("libcuda.so.1", RTLD_LAZY); }

// CUDA calls a function of the driver, given its parameter types, and is true on success.
#define CUDA(name, types, ...) (((int(*) types)dlsym(driver, #name))(__VA_ARGS__) == 0)

bool junction_open(Junction* junction, int ordinal, const uintptr_t* streams, int count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);

    uintptr_t context, event;
    if (!CUDA(cuDeviceGet, (int*, int), &junction->device, ordinal) ||
        !CUDA(cuDevicePrimaryCtxRetain, (uintptr_t*, int), &context, junction->device) ||
        !CUDA(cuCtxPushCurrent_v2, (uintptr_t), context)) {
        return false;
    }
    junction->context = context;
    if (!CUDA(cuStreamCreate, (uintptr_t*, unsigned), &junction->stream, stream_non_blocking) ||
        !CUDA(cuEventCreate, (uintptr_t*, unsigned), &event, event_disable_timing)) {
        return false;
    }
    bool joined = true;
    for (int i = 0; i < count && joined; i++) {
        joined = CUDA(cuEventRecord, (uintptr_t, uintptr_t), event, streams[i]) &&
                 CUDA(cuStreamWaitEvent, (uintptr_t, uintptr_t, unsigned), junction->stream, event, 0);
    }
    return CUDA(cuEventDestroy_v2, (uintptr_t), event) && joined;
}

// The driver keeps a destroyed stream until its work is done.
void junction_close(Junction* junction) {
    if (junction->stream) (void)CUDA(cuStreamDestroy_v2, (uintptr_t), junction->stream);
    if (junction->context) {
        (void)CUDA(cuCtxPopCurrent_v2, (uintptr_t*), &junction->context);
        (void)CUDA(cuDevicePrimaryCtxRelease_v2, (int), junction->device);
    }
}
