// An index that is long enough to reach the next argument, through a pointer chosen at run time.
// launch: --global 4 --local 4 first=zeros:4 second=zeros:4 which=0 far=70368744177664
// expect: out-of-bounds
// threads: 4
// says: 32 TiB or more past the start of first
kernel void k(global int *first, global int *second, int which, long far) {
#ifdef FIXED
  far = 0;
#endif
  global int *chosen = which ? second : first;
  chosen[far + get_global_id(0)] = 1; // FAULT
}
