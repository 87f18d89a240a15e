/* As little work as can be checked afterwards. */
kernel void tick(global uint *x) {
  x[get_global_id(0)]++;
}

/* Takes time in proportion to `rounds`, and hardly touches memory. */
kernel void churn(global uint *x, uint rounds) {
  uint value = x[get_global_id(0)] + get_global_id(0);
  for (uint i = 0; i < rounds; i++)
    value = (value ^ value >> 15) * 2654435761u + i;
  x[get_global_id(0)] = value;
}

/* The same, with an input that it only reads. */
kernel void stir(global uint *output, global const uint *input, uint rounds) {
  uint value = input[get_global_id(0)] + get_global_id(0);
  for (uint i = 0; i < rounds; i++)
    value = (value ^ value >> 15) * 2654435761u + i;
  output[get_global_id(0)] = value;
}
