/* Finds races and reads of unset bytes in local and global memory, with shadow cells.
 *
 * Each object is cut into pieces of its granularity, which is 1, 2, 4 or 8 bytes, and each piece
 * has a 64-bit cell that sums up the accesses to it. A thread's epoch is the number of barriers
 * that it has passed. Two accesses are ordered if one thread made both, or if they are in one group
 * and in different epochs. Two that are not ordered race, unless both read, both are atomic, or
 * both write the same value.
 *
 * Each access moves its cell from one state to the next in a single compare-and-swap. So accesses
 * have an order whatever the device does, and of two that race the later sees the earlier. A state
 * has:
 *
 *   SET      its bytes have a value
 *   thread, race site, epoch
 *            one access, which is a write if that epoch has had one
 *   NOW      the actions of that thread's group in that epoch
 *   EVER     the actions of the whole launch
 *   PEERS    NOW is shared with other threads, so it is a single action
 *   GROUPS   EVER is shared with other groups, and likewise
 *   HINT     about the last value written; writes of different values count as all three actions
 *
 * For example, these accesses to one element of a buffer come from one group, except for the last:
 *
 *   thread 0 writes in epoch 0    the cell names thread 0, and NOW is WRITE
 *   thread 1 reads in epoch 1     ordered by the barrier: the cell names thread 1, and NOW is READ
 *   thread 2 reads in epoch 1     not ordered, but both read: PEERS is set
 *   thread 1 writes in epoch 1    PEERS shows that another thread has read: a race
 *   thread 64 reads               it is of another group, and EVER has a write: a race
 *
 * A finding names both threads. In the first race the cell names thread 1 itself, so a second
 * access is kept, that of thread 2. A local cell has room for it in place of the hint. A buffer's
 * goes among the check buffer's witnesses, which are a cache: losing one loses a name, and never a
 * finding.
 *
 * In a job with warps, LANES is set. A whole warp then counts as one thread in the above, so NOW is
 * that of a warp, and PEERS means another warp. More fields tell its lanes apart:
 *
 *   phase    the number of sub-group barriers within the epoch, if the kernel has any
 *   RECENT   the warp's actions in that phase; without phases, this is NOW
 *   OTHERS   those of lanes that the cell does not name, since its value last changed
 *   TURN     flips at each write, so that every write changes the cell
 *
 * A cell says only that two lanes have clashed. lanes.cl knows whether lockstep has ordered them,
 * and visits.cl puts the two together. See also docs/internals/checker.md. */

#define ALL_ACTIONS 7UL
#define NOW_OF(cell) ((cell) >> CELL_NOW_SHIFT & ALL_ACTIONS)
#define EVER_OF(cell) ((cell) >> CELL_EVER_SHIFT & ALL_ACTIONS)
#define CELL_NOW (ALL_ACTIONS << CELL_NOW_SHIFT)
#define CELL_EVER (ALL_ACTIONS << CELL_EVER_SHIFT)
#define CELL_HINT ((1UL << CELL_RACE_SITE_SHIFT) - (1UL << CELL_HINT_SHIFT))
#define HINT_OF(cell) ((uint)(((cell)&CELL_HINT) >> CELL_HINT_SHIFT))

/* A local cell has the thread's number within its group. */
#define RACE_SITE_SHIFT(is_local) ((is_local) ? LOCAL_RACE_SITE_SHIFT : CELL_RACE_SITE_SHIFT)
#define CELL_SECOND ((1UL << LOCAL_RACE_SITE_SHIFT) - (1UL << CELL_HINT_SHIFT))
#define TURN_SHIFT(is_local) (RACE_SITE_SHIFT(is_local) + RACE_SITE_BITS)
#define OTHERS_SHIFT(is_local) (TURN_SHIFT(is_local) + 1)
#define RECENT_SHIFT(is_local) (HAS_PHASES ? OTHERS_SHIFT(is_local) + 3 : CELL_NOW_SHIFT)
#define PHASE_SHIFT(is_local) (TURN_SHIFT(is_local) + LANE_BITS)
#define PHASE_BITS(is_local) ((is_local) ? LOCAL_PHASE_BITS : GLOBAL_PHASE_BITS)
#define EPOCH_SHIFT(is_local) (PHASE_SHIFT(is_local) + PHASE_BITS(is_local))
#define EPOCH_BITS(is_local) ((is_local) ? LOCAL_EPOCH_BITS : GLOBAL_EPOCH_BITS)
#define THREAD_SHIFT(is_local) (64 - ((is_local) ? ITEM_BITS : THREAD_BITS))
#define LAST_PHASE(is_local) ((1U << PHASE_BITS(is_local)) - 1)
#define LAST_TIME(is_local) (UINT_MAX >> (32 - EPOCH_BITS(is_local) - PHASE_BITS(is_local)))
#define CELL_PHASE(is_local) ((ulong)LAST_PHASE(is_local) << PHASE_SHIFT(is_local))
#define CELL_EPOCH(is_local) (((1UL << EPOCH_BITS(is_local)) - 1) << EPOCH_SHIFT(is_local))
#define OTHERS_OF(cell, is_local) (LANES ? (cell) >> OTHERS_SHIFT(is_local) & ALL_ACTIONS : 0)
#define RECENT_OF(cell, is_local) ((cell) >> RECENT_SHIFT(is_local) & ALL_ACTIONS)
#define THREAD_OF(cell, is_local) ((uint)((cell) >> THREAD_SHIFT(is_local)))
#define RACE_SITE_MASK ((1U << RACE_SITE_BITS) - 1)
#define RACE_SITE_OF(cell, is_local) ((uint)((cell) >> RACE_SITE_SHIFT(is_local)) & RACE_SITE_MASK)
#define BYTES_MASK(bytes) (~0UL >> (64 - 8 * (bytes)))

/* The outcome of a change from one state to the next: what it has found, and what is left to do. */
#define RACED 1U
#define SAME_VALUE 2U
#define ACROSS_GROUPS 4U
#define KEEP_PEER 8U  /* the new access, which the cell does not name */
#define KEEP_PAST 16U /* the old one, which it no longer names */
#define WAS_UNSET 32U
#define FAULTS 64U
#define LANES_CLASH 128U  /* another lane's access would race with this one, but for lockstep */
#define LANES_DIFFER 256U /* and they are writes of different values */
#define LANES_AGREE 512U  /* the last write was another lane's, and of the same value */
#define LANES_RACED 1024U

/* A thread's time is its epoch and its phase. Both stick at their last value. */
#define NEXT_EPOCH(time, is_local) add_sat((uint)(time) | LAST_PHASE(is_local), 1U)
#define NEXT_PHASE(time, is_local) ((time) + ((~(time)&LAST_PHASE(is_local)) != 0))

/* ---- Telling written values apart ----
 *
 * Unordered writes are a finding only if their values differ, and a cell has no room for a value
 * of more than one byte. So a writer compares its value with what the memory holds. That may be
 * the other writer's value, or an older one, if the other has changed the cell but not yet stored.
 * The hint tells which: it names one bit that the other's write flips, and that bit's new state.
 *
 * A writer that finds the older value cannot compare yet. Therefore, once it has changed the cell,
 * every writer stores with an atomic exchange, and whichever comes second gets the other's value
 * back. No thread ever waits for another.
 *
 * A write is passed around as a ulong2, with these parts. */
#define WRITTEN(write) (write).x
#define REPLACED(write) (write).y /* what the writer last saw in the memory */

#define HINT_BIT_NUMBER 63U
#define HINT_STATE_SHIFT 6
#define HINT_FLIPS 128U /* without this, the write leaves the memory as it was */

/* The hint of a single byte is the byte itself. */
uint hint_for(ulong2 write, uint granularity) {
  const ulong flipped = WRITTEN(write) ^ REPLACED(write);
  const uint bit = 63 - (uint)clz(flipped | 1);
  const uint state = (uint)(WRITTEN(write) >> bit) & 1;
  return granularity == 1 ? (uint)WRITTEN(write)
         : flipped        ? HINT_FLIPS | state << HINT_STATE_SHIFT | bit
                          : 0;
}

bool agrees_with(ulong value, uint hint) {
  return !(hint & HINT_FLIPS) ||
         (value >> (hint & HINT_BIT_NUMBER) & 1) == (hint >> HINT_STATE_SHIFT & 1);
}

/* Whether a write's value is known to differ from the last one that the cell has seen. */
bool is_new_value(ulong cell, ulong2 write, uint granularity) {
  const uint hint = HINT_OF(cell);
  if (granularity == 1)
    return WRITTEN(write) != hint;
  return !agrees_with(WRITTEN(write), hint) ||
         WRITTEN(write) != REPLACED(write) && agrees_with(REPLACED(write), hint);
}

/* Defines these for one address space:
 *
 *   peek      reads one cell's bytes
 *   exchange  stores them atomically, and gives what was there. OpenCL has no atomics on two bytes,
 *             so those are swapped within their word.
 *   publish   makes a write that its cell has seen. If another has stored in the meantime, and the
 *             cell shows no race yet, it is false: the cell must see the write again. */
#define DEFINE_VALUE_ACCESS(kind, space)                                                           \
  ulong peek_##kind(volatile space uchar *data, uint granularity) {                                \
    return granularity == 8   ? *(volatile space any_ulong *)data                                  \
           : granularity == 4 ? *(volatile space any_uint *)data                                   \
           : granularity == 2 ? *(volatile space any_ushort *)data                                 \
                              : 0;                                                                 \
  }                                                                                                \
                                                                                                   \
  ulong exchange_##kind(volatile space uchar *data, uint granularity, ulong value) {               \
    if (granularity == 8)                                                                          \
      return atom_xchg((volatile space ulong *)data, value);                                       \
    if (granularity == 4)                                                                          \
      return atomic_xchg((volatile space uint *)data, (uint)value);                                \
    const uint skipped = (uint)(size_t)data & 2;                                                   \
    volatile space uint *const word = (volatile space uint *)(data - skipped);                     \
    for (uint old = *word;;) {                                                                     \
      const uint next = old & ~(0xffffU << 8 * skipped) | (uint)value << 8 * skipped;              \
      const uint seen = atomic_cmpxchg(word, old, next);                                           \
      if (seen == old)                                                                             \
        return old >> 8 * skipped & 0xffffU;                                                       \
      old = seen;                                                                                  \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  bool publish_##kind(volatile space ulong *cell, volatile space uchar *data, ulong2 *write,       \
                      uint granularity) {                                                          \
    const ulong value = WRITTEN(*write), replaced = REPLACED(*write);                              \
    if (granularity == 1 || value == replaced)                                                     \
      return true;                                                                                 \
    const ulong seen = exchange_##kind(data, granularity, value);                                  \
    REPLACED(*write) = seen;                                                                       \
    return seen == replaced || !LANES && NOW_OF(*cell) == ALL_ACTIONS;                             \
  }
DEFINE_VALUE_ACCESS(global, global)
DEFINE_VALUE_ACCESS(local, LOCAL)

/* ---- From one state to the next ---- */

/* The state of a cell that has seen only this access. */
ulong lone_cell(bool is_local, uint thread, uint race_site, uint action, uint time, uint hint,
                bool unset) {
  return (ulong)thread << THREAD_SHIFT(is_local) |
         (ulong)min(time, LAST_TIME(is_local)) << PHASE_SHIFT(is_local) |
         (ulong)action << RECENT_SHIFT(is_local) | (ulong)race_site << RACE_SITE_SHIFT(is_local) |
         hint << CELL_HINT_SHIFT | action << CELL_EVER_SHIFT | action << CELL_NOW_SHIFT | !unset;
}

/* `first` is the first thread of the caller's group. */
bool in_group(ulong cell, bool is_local, uint first) {
  return is_local || THREAD_OF(cell, false) - first < GROUP_SIZE;
}

uint item_of(ulong cell, bool is_local, uint first) {
  return THREAD_OF(cell, is_local) - (is_local ? 0 : first);
}

/* Without warps, this is whether they name one thread. */
bool in_warp(ulong old, ulong mine, bool is_local, uint first) {
  if (!LANES)
    return !THREAD_OF(old ^ mine, is_local);
  return in_group(old, is_local, first) &&
         item_of(old, is_local, first) / WARP_WIDTH == item_of(mine, is_local, first) / WARP_WIDTH;
}

/* Whether a read or an atomic would leave the cell as it is, and find nothing. */
bool changes_nothing(ulong old, ulong mine, bool is_local, uint first) {
  const ulong changes = old ^ mine;
  if (!RACES)
    return old & CELL_SET && EVER_OF(old) & EVER_OF(mine);
  if (!is_local && old & CELL_GROUPS)
    return !(changes & (CELL_SET | CELL_EVER));
  if (!LANES || old & CELL_PEERS)
    return !(changes & (CELL_SET | CELL_NOW | CELL_EPOCH(is_local))) &&
           (old & CELL_PEERS ? in_group(old, is_local, first) : !THREAD_OF(changes, is_local));
  const ulong seen =
      THREAD_OF(changes, is_local) ? OTHERS_OF(old, is_local) : RECENT_OF(old, is_local);
  return !(changes & (CELL_SET | CELL_EPOCH(is_local) | CELL_PHASE(is_local) |
                      (ASSUMES_LOCKSTEP ? 0 : CELL_NOW))) &&
         seen & NOW_OF(mine) && in_warp(old, mine, is_local, first);
}

/* An access that is not ordered after those with the actions `theirs`. */
ulong join_unordered(ulong old, ulong mine, ulong theirs, bool new_value, ulong flag,
                     uint *outcome) {
  const bool writes = NOW_OF(mine) == ACTION_WRITE;
  if (theirs != NOW_OF(mine) || new_value) {
    *outcome |= RACED;
    return writes ? mine | CELL_NOW | CELL_EVER : old;
  }
  *outcome |= (writes ? SAME_VALUE : 0) | (old & flag ? 0 : KEEP_PEER);
  return old | flag;
}

/* An access that is ordered after all earlier ones. */
ulong join_ordered(ulong old, ulong mine, bool same_epoch, bool new_value, bool is_local,
                   uint *outcome) {
  const bool writes = NOW_OF(mine) == ACTION_WRITE;
  const bool overwrites = same_epoch && NOW_OF(old) & ACTION_WRITE;
  const ulong mixed = new_value ? CELL_EVER | (overwrites ? CELL_NOW : 0) : 0;
  const ulong actions = old & (CELL_EVER | (same_epoch ? CELL_NOW : 0)) | mixed;
  if (same_epoch && NOW_OF(old) & (NOW_OF(mine) | ACTION_WRITE))
    return old | actions | mine & (CELL_NOW | CELL_EVER);
  if (!writes && NOW_OF(old) != NOW_OF(mine) && (same_epoch || !is_local))
    *outcome |= KEEP_PAST;
  /* Another group may have seen the older value, so a write of the same value keeps the hint. */
  const bool new_hint = new_value || writes && !(EVER_OF(old) & ACTION_WRITE);
  return mine & ~CELL_HINT | (new_hint ? mine : old) & CELL_HINT | actions;
}

/* An access by the one warp that has used the cell in this epoch. The cell goes on to name the last
 * write of the phase, or else its first access. */
ulong join_warp(ulong old, ulong mine, bool new_value, bool is_local, uint *outcome) {
  const ulong action = NOW_OF(mine);
  const bool writes = action == ACTION_WRITE;
  const bool same_phase = !((old ^ mine) & CELL_PHASE(is_local));
  const bool is_named = !THREAD_OF(old ^ mine, is_local);
  const ulong recent = same_phase ? RECENT_OF(old, is_local) : 0;
  const ulong theirs = same_phase && is_named ? OTHERS_OF(old, is_local) : recent;
  const bool shares_value = writes && theirs & ACTION_WRITE && !new_value;
  *outcome |= (theirs & ~action ? LANES_CLASH : 0) | (shares_value ? LANES_AGREE : 0) |
              (new_value && theirs & ACTION_WRITE ? LANES_CLASH | LANES_DIFFER : 0);

  ulong actions = old & (CELL_NOW | CELL_EVER) | mine & (CELL_NOW | CELL_EVER) |
                  (recent | action) << RECENT_SHIFT(is_local);
  if (new_value)
    actions |= CELL_EVER | (NOW_OF(old) & ACTION_WRITE ? CELL_NOW : 0) |
               (recent & ACTION_WRITE ? ALL_ACTIONS << RECENT_SHIFT(is_local) : 0);
  if (!writes && same_phase) {
    const bool is_second = is_named ? !theirs && !(NOW_OF(old) & (action | ACTION_WRITE))
                                    : !(OTHERS_OF(old, is_local) & action);
    *outcome |= is_second ? KEEP_PEER : 0;
    return old | actions | (is_named ? 0 : action << OTHERS_SHIFT(is_local));
  }
  *outcome |= !writes && NOW_OF(old) != action ? KEEP_PAST : 0;
  const bool new_hint = new_value || writes && !(EVER_OF(old) & ACTION_WRITE);
  const ulong kept = new_hint ? 0 : is_local ? CELL_SECOND : CELL_HINT;
  return mine & ~kept | old & kept | actions | ~old & 1UL << TURN_SHIFT(is_local) |
         (shares_value ? (ulong)ACTION_WRITE << OTHERS_SHIFT(is_local) : 0);
}

ulong next_cell(ulong old, ulong mine, ulong2 write, uint granularity, bool is_local, uint first,
                uint *outcome) {
  const bool new_value =
      NOW_OF(mine) & EVER_OF(old) & ACTION_WRITE && is_new_value(old, write, granularity);
  const bool same_epoch = !((old ^ mine) & CELL_EPOCH(is_local)) &&
                          (mine & CELL_EPOCH(is_local)) != CELL_EPOCH(is_local);
  ulong next;
  *outcome = old & CELL_SET ? 0 : WAS_UNSET;
  if (!RACES) {
    next = old | mine & CELL_EVER;
  } else if (!EVER_OF(old)) {
    next = mine;
  } else if (!is_local && (old & CELL_GROUPS || !in_group(old, false, first))) {
    *outcome |= ACROSS_GROUPS;
    next = join_unordered(old, mine, EVER_OF(old), new_value, CELL_GROUPS, outcome);
  } else if (same_epoch && (old & CELL_PEERS || !in_warp(old, mine, is_local, first))) {
    next = join_unordered(old, mine, NOW_OF(old), new_value, CELL_PEERS, outcome);
  } else if (LANES && same_epoch) {
    next = join_warp(old, mine, new_value, is_local, outcome);
  } else {
    next = join_ordered(old, mine, same_epoch, new_value, is_local, outcome);
  }
  return next & ~CELL_SET | (NOW_OF(mine) == ACTION_READ ? old : mine) & CELL_SET;
}

/* ---- The second access of a cell ---- */

ulong with_second(ulong local_cell, ulong second) {
  const ulong name = (ulong)THREAD_OF(second, true) << RACE_SITE_BITS | RACE_SITE_OF(second, true);
  return local_cell & ~CELL_SECOND | name << CELL_HINT_SHIFT;
}

ulong witness_of(uint thread, uint race_site) {
  return 1UL << WITNESS_TAG_SHIFT | (ulong)race_site << WITNESS_RACE_SITE_SHIFT | thread;
}

ulong named_in(ulong cell, bool is_local, uint first) {
  return witness_of(THREAD_OF(cell, is_local) + (is_local ? first : 0),
                    RACE_SITE_OF(cell, is_local));
}

/* Each buffer cell, by its `number`, has two places among the witnesses: one for a peer, and one
 * for the past. Other cells share them, so each entry has a hashed tag. A peer's holds for one
 * epoch. */
ulong witness_tag(global const ulong *check_buffer, ulong number, ulong cell, bool past) {
  const ulong key = (check_buffer[CHECK_BUFFER_SALT] + number) * 0x9e3779b97f4a7c15UL +
                    (past ? 1 : cell & CELL_EPOCH(false));
  return key * 0xd6e8feb86659fd93UL >> WITNESS_TAG_SHIFT << WITNESS_TAG_SHIFT;
}

volatile global ulong *witness_place(global ulong *check_buffer, ulong number, bool past) {
  return check_buffer + check_buffer[CHECK_BUFFER_WITNESSES_AT] +
         (2 * number + past & check_buffer[CHECK_BUFFER_WITNESS_MASK]);
}

/* Gives a cell's second access as a witness, or 0 if there is none. */
ulong second_of(global ulong *check_buffer, ulong number, ulong cell, bool is_local, uint first,
                bool past) {
  if (is_local) {
    const uint name = (uint)((cell & CELL_SECOND) >> CELL_HINT_SHIFT);
    const bool has_one = cell & CELL_PEERS ? NOW_OF(cell) != ACTION_WRITE
                                           : NOW_OF(cell) == (ACTION_READ | ACTION_ATOMIC) ||
                                                 OTHERS_OF(cell, true) & ~ACTION_WRITE;
    return has_one ? witness_of(first + (name >> RACE_SITE_BITS), name & RACE_SITE_MASK) : 0;
  }
  const ulong kept = *witness_place(check_buffer, number, past);
  const bool holds = !((kept ^ witness_tag(check_buffer, number, cell, past)) >> WITNESS_TAG_SHIFT);
  return holds && WITNESS_RACE_SITE(kept) < RACE_SITES
             ? witness_of((uint)kept, WITNESS_RACE_SITE(kept))
             : 0;
}
