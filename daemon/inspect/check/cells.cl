/* The shadow cells of local and global memory. docs/checker.md explains the method.
 *
 * Each access moves its cell from one state to the next in a single compare-and-swap, so accesses
 * have an order whatever the device does, and of two that race the later sees the earlier. A state:
 *
 *   SET      its bytes have a value
 *   thread, racer, epoch
 *            one access, which is a write if that epoch has had one
 *   NOW      the actions of that thread's group in that epoch
 *   EVER     the actions of the whole launch
 *   PEERS    NOW is shared with other threads, so it is a single action
 *   GROUPS   EVER is shared with other groups, and likewise
 *   HASH     of the last value written; writes of different values count as all three actions
 *
 * A cell has room to name one access. A second is kept among the ledger's witnesses, which are a
 * cache: losing one loses a name, and never a finding. */

#define ALL_ACTIONS 7UL
#define NOW_OF(cell) ((cell) >> CELL_NOW_SHIFT & ALL_ACTIONS)
#define EVER_OF(cell) ((cell) >> CELL_EVER_SHIFT & ALL_ACTIONS)
#define CELL_NOW (ALL_ACTIONS << CELL_NOW_SHIFT)
#define CELL_EVER (ALL_ACTIONS << CELL_EVER_SHIFT)
#define CELL_HASH ((1UL << CELL_RACER_SHIFT) - (1UL << CELL_HASH_SHIFT))
#define HASH_PRIME 1021U /* so that values which are close differ */

/* A local cell has the thread's number within its group. */
#define EPOCH_SHIFT (CELL_RACER_SHIFT + RACER_BITS)
#define THREAD_SHIFT(is_local) (64 - ((is_local) ? ITEM_BITS : THREAD_BITS))
#define LAST_EPOCH(is_local) ((1UL << (THREAD_SHIFT(is_local) - EPOCH_SHIFT)) - 1)
#define CELL_EPOCH(is_local) (LAST_EPOCH(is_local) << EPOCH_SHIFT)
#define THREAD_OF(cell, is_local) ((uint)((cell) >> THREAD_SHIFT(is_local)))
#define RACER_OF(cell) ((uint)((cell) >> CELL_RACER_SHIFT) & ((1U << RACER_BITS) - 1))
#define BYTES_MASK(bytes) (~0UL >> (64 - 8 * (bytes)))

/* What a step from one state to the next calls for. */
#define RACED 1U
#define SAME_VALUE 2U
#define ACROSS_GROUPS 4U
#define KEEP_PEER 8U  /* the new access, which the cell does not name */
#define KEEP_PAST 16U /* the old one, which it no longer names */
#define WAS_UNSET 32U
#define FAULTS 64U

/* The state of a cell that has seen only this access. */
ulong lone_cell(bool is_local, uint thread, uint racer, uint action, uint epoch, ulong value,
                bool unset) {
  uint hash = ((uint)value % HASH_PRIME + (uint)(value >> 32) % HASH_PRIME * 33) % HASH_PRIME;
  return (ulong)thread << THREAD_SHIFT(is_local) |
         min((ulong)epoch, LAST_EPOCH(is_local)) << EPOCH_SHIFT | (ulong)racer << CELL_RACER_SHIFT |
         hash << CELL_HASH_SHIFT | action << CELL_EVER_SHIFT | action << CELL_NOW_SHIFT | !unset;
}

/* `first` is the first thread of the caller's group. */
bool in_group(ulong cell, bool is_local, uint first) {
  return is_local || THREAD_OF(cell, false) - first < GROUP_SIZE;
}

/* Whether a read or an atomic would leave the cell as it is, and find nothing. */
bool is_old_news(ulong old, ulong mine, bool is_local, uint first) {
  const ulong changes = old ^ mine;
  if (!RACES)
    return old & CELL_SET && EVER_OF(old) & EVER_OF(mine);
  if (!is_local && old & CELL_GROUPS)
    return !(changes & (CELL_SET | CELL_EVER));
  return !(changes & (CELL_SET | CELL_NOW | CELL_EPOCH(is_local))) &&
         (old & CELL_PEERS ? in_group(old, is_local, first) : !THREAD_OF(changes, is_local));
}

/* An access that is not ordered after those with the actions `theirs`. */
ulong join_strangers(ulong old, ulong mine, ulong theirs, bool new_value, ulong flag, uint *duties) {
  const bool writes = NOW_OF(mine) == ACTION_WRITE;
  if (theirs != NOW_OF(mine) || new_value) {
    *duties |= RACED;
    return writes ? mine | CELL_NOW | CELL_EVER : old;
  }
  *duties |= (writes ? SAME_VALUE : 0) | (old & flag ? 0 : KEEP_PEER);
  return old | flag;
}

/* An access that is ordered after all earlier ones. */
ulong follow(ulong old, ulong mine, bool same_epoch, bool new_value, bool is_local, uint *duties) {
  const bool writes = NOW_OF(mine) == ACTION_WRITE;
  const ulong mixed = new_value ? CELL_EVER | (same_epoch && NOW_OF(old) & ACTION_WRITE ? CELL_NOW : 0) : 0;
  const ulong actions = old & (CELL_EVER | (same_epoch ? CELL_NOW : 0)) | mixed;
  if (same_epoch && NOW_OF(old) & (NOW_OF(mine) | ACTION_WRITE))
    return old | actions | mine & (CELL_NOW | CELL_EVER);
  if (!writes && NOW_OF(old) != NOW_OF(mine) && (same_epoch || !is_local))
    *duties |= KEEP_PAST;
  return mine & ~CELL_HASH | (writes ? mine : old) & CELL_HASH | actions;
}

ulong next_cell(ulong old, ulong mine, bool is_local, uint first, uint *duties) {
  const bool new_value =
      NOW_OF(mine) & EVER_OF(old) & ACTION_WRITE && (old ^ mine) & CELL_HASH;
  const bool same_epoch = !((old ^ mine) & CELL_EPOCH(is_local)) &&
                          (mine & CELL_EPOCH(is_local)) != CELL_EPOCH(is_local);
  ulong next;
  *duties = old & CELL_SET ? 0 : WAS_UNSET;
  if (!RACES) {
    next = old | mine & CELL_EVER;
  } else if (!EVER_OF(old)) {
    next = mine;
  } else if (!is_local && (old & CELL_GROUPS || !in_group(old, false, first))) {
    *duties |= ACROSS_GROUPS;
    next = join_strangers(old, mine, EVER_OF(old), new_value, CELL_GROUPS, duties);
  } else if (same_epoch && (old & CELL_PEERS || THREAD_OF(old ^ mine, is_local))) {
    next = join_strangers(old, mine, NOW_OF(old), new_value, CELL_PEERS, duties);
  } else {
    next = follow(old, mine, same_epoch, new_value, is_local, duties);
  }
  return next & ~CELL_SET | (NOW_OF(mine) == ACTION_READ ? old : mine) & CELL_SET;
}

/* ---- Witnesses: `number` is a cell's, and each has two places ---- */

typedef struct {
  volatile global ulong *ledger;
  ulong number;
  uint first;
  bool is_local;
} file_of_cell;

ulong witness_of(ulong cell, file_of_cell file) {
  return (ulong)RACER_OF(cell) << WITNESS_RACER_SHIFT |
         THREAD_OF(cell, file.is_local) + (file.is_local ? file.first : 0);
}

/* A peer holds only for the epoch of `cell`. */
ulong witness_tag(file_of_cell file, ulong cell, bool past) {
  ulong key = file.ledger[LEDGER_SALT] + file.number + (file.is_local ? (ulong)file.first << 32 : 0);
  key = key * 0x9e3779b97f4a7c15UL + (past ? 1 : cell & CELL_EPOCH(file.is_local));
  return (key * 0xd6e8feb86659fd93UL >> WITNESS_TAG_SHIFT | 1) << WITNESS_TAG_SHIFT;
}

volatile global ulong *witness_place(file_of_cell file, bool past) {
  return file.ledger + file.ledger[LEDGER_WITNESSES_AT] +
         (2 * file.number + past & file.ledger[LEDGER_WITNESS_MASK]);
}

ulong traits_of_racer(volatile global ulong *ledger, uint racer) {
  return ledger[RECORD_AT(ledger[RACER_AT(SENSORS, SUSPECTS, racer)]) + RECORD_TRAITS];
}

/* An access that `mine` races with, or 0. */
ulong find_witness(file_of_cell file, ulong old, ulong mine, bool across_groups) {
  for (uint i = 0; i < 3; i++) {
    const ulong tag = witness_tag(file, old, i == 2);
    const ulong witness = i ? *witness_place(file, i == 2) : witness_of(old, file) | tag;
    if ((witness ^ tag) >> WITNESS_TAG_SHIFT || WITNESS_RACER(witness) >= RACERS)
      continue;
    const ulong action = traits_of_racer(file.ledger, WITNESS_RACER(witness)) & TRAIT_ACTION;
    if ((action != NOW_OF(mine) || action == ACTION_WRITE) &&
        (across_groups ? (uint)witness - file.first >= GROUP_SIZE
                       : (uint)witness != (uint)witness_of(mine, file)))
      return witness;
  }
  return 0;
}

/* A race with an allowed line is put down to that line. */
RARE bool sight_race(file_of_cell file, global uchar *frame, ulong old, ulong mine, uint duties,
                     uint point, ulong pointer) {
  const ulong witness = find_witness(file, old, mine, duties & ACROSS_GROUPS);
  uint racer = RACER_OF(mine);
  if (witness && traits_of_racer(file.ledger, WITNESS_RACER(witness)) & TRAIT_ALLOWED)
    racer = WITNESS_RACER(witness);
  const uint sensor = file.ledger[RACER_AT(SENSORS, SUSPECTS, racer)] + !(duties & RACED);
  return sight(file.ledger, frame, (uint)witness_of(mine, file) | (witness ? 0 : RANK_POOR), sensor,
               point, pointer, witness, duties & ACROSS_GROUPS);
}

/* A witness is kept before the swap, so that it is there for whoever sees the new state. */
#define DEFINE_VISIT(name, space, local_cell, SWAP)                                                \
  RARE uint name(volatile space ulong *cell, ulong old, ulong mine, global ulong *ledger,          \
                 global uchar *frame, ulong number, uint first, uint point, ulong pointer) {       \
    const file_of_cell file = {ledger, number, first, local_cell};                                 \
    uint duties;                                                                                   \
    for (;;) {                                                                                     \
      const ulong next = next_cell(old, mine, local_cell, first, &duties);                         \
      const bool past = duties & KEEP_PAST;                                                        \
      if (duties & (KEEP_PEER | KEEP_PAST))                                                        \
        *witness_place(file, past) =                                                               \
            witness_of(past ? old : mine, file) | witness_tag(file, old, past);                    \
      const ulong seen = next == old ? old : SWAP(cell, old, next);                                \
      if (seen == old)                                                                             \
        break;                                                                                     \
      old = seen;                                                                                  \
    }                                                                                              \
    if (HAS_BARRIERS && (mine & CELL_EPOCH(local_cell)) == CELL_EPOCH(local_cell))                 \
      ledger[LEDGER_SATURATED] = 1;                                                                \
    if (duties & (RACED | (SAME_VALUES ? SAME_VALUE : 0)) &&                                       \
        sight_race(file, frame, old, mine, duties, point, pointer))                                \
      duties |= FAULTS;                                                                            \
    return duties;                                                                                 \
  }

#if SERIAL_GROUPS
#define SWAP_IN_GROUP(cell, old, next) (*(cell) = (next), (old))
#else
#define SWAP_IN_GROUP atom_cmpxchg
#endif
DEFINE_VISIT(visit_local, LOCAL, true, SWAP_IN_GROUP)
DEFINE_VISIT(visit_global, global, false, atom_cmpxchg)

/* ---- What the kernel's text uses. GRAIN() is 0 for an object without cells. ---- */

#define GRAIN_OR(object, otherwise) (GRAIN(object) ? GRAIN(object) : (otherwise))
#define CELL_INDEX(object, offset) ((offset) >> popcount(GRAIN_OR(object, 1) - 1))
#define GLOBAL_NUMBER(object, offset) (objects[2 * OBJECTS + (object)] + CELL_INDEX(object, offset))
#define LOCAL_NUMBER(object, offset) (FIRST_LOCAL_CELL(object) + (uint)CELL_INDEX(object, offset))
#define IS_INPUT(object, offset)                                                                   \
  (!GRAIN(object) || EVER_OF(ledger[GLOBAL_NUMBER(object, offset)]) == ACTION_READ)

/* Adds the unit's unset bytes to `result`. */
#define TOUCH(visit, space, is_local, cells, NUMBER, base, result, object, offset, bytes, point,   \
              racer, action, epoch, value, unset)                                                  \
  for (uint part = 0; GRAIN(object) && part < (bytes); part += GRAIN(object)) {                    \
    const ulong mask = BYTES_MASK(GRAIN_OR(object, 1));                                            \
    const uint first_thread = (uint)THREAD_ID - item;                                              \
    volatile space ulong *const cell = (space ulong *)(cells) + NUMBER(object, (offset) + part);   \
    const ulong old = *cell;                                                                       \
    const ulong mine = lone_cell(is_local, is_local ? item : (uint)THREAD_ID, racer, action, epoch, \
                                 (value) >> 8 * part & mask, !(~(unset) >> 8 * part & mask));      \
    if (action != ACTION_WRITE && is_old_news(old, mine, is_local, first_thread))                  \
      continue;                                                                                    \
    const uint duties = visit(cell, old, mine, ledger, frame, base + NUMBER(object, (offset) + part), \
                              first_thread, point, POINTER_TO(object) + (offset) + part);          \
    result |= duties & WAS_UNSET ? mask << 8 * part : 0;                                           \
    if (STOPS && duties & FAULTS)                                                                  \
      LEAVE(point, WORD_FAULTED);                                                                  \
  }

#define TOUCH_GLOBAL(result, object, offset, bytes, point, racer, action, epoch, value, unset)     \
  TOUCH(visit_global, global, false, ledger, GLOBAL_NUMBER, 0, result, object, offset, bytes,      \
        point, racer, action, epoch, value, unset)
#define TOUCH_LOCAL(result, object, offset, bytes, point, racer, action, epoch, value, unset)      \
  TOUCH(visit_local, LOCAL, true, locals, LOCAL_NUMBER,                                            \
        ledger[LEDGER_END] + (uint)group % WITNESSED_GROUPS * (local_bytes / sizeof(ulong)), result, \
        object, offset, bytes, point, racer, action, epoch, value, unset)
