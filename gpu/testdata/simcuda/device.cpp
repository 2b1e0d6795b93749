// Start-up, errors, devices and contexts.
#include <cstring>

#include "state.h"

static std::map<CUdevice, CUctx_st> contexts;

static long deviceCount() { return setting("SIMCUDA_DEVICES", 1); }

static bool sticky(int error) {
    return error == CUDA_ERROR_ECC_UNCORRECTABLE || error == CUDA_ERROR_ILLEGAL_ADDRESS || error == CUDA_ERROR_LAUNCH_FAILED;
}

CUresult injected(const char* function) {
    static long calls;
    const char* request = getenv("SIMCUDA_FAIL");
    if (setting("SIMCUDA_STUB", 0)) return CUDA_ERROR_STUB_LIBRARY;
    if (!request) return CUDA_SUCCESS;
    char name[64];
    long ordinal;
    int error;
    REQUIRE(sscanf(request, "%63[^:]:%ld:%d", name, &ordinal, &error) == 3, "SIMCUDA_FAIL is not FUNCTION:N:CODE");
    if (std::string(function, strcspn(function, "_")) != name || ++calls != ordinal) return CUDA_SUCCESS;
    if (sticky(error) && !contextStack.empty()) contextStack.back()->lost = CUresult(error);
    return CUresult(error);
}

#define DESCRIBE(error, text) {error, {#error, text}}
static const std::map<CUresult, std::pair<const char*, const char*>> errors = {
    DESCRIBE(CUDA_ERROR_INVALID_VALUE, "a value is invalid (simulated)"),
    DESCRIBE(CUDA_ERROR_OUT_OF_MEMORY, "memory ran out (simulated)"),
    DESCRIBE(CUDA_ERROR_NO_DEVICE, "there is no device (simulated)"),
    DESCRIBE(CUDA_ERROR_ECC_UNCORRECTABLE, "memory is damaged (simulated)"),
    DESCRIBE(CUDA_ERROR_INVALID_HANDLE, "a handle is invalid (simulated)"),
    DESCRIBE(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel used a bad address (simulated)"),
    DESCRIBE(CUDA_ERROR_LAUNCH_FAILED, "a kernel failed (simulated)"),
    DESCRIBE(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "the library does not match the kernel module (simulated)"),
};

CUresult cuGetErrorName(CUresult error, const char** name) {
    *name = errors.count(error) ? errors.at(error).first : nullptr;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
    *text = errors.count(error) ? errors.at(error).second : nullptr;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int* version) {
    ENTER();
    *version = setting("SIMCUDA_VERSION", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
    ENTER();
    REQUIRE(flags == 0, "the flags must be 0");
    initialized = deviceCount() > 0;
    return initialized ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int* count) {
    ENTER_INITIALIZED();
    *count = deviceCount();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    ENTER_INITIALIZED();
    REQUIRE(ordinal >= 0 && ordinal < deviceCount(), "no such device");
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
    ENTER_INITIALIZED();
    REQUIRE(attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, "this attribute is not simulated");
    *value = setting("SIMCUDA_GENERATION", 9);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
    ENTER_INITIALIZED();
    snprintf(name, length, "Simulated GPU");
    return CUDA_SUCCESS;
}

// The last byte is the device's place in the machine, by which the simulated NVML knows it.
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
    ENTER_INITIALIZED();
    for (int i = 0; i < 15; i++) uuid->bytes[i] = char(0xA0 + i);
    uuid->bytes[15] = char(setting("SIMCUDA_FIRST", 0) + device);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    ENTER_INITIALIZED();
    *context = &contexts[device];
    (*context)->holds++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    ENTER_INITIALIZED();
    CUctx_st& context = contexts[device];
    REQUIRE(context.holds > 0, "the context is not retained");
    if (--context.holds > 0 || context.lost) return CUDA_SUCCESS;  // nothing can be freed in a lost context
    REQUIRE(context.device.empty(), "device memory leaked");
    REQUIRE(context.pinned.empty(), "pinned memory leaked");
    REQUIRE(context.streams.empty(), "a stream leaked");
    REQUIRE(context.events.empty(), "an event leaked");
    REQUIRE(context.modules.empty(), "a module leaked");
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
    ENTER_INITIALIZED();
    *flags = 0;
    *active = contexts[device].holds > 0;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    ENTER_INITIALIZED();
    REQUIRE(context && context->holds > 0, "the context is not retained");
    contextStack.push_back(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
    ENTER_INITIALIZED();
    REQUIRE(!contextStack.empty(), "the thread has no current context");
    *context = contextStack.back();
    contextStack.pop_back();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    ENTER_INITIALIZED();
    if (!contextStack.empty()) contextStack.pop_back();
    if (context) contextStack.push_back(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
    ENTER_INITIALIZED();
    *context = contextStack.empty() ? nullptr : contextStack.back();
    return CUDA_SUCCESS;
}
