// The element types and the rotation, from their definitions.

#include <math.h>

#include "support.h"

typedef struct {
  uint16_t scale;
  int8_t values[32];
} Block;

static unsigned random_bits(int count) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (unsigned)(state >> (64 - count));
}

/// From 1/4 to 4 in size.
static unsigned random_float(int exponent_bits, int fraction_bits) {
  const unsigned exponent = (1U << (exponent_bits - 1)) - 3 + random_bits(2);
  const unsigned sign = random_bits(1);
  return (sign << exponent_bits | exponent) << fraction_bits | random_bits(fraction_bits);
}

static long double decode(unsigned bits, int exponent_bits, int fraction_bits) {
  const unsigned one = 1U << fraction_bits;
  const int exponent = (int)(bits >> fraction_bits) & ((1 << exponent_bits) - 1);
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const long double size = exponent == 0
                               ? ldexpl(bits % one, 1 - bias - fraction_bits)
                               : ldexpl(one + bits % one, exponent - bias - fraction_bits);
  return bits >> (exponent_bits + fraction_bits) ? -size : size;
}

void randomise(void* data, fastrope_type type, int channels) {
  for (int c = 0; c < channels; ++c) {
    const double value = random_bits(32) / 1073741823.0 - 2;
    if (type == FASTROPE_F32) ((float*)data)[c] = (float)value;
    if (type == FASTROPE_F64) ((double*)data)[c] = value;
    if (type == FASTROPE_F16) ((uint16_t*)data)[c] = (uint16_t)random_float(5, 10);
    if (type == FASTROPE_BF16) ((uint16_t*)data)[c] = (uint16_t)random_float(8, 7);
    if (type == FASTROPE_FP8) ((uint8_t*)data)[c] = (uint8_t)random_float(4, 3);
    if (type == FASTROPE_Q8_0) {
      ((Block*)data)[c / 32].scale = (uint16_t)(0x2400 | random_bits(10));  // Near 1/50.
      ((Block*)data)[c / 32].values[c % 32] = (int8_t)(value * 63);
    }
  }
}

long double channel_of(const void* data, fastrope_type type, int channel) {
  if (type == FASTROPE_F32) return ((const float*)data)[channel];
  if (type == FASTROPE_F64) return ((const double*)data)[channel];
  if (type == FASTROPE_F16) return decode(((const uint16_t*)data)[channel], 5, 10);
  if (type == FASTROPE_BF16) return decode(((const uint16_t*)data)[channel], 8, 7);
  if (type == FASTROPE_FP8) return decode(((const uint8_t*)data)[channel], 4, 3);
  const Block* block = (const Block*)data + channel / 32;
  return decode(block->scale, 5, 10) * block->values[channel % 32];
}

void turn(long double* head, fastrope_spec spec, long double position, long double magnitude) {
  const int pairs = (int)(spec.rotary_dim != 0 ? spec.rotary_dim : spec.head_dim) / 2;
  const bool half = spec.pairing == FASTROPE_HALF;
  for (int i = 0; i < pairs; ++i) {
    const double angle = (double)position * pow(spec.base, -(double)i / pairs);
    long double* u = head + spec.rotary_offset + (half ? i : 2 * i);
    long double* v = u + (half ? pairs : 1);
    const long double turned_u = *u * cos(angle) - *v * sin(angle);
    *v = (*v * cos(angle) + *u * sin(angle)) * magnitude;
    *u = turned_u * magnitude;
  }
}

bool is_turned(const float* after, const float* before, fastrope_spec spec, long double position,
               long double magnitude) {
  long double head[128];
  for (int c = 0; c < spec.head_dim; ++c) head[c] = before[c];
  turn(head, spec, position, magnitude);
  // Values are under 2, so a pair is shorter than 3.
  for (int c = 0; c < spec.head_dim; ++c) {
    if (!(fabsl(after[c] - head[c]) <= 3e-7 * 3 * magnitude)) return false;
  }
  return true;
}
