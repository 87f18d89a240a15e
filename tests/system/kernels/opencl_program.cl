/* The kernels of opencl_program.c. The tests write the header, which defines FROM_HEADER. */
#include "constants.h"

kernel void add(global int *x, int amount) {
  int i = get_global_id(0);
  int before = x[i];
  x[i] = before + amount; /* @store */
}

kernel void scale(global int *x, int amount) {
  x[get_global_id(0)] *= amount;
}

kernel void shift(global int *x, int amount) {
  x[get_global_id(0) + amount] = amount; /* @shift */
}

kernel void spin(volatile global int *x, int amount) {
  while (x[0] == amount)
    ;
}

typedef struct {
  char tag;
  float gain;
  short pair[2];
} settings;

typedef union {
  float real;
  uint bits;
} either;

/* Every argument, build option and size leaves its mark in `out`, which `again` points to too. */
kernel void mix_all(long big, float3 vector, settings given, either choice, constant int *part,
                    global int *nothing, local int *shared, read_only image2d_t image,
                    sampler_t sampler, global int *out, global int *again) {
  int lane = get_local_id(1) * get_local_size(0) + get_local_id(0);
  int item = get_group_id(0) * 8 + lane;
  shared[lane] = part[item];
  barrier(CLK_LOCAL_MEM_FENCE);
  float4 pixel = read_imagef(image, sampler, (float2)(item * 0.25f + 0.125f, 1.75f));
  int marks[] = {big >> 32,      big,           as_int(vector.x),    as_int(vector.y),
                 as_int(vector.z), given.tag,   as_int(given.gain),  given.pair[0] * given.pair[1],
                 choice.bits,    nothing == 0,  shared[7 - lane],    round(pixel.y * 255),
                 2 * BIAS + FROM_HEADER,        get_global_id(0) * 100 + get_global_id(1)};
  for (int i = 0; i < 14; i++)
    out[item * 16 + i] = marks[i];
  again[item * 16 + 14] += 1000;
}
