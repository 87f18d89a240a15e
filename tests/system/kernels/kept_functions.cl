/* For test_kept_functions.py, which finds lines by the names in the comments. BALLAST makes `inner`
 * and `outer` so big that they stay functions, while `middle` is inlined. */
#define FOUR(text) text text text text
#define FIVE(text) text text text text text
#define BALLAST                                                                                    \
  for (uint unused = 0; unused < 1;) {                                                             \
    FOUR(FOUR(FIVE(FIVE(unused = unused * 3 + 1;))))                                               \
  }

typedef struct {
  uint base, scale;
} terms;

uint inner(global const uint *table, uint index, terms by) {
  uint found = table[index];          /* @read */
  found = found * by.scale + by.base; /* @scale */
  BALLAST
  return found; /* @found */
}

uint middle(global const uint *table, uint index) {
  terms by = {index, 2};              /* @terms */
  return inner(table, index, by) + 1; /* @middle */
}

uint outer(global const uint *table, local uint *board, uint index) {
  uint first = middle(table, index);                       /* @first */
  board[get_local_id(0)] = first;                          /* @post */
  barrier(CLK_LOCAL_MEM_FENCE);                            /* @barrier */
  uint second = middle(table, board[get_local_id(0) ^ 1] % 16); /* @second */
  barrier(CLK_LOCAL_MEM_FENCE);
  BALLAST
  return first + second;
}

/* Groups of 64. A `shift` above zero takes the last threads out of bounds. */
kernel void calls(global const uint *table, global uint *out, uint shift) {
  local uint board[64];
  uint i = get_global_id(0);
  uint early = outer(table, board, i);        /* @early */
  uint late = outer(table, board, i + shift); /* @late */
  out[i] = early + 1000 * late;               /* @out */
}
