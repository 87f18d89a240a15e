// Whole structs are copied from neighbours that are being overwritten.
// launch: --global 32 --local 32 out=zeros:32
// expect: race
// says: entries
typedef struct {
  float key;
  int index;
} entry;
kernel void k(global int *out) {
  local entry entries[32];
  int i = get_local_id(0);
  entries[i] = (entry){31 - i, i};
  barrier(CLK_LOCAL_MEM_FENCE);
  entry other = entries[i ^ 1]; // FAULT
#ifdef FIXED
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  entries[i] = other; // FAULT
  out[i] = entries[i].index;
}
