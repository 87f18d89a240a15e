kernel void stir(global uint *words, uint salt, uint steps) {
  size_t i = get_global_id(0);
  uint word = words[i];
  for (uint step = 0; step < steps; step++)
    word = word * 1664525 + ((salt + VARIANT) ^ step);
#ifdef SABOTAGED
  word ^= i == 5 && salt % 64 == 0;
#endif
  words[i] = word;
}
