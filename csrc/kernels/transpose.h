// Transposition of a plane, in square blocks of 16-byte vectors.
#pragma once
#include "kernel.h"

typedef VECTOR(int8_t, 16) line;

INLINE line interleave(line a, line b, int size, int half) {
#define PICK(i, s, h) ((i) / (s) % 2 * 16 + (h) * 8 + (i) / (2 * (s)) * (s) + (i) % (s))
#define PICK4(i, s, h) PICK(i, s, h), PICK(i + 1, s, h), PICK(i + 2, s, h), PICK(i + 3, s, h)
#define ZIP(s, h) SHUFFLE(line, a, b, PICK4(0, s, h), PICK4(4, s, h), PICK4(8, s, h), PICK4(12, s, h))
  if (half) return size == 1 ? ZIP(1, 1) : size == 2 ? ZIP(2, 1) : size == 4 ? ZIP(4, 1) : ZIP(8, 1);
  return size == 1 ? ZIP(1, 0) : size == 2 ? ZIP(2, 0) : size == 4 ? ZIP(4, 0) : ZIP(8, 0);
}

// Perfectly shuffling n lines log2(n) times transposes them.
INLINE void transpose_block(int size, char *out, int64_t out_stride, const char *in, int64_t in_stride) {
  const int n = 16 / size;
  line lines[16], next[16];
  UNROLL for (int i = 0; i < n; i++) lines[i] = LOAD(line, in + i * in_stride);
  UNROLL for (int round = 1; round < n; round *= 2) {
    UNROLL for (int i = 0; i < n; i++) next[i] = interleave(lines[i / 2], lines[i / 2 + n / 2], size, i % 2);
    UNROLL for (int i = 0; i < n; i++) lines[i] = next[i];
  }
  UNROLL for (int i = 0; i < n; i++) STORE(out + i * out_stride, lines[i]);
}

// out[row][column] = in[column][row], for elements of `size` bytes: 1, 2, 4 or 8.
INLINE void transpose(int size, char *out, int64_t out_stride, const char *in, int64_t in_stride,
                      int64_t rows, int64_t columns) {
  const int n = 16 / size, strip = 64 / size;
  if (rows < n || columns < n) {
    for (int64_t row = 0; row < rows; row++)
      for (int64_t column = 0; column < columns; column++)
        memcpy(out + row * out_stride + column * size, in + column * in_stride + row * size, size);
    return;
  }
  // A strip reads whole cache lines. The last block of each axis overlaps the one before.
  for (int64_t top = 0; top < rows; top += strip)
    for (int64_t left = 0; left < columns; left += n)
      for (int64_t down = top; down < MIN(top + strip, rows); down += n) {
        const int64_t row = MIN(down, rows - n), column = MIN(left, columns - n);
        transpose_block(size, out + row * out_stride + column * size, out_stride,
                        in + column * in_stride + row * size, in_stride);
      }
}
