// The part of NVML that Stoker uses. The machine has eight GPUs, of which CUDA may see any run.
#include <cstring>

#include "state.h"

enum Return { success = 0, uninitialized = 1, invalidArgument = 2, notSupported = 3, notFound = 6 };
struct Memory {
    unsigned long long total, free, used;
};
struct Utilization {
    unsigned gpu, memory;
};

static bool started;
static int handles[16];  // the GPUs, and then a MIG slice of each

static int placeOf(const int* gpu) { return (gpu - handles) % 8; }
static bool isSlice(const int* gpu) { return gpu - handles >= 8; }

#define ENTER_NVML()                   \
    std::lock_guard lock(driverMutex); \
    if (!started) return uninitialized; \
    if (int error = injected(__func__)) return error

extern "C" {

const char* nvmlErrorString(int error) {
    return error == 15 ? "GPU is lost (simulated)" : error == 18 ? "Driver/library version mismatch (simulated)" : "an NVML error (simulated)";
}

int nvmlInit_v2() {
    ENTER();
    started = true;
    return success;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, int** gpu) {
    ENTER_NVML();
    int* const first = setting("SIMCUDA_MIG", 0) ? handles + 8 : handles;
    const std::string stem = std::string(isSlice(first) ? "MIG" : "GPU") + "-a0a1a2a3-a4a5-a6a7-a8a9-aaabacadae0";
    for (*gpu = first; *gpu < first + 8; ++*gpu) {
        if (uuid == stem + std::to_string(placeOf(*gpu))) return success;
    }
    return notFound;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(int* slice, int** gpu) {
    ENTER_NVML();
    if (!isSlice(slice)) return invalidArgument;
    *gpu = handles + placeOf(slice);
    return success;
}

int nvmlDeviceGetCpuAffinity(int* gpu, unsigned words, unsigned long* set) {
    ENTER_NVML();
    if (isSlice(gpu)) return invalidArgument;
    memset(set, 0, words * sizeof *set);
    const unsigned long cpu = setting("SIMCUDA_NEAR_CPU", -1);
    if (cpu >= 64ul * words) return notSupported;
    set[cpu / 64] = 1ul << cpu % 64;
    return success;
}

int nvmlDeviceGetMemoryInfo(int*, Memory* memory) {
    ENTER_NVML();
    *memory = {4ull << 30, 3ull << 30, 1ull << 30};
    return success;
}

int nvmlDeviceGetUtilizationRates(int*, Utilization* utilization) {
    ENTER_NVML();
    *utilization = {25, 10};
    return setting("SIMCUDA_MIG", 0) ? notSupported : success;
}

int nvmlDeviceGetTemperature(int* gpu, int, unsigned* celsius) {
    ENTER_NVML();
    if (isSlice(gpu)) return invalidArgument;
    *celsius = 40 + placeOf(gpu);
    return success;
}

int nvmlDeviceGetTotalEccErrors(int*, int type, int counter, unsigned long long* count) {
    ENTER_NVML();
    REQUIRE(type == 1 && counter == 0, "only the volatile count of uncorrected errors is simulated");
    *count = setting("SIMCUDA_ECC", 0);
    return success;
}
}
