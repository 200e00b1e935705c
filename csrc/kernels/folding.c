// Reductions whose result is stored as it comes: all those of plain integers, and products of floats.
#include "groups.h"
#include "stored.h"

typedef struct {
  ann_type from, to;  // They differ only in a sum that widens to int64.
  ann_operation operation;
} folding;

INLINE vq8 load_terms(folding f, const char *in, int64_t i) {
  typedef VECTOR(int32_t, VEC_BYTES / 2) words;
  typedef VECTOR(int16_t, VEC_BYTES / 4) halves;
  in += i * size_of(f.from);
  if (f.from == f.to) return LOAD(vq8, in);
  if (f.from == ANN_I32) return (vq8) __builtin_convertvector(LOAD(words, in), vi64);
  return (vq8) __builtin_convertvector(__builtin_convertvector(LOAD(halves, in), words), vi64);
}

// What changes nothing when it is combined with the run at `in`.
INLINE vq8 neutral(folding f, const char *in) {
  if (f.operation == ANN_ADD) return (vq8){0};
  if (f.operation != ANN_MUL) return repeated(size_of(f.to), in);
  return f.to == ANN_F32 ? (vq8)splat(1) : f.to == ANN_I32 ? (vq8)splat_int(1) : (vq8)(1 + (vi64){0});
}

INLINE void fold_run(folding f, char *out, const char *in, int64_t length) {
#define COMBINE(a, b) (vi32) combined(f.to, f.operation, (vq8)(a), (vq8)(b))
  const int size = size_of(f.to), lanes = VEC_BYTES / size;
  const vi32 nothing = (vi32)neutral(f, in);
  vi32 parts[BLOCK_VECS] = {nothing, nothing, nothing, nothing};
  int64_t i = 0;
  for (; i + BLOCK_VECS * lanes <= length; i += BLOCK_VECS * lanes) {
    EACH_VECTOR(v) parts[v] = COMBINE(parts[v], load_terms(f, in, i + v * lanes));
  }
  vi32 all = i ? COMBINE(COMBINE(parts[0], parts[1]), COMBINE(parts[2], parts[3])) : nothing;
  for (; i + lanes < length; i += lanes) all = COMBINE(all, load_terms(f, in, i));
  all = COMBINE(all, choose_int(first_lanes((length - i) * size / 4), (vi32)load_terms(f, in, i), nothing));
  FOLD_STEP(COMBINE, all, 8);
  FOLD_STEP(COMBINE, all, 4);
  FOLD_STEP(COMBINE, all, 2);
  if (size == 4) FOLD_STEP(COMBINE, all, 1);
  memcpy(out, &all, size);
}

// Folds `vecs` vectors of neighbouring columns, and stores at most `bytes`.
INLINE void fold_columns(folding f, int vecs, char *out, int64_t bytes, const char *in,
                         const ann_reduction *p) {
  const int lanes = VEC_BYTES / size_of(f.to);
  vq8 totals[BLOCK_VECS];
  UNROLL for (int v = 0; v < vecs; v++) totals[v] = load_terms(f, in, v * lanes);
  for (int64_t i = 1; i < p->length; i++) {
    UNROLL for (int v = 0; v < vecs; v++)
      totals[v] = combined(f.to, f.operation, totals[v], load_terms(f, in, i * p->inner + v * lanes));
  }
  UNROLL for (int v = 0; v < vecs; v++) store_up_to(out + v * VEC_BYTES, totals[v], bytes - v * VEC_BYTES);
}

INLINE void fold_groups(folding f, ann_task *task) {
  const ann_reduction p = *(const ann_reduction *)task->parameters;
  const groups mine = groups_of(task);
  const int64_t size = size_of(f.to), line_bytes = p.inner * size;
  for (int64_t row = task->begin; row < task->end; row++) {
    char *const outputs = row_at(task, 0, row);
    const char *const inputs = row_at(task, 1, row);
    for (int64_t group = mine.begin; group < mine.end; group++) {
      char *out = outputs + group * line_bytes;
      const char *in = inputs + group * p.length * p.inner * size_of(f.from);
      if (p.inner == 1) {
        fold_run(f, out, in, p.length);
        continue;
      }
      for (int64_t at = 0; at < line_bytes; at += BLOCK_VECS * VEC_BYTES) {
        const char *columns = in + at / size * size_of(f.from);
        line_bytes - at > VEC_BYTES ? fold_columns(f, BLOCK_VECS, out + at, line_bytes - at, columns, &p)
                                    : fold_columns(f, 1, out + at, line_bytes - at, columns, &p);
      }
    }
  }
}

INLINE void fold_integers(ann_type type, ann_operation operation, ann_task *task) {
  operation == ANN_ADD       ? fold_groups((folding){type, type, ANN_ADD}, task)
  : operation == ANN_MUL     ? fold_groups((folding){type, type, ANN_MUL}, task)
  : operation == ANN_MAXIMUM ? fold_groups((folding){type, type, ANN_MAXIMUM}, task)
                             : fold_groups((folding){type, type, ANN_MINIMUM}, task);
}

KERNEL(fold) {
  const ann_reduction *p = task->parameters;
  const ann_type from = p->input.type, to = p->result.type;
  from == ANN_F32   ? fold_groups((folding){ANN_F32, ANN_F32, ANN_MUL}, task)
  : from == ANN_Q16 ? fold_groups((folding){ANN_Q16, ANN_I64, ANN_ADD}, task)
  : from != to      ? fold_groups((folding){ANN_I32, ANN_I64, ANN_ADD}, task)
  : from == ANN_I32 ? fold_integers(ANN_I32, p->operation, task)
                    : fold_integers(ANN_I64, p->operation, task);
}
