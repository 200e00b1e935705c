// BoundingBoxTransform, one box and class for each work-item, in the same float32 steps as CpuRef.
#include "epilogue.cl"

#if QUANTIZED
// The host tabulates the factors for each stored delta: exp() differs between devices.
#define TABLE_PARAMETER , global const float4 *restrict table
#else
#define TABLE_PARAMETER
#endif

kernel void box_transform(OUTPUT, global const X_TYPE *restrict boxes,
                          global const DELTA_TYPE *restrict deltas TABLE_PARAMETER) {
  const int i = get_global_id(0);
  if (i >= COUNT) return;
  const float4 corners = LOAD4(X_TYPE, boxes, i / CLASSES * 4) * BOX_SCALE * INVERSE_SCALE;
#if QUANTIZED
  const uchar4 stored = vload4(i, deltas);
  const float4 factors =
      (float4)(table[stored.s0].s0, table[stored.s1].s1, table[stored.s2].s2, table[stored.s3].s3);
#else
  float4 factors = LOAD4(DELTA_TYPE, deltas, 4 * i) / (float4)(WEIGHTS);
  factors.hi = exp((float2)(least(factors.s2, CLIP), least(factors.s3, CLIP)));
#endif

  const float2 sizes = corners.hi - corners.lo + 1;
  const float2 centres = (corners.lo + 0.5f * sizes) + factors.lo * sizes;
  const float2 halves = 0.5f * (factors.hi * sizes);
  float4 moved = (float4)(centres - halves, centres + halves - END_OFFSET);
  moved = fmax(fmin(moved, (float4)(LAST_PIXEL, LAST_PIXEL)), 0.0f) * FINAL_SCALE;
#if QUANTIZED
  moved = round(moved * INVERSE_BOX_SCALE);  // Halves go away from zero.
#endif
  emit_quad(OUTPUT_ARGUMENTS, 4 * i, 0, 4, moved);
}
