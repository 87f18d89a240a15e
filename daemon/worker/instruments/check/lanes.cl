/* Tells whether lockstep has ordered two accesses by lanes of one warp. It has, unless they are
 * writes of one statement, or lie on the two sides of a fork at which the lanes have parted and
 * not yet met again. The compiler's check/forks.c explains forks.
 *
 * A cell has no room for that, so each lane keeps a lane log in its frame, which the others read.
 * It says which sides the lane is in, and has a ring of its latest accesses there. A lane that
 * has been through a side is still in it while it waits at the join. So the log never holds a
 * pair that lockstep has ordered, and a race that has dropped out of the ring is taken for
 * lockstep. check_buffer.h has the layout. */
#if LANES

#define LANE_LOG(frame, index)                                                                     \
  (*(global any_ulong *)IN_FRAME_AT(frame, LANE_LOG_AT + sizeof(ulong) * (index)))
#define RING_ENTRY(frame, count) LANE_LOG(frame, LANE_LOG_RING + (uint)(count) % LANE_RING_LENGTH)
#define WARP_START(item) ((item) / WARP_WIDTH * WARP_WIDTH)
#define WARP_END(item) min(WARP_START(item) + WARP_WIDTH, (uint)GROUP_SIZE)

/* A set of sides has the first sides of the forks in its low half, and the second in its high. */
#define OPPOSITE(sides) rotate((ulong)(sides), 32UL)
#define SLOTS_OF(sides) ((uint)((sides) | (sides) >> 32))

/* An entry of the ring is like a witness, with a cell in place of the thread, and the action as its
 * tag. */
ulong ring_entry(ulong number, bool is_local, ulong mine) {
  return NOW_OF(mine) << WITNESS_TAG_SHIFT |
         (ulong)RACE_SITE_OF(mine, is_local) << WITNESS_RACE_SITE_SHIFT |
         (uint)(2 * number + is_local);
}

/* Gives a lane's access to the cell of `entry`, with one of the `actions`, as a witness, or 0. It
 * looks at those from the count `since` on. */
ulong find_in_ring(global uchar *frame, uint thread, ulong since, ulong entry, ulong actions) {
  const ulong count = LANE_LOG(frame, LANE_LOG_COUNT);
  for (uint age = 1; age <= min(count - since, (ulong)LANE_RING_LENGTH); age++) {
    const ulong theirs = RING_ENTRY(frame, count - age);
    if ((uint)theirs == (uint)entry && theirs >> WITNESS_TAG_SHIFT & actions &&
        WITNESS_RACE_SITE(theirs) < RACE_SITES)
      return witness_of(thread, WITNESS_RACE_SITE(theirs));
  }
  return 0;
}

/* A simulated warp runs a statement's write for one lane after another, all in one set: see the
 * engine's lockstep.cl. */
#define SET_OF(frame, item)                                                                        \
  (*(global any_uint *)IN_FRAME_AT(frame_of_item(frame, item, WARP_START(item)), SET_COUNT_AT))

/* This comes before the access changes its cell, so that of two that race one finds the other. */
void log_access(global uchar *frame, uint item, ulong entry, bool is_forked) {
  const bool is_in_set = COUNTS_SETS && entry >> WITNESS_TAG_SHIFT == ACTION_WRITE;
  if (!is_in_set && !(FORK_SLOTS && is_forked))
    return;
  const ulong count = LANE_LOG(frame, LANE_LOG_COUNT);
  if (is_in_set && LANE_LOG(frame, LANE_LOG_SET) != SET_OF(frame, item)) {
    LANE_LOG(frame, LANE_LOG_SET) = SET_OF(frame, item);
    LANE_LOG(frame, LANE_LOG_SET_SINCE) = count;
  }
  RING_ENTRY(frame, count) = entry;
  LANE_LOG(frame, LANE_LOG_COUNT) = count + 1;
}

/* Whether the last write to a cell, which was by `lane`, is of the statement that this lane is at.
 * The lanes of a hardware warp all read a cell before any changes it, so they need no log:
 * `has_changed` says whether it has since. */
bool is_simultaneous(global uchar *frame, uint item, uint lane, ulong entry, bool has_changed) {
  if (!COUNTS_SETS)
    return has_changed;
  global uchar *const theirs = frame_of_item(frame, item, lane);
  return lane != item && LANE_LOG(theirs, LANE_LOG_SET) == SET_OF(frame, item) &&
         find_in_ring(theirs, 0, LANE_LOG(theirs, LANE_LOG_SET_SINCE), entry, ACTION_WRITE);
}

/* Gives an access to the same cell on the opposite side of a fork, as a witness, or 0. Frames are
 * not cleared, so the log of a lane that has not started is some other thread's. */
ulong find_opposite(global const ulong *check_buffer, global uchar *frame, uint first, uint item,
                    ulong entry, ulong actions) {
  if (!FORK_SLOTS || !LANE_LOG(frame, LANE_LOG_PARTED))
    return 0;
  const ulong opposite = OPPOSITE(LANE_LOG(frame, LANE_LOG_SIDES));
  for (uint lane = WARP_START(item); lane < WARP_END(item); lane++) {
    global uchar *const theirs = frame_of_item(frame, item, lane);
    if (LANE_LOG(theirs, LANE_LOG_OWNER) != (check_buffer[CHECK_BUFFER_SALT] ^ (first + lane)))
      continue;
    const ulong apart = LANE_LOG(theirs, LANE_LOG_SIDES) & opposite;
    for (uint slots = SLOTS_OF(apart); slots; slots &= slots - 1) {
      const ulong since = LANE_LOG(theirs, LANE_LOG_SINCE + 31 - clz(slots & -slots));
      const ulong witness = find_in_ring(theirs, first + lane, since, entry, actions);
      if (witness)
        return witness;
    }
  }
  return 0;
}

/* Most forks take a whole warp one way. So the later of two lanes that part marks them both, and
 * the accesses of the rest need no search. */
COLD void enter_sides(global uchar *frame, uint item, ulong entered) {
  const ulong before = LANE_LOG(frame, LANE_LOG_SIDES);
  entered &= ~before;
  if (!before)
    LANE_LOG(frame, LANE_LOG_PARTED) = false;
  for (uint slots = SLOTS_OF(entered); slots; slots &= slots - 1)
    LANE_LOG(frame, LANE_LOG_SINCE + 31 - clz(slots & -slots)) = LANE_LOG(frame, LANE_LOG_COUNT);
  LANE_LOG(frame, LANE_LOG_SIDES) = before | entered;
#pragma unroll 1
  for (uint lane = WARP_START(item); entered && lane < WARP_END(item); lane++) {
    global uchar *const theirs = frame_of_item(frame, item, lane);
    if (LANE_LOG(theirs, LANE_LOG_SIDES) & OPPOSITE(entered))
      LANE_LOG(frame, LANE_LOG_PARTED) = LANE_LOG(theirs, LANE_LOG_PARTED) = true;
  }
}

#define BEGIN_FORKS                                                                                \
  LANE_LOG(frame, LANE_LOG_SIDES) = 0;                                                             \
  LANE_LOG(frame, LANE_LOG_OWNER) = check_buffer[CHECK_BUFFER_SALT] ^ THREAD_ID
#define ENTER_SIDES(sides) enter_sides(frame, item, sides)
#define LEAVE_SIDES(sides) LANE_LOG(frame, LANE_LOG_SIDES) &= ~(sides)

#else
#define BEGIN_FORKS
#define ENTER_SIDES(sides)
#define LEAVE_SIDES(sides)
#endif
