#include <stdbool.h>
#include <stdint.h>

// Junction is a CUDA stream that waits for the work already queued on several others, and holds none of them up.
typedef struct {
    int device;
    uintptr_t context, stream;
} Junction;

// Call both on one thread. A junction that failed to open must be closed too.
bool junction_open(Junction* junction, int ordinal, const uintptr_t* streams, int count);
void junction_close(Junction* junction);
