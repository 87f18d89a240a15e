/* printf. Each line starts with its thread's number, since threads print in any order.
 * Launch: --global 6 --local 3 */
#include "slots.h"

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

void report(int id, int round) {
  printf("%d round %d\n", id, round);
}

kernel void printing(global const uint *in, global slot *out) {
  BEGIN;
  int id = thread, a = SMALL(0);
  float f = a / 8.0f;
  printf("%d 100%% \"quoted\" \\ \t tab ??" "/ caf\303\251\n", id);
  printf("%d %i %u %x %X %o %c\n", id, a, in[1], in[1], in[2], in[3], 'a' + id);
  printf("%d [%5d] [%-5d] [%+d] [%05d] [%#x] [%.3d]\n", id, a, a, a, a, in[1], a);
  printf("%d %hhd %hu %ld %lu %lx\n", id, (char)in[1], (ushort)in[2], a * 10000000000L,
         (ulong)in[3] << 31, (ulong)in[4] * in[5]);
  printf("%d %f %.2f %e %g %8.3f %f\n", id, f, f, f, f, (double)f / 4, INFINITY);
  printf("%d %s [%8s] [%-8s] [%.2s]\n", id, "text", "right", "left", "cut");
  printf("%d %v2hld %v4hlx\n", id, (int2)(a, -a), vload4(0, in));
  printf("%d %.1v4hlf %v2lf\n", id, (float4)(f, 1, 2, -f), (double2)(f, 0.5));
  printf("%d %v16hhu %v8hd %v2lu\n", id, as_uchar16(vload4(1, in)), as_short8(vload4(2, in)),
         as_ulong2(vload4(3, in)));
  printf("%d %v3hld\n", id, (int3)(a, id, 3));
  for (int round = 0; round < id % 3; round++)
    report(id, round);
  SLOT(int) = printf("%d done\n", id) >= 0;
}
