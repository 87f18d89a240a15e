/* Among the other branches of its kernel, unrolled_sum() must give what it gives alone. */
#define ROUNDS 3
#include "../language/control.cl"

kernel void probe(global uint *out) {
  size_t id = get_global_id(0);
  global uint *in = out + WORDS;
  global slot *slots = (global slot *)(out + 32 * WORDS);
  for (uint i = 0; i < WORDS; i++)
    in[id * WORDS + i] = (id * WORDS + i + 1) * 2654435761U;
  control(in, slots, -100, 65000);
  uint expected = unrolled_sum(in + id * WORDS, 1 + id);
  for (uint line = 0; line < LINES; line++)
    out[id] |= *(global uint *)(slots + id * LINES + line) == expected;
}
