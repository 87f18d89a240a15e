/* Records what check sites see. All of this is off the paths that a correct kernel takes. */

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define RARE __attribute__((noinline))
#define NOTE(index) PRIVATE(ulong, NOTES + sizeof(ulong) * (index))

/* False if the thread has been counted there before. */
bool take_note(global uchar *frame, uint bit) {
  ulong bits = NOTE(NOTES_BITS + bit / 64);
  NOTE(NOTES_BITS + bit / 64) = bits | 1UL << bit % 64;
  return !(bits >> bit % 64 & 1);
}

void offer_example(volatile global ulong *record, uint rank, uint point, ulong4 details) {
  ulong high = (ulong)rank << 32;
  if (high > record[RECORD_EXAMPLE])
    return;
  atom_min(record + RECORD_EXAMPLE, high | point);
  for (uint i = 1; i < EXAMPLE_PIECES; i++) {
    ulong detail = i < 3 ? details.x : i < 5 ? details.y : details.z;
    atom_min(record + RECORD_EXAMPLE + i, high | (uint)(i % 2 ? detail : detail >> 32));
  }
}

/* True if the thread is to fault. */
RARE bool record_hit(volatile global ulong *check_buffer, global uchar *frame, uint rank, uint check_site,
                uint point, ulong first, ulong second, ulong third) {
  volatile global ulong *record = check_buffer + RECORD_AT(check_site);
  const ulong traits = record[RECORD_TRAITS];
  const uint suspect = (uint)(traits >> TRAIT_SUSPECT_SHIFT);
  const ulong owner = check_buffer[CHECK_BUFFER_SALT] ^ (rank & ~RANK_POOR);
  if (NOTE(NOTES_OWNER) != owner) {
    NOTE(NOTES_OWNER) = owner;
    for (uint i = NOTES_BITS; i < NOTES_WORDS(CHECK_SITES, SUSPECTS); i++)
      NOTE(i) = 0;
  }
  if ((long)first < (long)record[RECORD_LOW])
    atom_min((volatile global long *)record + RECORD_LOW, (long)first);
  if ((long)first > (long)record[RECORD_HIGH])
    atom_max((volatile global long *)record + RECORD_HIGH, (long)first);
  if (take_note(frame, check_site)) {
    atom_inc(record + RECORD_THREADS);
    offer_example(record, rank, point, (ulong4)(first, second, third, 0));
    if (take_note(frame, CHECK_SITES + suspect))
      atom_inc(check_buffer + SUSPECT_AT(CHECK_SITES, suspect));
  }
  if (!(traits & TRAIT_STOPS))
    return false;
  NOTE(NOTES_CHECK_SITE) = check_site;
  NOTE(NOTES_DETAILS) = first;
  NOTE(NOTES_DETAILS + 1) = second;
  NOTE(NOTES_DETAILS + 2) = third;
  return true;
}

#define RECORD_HIT(check_site, point, first, second, third)                                                 \
  do {                                                                                             \
    if (record_hit(check_buffer, frame, (uint)THREAD_ID, check_site, point, first, second, third) && STOPS)       \
      LEAVE(point, WORD_FAULTED);                                                                  \
  } while (0)
#define STRAY(check_site, point, pointer) RECORD_HIT(check_site, point, pointer, 0, 0)
#define GUARD(fits) (fits)
#define IN_PADDING(offset, bytes, size, alignment)                                                 \
  (FITS(offset, bytes, (size) + -(size) % LOCAL_ALIGNMENT) && (offset) % (alignment) == 0)

/* By their bits, since a build may have been told that there are none. */
#define IS_NAN_2(bits) (((bits)&0x7fffUL) > 0x7c00UL)
#define IS_NAN_4(bits) (((bits)&0x7fffffffUL) > 0x7f800000UL)
#define IS_NAN_8(bits) (((bits)&0x7fffffffffffffffUL) > 0x7ff0000000000000UL)

/* For each thread of a group whose `words` are not all at one barrier. Gives its new word. Only a
 * thread that may be shown needs to count the others. */
RARE uint record_divergence(volatile global ulong *check_buffer, global uchar *frame, uint thread,
                           uint word, volatile global const uint *words) {
  if ((word & WORD_STATE) != WORD_BLOCKED)
    return word;
  const uint point = WORD_POINT(word);
  const uint check_site = BARRIER_CHECK_SITE(point);
  uint here = 0, ended = 0, other_point = 0;
  const bool shown = STOPS || (ulong)thread << 32 <= check_buffer[RECORD_AT(check_site) + RECORD_EXAMPLE];
  for (uint i = 0; shown && i < GROUP_SIZE; i++) {
    const uint other = WORD_POINT(words[i]);
    here += other == point;
    ended += !other;
    other_point = other_point || other == point ? other_point : other;
  }
  return record_hit(check_buffer, frame, thread, check_site, point, (ulong)ended << 32 | here,
               GROUP_SIZE - here - ended, other_point)
             ? point << WORD_POINT_SHIFT | WORD_FAULTED
             : word;
}
