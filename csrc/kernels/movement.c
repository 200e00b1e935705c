// Kernels that move bytes: strided copies, padding and gathering.
#include "transpose.h"

typedef struct {
  int64_t lines, length;
  int64_t in_line, in_element, out_line, out_element;  // Strides.
} plane;

INLINE void copy_plane(int size, char *restrict out, const char *restrict in, plane p) {
  if (size && p.in_line == size && p.out_element == size) {
    transpose(size, out, p.out_line, in, p.in_element, p.lines, p.length);
    return;
  }
  for (int64_t line = 0; line < p.lines; line++, out += p.out_line, in += p.in_line) {
    if (size && p.in_element == 0 && p.out_element == size) {
      char pattern[VEC_BYTES];
      for (int i = 0; i < VEC_BYTES; i += size) memcpy(pattern + i, in, size);
      for (int64_t i = 0; i < p.length * size; i += VEC_BYTES)
        store_up_to(out + i, LOAD(vq8, pattern), p.length * size - i);
    } else {
      for (int64_t i = 0; i < p.length; i++) memcpy(out + i * p.out_element, in + i * p.in_element, size);
    }
  }
}

// Python folds whatever is contiguous on both sides into the element.
KERNEL(copy) {
  const ann_copying *c = task->parameters;
  const int32_t down = c->rank - 2, across = c->rank - 1;
  const int64_t first = task->first_column * c->column_lines, size = c->element_bytes;
  const plane p = {MIN(task->end_column * c->column_lines, c->sizes[down]) - first,
                   c->sizes[across],
                   c->input_strides[down],
                   c->input_strides[across],
                   c->output_strides[down],
                   c->output_strides[across]};
  for (int64_t row = task->begin; row < task->end; row++) {
    char *out = task->operands[0].base + first * p.out_line;
    const char *in = task->operands[1].base + first * p.in_line;
    for (int64_t axis = down - 1, rest = row; axis >= 0; rest /= c->sizes[axis--]) {
      out += rest % c->sizes[axis] * c->output_strides[axis];
      in += rest % c->sizes[axis] * c->input_strides[axis];
    }
    switch (size) {
      case 1: copy_plane(1, out, in, p); break;
      case 2: copy_plane(2, out, in, p); break;
      case 4: copy_plane(4, out, in, p); break;
      case 8: copy_plane(8, out, in, p); break;
      default:
        for (int64_t line = 0; line < p.lines; line++, out += p.out_line, in += p.in_line)
          for (int64_t i = 0; i < p.length; i++)
            copy_bytes(out + i * p.out_element, in + i * p.in_element, size);
    }
  }
}

INLINE void fill(char *out, int64_t bytes, vq8 filling) {
  for (int64_t i = 0; i < bytes; i += VEC_BYTES) store_up_to(out + i, filling, bytes - i);
}

KERNEL(pad) {
  const ann_padding p = *(const ann_padding *)task->parameters;
  const vq8 filling = LOAD(vq8, row_at(task, 2, 0));
  for (int64_t row = task->begin; row < task->end; row++) {
    char *out = row_at(task, 0, row);
    const char *in = row_at(task, 1, row);
    for (int64_t pixel = 0; pixel < p.pixels; pixel++, in += p.bytes, out += p.before + p.bytes + p.after) {
      fill(out, p.before, filling);
      copy_bytes(out + p.before, in, p.bytes);
      fill(out + p.before + p.bytes, p.after, filling);
    }
  }
}

INLINE void gather_slices(int64_t bytes, int64_t depth, ann_task *task) {
  const ann_gathering p = *(const ann_gathering *)task->parameters;
  const int64_t first = task->first_column, end = task->end_column;
  for (int64_t row = task->begin; row < task->end; row++) {
    char *out = row_at(task, 0, row);
    const char *in = row_at(task, 1, row);
    const void *indices = row_at(task, 2, row);
    for (int64_t i = first; i < end; i++) {
      int64_t slice = 0;
      for (int64_t axis = 0, at = i * depth; axis < depth; axis++, at++) {
        const int64_t index =
            p.index_type == ANN_I64 ? ((const int64_t *)indices)[at] : ((const int32_t *)indices)[at];
        if ((uint64_t)index >= (uint64_t)p.sizes[axis]) {
          refuse(task, index);
          return;
        }
        slice = slice * p.sizes[axis] + index;
      }
      copy_bytes(out + i * bytes, in + slice * bytes, bytes);
    }
  }
}

KERNEL(gather) {
  const ann_gathering *p = task->parameters;
  p->depth == 1 && p->slice_bytes == 1   ? gather_slices(1, 1, task)
  : p->depth == 1 && p->slice_bytes == 4 ? gather_slices(4, 1, task)
                                         : gather_slices(p->slice_bytes, p->depth, task);
}
