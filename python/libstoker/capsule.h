// Python capsules that own Go handles. Making one needs the interpreter's lock.

#include <stdbool.h>
#include <stdint.h>

// The layouts are those of DLPack 1.0.
typedef struct {
    uint8_t code, bits;
    uint16_t lanes;
} DLDataType;

typedef struct {
    uintptr_t data;
    int32_t device_type, device_id, ndim;
    DLDataType dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} DLTensor;

void* owner_capsule(uintptr_t handle);

// dlpack_capsule fills in the tensor's shape and strides. Its deleter drops the handle.
void* dlpack_capsule(uintptr_t handle, DLTensor tensor, const int64_t* shape, bool versioned, bool copied);
