/* One work item runs a whole group, a thread at a time, in rounds from barrier to barrier. It has no
 * OpenCL barrier: PoCL crashes on one in irreducible control flow. The comments with an @ are
 * replaced by the kernel's text. */
kernel void heddle_resume(LAUNCH_PARAMETERS /*@parameters*/) {
  const uint place = (uint)get_global_id(0);
  if (place >= count)
    return;
  if (OUT_OF_TIME) {
    report_group(report, place, TALLY(WORD_ACTIVE), true);
    return;
  }
  FIND_GROUP(place);
  global uchar *const locals = all_locals + slot * local_bytes;
#if HAS_LOCAL_CELLS
  for (uint i = LOCAL_CELLS_AT; fresh_word && i < local_bytes; i += sizeof(ulong))
    *(global ulong *)(locals + i) = 0;
#endif

  /* A thread may take half of what is left in the group's tank, so few ever run dry. */
  int tank = ration * GROUP_SIZE;
  uint tally = 0;
  for (bool first = true;; first = false) {
    uint lowest = UINT_MAX;
    uint highest = 0;
    tally = 0;
    for (uint item = 0; item < GROUP_SIZE; item++) {
      uint word = !first ? past_barrier(words[item]) : fresh_word ? fresh_word : words[item];
      if (QUICK && !HAS_BARRIERS || RUNNABLE(word)) {
        global uchar *const frame = FRAME_OF(slot * SLOT_THREADS + item);
        const uint level = LEVEL_OF(word);
        const int given = ration + max(tank, 0) / 2;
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
        tank -= given - fuel;
      }
      words[item] = word;
      tally |= TALLY(word);
      lowest = min(lowest, word);
      highest = max(highest, word);
    }
    if (!HAS_BARRIERS || !TALLY_PASSES_BARRIER(tally) || (tank < 0 && !first))
      break;
    if (!has_diverged(tally, lowest, highest))
      continue;
#if FINDS_DIVERGENCE
    for (uint item = 0; item < GROUP_SIZE; item++)
      words[item] = record_divergence(check_buffer, FRAME_OF(slot * SLOT_THREADS + item), (uint)THREAD_ID,
                                     words[item], words);
#else
    report[REPORT_DIVERGED] = WORD_POINT(highest);
#endif
  }
  report_burnt(report, (uint)(ration * GROUP_SIZE - tank));
  if (!(tally & ~TALLY_ENDED))
    return;
  report_group(report, place, tally, false);
  for (uint item = 0; QUICK && item < GROUP_SIZE; item++) {
    global uchar *const frame = FRAME_OF(slot * SLOT_THREADS + item);
    /*@park*/
  }
}
