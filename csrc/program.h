// What Python hands to the executor. cffi reads this file too, so it holds only plain C.
//
// A program is a list of stages, and threads meet between stages. A stage is one step, or a chain of
// steps that run band by band so that their intermediate rows never leave the cache.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A kernel may read, but never write, up to ANN_SLACK bytes past any operand.
enum { ANN_SLACK = 512, ANN_MAX_OPERANDS = 12, ANN_MAX_CHAIN = 32, ANN_MAX_PARTS = 255 };

// Row r lies at base + (r / repeat % ring) * stride, where 0 leaves out the division or the modulus.
// That describes broadcasting as well as the few rows that a chain keeps of an intermediate.
typedef struct {
  char *base;
  int64_t stride, repeat, ring;
} ann_rows;

// ANN_RESULT + i is the session's i-th result: a large output, made in the array that the caller keeps.
typedef enum { ANN_ABSOLUTE, ANN_ARENA, ANN_THREAD, ANN_RESULT } ann_space;
enum { ANN_MAX_RESULTS = 16 };

typedef struct {
  ann_space space;
  int64_t offset, stride, repeat, ring;
  int32_t producer;  // The step of the same chain that writes these rows, or -1.
} ann_operand;

// Along one axis, output i reads inputs i * stride - before + k * dilation, for k < kernel.
typedef struct {
  int64_t size, outputs, kernel, stride, dilation, before;
} ann_window;

// A value in the data that a kernel refused, such as an index out of range.
typedef struct {
  int32_t step;
  int64_t value;
} ann_fault;

// One call of a kernel. What rows and columns count is up to the kernel.
typedef struct {
  const void *parameters;
  ann_rows operands[ANN_MAX_OPERANDS];  // The output comes first.
  int64_t begin, end;                   // Rows.
  int64_t first_column, end_column;
  bool continues;  // The same thread's last call of this step had the rows just before these.
  char *scratch;
  bool refused;
  int64_t refused_value;
} ann_task;

typedef void (*ann_kernel)(ann_task *task);

typedef struct {
  ann_kernel kernel;
  const void *parameters;
  const ann_operand *operands;
  int32_t operand_count;
  int64_t rows, columns;
  ann_window window;  // In a chain: the rows of its inputs that each output row needs.
} ann_step;

typedef struct {
  int32_t first_step, step_count;
  int32_t row_parts, column_parts;
  int64_t band_rows;  // Of the last step, in a chain.
} ann_stage;

typedef struct {
  const ann_step *steps;
  const ann_stage *stages;
  int32_t step_count, stage_count;
  int64_t thread_offset, thread_bytes;  // Where each thread's own part of the arena lies.
  int64_t scratch_offset;               // Within that part.
} ann_program;

typedef struct ann_pool ann_pool;

typedef struct {
  const ann_program *program;
  ann_pool *pool;  // May be NULL.
  char *arena;
  double *seconds;  // If not NULL, [thread][step] times are added to it.
  ann_fault fault;
  char *results[ANN_MAX_RESULTS];
} ann_session;

enum { ANN_FINISHED = -1, ANN_FAULTED = -2 };

// Runs from `stage` on. After a long while it returns the next stage, so that signals get handled.
int32_t ann_run(ann_session *session, int32_t stage);

// A pool of at most `threads` threads, the caller included, in a process that may use `cores` cores.
ann_pool *ann_pool_create(int32_t threads, int32_t cores);
void ann_pool_destroy(ann_pool *pool);

typedef struct {
  const char *name;
  ann_kernel function;
} ann_named_kernel;

// The kernels of one instruction set, and the facts about them that planning needs.
typedef struct {
  const char *name;
  int32_t lanes;      // Of 32 bits, in a vector.
  bool signed_bytes;  // Whether 8-bit tensors are kept as int8 or as uint8.
  bool widens_bytes;  // Whether they are multiplied as int16, for want of a dot product.
  int32_t tile_vectors;
  int32_t matmul_group, dot_group;  // 8-bit products that one lane sums at once.
  int32_t depthwise_vectors;
  const ann_named_kernel *kernels;  // Ends with a NULL name.
} ann_isa;

// The instruction sets that this build has, best first, and then NULL.
const ann_isa *ann_isa_at(int32_t index);
bool ann_isa_supported(int32_t index);
// Whether the kernels for 16-bit floats can run too, in the instruction sets that have them.
bool ann_halves_supported(void);
