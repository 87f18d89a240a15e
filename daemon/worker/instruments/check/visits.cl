/* Shows an access to its shadow cells, and records what that finds.
 *
 * The kernel's text uses the TOUCH macros at the end. They try pass_global() or pass_local() in
 * place, for the common cases, and leave the rest to a visit, which is a call. cells.cl says how a
 * cell changes, and lanes.cl what a warp's lockstep orders. */

/* ---- Recording ---- */

/* One access to one cell. */
struct visit {
  global ulong *check_buffer;
  global uchar *frame;
  ulong number; /* of the cell, in the check buffer or in local memory */
  bool is_local;
  uint first; /* the first thread of its group */
  ulong mine;
  uint point;
  ulong pointer;
};

uint check_site_of(global const ulong *check_buffer, ulong witness) {
  return check_buffer[RACE_SITE_AT(CHECK_SITES, FINDING_SITES, WITNESS_RACE_SITE(witness))];
}

ulong site_of(global const ulong *check_buffer, ulong witness) {
  return check_buffer[RECORD_AT(check_site_of(check_buffer, witness)) + RECORD_SITE];
}

/* Gives an access that clashes with the visit's, by a thread that stands to it as the RIVAL_
 * `relation` says, or 0 if the cell knows none. */
ulong find_rival(struct visit visit, ulong old, uint relation) {
  const uint width = LANES ? WARP_WIDTH : 1;
  const uint own = item_of(visit.mine, visit.is_local, visit.first);
#pragma unroll 1
  for (uint i = 0; i < 3; i++) {
    const ulong witness =
        i ? second_of(visit.check_buffer, visit.number, old, visit.is_local, visit.first, i == 2)
          : named_in(old, visit.is_local, visit.first);
    const ulong action = site_of(visit.check_buffer, witness) & SITE_ACTION;
    const uint item = (uint)witness - visit.first;
    const bool is_lane = item < GROUP_SIZE && item / width == own / width;
    if (witness && (action != NOW_OF(visit.mine) || action == ACTION_WRITE) &&
        (relation == RIVAL_IN_OTHER_GROUP ? item >= GROUP_SIZE
         : relation == RIVAL_IN_GROUP     ? !is_lane
                                          : is_lane && item != own))
      return witness;
  }
  return 0;
}

/* A race with an allowed line is put down to that line. */
ulong blame(struct visit visit, ulong rival) {
  return rival && site_of(visit.check_buffer, rival) & SITE_ALLOWED
             ? rival
             : named_in(visit.mine, visit.is_local, visit.first);
}

uint rank_of_hit(struct visit visit, ulong rival) {
  return (uint)named_in(visit.mine, visit.is_local, visit.first) | (rival ? 0 : RANK_POOR);
}

/* This and the next give FAULTS if the thread is to fault, and else 0. */
uint record_race(struct visit visit, ulong rival, uint relation, bool same_value) {
  const uint check_site = check_site_of(visit.check_buffer, blame(visit, rival)) + same_value;
  return record_hit(visit.check_buffer, visit.frame, rank_of_hit(visit, rival), check_site,
                    visit.point, visit.pointer, rival, relation)
             ? FAULTS
             : 0;
}

#if LANES
#define LOCKSTEP_BIT(witness) (CHECK_SITES + FINDING_SITES + WITNESS_RACE_SITE(witness))

void list_lockstep(global ulong *check_buffer, ulong witness) {
  global ulong *const listed =
      check_buffer + LISTED_AT(CHECK_SITES, FINDING_SITES, RACE_SITES, WITNESS_RACE_SITE(witness));
  if (!*listed)
    *listed = true;
}

/* A tuned kernel gets here at nearly every access, so a thread that has listed both sites before
 * reads nothing that changes but its own hit log. */
uint record_lockstep(struct visit visit, ulong rival) {
  const ulong self = named_in(visit.mine, visit.is_local, visit.first);
  const ulong other = rival ? rival : self;
  open_hit_log(visit.check_buffer, visit.frame, (uint)self);
  if (is_logged(visit.frame, LOCKSTEP_BIT(self)) && is_logged(visit.frame, LOCKSTEP_BIT(other)))
    return 0;
  const ulong blamed = blame(visit, rival);
  list_lockstep(visit.check_buffer, blamed);
  if (site_of(visit.check_buffer, blamed) & SITE_ALLOWED)
    return 0;
  list_lockstep(visit.check_buffer, other);
  log_first_hit(visit.frame, LOCKSTEP_BIT(self));
  log_first_hit(visit.frame, LOCKSTEP_BIT(other));
  return record_hit(visit.check_buffer, visit.frame, rank_of_hit(visit, rival), LOCKSTEP_SITE,
                    visit.point, visit.pointer, rival, self)
             ? FAULTS
             : 0;
}

/* Records what an access has to do with other lanes of its warp, and gives more of its outcome.
 * `is_compared` is false if the other writer is the one that compares their values. */
uint meet_lanes(struct visit visit, ulong old, uint outcome, bool has_changed, bool is_compared,
                bool is_forked) {
  const bool agrees = SAME_VALUES && outcome & LANES_AGREE && is_compared;
  if (!(outcome & LANES_CLASH) && !agrees)
    return 0;
  const bool differs = outcome & LANES_DIFFER;
  const uint item = item_of(visit.mine, visit.is_local, visit.first);
  const ulong entry = ring_entry(visit.number, visit.is_local, visit.mine);
  const ulong clashing = ALL_ACTIONS & ~NOW_OF(visit.mine) | (differs ? ACTION_WRITE : 0);
  ulong rival = 0;
  if (is_forked)
    rival = find_opposite(visit.check_buffer, visit.frame, visit.first, item, entry,
                          clashing | (agrees ? ACTION_WRITE : 0));
  uint relation = RIVAL_ACROSS_FORK;
  bool same_value = rival && !(site_of(visit.check_buffer, rival) & clashing);
  if (!rival) {
    const bool at_once = (differs || agrees) &&
                         is_simultaneous(visit.frame, item,
                                         item_of(old, visit.is_local, visit.first), entry,
                                         has_changed);
    const bool is_last_phase = HAS_PHASES && !(~visit.mine & CELL_PHASE(visit.is_local));
    if (!at_once && (ASSUMES_LOCKSTEP || is_last_phase))
      return 0;
    relation = RIVAL_IN_STATEMENT;
    rival = find_rival(visit, old, relation);
    same_value = agrees;
    if (!at_once)
      return record_lockstep(visit, rival);
  }
  return record_race(visit, rival, relation, same_value) | (same_value ? 0 : LANES_RACED);
}

#define LOG_ACCESS(visit, is_forked)                                                               \
  log_access(visit.frame, item_of(visit.mine, visit.is_local, visit.first),                        \
             ring_entry(visit.number, visit.is_local, visit.mine), is_forked)
#else
#define meet_lanes(visit, old, outcome, has_changed, is_compared, is_forked) 0U
#define LOG_ACCESS(visit, is_forked)
#endif

/* Otherwise this writer has stored first, so the other is the one that compares. */
bool has_compared(ulong2 write, uint granularity) {
  return granularity == 1 || WRITTEN(write) == REPLACED(write);
}

uint conclude(struct visit visit, ulong old, uint outcome, bool is_compared) {
  if (HAS_BARRIERS && !(~visit.mine & CELL_EPOCH(visit.is_local)))
    visit.check_buffer[CHECK_BUFFER_SATURATED] = 1;
  if (!visit.is_local && old & ~visit.mine & CELL_SET)
    visit.check_buffer[CHECK_BUFFER_COPIED_UNSET] = 1;
  if (!UNLIKELY(outcome & RACED || SAME_VALUES && outcome & SAME_VALUE && is_compared))
    return outcome;
  const uint relation = outcome & ACROSS_GROUPS ? RIVAL_IN_OTHER_GROUP : RIVAL_IN_GROUP;
  return outcome |
         record_race(visit, find_rival(visit, old, relation), relation, !(outcome & RACED));
}

/* ---- Visits. `is_forked` says that the access may clash with one across a fork. ---- */

#define IS_SETTLED(outcome) ((outcome) & (RACED | LANES_RACED | FAULTS))

/* A witness is kept before the swap, so that it is there for whoever sees the new state. */
COLD uint visit_global(volatile global ulong *cell, ulong old, ulong mine,
                       volatile global uchar *data, ulong2 write, uint granularity,
                       global ulong *check_buffer, global uchar *frame, uint first, uint point,
                       ulong pointer, ulong number, bool is_forked) {
  const struct visit visit = {check_buffer, frame, number, false, first, mine, point, pointer};
  LOG_ACCESS(visit, is_forked);
  for (const ulong first_seen = old;;) {
    uint outcome;
    const ulong next = next_cell(old, mine, write, granularity, false, first, &outcome);
    const bool past = outcome & KEEP_PAST;
    if (outcome & (KEEP_PEER | KEEP_PAST))
      *witness_place(check_buffer, number, past) =
          named_in(past ? old : mine, false, first) & (1UL << WITNESS_TAG_SHIFT) - 1 |
          witness_tag(check_buffer, number, old, past);
    const ulong seen = next == old ? old : atom_cmpxchg(cell, old, next);
    if (seen == old) {
      outcome |= meet_lanes(visit, old, outcome, old != first_seen,
                            has_compared(write, granularity), is_forked);
      if (IS_SETTLED(outcome) || publish_global(cell, data, &write, granularity))
        return conclude(visit, old, outcome, has_compared(write, granularity));
    }
    old = seen == old ? *cell : seen;
  }
}

ulong swap_local(volatile LOCAL ulong *cell, ulong old, ulong next) {
  if (!SERIAL_GROUPS)
    return atom_cmpxchg(cell, old, next);
  *cell = next;
  return old;
}

COLD uint visit_local(volatile LOCAL ulong *cell, ulong old, ulong mine, volatile LOCAL uchar *data,
                      ulong2 write, uint granularity, global ulong *check_buffer,
                      global uchar *frame, uint first, uint point, ulong pointer,
                      ulong number, bool is_forked) {
  const struct visit visit = {check_buffer, frame, number, true, first, mine, point, pointer};
  LOG_ACCESS(visit, is_forked);
  for (const ulong first_seen = old;;) {
    uint outcome;
    ulong next = next_cell(old, mine, write, granularity, true, first, &outcome);
    if (outcome & (KEEP_PEER | KEEP_PAST) && NOW_OF(mine) != ACTION_WRITE)
      next = with_second(next, outcome & KEEP_PAST ? old : mine);
    const ulong seen = next == old ? old : swap_local(cell, old, next);
    if (seen == old) {
      outcome |= meet_lanes(visit, old, outcome, old != first_seen,
                            has_compared(write, granularity), is_forked);
      if (SERIAL_GROUPS || IS_SETTLED(outcome) || publish_local(cell, data, &write, granularity))
        return conclude(visit, old, outcome, has_compared(write, granularity));
    }
    old = seen == old ? *cell : seen;
  }
}

/* These two are true if the access needs no visit. Otherwise `*old` is the cell's latest state. */

bool pass_global(volatile global ulong *cell, ulong *old, ulong mine, volatile global uchar *data,
                 ulong2 *write, uint granularity, uint first) {
  return NOW_OF(mine) != ACTION_WRITE && changes_nothing(*old, mine, false, first);
}

/* What a group does with a tile: one thread writes it, and after a barrier many read it. With
 * warps, every write needs a visit. */
bool pass_local(volatile LOCAL ulong *cell, ulong *old, ulong mine, volatile LOCAL uchar *data,
                ulong2 *write, uint granularity, uint first) {
  const bool writes = NOW_OF(mine) == ACTION_WRITE;
  if (LANES && writes)
    return false;
  while (writes || !changes_nothing(*old, mine, true, first)) {
    const ulong changes = *old ^ mine;
    ulong next = mine;
    if (!RACES || (mine & CELL_EPOCH(true)) == CELL_EPOCH(true) || !writes && changes & CELL_SET)
      return false;
    if (NOW_OF(*old) && !(changes & CELL_EPOCH(true))) {
      if (writes || changes & (CELL_NOW | CELL_PHASE(true)))
        return false;
      const bool is_lane = LANES && in_warp(*old, mine, true, first);
      next = with_second(*old | (is_lane ? NOW_OF(mine) << OTHERS_SHIFT(true) : CELL_PEERS), mine);
    }
    const ulong seen = swap_local(cell, *old, next);
    if (seen == *old && (SERIAL_GROUPS || publish_local(cell, data, write, granularity)))
      return true;
    *old = seen == *old ? *cell : seen;
  }
  return true;
}

/* ---- What the kernel's text uses. GRANULARITY() is 0 for an object without cells. ---- */

#define GRANULARITY_OR(object, otherwise) (GRANULARITY(object) ? GRANULARITY(object) : (otherwise))
#define CELL_INDEX(object, offset) ((offset) >> (31 - clz((uint)GRANULARITY_OR(object, 1))))
#define GLOBAL_NUMBER(object, offset) (objects[2 * OBJECTS + (object)] + CELL_INDEX(object, offset))
#define LOCAL_NUMBER(object, offset) (FIRST_LOCAL_CELL(object) + (uint)CELL_INDEX(object, offset))
#define IS_INPUT(object, offset)                                                                   \
  (!GRANULARITY(object) || EVER_OF(check_buffer[GLOBAL_NUMBER(object, offset)]) == ACTION_READ)

/* Passes an access of up to 8 bytes at `address` to each of its cells, and adds a mask of its unset
 * bytes to `result`. */
#define TOUCH(kind, space, is_local, cells, NUMBER, result, object, offset, address, bytes, point, \
              race_site, action, time, value, unset, is_forked)                                    \
  for (uint part = 0; GRANULARITY(object) && part < (bytes); part += GRANULARITY(object)) {        \
    const uint granularity = GRANULARITY_OR(object, 1);                                            \
    const ulong mask = BYTES_MASK(granularity);                                                    \
    const uint first_thread = (uint)THREAD_ID - item;                                              \
    volatile space uchar *const data = (address) + part;                                           \
    ulong2 write = 0;                                                                              \
    if (RACES && action == ACTION_WRITE)                                                           \
      write = (ulong2)((value) >> 8 * part & mask, peek_##kind(data, granularity));                \
    const ulong mine =                                                                             \
        lone_cell(is_local, is_local ? item : (uint)THREAD_ID, race_site, action, time,            \
                  hint_for(write, granularity), !(~(unset) >> 8 * part & mask));                   \
    const ulong number = NUMBER(object, (offset) + part);                                          \
    volatile space ulong *const cell = (space ulong *)(cells) + number;                            \
    ulong old = *cell;                                                                             \
    if (!(LANES && is_forked) &&                                                                   \
        pass_##kind(cell, &old, mine, data, &write, granularity, first_thread))                    \
      continue;                                                                                    \
    const uint outcome =                                                                           \
        visit_##kind(cell, old, mine, data, write, granularity, check_buffer, frame, first_thread, \
                     point, POINTER_TO(object) + (offset) + part, number, is_forked);              \
    result |= outcome & WAS_UNSET ? mask << 8 * part : 0;                                          \
    if (STOPS && outcome & FAULTS)                                                                 \
      LEAVE(point, WORD_FAULTED);                                                                  \
  }

#define TOUCH_GLOBAL(result, object, offset, address, bytes, point, race_site, action, time,       \
                     value, unset, is_forked)                                                      \
  TOUCH(global, global, false, check_buffer, GLOBAL_NUMBER, result, object, offset, address,       \
        bytes, point, race_site, action, time, value, unset, is_forked)
#define TOUCH_LOCAL(result, object, offset, address, bytes, point, race_site, action, time, value, \
                    unset, is_forked)                                                              \
  TOUCH(local, LOCAL, true, locals, LOCAL_NUMBER, result, object, offset, address, bytes, point,   \
        race_site, action, time, value, unset, is_forked)
