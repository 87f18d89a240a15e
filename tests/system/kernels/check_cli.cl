/* The kernels of test_check_cli.py, which finds lines by their marks. */
void put(global int *out, int i) {
  out[i] = i; /* @stray */
}

kernel void fill(global int *out) {
  put(out, get_global_id(0)); /* @call */
}

kernel void pass_round(global int *out) {
  local int ring[8];
  int i = get_local_id(0);
  ring[i] = i;                /* @ring-write */
  out[i] = ring[(i + 1) % 8]; /* @ring-read */
}

kernel void flag(global int *out) {
  out[0] = 1;
}

kernel void root(global float *x) {
  x[get_global_id(0)] = sqrt(x[get_global_id(0)] - 2);
}

kernel void allowed(global int *out) {
  int i = get_global_id(0); // heddle: allow(race)
  out[i] = i;               // heddle: allow(out-of-bounds)
}

kernel void stray_then_spin(volatile global int *out) {
  out[9] = 1;
  while (out[0] == 0)
    ;
}

kernel void tails(global const int *in, global int *out, local int *one) {
  one[1] = 100;
  vstore4(vload4(0, in) + one[1], 0, out);
}
