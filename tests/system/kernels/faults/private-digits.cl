// A helper is handed a private array that is too short for numbers of three digits.
// launch: --global 128 --local 32 in=iota:128 out=zeros:128
// expect: out-of-bounds
// threads: 28
// says: digits
int spell(uint number, char *text) {
  int length = 0;
  do
    text[length++] = '0' + number % 10; // FAULT
  while (number /= 10);
  return length;
}
kernel void k(global const uint *in, global int *out) {
#ifdef FIXED
  char digits[3];
#else
  char digits[2];
#endif
  int length = spell(in[get_global_id(0)], digits);
  out[get_global_id(0)] = length + digits[0];
}
