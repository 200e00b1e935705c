// Weighted sums of bytes: the arithmetic that the shared kernel bodies are compiled with.
//
// With w the packed weights, `excess` their zero point and z the input's,
//   sum (x - z)(w - excess) = sum x w - excess sum x - z sum (w - excess).
// The last term is folded into the bias, and `excess` is 0 unless the weights span more than an operand.
// Partial sums may wrap around; Python has checked that the true one fits.
#include "kernel.h"

#define WEIGHTED(name) name##_q8
typedef q8 element;
typedef operand factor;
typedef int8_t compact_factor;
typedef voperand vfactor;
typedef vi32 vsums;
enum { QUANTIZED = true, STAGES_INPUT = WIDENS_BYTES, GROUP = DOT_GROUP, UNIT_VECS = DEPTHWISE_VECS };
#ifdef MULTIPLIES_BLOCKS
enum { MATMUL_GROUP = BLOCK_DEPTH };
#else
enum { MATMUL_GROUP = DOT_GROUP };
#endif

#define accumulate dot
#define accumulate_lane dot_lane
#define broadcast splat_group
#define load_spread widen_bytes
#define load_unit load_column

INLINE vfactor load_compact(const char *p) {
#if WIDENS_BYTES
  return widen_weights((const int8_t *)p);
#else
  return LOAD(vfactor, p);
#endif
}

#include "store_bytes.h"
#include "convolution.h"
#include "depthwise.h"
#include "lstm.h"
#include "peak.h"
#if WIDENS_BYTES
#include "winograd.h"
#endif
#ifdef MULTIPLIES_PAIRS
#include "segmenting.h"
#endif
