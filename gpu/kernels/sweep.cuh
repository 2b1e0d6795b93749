// One sweep over many images. Each does its own work, then its touches, and goes to scratch memory or to the tensor.
#pragma once

#include "convolve.cuh"
#include "resample.cuh"
#include "store.cuh"
#include "warp.cuh"

HELPER void makeQuad(const Job& job, const Step& step, Spot at, Quad& quad) {
    const View source(job, step, step.source);
    switch (step.work) {
    case Work::resampleColumns:
        resampleColumns(job, step, source, at, quad);
        break;
    case Work::blurColumns:
        blurColumns(job, step, source, at, quad);
        break;
    case Work::warp:
        warp(job, step, source, at, quad);
        break;
    case Work::sharpen:
        sharpen(source, step.factor, at, quad);
        break;
    default:
        source.read<u8>(at.x, at.y, quad);
    }
    LOOP for (u32 t = 0; t < step.levelTouches; t++) touchLevels(job, step, staged<Touch>(job, step.touches)[t], at, quad);
}

// A thread makes a quad. The bounds allow as few registers as it can do with, so that more blocks run at once.
extern "C" __global__ void __launch_bounds__(256, 3) sweep(const Job job) {
    const Step& step = ownStep(job);
    const bool stores = step.target.place == Place::tensor;  // and then pads too
    const Spot at(ownIndex(), stores ? job.width : step.target.width);
    if (at.y >= (stores ? job.height : step.target.height)) return;
    Quad quad = {};
    if (at.x < step.target.width && at.y < step.target.height) makeQuad(job, step, at, quad);
    if (stores) {
        storeQuad(job, step, at, quad);
    } else {
        View(job, step, step.target).write<u8>(at.x, at.y, quad);
    }
}
