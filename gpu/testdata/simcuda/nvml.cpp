// The part of NVML that Stoker uses. The machine has eight GPUs, of which CUDA may see any run.
#include <cstring>

#include "state.h"

enum Return { success = 0, uninitialized = 1, notSupported = 3, notFound = 6 };
struct Memory {
    unsigned long long total, free, used;
};
struct Utilization {
    unsigned gpu, memory;
};

static bool started;
static int gpus[8];

static int placeOf(const int* gpu) { return gpu - gpus; }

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
    const std::string stem = std::string(setting("SIMCUDA_MIG", 0) ? "MIG" : "GPU") + "-a0a1a2a3-a4a5-a6a7-a8a9-aaabacadae0";
    for (*gpu = gpus; *gpu < std::end(gpus); ++*gpu) {
        if (uuid == stem + std::to_string(placeOf(*gpu))) return success;
    }
    return notFound;
}

int nvmlDeviceGetCpuAffinity(int*, unsigned words, unsigned long* set) {
    ENTER_NVML();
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
