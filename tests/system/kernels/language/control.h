/* Code for control.cl that lies in another file. */
#ifndef CONTROL_H
#define CONTROL_H

#include "slots.h"

#define SWAP(type, a, b)                                                                           \
  do {                                                                                             \
    type held = a;                                                                                 \
    a = b;                                                                                         \
    b = held;                                                                                      \
  } while (0)

#define DEFINE_LARGER(type)                                                                        \
  type larger_##type(type a, type b) {                                                             \
    return a > b ? a : b;                                                                          \
  }

static inline uint common_divisor(uint a, uint b) {
  while (b) {
    a %= b;
    SWAP(uint, a, b);
  }
  return a;
}

#endif
