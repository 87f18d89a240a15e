/* Chooses which thread of a group a CPU runs next, when it simulates warps. The compiler's lockstep.h
 * says where lanes yield.
 *
 * It takes one warp at a time. The lanes that are at the earliest point form a *set*, and each of
 * them runs until it yields. Then it looks for the next set, until no lane can run or the warp has
 * burnt its fuel. Points are numbered in the order of the source, so a loop's body comes before
 * what follows it, and lanes that have gone ahead wait for the rest. */

/* A yield saves and restores a thread, which takes about as long as so many trips round a loop. */
#define YIELD_FUEL 16
#define NOWHERE ULONG_MAX

struct lockstep {
  global uint *words;
  global uchar *frames;
  ulong first_frame;
  uint first, end; /* the warp */
  int fuel;        /* that it has left */
  uint item;       /* the next to look at, or the one that is running */
  ulong rank;      /* of the set */
  int given;       /* the fuel for each of its lanes */
};

/* Within kept functions, a point alone does not say how early a lane is. */
#if HAS_KEPT_FUNCTIONS
#define NOTE_RANK PRIVATE(ulong, WARP_WORD_AT) = context->rank + point_ranks[WORD_POINT(word)]
#else
#define NOTE_RANK
#endif

ulong rank_of(private const struct lockstep *lockstep, uint item) {
  global uchar *const frames = lockstep->frames;
  global uchar *const frame = FRAME_OF(lockstep->first_frame + item);
  const uint point = WORD_POINT(lockstep->words[item]);
  return HAS_KEPT_FUNCTIONS && point ? PRIVATE(ulong, WARP_WORD_AT) : point;
}

/* True if a lane had stepped aside. */
bool call_back(private struct lockstep *lockstep) {
  bool any = false;
  for (uint i = lockstep->first; (HAS_SPINS || HAS_SUB_GROUPS) && i < lockstep->end; i++) {
    any |= IS_ASIDE(lockstep->words[i]);
    lockstep->words[i] ^= IS_ASIDE(lockstep->words[i]) ? WORD_ASIDE : 0;
  }
  return any;
}

/* A lane that has stopped for the user holds those that are with it at once, and later ones at their
 * next join. */
bool choose_set(private struct lockstep *lockstep) {
  global uint *const words = lockstep->words;
  ulong earliest = NOWHERE, stop = NOWHERE;
  for (uint i = lockstep->first; i < lockstep->end; i++) {
    if (RUNNABLE(words[i]))
      earliest = min(earliest, rank_of(lockstep, i));
    else if (STATE_BIT(words[i]) & (STATE_BIT(WORD_STOPPED) | STATE_BIT(WORD_ARRIVED)))
      stop = min(stop, rank_of(lockstep, i));
  }
  for (uint i = lockstep->first; stop == earliest && stop != NOWHERE && i < lockstep->end; i++)
    if (RUNNABLE(words[i]) && rank_of(lockstep, i) == stop)
      words[i] |= WORD_HELD;
#if COUNTS_SETS /* for an instrument, in the frame of the warp's first lane */
  global uchar *const frames = lockstep->frames;
  global uchar *const frame = FRAME_OF(lockstep->first_frame + lockstep->first);
  PRIVATE(uint, SET_COUNT_AT)++;
#endif
  lockstep->item = lockstep->first;
  lockstep->rank = earliest;
  lockstep->given = lockstep->fuel / WARP_WIDTH + 1 - (stop < earliest ? HOLDING : 0);
  return earliest != NOWHERE || call_back(lockstep);
}

/* Leaves the thread in `item`. False when all warps have had their turn. */
bool choose_lane(private struct lockstep *lockstep, int thread_fuel) {
  for (;;) {
    for (; lockstep->item < lockstep->end; lockstep->item++)
      if (RUNNABLE(lockstep->words[lockstep->item]) &&
          rank_of(lockstep, lockstep->item) == lockstep->rank)
        return true;
    while (lockstep->fuel <= 0 || !choose_set(lockstep)) {
      call_back(lockstep);
      if (lockstep->end == GROUP_SIZE)
        return false;
      lockstep->first = lockstep->end;
      lockstep->end = min(lockstep->end + WARP_WIDTH, (uint)GROUP_SIZE);
      lockstep->fuel = thread_fuel * WARP_WIDTH;
    }
  }
}
