// Runs the pool hard, for ThreadSanitizer: callers that contend for it, workers that fall asleep and
// wake, and pools that come and go. Each job reads what other threads wrote in the job before.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "pool.h"

enum { PARTS = 7, CALLERS = 3, THREADS = 4 };

typedef struct {
  int round, values[2][PARTS];
} relay;

static void pass_on(void *context, int32_t part, int32_t thread) {
  relay *r = context;
  if (thread >= THREADS) abort();
  r->values[(r->round + 1) % 2][part] = r->values[r->round % 2][(part + 1) % PARTS] + 1;
}

static void *call(void *pool) {
  relay r = {0};
  for (int run = 0; run < 100; run++) {
    ann_pool *entered = ann_pool_enter(pool);
    for (int stage = 0; stage < 20; stage++, r.round++) ann_pool_run(entered, pass_on, &r, PARTS);
    ann_pool_leave(entered);
    if (run % 10 == 0) usleep(1000);
  }
  for (int part = 0; part < PARTS; part++)
    if (r.values[r.round % 2][part] != r.round) abort();
  return NULL;
}

int main(void) {
  for (int cycle = 0; cycle < 10; cycle++) {
    ann_pool *pool = ann_pool_create(THREADS, 2 * THREADS);
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) pthread_create(&callers[i], NULL, call, pool);
    for (int i = 0; i < CALLERS; i++) pthread_join(callers[i], NULL);
    ann_pool_destroy(pool);
  }
  puts("The pool passed.");
}
