/* Structs, unions, arrays and program-scope constants.
 * Launch: --global 15 --local 5 records=random:15 tight=random:15 'a_union={whole: 0x01020304}'
 *         'a_record={tag: -3, at: [5, 6, 7], inner: {small: 9, large: 123456789012},
 *                    list: [1, 2, 3]}'
 *         'a_packed={first: 1, second: 70000, third: -2, fourth: 5000000000}' */
#include "slots.h"

typedef struct {
  uchar small;
  ulong large;
} pair;

typedef struct {
  char tag;
  int3 at;
  pair inner;
  short list[3];
} record;

typedef struct __attribute__((packed)) {
  uchar first;
  uint second;
  short third;
  ulong fourth;
} unaligned;

typedef union {
  uint whole;
  uchar bytes[4];
  ushort2 halves;
} overlay;

typedef struct {
  enum { NUMBER = -1, TEXT = 4 } kind;
  bool seen;
  union {
    float number;
    uint bits;
    char text[6];
  } as;
  int spaced __attribute__((aligned(32)));
} variant;

constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
constant short grid[2][3] = {{1, -2, 3}, {-4}};
constant float4 corners[2] = {(float4)(0.1f, -0.0f, 1e-30f, FLT_MAX), (float4)(2.5f)};
/* Not records: NVIDIA's native build lays out a constant struct with a vector of three wrongly. */
constant pair defaults[2] = {{4, 5}, {.large = 1UL << 40}};
constant unaligned odd = {1, 0xdeadbeef, -3, 0x0123456789abcdef};
constant overlay marker = {.bytes = {1, 2, 3, 4}};
constant char greeting[] = "say \"hi\"\\\n\377";
constant ulong lone = 0xfedcba9876543210;

pair make_pair(uint small, ulong large) {
  return (pair){small, large};
}

/* Changes only its own copy. */
record advanced(record r, int by) {
  r.at += by;
  r.list[by & 1] = by;
  r.inner = make_pair(r.inner.large, r.inner.small);
  return r;
}

overlay swapped(overlay value) {
  value.halves = value.halves.yx;
  return value;
}

int trace(int matrix[][3], int size) {
  int sum = 0;
  while (size--)
    sum += matrix[size][size];
  return sum;
}

#define MEMBERS(r)                                                                                 \
  (long8)((r).tag, (r).at.x, (r).at.z, (r).inner.small, (r).inner.large, (r).list[0], (r).list[1], \
          (r).list[2])
#define FIELDS(u) (long4)((u).first, (u).second, (u).third, (u).fourth)

kernel void aggregates(global const uint *in, global slot *out, record a_record,
                       unaligned a_packed, overlay a_union, global pair *records,
                       global unaligned *tight) {
  BEGIN;
  int a = SMALL(0);
  uint pick = in[1];
  SLOT(long8) = MEMBERS(a_record);
  SLOT(long4) = FIELDS(a_packed) + a_union.bytes[pick & 3] + a_record.list[pick % 3];

  /* In PoCL's own build all threads share a struct argument, so only copies may be changed. */
  record given = a_record;
  unaligned packed = a_packed;
  overlay word = a_union;
  given.list[pick % 3] = a;
  record moved = advanced(advanced(given, a), 1);
  SLOT(long8) = MEMBERS(moved);
  SLOT(long8) = MEMBERS(given);
  record preset = given;
  preset.inner = defaults[pick & 1];
  SLOT(ulong) = advanced(preset, 2).inner.large + make_pair(a, pick).small;
  record several[3] = {moved, {.tag = a, .list = {[2] = 5}}};
  several[2] = a > 0 ? given : preset;
  several[pick % 3].inner = records[thread];
  SLOT(long8) = MEMBERS(several[in[2] % 3]);
  records[thread].large = several[1].inner.large + 1;
  record copy, *alias = &copy;
  moved = copy = several[1];
  *alias = copy;
  SLOT(long8) = MEMBERS(*alias) + MEMBERS(moved);

  packed.second += pick;
  SLOT(long4) = FIELDS(packed);
  unaligned row[3] = {odd, packed, tight[thread]};
  row[pick % 3].fourth ^= in[3];
  SLOT(long4) = FIELDS(row[in[4] % 3]);
  tight[thread] = row[pick % 3];
  tight[thread].third = a;
  SLOT(long4) = FIELDS(tight[thread]);

  word.bytes[pick & 3] = a;
  SLOT(uint2) = (uint2)(swapped(word).whole, marker.whole + marker.bytes[pick & 3]);
  variant v = {a < 0 ? NUMBER : TEXT, a, {.number = a}, 77};
  v.as.text[0] = 'x';
  SLOT(int4) = (int4)(v.kind, v.seen, v.as.bits, v.spaced);
  SLOT(int4) = (int4)(sizeof v, sizeof(record), sizeof row, (char *)&v.spaced - (char *)&v);

  int matrix[3][3] = {{a, 2}, {4, 5, 6}};
  matrix[pick % 3][in[5] % 3] += 50;
  SLOT(int) = trace(matrix, 3) * 1000 + trace(matrix + 1, 2);
  int fixed[5] = {10, 20, 30, 40, 50};
  uint zeros[100] = {0};
  zeros[pick % 100] = fixed[in[6] % 5];
  SLOT(uint4) = (uint4)(zeros[0], zeros[99], zeros[pick % 100], zeros[in[7] % 100]);
  int total = 0;
  for (int round = 0; round < 3; round++) {
    int fresh[3] = {1};
    fresh[round] += a;
    total = total * 3 + fresh[0] + fresh[1] + fresh[2];
  }
  SLOT(int2) = (int2)(total, ((int[]){a, 8, 9})[pick % 3]);

  char name[8] = "heddle";
  SLOT(int4) = (int4)(primes[pick % 8], grid[pick & 1][pick % 3], name[pick % 8], "abc"[pick & 3]);
  SLOT(float4) = corners[pick & 1];
  SLOT(ulong2) = (ulong2)(greeting[thread % sizeof greeting], lone >> (pick & 7));
}
