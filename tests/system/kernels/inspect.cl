/* Kernels for the inspection tests, which find lines by the names in the comments. */
typedef struct {
  int id;
  float weight;
} tag;

float twice(float value) {
  float doubled = value * 2; /* @helper */
  return doubled;            /* @return */
}

/* Groups of 64. A `shift` above zero takes the last threads out of bounds. */
kernel void tile(global const float *x, global float *y, int shift) {
  local float shared[64];
  int i = get_global_id(0); /* @entry */
  int l = get_local_id(0);  /* @second */
  float4 v = (float4)(i, 1, 2, 3);
  tag t = {i, 0.5f};
  int squares[3] = {l, l * l, -l};
  ulong big = (1UL << 60) + i;
  /* @blank */
  float mine = twice(x[i]); /* @call */
  if (l % 2) {              /* @branch */
    int half_of = l / 2;    /* @odd */
    mine += half_of;        /* @add */
  }
  shared[l] = mine;              /* @store */
  barrier(CLK_LOCAL_MEM_FENCE);  /* @barrier */
  y[i + shift] = shared[63 - l]; /* @write */
}

/* Groups of 5x3, which fill no whole vector. */
kernel void plane(global int *out) {
  int cell = get_global_id(1) * get_global_size(0) + get_global_id(0);
  if (cell == 0)
    printf("before\n");
  out[cell] = cell; /* @plane */
  if (cell == 0)
    printf("after\n"); /* @after */
}

/* Odd threads wait for the gate to open. */
kernel void gated(global volatile int *gate, global int *out) {
  int i = get_global_id(0);
  if (i == 0)
    printf("started\n");
  while (i % 2 && !gate[0]) {} /* @loop */
  out[i] = i + gate[0] * (i % 2);
}
