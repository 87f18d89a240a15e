/* One work item for each thread. A barrier leaves the kernel's text for the uniform loop here, which
 * holds the only real ones; registers go to the frame only when the launch ends. The comments with
 * an @ are replaced by the kernel's text. */

void synchronise(void) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

__attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
kernel void heddle_resume(LAUNCH_PARAMETERS /*@parameters*/) {
  local uint sample, disputed_round, voted_tally, voted_lowest, voted_highest;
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
#if HAS_LOCAL_CELLS
  if (fresh_word) {
    for (uint i = LOCAL_CELLS_AT / sizeof(ulong) + item; i < local_bytes / sizeof(ulong);
         i += GROUP_SIZE)
      ((LOCAL ulong *)locals)[i] = 0;
    synchronise();
  }
#endif

  uint word = QUICK || fresh_word ? fresh_word : words[item];
  const uint level = LEVEL_OF(word);
  const bool idle = OUT_OF_TIME;
  int fuel = ration;
  /*@declarations*/
  if (!QUICK && WORD_POINT(word)) {
    /*@restore*/
  }
  if (item == 0)
    disputed_round = 0;

  uint tally, highest;
  for (uint round_number = 1;; round_number++) {
    if (RUNNABLE(word) && !idle) {
      /*@resume*/
      /*@body*/
    leave:
      word = settled(word, level, levels);
    left:;
    }

    /* As a rule all threads have one word, and finding that out takes no atomics. */
    if (item == 0)
      sample = word;
    synchronise();
    if (word != sample)
      disputed_round = round_number;
    if (item == 0) {
      voted_tally = voted_highest = 0;
      voted_lowest = UINT_MAX;
    }
    synchronise();
    uint lowest = highest = word;
    tally = TALLY(word);
    if (disputed_round == round_number) {
      atomic_or(&voted_tally, tally);
      atomic_min(&voted_lowest, word);
      atomic_max(&voted_highest, word);
      synchronise();
      tally = voted_tally;
      lowest = voted_lowest;
      highest = voted_highest;
    }
    if (!HAS_BARRIERS || !TALLY_PASSES_BARRIER(tally))
      break;
    if (has_diverged(tally, lowest, highest)) {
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

  report_burnt(report, (uint)(ration - fuel));
  if (!(tally & ~TALLY_ENDED))
    return;
  if (item == 0)
    report_group(report, place, tally, tally == TALLY(WORD_ACTIVE) && !WORD_POINT(highest));
  words[item] = word;
  /*@save*/
  if (QUICK) {
    /*@park*/
  }
#if REAL_LOCAL_MEMORY
  for (uint i = item; i < local_bytes / sizeof(uint4); i += GROUP_SIZE)
    parked_locals[i] = scratch[i];
#endif
}
