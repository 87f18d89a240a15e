// An index runs past an array into the next member of its struct.
// launch: --global 40 --local 8 cells=zeros:40
// expect: out-of-bounds
// threads: 8
typedef struct {
  int neighbours[4];
  int count;
} cell;
kernel void k(global cell *cells) {
  int i = get_global_id(0);
#ifdef FIXED
  int side = i % 4;
#else
  int side = i % 5;
#endif
  cells[i].neighbours[side] = i; // FAULT
}
