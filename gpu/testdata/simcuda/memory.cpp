// Allocations and copies.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "state.h"

using Allocations = std::map<uintptr_t, size_t>;

constexpr size_t alignment = 256;
constexpr unsigned char junk = 0xCD;
static const size_t page = sysconf(_SC_PAGESIZE);

static size_t roundUp(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// An allocation is full of junk, and ends at a guard page as nearly as its alignment allows.
static uintptr_t allocate(Allocations& allocations, size_t size) {
    REQUIRE_NO_CAPTURE();
    REQUIRE(size > 0, "the size is 0");
    const size_t mapped = roundUp(size, page);
    auto* guard = static_cast<char*>(mmap(nullptr, mapped + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    REQUIRE(guard != MAP_FAILED && mprotect(guard + page, mapped, PROT_READ | PROT_WRITE) == 0, "the host has no memory");
    memset(guard + page, junk, mapped);
    const auto address = uintptr_t(guard + page + mapped - roundUp(size, alignment));
    allocations[address] = size;
    return address;
}

// Freed addresses are never reused, and any access to them faults.
static void release(Allocations& allocations, uintptr_t address) {
    REQUIRE_NO_CAPTURE();
    REQUIRE(allocations.count(address), "no such allocation in the current context");
    const size_t size = allocations[address], mapped = roundUp(size, page);
    auto* data = reinterpret_cast<unsigned char*>(address);
    auto* start = data - address % page;
    auto untouched = [](unsigned char byte) { return byte == junk; };
    REQUIRE(std::all_of(start, data, untouched) && std::all_of(data + size, start + mapped, untouched),
            "something wrote outside the allocation");
    mmap(start, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    allocations.erase(address);
}

bool holds(const Allocations& allocations, uintptr_t address, size_t size) {
    auto found = allocations.upper_bound(address);
    if (found == allocations.begin()) return false;
    --found;
    return address + size <= found->first + found->second;
}

static bool fits(const Allocations& allocations, size_t size, size_t limit) {
    for (auto& allocation : allocations) size += allocation.second;
    return size <= limit;
}

static size_t deviceMemory() { return setting("SIMCUDA_MEMORY", 4L << 30); }

CUresult cuDeviceTotalMem(size_t* size, CUdevice) {
    ENTER_INITIALIZED();
    *size = deviceMemory();
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
    ENTER_CONTEXT();
    *free = *total = deviceMemory();
    for (auto& allocation : context->device) *free -= allocation.second;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t size) {
    ENTER_CONTEXT();
    if (!fits(context->device, size, deviceMemory())) return CUDA_ERROR_OUT_OF_MEMORY;
    *pointer = allocate(context->device, size);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr pointer) {
    ENTER_CONTEXT();
    release(context->device, pointer);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(flags == 0, "these flags are not simulated");
    if (!fits(context->pinned, size, setting("SIMCUDA_PINNED", 4L << 30))) return CUDA_ERROR_OUT_OF_MEMORY;
    *pointer = reinterpret_cast<void*>(allocate(context->pinned, size));
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* pointer) {
    ENTER_CONTEXT();
    release(context->pinned, uintptr_t(pointer));
    return CUDA_SUCCESS;
}

static void copy(const Allocations& targets, uintptr_t to, const Allocations& sources, uintptr_t from, size_t size) {
    REQUIRE(holds(targets, to, size), "the target is freed, too small, or not device or pinned memory as it must be");
    REQUIRE(holds(sources, from, size), "the source is freed, too small, or not device or pinned memory as it must be");
    memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), size);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
    ENTER_CONTEXT();
    queueOf(context, stream).pending.push_back([=] { copy(context->device, to, context->pinned, uintptr_t(from), size); });
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER_CONTEXT();
    queueOf(context, stream).pending.push_back([=] { copy(context->device, to, context->device, from, size); });
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER_CONTEXT();
    queueOf(context, stream).pending.push_back([=] { copy(context->pinned, uintptr_t(to), context->device, from, size); });
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
    ENTER_CONTEXT();
    Queue& legacy = queueOf(context, nullptr);
    legacy.runTo(legacy.end());
    copy({{uintptr_t(to), size}}, uintptr_t(to), context->device, from, size);
    if (setting("SIMCUDA_CORRUPT", 0)) static_cast<char*>(to)[size / 2] ^= 1;
    return CUDA_SUCCESS;
}
