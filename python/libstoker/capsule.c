//go:build cgo && linux

#include "capsule.h"

#include <stdlib.h>
#include <unistd.h>

// These are in Python's stable ABI. They are weak so that a test binary links without an interpreter.
__attribute__((weak)) void* PyCapsule_New(void* pointer, const char* name, void (*destructor)(void*));
__attribute__((weak)) void* PyCapsule_GetPointer(void* capsule, const char* name);
__attribute__((weak)) int PyCapsule_IsValid(void* capsule, const char* name);
__attribute__((weak)) void* PyErr_NoMemory(void);

void stokerDrop(uintptr_t handle);

static pid_t home;

__attribute__((constructor)) static void remember_home(void) { home = getpid(); }

// A forked child has none of Go's threads, and could wait for them for ever.
static void drop(uintptr_t handle) {
    if (getpid() == home) stokerDrop(handle);
}

uintptr_t stokerHandle(void* capsule) { return (uintptr_t)PyCapsule_GetPointer(capsule, "stoker"); }

static void destroy_owner(void* capsule) { drop(stokerHandle(capsule)); }

void* owner_capsule(uintptr_t handle) { return PyCapsule_New((void*)handle, "stoker", destroy_owner); }

typedef struct {
    DLTensor tensor;
    uintptr_t context;
    void (*deleter)(void*);
} DLManagedTensor;

typedef struct {
    uint32_t major, minor;
    uintptr_t context;
    void (*deleter)(void*);
    uint64_t flags;
    DLTensor tensor;
} DLManagedTensorVersioned;

enum { flag_is_copied = 1 << 1 };

// Either form begins at the address that the deleter is given.
typedef struct {
    union {
        DLManagedTensor legacy;
        DLManagedTensorVersioned versioned;
    };
    uintptr_t handle;
    int64_t shape_and_strides[];
} Exported;

// It touches nothing of Python's, so it may run on any thread, and after the interpreter has ended.
static void delete_exported(void* exported) {
    drop(((Exported*)exported)->handle);
    free(exported);
}

static const char* const dlpack_names[] = {"dltensor", "dltensor_versioned"};

// A consumer renames the capsule when it takes over the duty to delete.
static void destroy_unconsumed(void* capsule) {
    for (int versioned = 0; versioned < 2; versioned++) {
        const char* name = dlpack_names[versioned];
        if (PyCapsule_IsValid(capsule, name)) delete_exported(PyCapsule_GetPointer(capsule, name));
    }
}

void* dlpack_capsule(uintptr_t handle, DLTensor tensor, const int64_t* shape, bool versioned, bool copied) {
    Exported* exported = malloc(sizeof(Exported) + 2 * tensor.ndim * sizeof(int64_t));
    if (!exported) {
        drop(handle);
        return PyErr_NoMemory();
    }
    exported->handle = handle;
    tensor.shape = exported->shape_and_strides;
    tensor.strides = tensor.shape + tensor.ndim;
    for (int64_t axis = tensor.ndim - 1, stride = 1; axis >= 0; axis--) {
        tensor.shape[axis] = shape[axis];
        tensor.strides[axis] = stride;
        stride *= shape[axis];
        if (shape[axis] == 0) tensor.data = 0;  // as DLPack asks of an empty tensor
    }
    if (versioned) {
        exported->versioned = (DLManagedTensorVersioned){
            .major = 1, .deleter = delete_exported, .flags = copied ? flag_is_copied : 0, .tensor = tensor};
    } else {
        exported->legacy = (DLManagedTensor){.deleter = delete_exported, .tensor = tensor};
    }
    return PyCapsule_New(exported, dlpack_names[versioned], destroy_unconsumed);
}
