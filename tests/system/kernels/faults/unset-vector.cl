// A vector that no case has set is copied out.
// launch: --global 30 --local 10 out=zeros:30
// expect: uninitialized
// threads: 10
// says: colour
kernel void k(global uchar4 *out) {
  uchar4 colour;
  switch (get_global_id(0) % 3) {
  case 0: colour = (uchar4)(255, 0, 0, 255); break;
  case 1: colour = (uchar4)(0, 255, 0, 255); break;
#ifdef FIXED
  default: colour = 0;
#endif
  }
  out[get_global_id(0)] = colour; // FAULT
}
