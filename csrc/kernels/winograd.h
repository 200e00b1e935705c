// 3 x 3 convolution by Winograd's minimal filtering, with tiles of 2 x 2 or 4 x 4 outputs.
//
// A patch of `side` x `side` inputs is transformed, each of its places is multiplied by a matrix of its
// own, and the products are transformed into a tile. Python transforms the weights.
//
// For bytes it also multiplies them by 2 or 24 along each axis, which keeps everything whole. The larger
// tile's last point would then leave int16, so it gets a quarter of that, and the rest when collected.
#pragma once
#include "convolution.h"

typedef VECTOR(factor, VEC_BYTES) vspread;
enum { SPREAD = VEC_BYTES / sizeof(factor), MAX_SIDE = 6 };

// In place, along one axis. The evaluation points are 0, 1, -1, and for the larger tile 2 and -2.
INLINE void spread_line(int tile, vspread *d, int step) {
  const vspread d0 = d[0], d1 = d[step], d2 = d[2 * step], d3 = d[3 * step];
  if (tile == 2) {
    d[0] = d0 - d2, d[step] = d1 + d2, d[2 * step] = d2 - d1, d[3 * step] = d1 - d3;
    return;
  }
  const vspread d4 = d[4 * step], d5 = d[5 * step];
  const vspread even = d4 - 4 * d2, odd = d3 - 4 * d1, far_even = d4 - d2, far_odd = d3 - d1;
  d[0] = 4 * (d0 - d2) + far_even, d[step] = even + odd, d[2 * step] = even - odd;
  d[3 * step] = far_even + 2 * far_odd, d[4 * step] = far_even - 2 * far_odd,
        d[5 * step] = d5 - d3 - 4 * far_odd;
}

INLINE void collect_line(int tile, vsums *m, int step) {
  const vsums even = m[step] + m[2 * step], odd = m[step] - m[2 * step];
  if (tile == 2) {
    m[0] += even, m[step] = odd - m[3 * step];
    return;
  }
  const vsums far_even = m[3 * step] + m[4 * step], far_odd = m[3 * step] - m[4 * step];
  m[0] += even + far_even, m[step] = odd + 2 * far_odd;
  m[2 * step] = even + 4 * far_even, m[3 * step] = odd + 8 * far_odd + (QUANTIZED ? 4 : 1) * m[5 * step];
}

// Divides by 2 * 2 or 24 * 24. The sums have wrapped around, but 9 has an inverse modulo 2^32.
INLINE vsums without_gain(int tile, vsums sums) {
  return !QUANTIZED ? sums : (vsums)(tile == 2 ? (vi32)sums >> 2 : (vi32)sums * 0x38e38e39 >> 6);
}

typedef struct {
  int64_t image, y, x;  // Of its first output.
} tile_place;

static tile_place place_of(const ann_winograd *w, int64_t index) {
  const int64_t across = divide_up(w->convolution.x.outputs, w->tile),
                down = divide_up(w->convolution.y.outputs, w->tile);
  return (tile_place){index / across / down, index / across % down * w->tile, index % across * w->tile};
}

// Place i of the patch goes to out + i * stride.
INLINE void spread_patch(int tile, const ann_task *task, tile_place at, factor *out, int64_t stride,
                         const element *padding) {
  const ann_convolution *p = task->parameters;
  const int side = tile + 2;
  const element *pixels[MAX_SIDE * MAX_SIDE];
  for (int i = 0; i < side; i++) {
    const int64_t y = at.y + i - p->y.before;
    const element *row = y >= 0 && y < p->y.size ? row_at(task, 1, at.image * p->y.size + y) : NULL;
    for (int64_t j = 0, x = at.x - p->x.before; j < side; j++, x++)
      pixels[i * side + j] = row && x >= 0 && x < p->x.size ? row + x * p->depth : padding;
  }
  const factor zero = (factor)p->padding_value;
  for (int64_t c = 0, depth = p->depth; c < depth; c += SPREAD) {
    vspread d[MAX_SIDE * MAX_SIDE];
    UNROLL for (int j = 0; j < side; j++) {
      UNROLL for (int i = j; i < side * side; i += side) {
        d[i] = QUANTIZED ? load_spread(pixels[i] + c) - zero : load_spread(pixels[i] + c);
      }
      spread_line(tile, d + j, side);
    }
    factor *to = out + c;
    UNROLL for (int i = 0; i < side; i++) {
      spread_line(tile, d + i * side, 1);
      UNROLL for (int j = 0; j < side; j++, to += stride) STORE(to, d[i * side + j]);
    }
  }
}

// Place i's products are at in + i * stride, a vector for each LANES channels of the panel.
INLINE void collect_tile(int tile, const ann_task *task, char *const *pixels, const vsums *in, int64_t stride,
                         int64_t panel) {
  const ann_convolution *p = task->parameters;
  const ann_result result = p->result;
  const int side = tile + 2;
  const int64_t first = panel * p->packing.panel_vectors * LANES, count = panel_channels(&p->packing, panel);
  const float *scales =
      (const float *)(task->operands[2].base + panel_offset(&p->packing, panel)) + round_up(count, LANES);
  for (int64_t c = 0; c < count; c += LANES, in++) {
    vsums m[MAX_SIDE * MAX_SIDE];
    UNROLL for (int j = 0; j < side; j++) {
      UNROLL for (int i = j; i < side * side; i += side) m[i] = in[i * stride];
      collect_line(tile, m + j, side);
    }
    UNROLL for (int i = 0; i < tile; i++) {
      collect_line(tile, m + i * side, 1);
      UNROLL for (int j = 0; j < tile; j++) m[i * tile + j] = without_gain(tile, m[i * side + j]);
    }
    UNROLL for (int i = 0; i < tile * tile; i += 4) {
      store_sums(4, 1, m + i, scales + c, pixels + i, (first + c) * sizeof(element), MIN(LANES, count - c),
                 &result);
    }
  }
}

INLINE void convolve_tiles(int tile, ann_task *task) {
  const ann_winograd *w = task->parameters;
  const ann_convolution *p = &w->convolution;
  const int64_t places = (tile + 2) * (tile + 2), across = divide_up(p->x.outputs, tile),
                vecs = p->packing.panel_vectors;
  // The odd cache line keeps the places from sharing cache sets.
  const int64_t pitch = round_up(p->depth, SPREAD),
                place_stride = w->block_tiles * pitch + 64 / sizeof(factor);
  const int64_t product_stride = (w->block_tiles + 1) * vecs;

  char *scratch = task->scratch;
  pixel_block block = carve_block(&scratch, w->block_tiles, places);
  factor *patches = carve(&scratch, places * place_stride * sizeof(factor));
  vsums *products = carve(&scratch, places * product_stride * sizeof(vsums));
  char **pixels = carve(&scratch, w->block_tiles * tile * tile * sizeof(char *));
  char *discarded = carve(&scratch, p->packing.channels * sizeof(sum));
  const element *padding = memset(scratch, p->padding_value, pitch * sizeof(element));
  for (int64_t i = 0; i < places; i++)
    fill_pointers(block.inputs + i * block.capacity, w->block_tiles, (uintptr_t)(patches + i * place_stride),
                  pitch * sizeof(factor));
  fill_pointers(block.outputs, w->block_tiles, (uintptr_t)products, vecs * sizeof(vsums));

  for (int64_t first = task->begin * across; first < task->end * across; first += block.count) {
    block.count = MIN(task->end * across - first, w->block_tiles);
    repeat_last_pixel(&block, places);
    for (int64_t t = 0; t < block.count; t++) {
      const tile_place at = place_of(w, first + t);
      spread_patch(tile, task, at, patches + t * pitch, place_stride, padding);
      for (int64_t i = 0; i < tile; i++) {
        char *row = at.y + i < p->y.outputs ? row_at(task, 0, at.image * p->y.outputs + at.y + i) : NULL;
        for (int64_t j = 0, x = at.x; j < tile; j++, x++)
          pixels[(t * tile + i) * tile + j] =
              row && x < p->x.outputs ? row + x * p->output_pixel_stride : discarded;
      }
    }
    for (int64_t panel = task->first_column; panel < task->end_column; panel++) {
      pixel_block place = block;
      for (int64_t i = 0; i < places; i++, place.inputs += block.capacity) {
        const char *upcoming =
            (char *)row_at(task, 2, (i + 1) % places) + panel_offset(&p->packing, panel + (i + 1) / places);
        multiply_block_by(&place, row_at(task, 2, i), &p->packing, panel, upcoming,
                          i * product_stride * sizeof(vsums), &BARE_SUMS);
      }
      for (int64_t t = 0; t < block.count; t++)
        collect_tile(tile, task, pixels + t * tile * tile, products + t * vecs, product_stride, panel);
    }
  }
}

KERNEL(WEIGHTED(winograd)) {
  ((const ann_winograd *)task->parameters)->tile == 2 ? convolve_tiles(2, task) : convolve_tiles(4, task);
}
