// Modules and launches. The kernels' own source runs on the host.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <tuple>

#include "state.h"
#include "threads.h"

namespace kernels {
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
using std::max, std::min;

static int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
static unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
static float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
static void atomicAdd(unsigned* sum, unsigned value) { *sum += value; }
static void atomicMax(int* most, int value) { *most = max(*most, value); }

#include "../../../examples/cu/kernel/means.cu"
#include "../../kernels/module.cu"
}  // namespace kernels

// bind copies a launch's arguments, and returns the work of one thread.
using Binder = std::function<std::function<void()>(void** arguments)>;

struct CUfunc_st {
    CUmodule module;
    Binder bind;
    bool hasBarriers;
};

struct CUmod_st {
    std::string ptx;
    std::map<std::string, CUfunc_st> functions;
};

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    ENTER_CONTEXT();
    context->modules.insert(*module = new CUmod_st{static_cast<const char*>(image), {}});
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    ENTER_CONTEXT();
    REQUIRE(context->modules.erase(module), "no such module in the current context");
    delete module;
    return CUDA_SUCCESS;
}

template <typename... Parameters>
static Binder binder(void (*kernel)(Parameters...)) {
    return [=](void** arguments) {
        auto next = [&] { return *arguments++; };
        const std::tuple<Parameters...> copies{*static_cast<Parameters*>(next())...};
        return [=] { std::apply(kernel, copies); };
    };
}

#define KERNEL(name) {#name, binder(kernels::name)}
static const std::map<std::string, Binder> binders = {
    KERNEL(resampleRows), KERNEL(blurRows), KERNEL(sweep), KERNEL(tabulate), KERNEL(mix), KERNEL(analyze), KERNEL(finish), KERNEL(means),
};

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    ENTER_CONTEXT();
    REQUIRE(context->modules.count(module), "no such module in the current context");
    const std::string& ptx = module->ptx;
    const size_t entry = ptx.find(".entry " + std::string(name) + "(");
    REQUIRE(binders.count(name) && entry != std::string::npos, "no such kernel");
    const bool hasBarriers = ptx.find("bar.sync", entry) < ptx.find(".entry ", entry + 1);
    *function = &(module->functions[name] = {module, binders.at(name), hasBarriers});
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedMemory, CUstream stream, void** arguments, void** extra) {
    ENTER_CONTEXT();
    REQUIRE(blockY == 1 && blockZ == 1 && sharedMemory == 0 && !extra, "this kind of launch is not simulated");
    REQUIRE(gridX >= 1 && gridX <= 0x7fffffff && gridY >= 1 && gridY <= 65535 && gridZ >= 1 && gridZ <= 65535, "the grid is outside CUDA's limits");
    REQUIRE(blockX >= 1 && blockX <= maxThreads, "the block is outside CUDA's limits");
    queueOf(context, stream).pending.push_back([=, kernel = *function, thread = function->bind(arguments)] {
        REQUIRE(context->modules.count(kernel.module), "the kernel's module was unloaded");
        runGrid({gridX, gridY, gridZ}, blockX, kernel.hasBarriers, thread);
    });
    return CUDA_SUCCESS;
}
