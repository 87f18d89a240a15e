/* Each "expect" line gives a kernel, then for each argument what it may do through it (r, w, and
 * the write unit; "-" for nothing), then its traits. */
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define I get_global_id(0)
typedef global float *floats;
typedef global int *ints;

// expect add: r r w4 - - |
kernel void add(floats a, constant float *b, floats c, floats unused, int n) {
  if (I < n)
    c[I] = sqrt(a[I]) * b[I] + 1;
}

// expect calls_kernel: w4 r r |
kernel void calls_kernel(floats c, floats a, constant float *b) {
  add(a, b, c, 0, 4);
}

floats at(floats p, size_t i) {
  return p + i;
}

// expect one_helper_for_both: r w4 |
kernel void one_helper_for_both(floats a, floats b) {
  *at(b, I) = *at(a, I);
}

// expect const_cast_away: w1 |
kernel void const_cast_away(const global int *a) {
  ((global char *)a)[I] = 1;
}

// expect selected: w4 w4 r |
kernel void selected(ints a, ints b, ints c) {
  *(c[I] ? a : b) = 1;
}

// expect swapped: rw4 rw4 - | LOOPS
kernel void swapped(ints a, ints b, ints c) {
  for (int i = 0; i < 9; i++) {
    b[I] = a[I];
    ints held = a;
    a = b;
    b = held;
  }
}

void redirect(ints *p, ints target) {
  *p = target;
}

// expect pointer_to_pointer: - w4 |
kernel void pointer_to_pointer(ints a, ints b) {
  ints p = a;
  redirect(&p, b);
  *p = 1;
}

// expect pointer_array: w4 w4 r |
kernel void pointer_array(ints a, ints b, ints c) {
  ints rows[2] = {a, b};
  rows[c[0]][I] = 1;
}

struct view {
  ints data;
  int stride;
};

void put(struct view view) {
  view.data[view.stride * I] = 1;
}

// expect pointer_in_struct: w4 r |
kernel void pointer_in_struct(ints a, ints b) {
  put((struct view){a, *b});
}

// expect from_integer: w1 w1 - - |
kernel void from_integer(ints a, ints b, constant int *c, ulong address) {
  *(ints)address = 1;
}

// expect from_null: w1 - |
kernel void from_null(ints a, ulong address) {
  ((global char *)0)[address] = 1;
}

// expect laundered: w1 rw1 |
kernel void laundered(ints a, ints b) {
  union {
    ulong numbers[2];
    ints pointers[2];
  } both;
  both.numbers[b[0]] = (ulong)a;
  *both.pointers[b[1]] = 1;
}

// expect by_distance: w4 w4 - |
kernel void by_distance(ints a, ints b, ints c) {
  a[b - a] = 1;
}

struct node {
  global struct node *next;
  int value;
};

// expect linked: rw1 w1 |
kernel void linked(global struct node *nodes, ints other) {
  nodes[I].next->value = 1;
}

// expect units: w1 w2 w8 w8 w4 w1 |
kernel void units(global char *a, global short *b, global double *c, global float4 *d,
                  global uchar4 *e, global char *misaligned) {
  a[I] = b[I] = c[I] = 1;
  d[I] = 1;
  e[I] = (uchar4)(I, 2, 3, 4);
  *(ints)(misaligned + 1) = 1;
}

// expect lanes: rw1 rw2 rw4 |
kernel void lanes(global uchar4 *a, global short8 *b, global float3 *c) {
  a[I].y = 1;
  b[I].s23 = 1;
  c[I].z = 1;
}

struct __attribute__((packed)) odd {
  char tag;
  int value;
};
struct big {
  int values[33];
};

// expect structs: w1 w4 r w4 |
kernel void structs(global struct odd *a, global struct big *b, global struct big *c,
                    global struct big *d) {
  a[I].value = 1;
  b[I] = c[I];
  __builtin_memset(d + I, 0, sizeof *d);
}

// expect vector_io: r w4 r w2 w1 |
kernel void vector_io(floats a, floats b, global half *c, global half *d, global uchar *e) {
  vstore4(vload4(I, a), I, b);
  vstore_half2_rte(vload_half2(I, c), I, d);
  vstore3((uchar3)1, I, e);
}

// expect out_pointers: w4 w4 w4 w8 w4 w4 - |
kernel void out_pointers(floats a, global float2 *b, ints c, global double *d, ints e, ints f,
                         ints g) {
  fract(1.5f, a);
  sincos((float2)1, b);
  frexp(1.5f, c);
  modf(1.5, d);
  remquo(1.5f, 1.0f, e);
  lgamma_r(1.5f, f);
  prefetch(g, 4);
}

// expect common_built_ins: rw8 |
kernel void common_built_ins(global float4 *a) {
  float4 v = select(a[I], native_exp(a[I]), isnan(a[I]));
  int4 n = clamp(mad24(convert_int4_sat_rte(v), 2, 1), 0, 9) + popcount(as_int4(v));
  v = shuffle(normalize(cross(v, v)), abs(n)) + mix(v, pow(v, v), 0.5f) + nan(1u) + any(n);
  a[I] = fma(v, half_sqrt(v), dot(v, v)) + get_work_dim() + rotate(n.x, 1) + upsample(n.x, 1u);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
}

// expect async: r w4 rw4 | BARRIER LOCAL_ID
kernel void async(floats a, floats b, local float *tile) {
  event_t copied = async_work_group_copy(tile, a, 8, 0);
  wait_group_events(1, &copied);
  copied = async_work_group_strided_copy(b, tile, 8, 2, 0);
  wait_group_events(1, &copied);
}

inline void count(volatile global int *p) {
  atomic_inc(p);
}

// expect inline_atomic: rw4 rw8 | GLOBAL_ATOMICS
kernel void inline_atomic(ints a, global long *b) {
  count(a);
  atom_add(b, 1L);
}

// expect clang_atomic: rw4 | GLOBAL_ATOMICS
kernel void clang_atomic(ints a) {
  __sync_fetch_and_add(a, 1);
}

// expect local_atomic: w4 | BARRIER LOCAL_ID LOOPS
kernel void local_atomic(ints a) {
  local int total;
  while (atomic_inc(&total) < 9)
    ;
  barrier(CLK_LOCAL_MEM_FENCE);
  a[I] = total;
}

// expect histogram: r rw4 - | GLOBAL_ATOMICS LOOPS
kernel void histogram(ints a, ints bins, int n) {
  for (int i = 0; i < n; i++)
    count(bins + a[i]);
}

// expect atomic_between_loops: rw4 | GLOBAL_ATOMICS LOOPS
kernel void atomic_between_loops(ints a) {
  for (int i = 0; i < 9; i++)
    a[i]++;
  int n = atomic_inc(a);
  for (int i = 0; i < n; i++)
    a[i]++;
}

bool try_lock(ints lock) {
  return atomic_cmpxchg(lock, 0, 1) == 0;
}

// expect spin_lock: rw4 | GLOBAL_ATOMICS MAY_WAIT LOOPS
kernel void spin_lock(ints lock) {
  while (!try_lock(lock))
    ;
}

// expect spin_by_goto: r | GLOBAL_VOLATILE MAY_WAIT LOOPS
kernel void spin_by_goto(ints flag) {
  if (I)
    goto inside;
again:
  mem_fence(CLK_GLOBAL_MEM_FENCE);
inside:
  if (!*(volatile global int *)flag)
    goto again;
}

// expect volatile_once: rw4 | GLOBAL_VOLATILE
kernel void volatile_once(volatile global int *a) {
  do
    a[I]++;
  while (0);
}

// expect group: w4 | GROUP_ID
kernel void group(ints a) {
  a[I] = get_group_id(0);
}

// expect grid: w4 | GRID_SIZE GLOBAL_SIZE
kernel void grid(ints a) {
  a[I] = get_num_groups(0) + get_global_size(0) + get_global_offset(0);
}

// expect group_count: w4 | GRID_SIZE
kernel void group_count(ints a) {
  a[I] = get_num_groups(0);
}

// expect local_size: w4 | LOCAL_ID
kernel void local_size(ints a) {
  a[I] = get_local_size(0);
}

// expect prints: r | PRINTF
kernel void prints(ints a) {
  printf("%d %s\n", *a, "x");
}

// expect images: r w1 - - | WRITES_IMAGE
kernel void images(read_only image2d_t in, write_only image2d_t out, sampler_t given, ints a) {
  const sampler_t fixed = CLK_FILTER_NEAREST;
  int2 xy = get_image_dim(in) - 1;
  write_imagef(out, xy, read_imagef(in, given, xy) + read_imagef(in, fixed, xy));
}

// expect assembly: rw1 r - | UNTRACED
kernel void assembly(ints a, constant int *b, int n) {
  __asm__ volatile("nop");
}

int elsewhere(void);
__attribute__((overloadable)) int overloaded_elsewhere(int x);

// expect external: rw1 | UNTRACED
kernel void external(ints a) {
  elsewhere();
}

// expect external_overload: rw1 | UNTRACED
kernel void external_overload(ints a) {
  overloaded_elsewhere(1);
}
