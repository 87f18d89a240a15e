/* Pointers in every address space. No result depends on an address itself.
 * Launch: --global 18 --local 6 left=iota:144 right=random:144 table=random:16 absent=null
 *         'scratch=local:4*$local' */
#include "slots.h"

constant uint squares[] = {0, 1, 4, 9, 16, 25, 36, 49};
constant uint cubes[] = {0, 1, 8, 27, 64, 125, 216, 343};
constant uint *constant powers[] = {squares, cubes + 2, &squares[4]};

typedef struct {
  global uint *far;
  local uint *near;
  constant uint *fixed;
  uint *own;
} places;

typedef struct node {
  uint value;
  struct node *next;
} node;

uint gather(places at, int i) {
  return at.far[i] + 3 * at.near[i] + 5 * at.fixed[i] + 7 * at.own[i];
}

global uint *larger(global uint *a, global uint *b) {
  return *a > *b ? a : b;
}

void exchange(global uint **a, global uint **b) {
  global uint *held = *a;
  *a = *b;
  *b = held;
}

kernel void pointers(global const uint *restrict in, global slot *out, global uint *left,
                     global uint *right, constant uint *table, global uint *absent,
                     local uint *scratch) {
  BEGIN;
  local uint shared[6][4];
  uint pick = in[0];
  uint first[4] = {in[1], in[2], in[3], in[4]}, second[4] = {5, 6, 7, 8};
  left += 8 * thread;
  right = &right[8 * thread];
  scratch += 4 * get_local_id(0);
  local uint *row = shared[get_local_id(0)];
  for (int i = 0; i < 4; i++)
    row[i] = ~(scratch[i] = in[5 + i]);

  global uint *far = pick & 1 ? left : right;
  local uint *near = pick & 2 ? scratch : row;
  constant uint *fixed = pick & 4 ? table : squares;
  uint *own = pick & 8 ? first : second;
  far[1] += 100, near[1] += 200, own[1] += 300;
  SLOT(uint8) = (uint8)(left[1], right[1], scratch[1], row[1], first[1], second[1], fixed[1],
                        1[own]);
  SLOT(uint) = powers[pick % 3][pick >> 30];

  places both[2] = {{far, near, fixed, own}, {right + 4, row, cubes, second}};
  places chosen = both[in[9] & 1];
  chosen.far++;
  SLOT(uint2) = (uint2)(gather(chosen, 2), gather(both[0], 3));
  global uint *choices[3] = {left + 2, right + 3, larger(left + 5, left + 6)};
  exchange(&choices[pick % 3], choices);
  *choices[0] = 4242;
  global uint **indirect = choices + 1, ***twice = &indirect;
  SLOT(uint2) = (uint2)(**indirect, *(*twice)[1]);

  node nodes[4];
  node *head = 0;
  for (uint i = 0; i < 4; i++) {
    node *added = &nodes[(i + pick) % 4];
    *added = (node){first[i], head};
    head = added;
  }
  uint walked = 0;
  for (const node *at = head; at; at = at->next)
    walked = walked * 31 + at->value;
  SLOT(uint) = walked;

  SLOT(int4) = (int4)(far == left, near != row, fixed == squares, own == first);
  SLOT(int4) = (int4)(far + (pick >> 29) < far + 4, near + 1 >= near, &own[3] > own,
                      fixed + 1 <= fixed);
  SLOT(int4) = (int4)(!absent, absent == 0, far != 0, (pick & 16 ? absent : far) ? 1 : 2);
  SLOT(long4) = (long4)(far - (far + pick % 8), &near[3] - near, head - nodes, powers[1] - cubes);
  uint backward = 0;
  for (global uint *end = left + 8; end != left;)
    backward = backward * 3 + *--end;
  SLOT(uint2) = (uint2)(backward, (right + 8)[-1 - (int)(pick % 8)]);
  uint *from_one = first - 1;
  SLOT(ulong2) = (ulong2)(from_one[1 + pick % 4], (size_t)&((node *)0)->next);

  uintptr_t address = (uintptr_t)far;
  SLOT(uint) = *(global uint *)(address + 4 * (pick % 8));
  SLOT(uint) = *(local uint *)((size_t)near + 8) + *(constant uint *)((size_t)fixed + 12);
  *(uint *)((intptr_t)(own + 3) - 4) = 99;
  SLOT(uint4) = (uint4)(first[2], second[2], address % 16, (size_t)(far + 3) - address);
  SLOT(uint) = *(global uint *)(((uintptr_t)far + 17) & ~(uintptr_t)15);
  union {
    global uint *pointer;
    ulong bits;
  } punned = {far};
  punned.bits += 8;
  SLOT(uint) = *punned.pointer;

  /* A pointer that one thread leaves in local memory means the same to another. */
  global const uint *local posted[6];
  posted[get_local_id(0)] = in + pick % WORDS;
  barrier(CLK_LOCAL_MEM_FENCE);
  SLOT(uint) = *posted[(get_local_id(0) + 1) % 6];

  global void *untyped = far;
  ((global uchar *)untyped)[pick % 32] = 0x5a;
  ((uchar *)own)[pick % 16] = 0xa5;
  SLOT(uint8) = *(global uint8 *)untyped;
  SLOT(uint4) = (uint4)(own[0], own[3], ((local uchar *)near)[5], ((constant uchar *)fixed)[8]);
  uint counter = pick, *to_counter = &counter;
  volatile uint *watched = to_counter;
  *watched += 1;
  SLOT(uint) = counter + *to_counter;
}
