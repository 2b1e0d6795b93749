// Streams and events.
#include <unistd.h>

#include "state.h"

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(flags == CU_STREAM_NON_BLOCKING, "this stream would wait for the trainer's default stream");
    context->streams.insert(*stream = new CUstream_st);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    ENTER_CONTEXT();
    REQUIRE(context->streams.erase(stream), "no such stream in the current context");
    stream->queue->runTo(stream->queue->end());  // queued work still happens, so its memory must still exist
    delete stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    ENTER_CONTEXT();
    Queue& queue = queueOf(context, stream);
    queue.runTo(queue.end());
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
    ENTER_CONTEXT();
    context->events.insert(*event = new CUevent_st{bool(flags & CU_EVENT_BLOCKING_SYNC)});
    return CUDA_SUCCESS;
}

#define ENTER_WITH(event) \
    ENTER_CONTEXT();      \
    REQUIRE(context->events.count(event), "no such event in the current context")

CUresult cuEventDestroy(CUevent event) {
    ENTER_WITH(event);
    context->events.erase(event);
    delete event;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ENTER_WITH(event);
    Queue& queue = queueOf(context, stream);
    event->queue = queue.shared_from_this();
    event->position = queue.end();
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
    ENTER_WITH(event);
    REQUIRE_NO_CAPTURE();
    return event->queue->done >= event->position ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
    if (long delay = setting("SIMCUDA_DELAY", 0)) usleep(delay * 1000);
    ENTER_WITH(event);
    REQUIRE_NO_CAPTURE();
    REQUIRE(event->sleeps, "this wait would spin a core");
    event->queue->runTo(event->position);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    ENTER_WITH(event);
    REQUIRE(flags == CU_EVENT_WAIT_DEFAULT, "these flags are not simulated");
    queueOf(context, stream).pending.push_back([captured = *event] { captured.queue->runTo(captured.position); });
    return CUDA_SUCCESS;
}

// A capture records nothing here. It only forbids some calls, on every thread.
CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode mode) {
    ENTER_CONTEXT();
    REQUIRE(mode == CU_STREAM_CAPTURE_MODE_GLOBAL, "this mode is not simulated");
    capturing = true;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream, CUgraph* graph) {
    ENTER_CONTEXT();
    capturing = false;
    *graph = nullptr;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
    ENTER_INITIALIZED();
    std::swap(*mode, captureMode);
    return CUDA_SUCCESS;
}
