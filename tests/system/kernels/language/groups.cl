/* Barriers in helpers, loops and branches, fences, and asynchronous copies.
 * Launch: --global 105 --local 35 board=zeros:105 copied=zeros:420 'points=local:$local'
 *         'bytes=local:3*$local+1' */
#include "slots.h"

#define SIZE 35

typedef struct {
  char mark;
  long total;
} ledger;

uint from_neighbour(local uint *cells, uint value, uint distance) {
  size_t item = get_local_id(0);
  cells[item] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = cells[(item + distance) % SIZE];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

bool any_in_group(local uint *flag, bool mine) {
  if (get_local_id(0) == 0)
    *flag = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (mine)
    atomic_or(flag, 1u);
  barrier(CLK_LOCAL_MEM_FENCE);
  bool result = *flag;
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}

event_t fetch(local uint *to, global const uint *from, size_t count) {
  return async_work_group_copy(to, from, count, 0);
}

__attribute__((reqd_work_group_size(SIZE, 1, 1)))
kernel void groups(global const uint *in, global slot *out, global uint *board, global uint *copied,
                   local uint4 *points, local uchar *bytes) {
  local uint cells[SIZE], staged[2 * SIZE], flag;
  local ledger book;
  size_t item = get_local_id(0), group = get_group_id(0);
  global const uint *words = in + group * SIZE * WORDS;
  BEGIN;
  uint value = in[0];
  uint kept[3] = {in[1], in[2], in[3]};

  /* Half of this sum is computed before the barriers, and needed after them. */
  SLOT(uint) = value * 3 + from_neighbour(cells, from_neighbour(cells, value, 1) ^ value, 5);
  for (uint round = 0; round < 2 + group; round++) {
    for (uint distance = 1; distance < 4; distance *= 2)
      kept[(round + item) % 3] += from_neighbour(cells, kept[round % 3], distance);
    for (uint i = 0; i < item % 3; i++)
      value = value * 7 + round;
  }
  SLOT(uint4) = (uint4)(kept[0], kept[1], kept[2], value);

  uint remaining = in[4] % 20, rounds = 0;
  while (any_in_group(&flag, remaining > 0)) {
    remaining /= 3;
    rounds++;
  }
  SLOT(uint) = rounds;

  if (group % 2) {
    if (item == 3)
      book = (ledger){'a', value};
    barrier(CLK_LOCAL_MEM_FENCE);
  } else {
    if (item == SIZE - 1)
      book.mark = 'b', book.total = -(long)value;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  ledger read = book;
  SLOT(long2) = (long2)(read.mark, read.total);

  board[thread] = value;
  write_mem_fence(CLK_GLOBAL_MEM_FENCE);
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  barrier(CLK_GLOBAL_MEM_FENCE);
  read_mem_fence(CLK_GLOBAL_MEM_FENCE);
  SLOT(uint) = board[group * SIZE + SIZE - 1 - item];

  prefetch(words, 64);
  event_t events[2];
  events[0] = fetch(staged, words + 1, 2 * SIZE - 3);
  events[0] = async_work_group_strided_copy(staged + 2 * SIZE - 3, words, 3, WORDS, events[0]);
  events[1] = async_work_group_copy(points, (global const uint4 *)words, SIZE, 0);
  events[1] = async_work_group_copy(bytes, (global const uchar *)words + 3, 3 * SIZE + 1,
                                    events[1]);
  wait_group_events(2, events);
  SLOT(uint2) = vload2(SIZE - 1 - item, staged);
  SLOT(uint4) = points[(item + 9) % SIZE];
  SLOT(uchar3) = vload3(item, bytes + 1);

  cells[item] = value + item;
  barrier(CLK_LOCAL_MEM_FENCE);
  copied += group * 4 * SIZE;
  event_t stored = async_work_group_copy(copied, cells, SIZE, 0);
  stored = async_work_group_strided_copy(copied + SIZE, cells + 2, SIZE - 2, 3, stored);
  wait_group_events(1, &stored);
  if (group == 1)
    return;
  barrier(CLK_LOCAL_MEM_FENCE);
  SLOT(uint) = from_neighbour(cells, value, 2);
}
