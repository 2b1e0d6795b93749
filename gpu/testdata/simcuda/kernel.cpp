// Modules and launches. The kernels' own source runs on the host, one thread after another.
#include <cstring>

#include "state.h"

namespace kernels {
struct Index {
    unsigned x, y;
};
static Index gridDim, blockDim, blockIdx, threadIdx;

#define __global__
#define __device__
#include "../../kernels/render.cu"
}  // namespace kernels

struct CUmod_st {
    std::string ptx;
};

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    ENTER_CONTEXT();
    context->modules.insert(*module = new CUmod_st{static_cast<const char*>(image)});
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    ENTER_CONTEXT();
    REQUIRE(context->modules.erase(module), "no such module in the current context");
    delete module;
    return CUDA_SUCCESS;
}

// There is one kernel, so a function's handle is its module's.
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    ENTER_CONTEXT();
    REQUIRE(context->modules.count(module), "no such module in the current context");
    REQUIRE(strcmp(name, "render") == 0 && module->ptx.find(".entry render(") != std::string::npos, "no such kernel");
    *function = reinterpret_cast<CUfunction>(module);
    return CUDA_SUCCESS;
}

static void run(CUcontext context, CUmodule module, kernels::Index grid, unsigned threads, const kernels::Job& job) {
    using namespace kernels;
    REQUIRE(context->modules.count(module), "the kernel's module was unloaded");
    REQUIRE(holds(context->device, uintptr_t(job.staging), job.samples + job.rows * sizeof(Sample)), "the input is not in device memory");
    REQUIRE(holds(context->device, uintptr_t(job.output), size_t(job.rows) * job.width * job.height * job.planes * job.elementSize),
            "the output is not in device memory");
    gridDim = grid;
    blockDim = {threads, 1};
    for (blockIdx.y = 0; blockIdx.y < grid.y; blockIdx.y++)
        for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++)
            for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) render(job);
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedMemory, CUstream stream, void** arguments, void** extra) {
    ENTER_CONTEXT();
    REQUIRE(gridZ == 1 && blockY == 1 && blockZ == 1 && sharedMemory == 0 && !extra, "this kind of launch is not simulated");
    REQUIRE(gridX >= 1 && gridX <= 0x7fffffff && gridY >= 1 && gridY <= 65535, "the grid is outside CUDA's limits");
    REQUIRE(blockX >= 1 && blockX <= 1024, "the block is outside CUDA's limits");
    queueOf(context, stream).pending.push_back([=, job = *static_cast<kernels::Job*>(arguments[0])] {
        run(context, reinterpret_cast<CUmodule>(function), {gridX, gridY}, blockX, job);
    });
    return CUDA_SUCCESS;
}
