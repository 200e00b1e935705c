// Threads claim parts, and a job ends when its parts have, so nobody waits for a worker that is asleep
// or has lost its core: the caller takes that worker's parts.
#include "pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// Long enough to stay awake from one call to the next in a Python loop.
static const double SPIN_SECONDS = 300e-6;
enum { SPINS_PER_YIELD = 256, CACHE_LINE = 128, PART_BITS = 8 };

typedef struct {
  _Alignas(CACHE_LINE) _Atomic uint64_t value;
} counter;

typedef struct {
  ann_pool *pool;
  pthread_t handle;
  int32_t index;
} worker;

struct ann_pool {
  // A job's number, then its count of parts. A part is claimed by raising its entry to the ticket, so
  // a worker that holds an old ticket can claim nothing.
  _Alignas(CACHE_LINE) _Atomic uint64_t ticket;
  ann_job job;
  void *context;
  counter finished;
  counter claims[ANN_MAX_PARTS];

  int32_t threads, cores, started;
  uint64_t process;  // The value of `forks` when the workers were started.
  atomic_bool entered, stopping;
  atomic_int sleepers;
  pthread_mutex_t lock;
  pthread_cond_t wake;
  worker workers[ANN_MAX_PARTS];
};

static atomic_int active_runs;
static uint64_t forks;

static void after_fork(void) {
  forks++;
  atomic_store(&active_runs, 0);
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, after_fork); }

static void relax(uint32_t spins) {
  if (spins % SPINS_PER_YIELD == 0) sched_yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

// Each thread starts at its own share of the parts, whose inputs it most likely has in its cache.
static void claim_parts(ann_pool *pool, uint64_t ticket, int32_t thread) {
  const int32_t parts = ticket % (1 << PART_BITS);
  const int32_t first = parts < pool->threads ? thread : thread * parts / pool->threads;
  if (first >= parts) return;
  for (int32_t i = 0; i < parts; i++) {
    const int32_t part = (first + i) % parts;
    uint64_t last = atomic_load_explicit(&pool->claims[part].value, memory_order_relaxed);
    if (last < ticket && atomic_compare_exchange_strong(&pool->claims[part].value, &last, ticket)) {
      pool->job(pool->context, part, thread);
      atomic_fetch_add(&pool->finished.value, 1);
    }
  }
}

static uint64_t await_ticket(ann_pool *pool, uint64_t seen) {
  const double deadline = ann_seconds() + SPIN_SECONDS;
  for (uint32_t spins = 1; spins % SPINS_PER_YIELD || ann_seconds() < deadline; spins++) {
    const uint64_t ticket = atomic_load(&pool->ticket);
    if (ticket != seen) return ticket;
    relax(spins);
  }
  pthread_mutex_lock(&pool->lock);
  atomic_fetch_add(&pool->sleepers, 1);
  while (atomic_load(&pool->ticket) == seen) pthread_cond_wait(&pool->wake, &pool->lock);
  atomic_fetch_sub(&pool->sleepers, 1);
  pthread_mutex_unlock(&pool->lock);
  return atomic_load(&pool->ticket);
}

static void *work(void *argument) {
  const worker *self = argument;
  for (uint64_t ticket = 0; !atomic_load(&self->pool->stopping);) {
    ticket = await_ticket(self->pool, ticket);
    claim_parts(self->pool, ticket, self->index);
  }
  return NULL;
}

static uint64_t announce(ann_pool *pool, int32_t parts) {
  const uint64_t ticket = ((atomic_load(&pool->ticket) >> PART_BITS) + 1) << PART_BITS | (uint64_t)parts;
  atomic_store(&pool->ticket, ticket);
  if (atomic_load(&pool->sleepers)) {
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
  }
  return ticket;
}

// Workers take no signals. If the system refuses one, the others do its share.
static void start_workers(ann_pool *pool) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  while (pool->started < pool->threads - 1) {
    worker *next = &pool->workers[pool->started];
    *next = (worker){.pool = pool, .index = pool->started + 1};
    if (pthread_create(&next->handle, NULL, work, next)) break;
    pool->started++;
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

// Also run in a forked child, where the workers are gone and the lock may have been held.
static void reset(ann_pool *pool) {
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->wake, NULL);
  atomic_store(&pool->sleepers, 0);
  pool->started = 0;
  pool->process = forks;
}

ann_pool *ann_pool_create(int32_t threads, int32_t cores) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  ann_pool *pool = aligned_alloc(CACHE_LINE, sizeof *pool);
  if (!pool) return NULL;
  memset(pool, 0, sizeof *pool);
  pool->threads = threads < cores ? threads : cores;
  pool->cores = cores;
  reset(pool);
  return pool;
}

void ann_pool_destroy(ann_pool *pool) {
  if (pool && pool->process == forks) {
    atomic_store(&pool->stopping, true);
    announce(pool, 0);
    for (int32_t i = 0; i < pool->started; i++) pthread_join(pool->workers[i].handle, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
  }
  free(pool);
}

ann_pool *ann_pool_enter(ann_pool *pool) {
  atomic_fetch_add(&active_runs, 1);
  if (!pool || atomic_exchange(&pool->entered, true)) return NULL;
  if (pool->process != forks) reset(pool);
  return pool;
}

void ann_pool_leave(ann_pool *entered) {
  if (entered) atomic_store(&entered->entered, false);
  atomic_fetch_sub(&active_runs, 1);
}

void ann_pool_run(ann_pool *pool, ann_job job, void *context, int32_t parts) {
  // With every core busy, a worker would only take one from another run.
  if (!pool || parts == 1 || atomic_load(&active_runs) >= pool->cores) {
    for (int32_t part = 0; part < parts; part++) job(context, part, 0);
    return;
  }
  if (!pool->started) start_workers(pool);
  pool->job = job;
  pool->context = context;
  atomic_store(&pool->finished.value, 0);
  claim_parts(pool, announce(pool, parts), 0);
  for (uint32_t spins = 1; atomic_load(&pool->finished.value) < (uint64_t)parts; spins++) relax(spins);
}
