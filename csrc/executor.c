// Runs a program's stages, splitting each between threads.
#include "pool.h"

static const double SECONDS_BETWEEN_SIGNAL_CHECKS = 0.1;

typedef struct {
  int64_t begin, end;
} range;

typedef struct {
  ann_session *session;
  const ann_stage *stage;
} stage_run;

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static range share(int64_t count, int32_t part, int32_t parts) {
  return (range){count * part / parts, count * (part + 1) / parts};
}

static void run_step(ann_session *session, int32_t index, int32_t thread, range rows, range columns,
                     bool continues) {
  const ann_program *program = session->program;
  const ann_step *step = &program->steps[index];
  char *own = session->arena + program->thread_offset + thread * program->thread_bytes;
  const uintptr_t origins[] = {[ANN_ARENA] = (uintptr_t)session->arena, [ANN_THREAD] = (uintptr_t)own};

  ann_task task;
  task.parameters = step->parameters;
  for (int32_t i = 0; i < step->operand_count; i++) {
    const ann_operand *o = &step->operands[i];
    const uintptr_t origin =
        o->space < ANN_RESULT ? origins[o->space] : (uintptr_t)session->results[o->space - ANN_RESULT];
    task.operands[i] = (ann_rows){(char *)(origin + o->offset), o->stride, o->repeat, o->ring};
  }
  task.begin = rows.begin, task.end = rows.end;
  task.first_column = columns.begin, task.end_column = columns.end;
  task.continues = continues;
  task.scratch = own + program->scratch_offset;
  task.refused = false;

  const double start = session->seconds ? ann_seconds() : 0;
  step->kernel(&task);
  if (session->seconds) session->seconds[thread * program->step_count + index] += ann_seconds() - start;

  int32_t none = -1;
  if (task.refused && __atomic_compare_exchange_n(&session->fault.step, &none, index, false, __ATOMIC_RELAXED,
                                                  __ATOMIC_RELAXED))
    session->fault.value = task.refused_value;
}

// The input rows behind some output rows of one image.
static range rows_read(const ann_window *w, range rows) {
  const int64_t image = rows.begin / w->outputs, first = rows.begin - image * w->outputs;
  const int64_t top = first * w->stride - w->before;
  const int64_t bottom = top + (rows.end - rows.begin - 1) * w->stride + (w->kernel - 1) * w->dilation + 1;
  return (range){image * w->size + larger(top, 0), image * w->size + smaller(bottom, w->size)};
}

// For each band of the last step's rows, works back to the rows that each step must have made, then
// has each make those that it has not made yet.
static void run_chain(ann_session *session, const ann_stage *stage, int32_t thread, range rows) {
  const ann_step *steps = &session->program->steps[stage->first_step];
  const int32_t last = stage->step_count - 1;
  const int64_t height = steps[last].window.outputs;
  int64_t made[ANN_MAX_CHAIN] = {0};
  range needed[ANN_MAX_CHAIN];

  for (int64_t row = rows.begin; row < rows.end; row = needed[last].end) {
    for (int32_t i = 0; i < last; i++) needed[i] = (range){INT64_MAX, 0};
    const int64_t image_end = (row / height + 1) * height;
    needed[last] = (range){row, smaller(row + stage->band_rows, smaller(image_end, rows.end))};
    for (int32_t i = last; i > 0; i--) {
      if (needed[i].begin >= needed[i].end) continue;
      const range read = rows_read(&steps[i].window, needed[i]);
      for (int32_t k = 1; k < steps[i].operand_count && read.begin < read.end; k++) {
        const int32_t from = steps[i].operands[k].producer;
        if (from < 0) continue;
        needed[from] = (range){smaller(needed[from].begin, read.begin), larger(needed[from].end, read.end)};
      }
    }
    for (int32_t i = 0; i <= last; i++) {
      const range missing = {larger(needed[i].begin, made[i]), needed[i].end};
      if (missing.begin >= missing.end) continue;
      run_step(session, stage->first_step + i, thread, missing, (range){0, steps[i].columns}, made[i] > 0);
      made[i] = missing.end;
    }
  }
}

static void run_part(void *context, int32_t part, int32_t thread) {
  const stage_run *run = context;
  const ann_stage *stage = run->stage;
  const ann_step *last = &run->session->program->steps[stage->first_step + stage->step_count - 1];
  const range rows = share(last->rows, part / stage->column_parts, stage->row_parts);
  if (stage->step_count > 1) {
    run_chain(run->session, stage, thread, rows);
  } else {
    const range columns = share(last->columns, part % stage->column_parts, stage->column_parts);
    run_step(run->session, stage->first_step, thread, rows, columns, false);
  }
}

int32_t ann_run(ann_session *session, int32_t stage) {
  const ann_program *program = session->program;
  ann_pool *pool = ann_pool_enter(session->pool);
  const double deadline = ann_seconds() + SECONDS_BETWEEN_SIGNAL_CHECKS;
  session->fault.step = -1;
  while (stage < program->stage_count && session->fault.step < 0) {
    stage_run run = {session, &program->stages[stage++]};
    ann_pool_run(pool, run_part, &run, run.stage->row_parts * run.stage->column_parts);
    if (stage % 4 == 0 && ann_seconds() > deadline) break;
  }
  ann_pool_leave(pool);
  return session->fault.step >= 0 ? ANN_FAULTED : stage == program->stage_count ? ANN_FINISHED : stage;
}
