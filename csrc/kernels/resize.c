// Bilinear resizing: along each input row first, then between two such rows, which a thread keeps for
// as long as output rows need them.
#include "encoding.h"

typedef struct {
  int64_t rows[2];  // Which input row each half of `values` holds.
  _Alignas(64) float values[];
} kept_rows;

INLINE vf32 blend(vf32 a, vf32 b, float weight) { return a + (b - a) * weight; }

// Each pixel's last vector spills into the next pixel, which then overwrites it.
INLINE void stretch_row(ann_type type, float *out, const void *in, const ann_resizing *p,
                        const ann_sample *samples) {
  const int64_t channels = p->channels;
  const int32_t zero = p->input_zero;
  for (const ann_sample *end = samples + p->width; samples < end; samples++, out += channels) {
    const ann_sample s = *samples;
    for (int64_t c = 0; c < channels; c += LANES) {
      const vf32 left = load_steps(type, in, s.first * channels + c, zero);
      STORE(out + c, blend(left, load_steps(type, in, s.second * channels + c, zero), s.weight));
    }
  }
}

INLINE void resize_as(ann_type type, ann_task *task) {
  const ann_resizing p = *(const ann_resizing *)task->parameters;
  const int64_t length = p.width * p.channels, pitch = round_up(length, LANES) + LANES;
  kept_rows *kept = row_at(task, 4, 0);
  if (!task->continues) kept->rows[0] = kept->rows[1] = -1;

  for (int64_t row = task->begin; row < task->end; row++) {
    const int64_t image = row / p.height;
    const ann_sample s = ((const ann_sample *)row_at(task, 2, 0))[row - image * p.height];
    const float *sides[2];
    for (int side = 0; side < 2; side++) {
      const int64_t source = image * p.input_height + (side ? s.second : s.first), half = source % 2;
      sides[side] = kept->values + half * pitch;
      if (kept->rows[half] == source) continue;
      stretch_row(type, kept->values + half * pitch, row_at(task, 1, source), &p, row_at(task, 3, 0));
      kept->rows[half] = source;
    }
    char *out = row_at(task, 0, row);
    for (int64_t i = 0; i < length; i += BLOCK) {
      vf32 values[BLOCK_VECS];
      EACH_VECTOR(v) {
        values[v] =
            blend(LOAD(vf32, sides[0] + i + v * LANES), LOAD(vf32, sides[1] + i + v * LANES), s.weight);
      }
      store_block(type, out, i, values, length - i, p.result);
    }
  }
}

KERNEL(resize) { FOR_REAL_TYPE(((const ann_resizing *)task->parameters)->result.type, resize_as, task); }
