__attribute__((noinline)) void helper(global int *x) {
  *x = 1;
  __asm__ volatile("");
}
kernel void assembled(global int *x) {
  helper(x);
}
