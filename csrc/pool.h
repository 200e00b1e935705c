// Threads that share the parts of one job at a time.
#pragma once
#include <time.h>

#include "program.h"

typedef void (*ann_job)(void *context, int32_t part, int32_t thread);

// Brackets a run, so that pools know how many cores are taken. `ann_pool_enter` gives back the
// pool if no other run has it, and otherwise NULL.
ann_pool *ann_pool_enter(ann_pool *pool);
void ann_pool_leave(ann_pool *entered);

// Calls `job` once for each part, and returns when all have finished. The caller is thread 0.
void ann_pool_run(ann_pool *entered, ann_job job, void *context, int32_t parts);

static inline double ann_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
