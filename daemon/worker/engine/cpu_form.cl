/* The resumable kernel as a CPU runs it. One work item runs a whole group, a thread at a time, in
 * rounds from barrier to barrier. In each round, every thread that can run is restored from its
 * frame, runs until it leaves the kernel's text, and is saved again. If they are then all at a
 * barrier, another round begins. Otherwise the group has either finished, or is listed in the
 * report.
 *
 * With simulated warps, a thread has many turns in a round, in the order that lockstep.cl gives.
 *
 * This has no OpenCL barrier, because PoCL crashes on one in irreducible control flow. Local memory
 * lies in the group's slot. runtime.cl explains the macros and the gaps. */
#define FIRST_WORD_OF_ROUND                                                                        \
  (!IS_PRESENT(item) ? WORD_ABSENT                                                                 \
   : !first          ? past_barrier(words[item])                                                   \
   : fresh_word      ? fresh_word                                                                  \
                     : words[item])

kernel void heddle_resume(LAUNCH_PARAMETERS /*@parameters*/) {
  const uint place = (uint)get_global_id(0);
  if (place >= count)
    return;
  if (OUT_OF_TIME) {
    report_group(report, place, STATE_BIT(WORD_ACTIVE), true);
    return;
  }
  FIND_GROUP(place);
  global uchar *const locals = all_locals + slot * local_bytes;
#if HAS_INSTRUMENT_LOCALS
  for (uint i = INSTRUMENT_LOCALS_AT; fresh_word && i < local_bytes; i += sizeof(ulong))
    *(global ulong *)(locals + i) = 0;
#endif

  /* Beside its own fuel a thread may burn half of what its group has left, so few ever run out. */
  int group_fuel = thread_fuel * GROUP_SIZE;
  uint states = 0;
  for (bool first = true;; first = false) {
    uint lowest = UINT_MAX;
    uint highest = 0;
    states = 0;
#if WARPS
    for (uint item = 0; item < GROUP_SIZE; item++)
      words[item] = FIRST_WORD_OF_ROUND;
    for (struct lockstep lockstep = {words, frames, slot * SLOT_THREADS};
         choose_lane(&lockstep, thread_fuel); lockstep.item++) {
      const uint item = lockstep.item;
      const int given = lockstep.given;
      uint word = words[item];
#else
    for (uint item = 0; item < GROUP_SIZE; item++) {
      const int given = thread_fuel + max(group_fuel, 0) / 2;
      uint word = FIRST_WORD_OF_ROUND;
#endif
      if (QUICK && !HAS_BARRIERS && !PARTIAL_GROUPS || RUNNABLE(word)) {
        global uchar *const frame = FRAME_OF(slot * SLOT_THREADS + item);
        const uint level = LEVEL_OF(word);
        int fuel = given;
        uint onward = 0, span_mask = 0;
        OPEN_CONTEXT;
        /*@declarations*/
        if ((!QUICK || HAS_BARRIERS) && WORD_POINT(word)) {
          /*@restore*/
          /*@resume*/
        }
        /*@body*/
      leave:
        word = settled(word, level, levels);
        /*@save*/
      left:
        group_fuel -= WITHOUT_HOLDING(given) - WITHOUT_HOLDING(fuel);
#if WARPS
        NOTE_RANK;
        group_fuel -= YIELD_FUEL;
        lockstep.fuel -= WITHOUT_HOLDING(given) - WITHOUT_HOLDING(fuel) + YIELD_FUEL;
#endif
      }
      words[item] = word;
#if WARPS
    }
    for (uint item = 0; item < GROUP_SIZE; item++) {
      const uint word = words[item];
#endif
      states |= STATE_BIT(word);
      const uint vote = VOTE(FRAME_OF(slot * SLOT_THREADS + item), word);
      lowest = IS_PRESENT(item) ? min(lowest, vote) : lowest;
      highest = max(highest, vote);
    }
    if (!HAS_BARRIERS || !PASSES_BARRIER(states) || (group_fuel < 0 && !first))
      break;
    if (!has_diverged(states, lowest, highest))
      continue;
#if FINDS_DIVERGENCE
    for (uint item = 0; item < GROUP_SIZE; item++)
      words[item] = record_divergence(check_buffer, FRAME_OF(slot * SLOT_THREADS + item),
                                      (uint)THREAD_ID, words[item], words);
#else
    report[REPORT_DIVERGED] = WORD_POINT(highest);
#endif
  }
  report_burnt(report, (uint)(thread_fuel * GROUP_SIZE - group_fuel));
  if (!(states & ~STATES_ENDED))
    return;
  report_group(report, place, states, false);
  for (uint item = 0; QUICK && item < GROUP_SIZE; item++) {
    global uchar *const frame = FRAME_OF(slot * SLOT_THREADS + item);
    /*@park*/
  }
}
