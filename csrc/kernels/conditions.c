// Comparisons, and selection by their results.
#include "runs.h"
#include "stored.h"

INLINE vq8 holds(ann_type type, ann_operation operation, vq8 a, vq8 b) {
  return operation == ANN_LESS          ? LANEWISE(type, a, <, b)
         : operation == ANN_LESSOREQUAL ? LANEWISE(type, a, <=, b)
         : operation == ANN_EQUAL       ? LANEWISE(type, a, ==, b)
                                        : LANEWISE(type, a, !=, b);
}

INLINE vq8 to_booleans(const vi32 *masks) {
  return narrow(masks[0] & 1, masks[1] & 1, masks[2] & 1, masks[3] & 1, 0);
}

INLINE void compare_reals(ann_type type, ann_operation operation, ann_task *task) {
  EACH_RUN(r, 2, 1)
    EACH_BLOCK(r, {
      vf32 a[BLOCK_VECS], b[BLOCK_VECS];
      vi32 masks[BLOCK_VECS];
      load_argument(type, a, r.in[0], i, &p.arguments[0]);
      load_argument(type, b, r.in[1], i, &p.arguments[1]);
      EACH_VECTOR(v) masks[v] = (vi32)holds(ANN_F32, operation, (vq8)a[v], (vq8)b[v]);
      store_up_to(r.out + i, to_booleans(masks), count);
    });
}

INLINE void compare_stored(ann_type type, ann_operation operation, ann_task *task) {
  const int size = size_of(type);
  EACH_RUN(r, 2, 1)
    EACH_BLOCK(r, {
      vi32 masks[8];
      UNROLL for (int v = 0; v < size; v++) {
        const vq8 a = load_stored(size, r.in[0], i + v * VEC_BYTES / size, p.arguments[0].repeats);
        const vq8 b = load_stored(size, r.in[1], i + v * VEC_BYTES / size, p.arguments[1].repeats);
        masks[v] = (vi32)holds(type, operation, a, b);
      }
      if (size == 8)
        EACH_VECTOR(v) masks[v] = SHUFFLE(vi32, masks[2 * v], masks[2 * v + 1], LANE_LIST(EVEN, 0));
      store_up_to(r.out + i, size == 1 ? (vq8)masks[0] & 1 : to_booleans(masks), count);
    });
}

INLINE void compare_by(ann_operation operation, ann_task *task) {
  const ann_type type = ((const ann_elementwise *)task->parameters)->arguments[0].encoding.type;
  type == ANN_BOOL  ? compare_stored(ANN_Q8, operation, task)
  : type == ANN_I32 ? compare_stored(ANN_I32, operation, task)
  : type == ANN_I64 ? compare_stored(ANN_I64, operation, task)
  : type == ANN_F16 ? compare_reals(ANN_F16, operation, task)
                    : FOR_REAL_TYPE(type, compare_reals, operation, task);
}

// Python exchanges the inputs of the other two comparisons. ANN_BOOL stands for any bytes that are in the
// order of their values.
KERNEL(compare) {
  switch (((const ann_elementwise *)task->parameters)->operation) {
    case ANN_LESS: compare_by(ANN_LESS, task); break;
    case ANN_LESSOREQUAL: compare_by(ANN_LESSOREQUAL, task); break;
    case ANN_EQUAL: compare_by(ANN_EQUAL, task); break;
    default: compare_by(ANN_NOTEQUAL, task);
  }
}

// A mask for a vector of elements of this size.
INLINE vq8 is_true(int size, const q8 *flags) {
#define HALF(lane, unused) (lane) / 2
  if (size <= 2) return size == 1 ? (vq8)(LOAD(vq8, flags) != 0) : (vq8)(widen_bytes(flags) != 0);
  const vi32 mask = load_q8(flags) != 0;
  return (vq8)(size == 4 ? mask : SHUFFLE(vi32, mask, mask, LANE_LIST(HALF, 0)));
}

INLINE void select_elements(int size, ann_task *task) {
  EACH_RUN(r, 3, size) {
    const bool is_uniform = p.arguments[0].repeats, is_first = *r.in[0];
    if (is_uniform && !(is_first ? p.arguments[1].repeats : p.arguments[2].repeats)) {
      const char *chosen = is_first ? r.in[1] : r.in[2];
      copy_bytes(r.out + r.begin * size, chosen + r.begin * size, (r.end - r.begin) * size);
      continue;
    }
    for (int64_t i = r.begin; i < r.end; i += VEC_BYTES / size) {
      const vq8 mask = is_uniform ? splat_byte(-is_first) : is_true(size, (const q8 *)r.in[0] + i);
      const vq8 a = load_stored(size, r.in[1], i, p.arguments[1].repeats);
      const vq8 b = load_stored(size, r.in[2], i, p.arguments[2].repeats);
      store_up_to(r.out + i * size, choose_bits(mask, a, b), (r.end - i) * size);
    }
  }
}

KERNEL(select) {
  FOR_SIZE(((const ann_elementwise *)task->parameters)->element_bytes, select_elements, task);
}
