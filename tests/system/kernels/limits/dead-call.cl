int nowhere(int n);
kernel void dead(global int *x) {
  int unused = 0;
  if (unused)
    *x = nowhere(*x);
}
