// The recurrence of an LSTM. Its float32 operations keep the reference's order, so bytes match it.
#pragma once
#include "convolution.h"
#include "encoding.h"
#include "functions.h"

enum { SEQUENCE, INPUT_SUMS, RECURRENT_WEIGHTS, FIRST_STATE, FIRST_CELL, STATE, CELL, GATE_SCALES };
enum { STATE_TYPE = QUANTIZED ? ANN_Q8 : ANN_F32, CELL_TYPE = QUANTIZED ? ANN_Q16 : ANN_F32 };

// For bytes, Lambert's continued fraction: it needs only operations that IEEE 754 defines to the bit.
INLINE vf32 squash(vf32 x) {
  if (!QUANTIZED) return hyperbolic_tangent(x);
  x = bounded(x, -6.25f, 6.25f);
  const vf32 s = x * x;
  const vf32 above = (((s + 990) * s + 135135) * s + 4729725) * s + 34459425.f;
  return x * above / ((((45 * s + 13860) * s + 945945) * s + 16216200) * s + 34459425.f);
}

INLINE vf32 gate_opening(vf32 x) {
  return QUANTIZED ? squash(bounded(x, -8, 8) * 0.5f) * 0.5f + 0.5f : sigmoid(x);
}

static void update_cell(const ann_task *task, int64_t sample, const sum *input_sums,
                        const sum *recurrent_sums) {
  const ann_lstm *p = task->parameters;
  const int64_t gates = p->packing.channels, units = gates / 4;
  const float *scales = row_at(task, GATE_SCALES, 0);
  void *cell = row_at(task, CELL, sample);
  for (int64_t first = 0; first < units; first += BLOCK) {
    vf32 cells[BLOCK_VECS], shown[BLOCK_VECS];
    EACH_VECTOR(v) cells[v] = shown[v] = splat(0);  // An initializer would become a slow string instruction.
    const int vecs = MIN(divide_up(units - first, LANES), BLOCK_VECS);
    for (int v = 0; v < vecs; v++) {
      vf32 z[4];
      UNROLL for (int gate = 0; gate < 4; gate++) {
        const int64_t i = gate * units + first + v * LANES;
        const vf32 fed = __builtin_convertvector(LOAD(vsums, input_sums + i), vf32);
        const vf32 recalled = __builtin_convertvector(LOAD(vsums, recurrent_sums + i), vf32);
        z[gate] = QUANTIZED ? bounded(fed * LOAD(vf32, scales + i), -8, 8) +
                                  recalled * LOAD(vf32, scales + gates + i)
                            : fed + recalled;
      }
      const vf32 before = load_real((ann_type)CELL_TYPE, cell, first + v * LANES, p->cell);
      cells[v] = gate_opening(z[1]) * before + gate_opening(z[0]) * squash(z[2]);
      shown[v] = gate_opening(z[3]);
    }
    vf32 stored[BLOCK_VECS];
    store_block((ann_type)CELL_TYPE, stored, 0, cells, BLOCK, p->cell_result);
    for (int v = 0; v < vecs; v++)
      shown[v] *= squash(load_real((ann_type)CELL_TYPE, stored, v * LANES, p->cell));
    store_block((ann_type)CELL_TYPE, cell, first, cells, units - first, p->cell_result);
    store_block((ann_type)STATE_TYPE, row_at(task, STATE, sample), first, shown, units - first,
                p->state_result);
  }
}

KERNEL(WEIGHTED(lstm)) {
  const ann_lstm *p = task->parameters;
  const ann_packing *packing = &p->packing;
  const int64_t gates = packing->channels, units = gates / 4, pitch = round_up(units, 64);
  const int64_t samples = task->end - task->begin, panel_width = packing->panel_vectors * LANES;

  const char *weights = row_at(task, RECURRENT_WEIGHTS, 0);
  char *scratch = task->scratch;
  pixel_block block = carve_block(&scratch, samples, 1);
  const factor *ones = packing->excess ? carve_filled(&scratch, units, 1) : NULL;
  if (ones) block.corrections = carve(&scratch, block.capacity * sizeof(sum));
  factor *states = carve(&scratch, samples * pitch * sizeof(factor));
  sum *sums = (sum *)scratch;
  block.count = samples;
  fill_pointers(block.inputs, samples, (uintptr_t)states, pitch * sizeof(factor));
  fill_pointers(block.outputs, samples, (uintptr_t)sums, gates * sizeof(sum));

  for (int64_t sample = task->begin; sample < task->end; sample++) {
    memcpy(row_at(task, STATE, sample), row_at(task, FIRST_STATE, sample), units * sizeof(element));
    memcpy(row_at(task, CELL, sample), row_at(task, FIRST_CELL, sample),
           units * size_of((ann_type)CELL_TYPE));
  }
  for (int64_t step = 0; step < p->steps; step++) {
    for (int64_t i = 0; i < samples; i++) {
      const element *state = row_at(task, STATE, task->begin + i);
      STAGES_INPUT ? widen(states + i * pitch, state, units)
                   : copy_bytes(states + i * pitch, state, units * sizeof(element));
    }
    repeat_last_pixel(&block, 1);
    if (ones) correct_for_excess(&block, packing, ones);
    for (int64_t index = 0; index * panel_width < gates; index++)
      multiply_block_by(&block, weights, packing, index, weights, index * panel_width * sizeof(sum),
                        &BARE_SUMS);
    for (int64_t sample = task->begin; sample < task->end; sample++) {
      const int64_t row = step * p->step_stride + sample * p->sample_stride;
      update_cell(task, sample, row_at(task, INPUT_SUMS, row), sums + (sample - task->begin) * gates);
      copy_bytes(row_at(task, SEQUENCE, row), row_at(task, STATE, sample), units * sizeof(element));
    }
  }
}
