// Kernels that move bytes: strided copies, padding, reversing and gathering.
#include "../parameters/indexing.h"
#include "indexing.h"
#include "stored.h"
#include "transpose.h"

typedef struct {
  int64_t lines, length;
  int64_t in_line, in_element, out_line, out_element;  // Strides.
} plane;

INLINE void fill(char *out, int64_t bytes, vq8 filling) {
  int64_t i = 0;
  for (; i + VEC_BYTES <= bytes; i += VEC_BYTES) STORE(out + i, filling);
  store_up_to(out + i, filling, bytes - i);
}

INLINE line reversed(int size, line v) {
#define MIRROR4(i, s) (i) ^ (16 - s), (i + 1) ^ (16 - s), (i + 2) ^ (16 - s), (i + 3) ^ (16 - s)
#define MIRROR(s) SHUFFLE(line, v, v, MIRROR4(0, s), MIRROR4(4, s), MIRROR4(8, s), MIRROR4(12, s))
  return size == 1 ? MIRROR(1) : size == 2 ? MIRROR(2) : size == 4 ? MIRROR(4) : MIRROR(8);
}

INLINE void copy_plane(int size, char *restrict out, const char *restrict in, plane p) {
  const bool is_dense = p.out_element == size;
  const int64_t bytes = p.length * size;
  if (is_dense && p.in_line == size) {
    transpose(size, out, p.out_line, in, p.in_element, p.lines, p.length);
    return;
  }
  for (int64_t n = 0; n < p.lines; n++, out += p.out_line, in += p.in_line) {
    if (is_dense && p.in_element == 0) {
      fill(out, bytes, repeated(size, in));
    } else if (is_dense && p.in_element == -size && bytes >= 16) {
      for (int64_t i = 0; i + 16 < bytes; i += 16)
        STORE(out + i, reversed(size, LOAD(line, in + size - 16 - i)));
      STORE(out + bytes - 16, reversed(size, LOAD(line, in + size - bytes)));
    } else {
      for (int64_t i = 0; i < p.length; i++) memcpy(out + i * p.out_element, in + i * p.in_element, size);
    }
  }
}

INLINE void copy_any_plane(int64_t size, char *out, const char *in, plane p) {
  if (size == 1 || size == 2 || size == 4 || size == 8) {
    FOR_SIZE(size, copy_plane, out, in, p);
    return;
  }
  for (int64_t n = 0; n < p.lines; n++, out += p.out_line, in += p.in_line)
    for (int64_t i = 0; i < p.length; i++) copy_bytes(out + i * p.out_element, in + i * p.in_element, size);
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
    copy_any_plane(size, out, in, p);
  }
}

KERNEL(copy_to_start) {
  const ann_placing *p = task->parameters;
  for (int64_t axis = 0; axis < p->starts.depth; axis++) {
    const int64_t start = index_at(&p->starts, row_at(task, 2, 0), axis);
    task->operands[0].base += MAX(MIN(start, p->starts.sizes[axis]), 0) * p->strides[axis];
  }
  KERNEL_NAME(copy)(task);
}

KERNEL(pad) {
  const ann_padding p = *(const ann_padding *)task->parameters;
  const vq8 filling = LOAD(vq8, row_at(task, 2, 0));
  const int64_t size = p.before + p.bytes + p.after;
  for (int64_t row = task->begin; row < task->end; row++) {
    char *out = row_at(task, 0, row);
    const char *in = row_at(task, 1, row);
    const char *end = out + p.pixels * size;
    // Whole vectors may spill into pixels that are still to be written.
    for (; out + size + VEC_BYTES <= end; in += p.bytes, out += size) {
      for (int64_t i = 0; i < p.before; i += VEC_BYTES) STORE(out + i, filling);
      for (int64_t i = 0; i < p.bytes; i += VEC_BYTES) STORE(out + p.before + i, LOAD(vq8, in + i));
      for (int64_t i = p.before + p.bytes; i < size; i += VEC_BYTES) STORE(out + i, filling);
    }
    for (; out < end; in += p.bytes, out += size) {
      fill(out, p.before, filling);
      copy_bytes(out + p.before, in, p.bytes);
      fill(out + p.before + p.bytes, p.after, filling);
    }
  }
}

// One step of each sequence, each from its own place.
INLINE void reverse_across(int64_t bytes, ann_task *task, const ann_reversing *p, int64_t row, int64_t step) {
  char *out = row_at(task, 0, row);
  const char *in = row_at(task, 1, row), *lengths = row_at(task, 2, 0);
  const int64_t step_stride = p->rows_between * p->row_slices * bytes;
  for (int64_t i = 0, length; i < p->row_slices; i++, out += bytes, in += bytes) {
    if (!find_slice(task, &p->lengths, 1, lengths, i, &length)) return;
    copy_bytes(out, in + (step < length) * (length - 1 - 2 * step) * step_stride, bytes);
  }
}

KERNEL(reverse_sequences) {
  const ann_reversing p = *(const ann_reversing *)task->parameters;
  const int64_t bytes = p.lengths.slice_bytes;
  for (int64_t row = task->begin, length; row < task->end; row++) {
    const int64_t outer = row / p.rows_between % p.outer_size;
    if (!p.rows_are_sequences) {
      bytes == 1   ? reverse_across(1, task, &p, row, outer)
      : bytes == 4 ? reverse_across(4, task, &p, row, outer)
                   : reverse_across(bytes, task, &p, row, outer);
    } else if (find_slice(task, &p.lengths, 1, row_at(task, 2, 0), outer, &length)) {
      char *out = row_at(task, 0, row);
      const char *in = row_at(task, 1, row);
      const plane backwards = {.lines = 1, .length = length, .in_element = -bytes, .out_element = bytes};
      if (length) copy_any_plane(bytes, out, in + (length - 1) * bytes, backwards);
      copy_bytes(out + length * bytes, in + length * bytes, (p.row_slices - length) * bytes);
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
    for (int64_t i = first, slice; i < end; i++) {
      if (!find_slice(task, &p, depth, indices, i, &slice)) return;
      copy_bytes(out + i * bytes, in + slice * bytes, bytes);
    }
  }
}

KERNEL(gather) {
  const ann_gathering *p = task->parameters;
  p->depth == 1 && p->slice_bytes == 1   ? gather_slices(1, 1, task)
  : p->depth == 1 && p->slice_bytes == 2 ? gather_slices(2, 1, task)
  : p->depth == 1 && p->slice_bytes == 4 ? gather_slices(4, 1, task)
                                         : gather_slices(p->slice_bytes, p->depth, task);
}
