int triangle(int n) {
  return n > 0 ? n + triangle(n - 1) : 0;
}
kernel void recursive(global int *x) {
  *x = triangle(*x);
}
