// A table in constant memory is indexed by months that count from one.
// launch: --global 48 --local 16 out=zeros:48
// expect: out-of-bounds
// threads: 4
// says: days
constant uchar days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
constant uchar holidays[12] = {1, 0, 0, 2, 2, 0, 0, 1, 0, 0, 0, 2};
kernel void k(global int *out) {
  int month = get_global_id(0) % 12 + 1;
  int off = holidays[month - 1];
#ifdef FIXED
  month -= 1;
#endif
  out[get_global_id(0)] = days[month] - off; // FAULT
}
