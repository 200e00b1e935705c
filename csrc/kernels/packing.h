// Packs weights into panels.
#pragma once
#include "panels.h"
#include "transpose.h"

#ifndef TO_FACTOR
#define TO_FACTOR(weight) (weight)
#endif

INLINE sum shifted_weight(const ann_packing *p, const char *weight) {
  if (!QUANTIZED) return LOAD(sum, weight);
  if (STAGES_INPUT && p->is_wide) return LOAD(int16_t, weight);
  // Flipping the top bit reads either signedness as unsigned, 128 too high if it was signed.
  const int flip = p->is_signed ? 128 : 0;
  return (sum)((*(const uint8_t *)weight ^ flip) - flip - p->shift);
}

INLINE sum folded_bias(const ann_task *task, int64_t matrix, int64_t channel, sum total) {
  const ann_packing *p = task->parameters;
  const sum bias = ((const sum *)row_at(task, 2, matrix))[channel];
  return QUANTIZED ? bias - (sum)p->input_zero * (total - (sum)(p->excess * p->runs * p->run_depth)) : bias;
}

INLINE sum gather(bool compact, const ann_packing *p, char *restrict out, const char *restrict in,
                  int64_t stride, int64_t count) {
  sum total = 0;
  for (int64_t k = 0; k < count; k++) {
    const sum weight = shifted_weight(p, in + k * stride);
    if (QUANTIZED) total += weight;
    if (compact) ((compact_factor *)out)[k] = (compact_factor)TO_FACTOR(weight);
    if (!compact) ((factor *)out)[k] = (factor)TO_FACTOR(weight);
  }
  return total;
}

// Compilers vectorize the pieces, whose length and stride they know.
INLINE sum gather_run(bool compact, ann_packing p, char *out, const char *in) {
  sum total = 0;
  int64_t k = 0;
  if (!p.is_wide && p.depth_stride == sizeof(element))
    for (; k + VEC_BYTES <= p.run_depth; k += VEC_BYTES, in += VEC_BYTES * sizeof(element))
      total += gather(compact, &p, out + k * weight_bytes(compact), in, sizeof(element), VEC_BYTES);
  return total + gather(compact, &p, out + k * weight_bytes(compact), in, p.depth_stride, p.run_depth - k);
}

INLINE void pack_panel(bool compact, const ann_task *task, int64_t matrix, int64_t panel) {
  const ann_packing *p = task->parameters;
  const int64_t first = panel * p->panel_vectors * LANES, count = panel_channels(p, panel);
  const int64_t width = round_up(count, LANES), run_bytes = padded_run(p) * weight_bytes(compact);
  const char *in = (const char *)row_at(task, 1, matrix) + first * p->channel_stride;
  char *out = (char *)row_at(task, 0, matrix) + panel_offset(p, panel), *weights = out + 8 * width;
  sum *bias = (sum *)out;

  memset(out, 0, 8 * width);
  if (count < width) memset(weights, 0, width * p->runs * run_bytes);
  if (QUANTIZED) memcpy(bias + width, (const float *)row_at(task, 3, 0) + first, 4 * count);

  if (!QUANTIZED && !STAGES_INPUT && p->channel_stride == sizeof(element)) {
    for (int64_t c = 0; c < count; c++) bias[c] = folded_bias(task, matrix, first + c, 0);
    for (int64_t k = 0; k < p->runs * p->run_depth; k++)
      copy_bytes(weights + k * width * sizeof(factor), in + k * p->depth_stride, count * sizeof(factor));
    return;
  }
  // Each channel's weights go side by side in their final type, and groups of them are then transposed.
  const int64_t channel_bytes = p->runs * run_bytes;
  if (padded_run(p) > p->run_depth) memset(task->scratch, 0, count * channel_bytes);
  for (int64_t c = 0; c < count; c++) {
    sum total = 0;
    for (int64_t run = 0; run < p->runs; run++) {
      char *to = task->scratch + c * channel_bytes + run * run_bytes;
      const char *from = in + c * p->channel_stride + run * p->run_depth * p->depth_stride;
      total += gather_run(compact, *p, to, from);
    }
    bias[c] = folded_bias(task, matrix, first + c, total);
  }
  const int group_bytes = MATMUL_GROUP * weight_bytes(compact);
  transpose(group_bytes, weights, width * group_bytes, task->scratch, channel_bytes,
            channel_bytes / group_bytes, count);
}

KERNEL(WEIGHTED(pack_matrix)) {
  const ann_packing *p = task->parameters;
  for (int64_t matrix = task->begin; matrix < task->end; matrix++)
    for (int64_t panel = task->first_column; panel < task->end_column; panel++)
      STAGES_INPUT && p->is_vector ? pack_panel(true, task, matrix, panel)
                                   : pack_panel(false, task, matrix, panel);
}
