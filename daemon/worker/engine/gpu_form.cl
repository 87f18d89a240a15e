/* The resumable kernel as a GPU runs it, with one work item for each thread.
 *
 * All work items of a group must reach the same real barrier, but a thread that has stopped or
 * faulted never gets to the user's. So a barrier leaves the kernel's text, like any other stop, for
 * the uniform loop here, which holds the only real ones. There the threads vote on their states. If
 * they are all at a barrier, they jump back in. Otherwise the launch is over for the group, and
 * only then do registers go to the frames, and local memory to the slot. runtime.cl explains the
 * macros and the gaps. */

void synchronise(void) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* A device that limits loops says nothing when a thread has used up its trips, but a loop of two
 * trips then makes one. The bound is read from memory so that the loop stays one. */
void report_cut_loops(volatile global uint *report) {
  uint trips = 0;
  while (LIMITS_LOOPS && trips < 2 + report[REPORT_CUT_SHORT])
    trips++;
  if (trips == 1)
    report[REPORT_CUT_SHORT] = 1;
}

__attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
kernel void heddle_resume(LAUNCH_PARAMETERS /*@parameters*/) {
  local uint sample, disputed_round, voted_states, voted_lowest, voted_highest;
  const uint place = (uint)get_group_id(0);
  const uint item = (uint)get_local_id(0);
  if (place >= count)
    return;
  FIND_GROUP(place);
  global uchar *const frame = FRAME_OF(slot * SLOT_THREADS + item);
  global uint4 *const parked_locals = (global uint4 *)(all_locals + slot * local_bytes);
#if REAL_LOCAL_MEMORY
  local uchar *const locals = (local uchar *)scratch;
  if (!QUICK && !fresh_word) {
    for (uint i = item; i < local_bytes / sizeof(uint4); i += GROUP_SIZE)
      scratch[i] = parked_locals[i];
    synchronise();
  }
#else
  global uchar *const locals = (global uchar *)parked_locals;
#endif
#if HAS_INSTRUMENT_LOCALS
  if (fresh_word) {
    for (uint i = INSTRUMENT_LOCALS_AT / sizeof(ulong) + item; i < local_bytes / sizeof(ulong);
         i += GROUP_SIZE)
      ((LOCAL ulong *)locals)[i] = 0;
    synchronise();
  }
#endif

  uint word = !IS_PRESENT(item) ? WORD_ABSENT : QUICK || fresh_word ? fresh_word : words[item];
  const uint level = LEVEL_OF(word);
  const bool idle = OUT_OF_TIME;
  int fuel = thread_fuel;
  OPEN_WARP;
  OPEN_CONTEXT;
  if (WARPS && !QUICK) { /* a lane that ran out of fuel has not yet learnt that its warp is held */
    if (STATE_BIT(word) & (STATE_BIT(WORD_STOPPED) | STATE_BIT(WORD_ARRIVED)))
      START_HOLDING;
    SHARE_FUEL(OWN_WARP);
  }
  /*@declarations*/
  if (!QUICK && WORD_POINT(word)) {
    /*@restore*/
  }
  if (item == 0)
    disputed_round = 0;

  uint states, highest;
  for (uint round_number = 1;; round_number++) {
    if (HAS_SPINS) /* lanes that have stepped aside have more left */
      SHARE_FUEL(OWN_WARP);
    else
      WARP_SYNC(OWN_WARP);
    if (RUNNABLE(word) && !idle) {
      uint onward = 0, span_mask = 0;
      /*@resume*/
      /*@body*/
    leave:
      word = settled(word, level, levels);
    left:;
    }

    /* As a rule all threads have one word, and finding that out takes no atomics. */
    const uint vote = VOTE(frame, word);
    if (item == 0)
      sample = vote;
    synchronise();
    if (vote != sample)
      disputed_round = round_number;
    if (item == 0) {
      voted_states = voted_highest = 0;
      voted_lowest = UINT_MAX;
    }
    synchronise();
    uint lowest = highest = vote;
    states = STATE_BIT(word);
    if (disputed_round == round_number) {
      atomic_or(&voted_states, states);
      if (IS_PRESENT(item))
        atomic_min(&voted_lowest, vote);
      atomic_max(&voted_highest, vote);
      synchronise();
      states = voted_states;
      lowest = voted_lowest;
      highest = voted_highest;
    }
    if (HAS_SPINS && states & STATE_BIT(WORD_ASIDE)) {
      word ^= IS_ASIDE(word) ? WORD_ASIDE : 0;
      continue;
    }
    if (!HAS_BARRIERS || !PASSES_BARRIER(states))
      break;
    if (has_diverged(states, lowest, highest)) {
#if FINDS_DIVERGENCE
      words[item] = word;
      synchronise();
      word = record_divergence(check_buffer, frame, (uint)THREAD_ID, word, words);
#else
      report[REPORT_DIVERGED] = WORD_POINT(highest);
#endif
    }
    word = past_barrier(word);
  }

  report_burnt(report, (uint)(thread_fuel - WITHOUT_HOLDING(fuel)));
  report_cut_loops(report);
  if (!(states & ~STATES_ENDED))
    return;
  if (item == 0)
    report_group(report, place, states, states == STATE_BIT(WORD_ACTIVE) && !WORD_POINT(highest));
  words[item] = word;
  /*@save*/
  if (QUICK) {
    /*@park*/
  }
#if REAL_LOCAL_MEMORY
  for (uint i = item; i < local_bytes / sizeof(uint4); i += GROUP_SIZE)
    parked_locals[i] = scratch[i];
  report_cut_loops(report);
#endif
}
