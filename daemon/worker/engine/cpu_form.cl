/* The resumable kernel as a CPU runs it. One work item runs a whole group, a thread at a time, in
 * rounds from barrier to barrier. In each round, every thread that can run is restored from its
 * frame, runs until it leaves the kernel's text, and is saved again. If they are then all at a
 * barrier, another round begins. Otherwise the group has either finished, or is listed in the
 * report.
 *
 * This has no OpenCL barrier, because PoCL crashes on one in irreducible control flow. Local memory
 * lies in the group's slot. runtime.cl explains the macros and the gaps. */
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
    for (uint item = 0; item < GROUP_SIZE; item++) {
      uint word = !first ? past_barrier(words[item]) : fresh_word ? fresh_word : words[item];
      if (QUICK && !HAS_BARRIERS || RUNNABLE(word)) {
        global uchar *const frame = FRAME_OF(slot * SLOT_THREADS + item);
        const uint level = LEVEL_OF(word);
        const int given = thread_fuel + max(group_fuel, 0) / 2;
        int fuel = given;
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
        group_fuel -= given - fuel;
      }
      words[item] = word;
      states |= STATE_BIT(word);
      lowest = min(lowest, word);
      highest = max(highest, word);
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
