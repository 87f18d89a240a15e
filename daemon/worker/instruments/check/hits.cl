/* Records hits. A hit is one thread failing the test of one check site.
 *
 * Any number of threads may hit a site at once, so nothing is appended to a list. Each site has a
 * fixed record in the check buffer, which threads update with atomic increments and minima, and
 * which therefore comes out the same under any schedule. A thread's hit log makes it count only
 * once for each site, however often it fails there. The thread then goes on, unless the user has
 * asked to stop.
 *
 * All of this is off the paths that a correct kernel takes. check_buffer.h has the layouts. */

/* A driver may have 64-bit atomics without the extensions that declare them. */
#define BUILT_IN __attribute__((overloadable))
#ifndef cl_khr_int64_base_atomics
BUILT_IN ulong atom_inc(volatile global ulong *place);
BUILT_IN ulong atom_xchg(volatile global ulong *place, ulong value);
BUILT_IN ulong atom_xchg(volatile local ulong *place, ulong value);
BUILT_IN ulong atom_cmpxchg(volatile global ulong *place, ulong expected, ulong value);
BUILT_IN ulong atom_cmpxchg(volatile local ulong *place, ulong expected, ulong value);
#endif
#ifndef cl_khr_int64_extended_atomics
BUILT_IN ulong atom_min(volatile global ulong *place, ulong value);
BUILT_IN long atom_min(volatile global long *place, long value);
BUILT_IN long atom_max(volatile global long *place, long value);
#endif

#define COLD __attribute__((noinline))
#define HIT_LOG(index) PRIVATE(ulong, HIT_LOG_AT + sizeof(ulong) * (index))

/* The kept functions that a thread is in, as one number: see the compiler's call_paths.c. */
#define CALL_PATH HIT_LOG(HIT_LOG_CALL_PATH)

void open_hit_log(global const ulong *check_buffer, global uchar *frame, uint thread) {
  const ulong owner = check_buffer[CHECK_BUFFER_SALT] ^ thread;
  if (HIT_LOG(HIT_LOG_OWNER) == owner)
    return;
  HIT_LOG(HIT_LOG_OWNER) = owner;
  for (uint i = HIT_LOG_BITS; i < HIT_LOG_WORDS(CHECK_SITES + FINDING_SITES + RACE_SITES); i++)
    HIT_LOG(i) = 0;
}

bool is_logged(global uchar *frame, uint bit) {
  return HIT_LOG(HIT_LOG_BITS + bit / 64) >> bit % 64 & 1;
}

/* Sets a bit of the thread's hit log. False if it was set before. */
bool log_first_hit(global uchar *frame, uint bit) {
  ulong bits = HIT_LOG(HIT_LOG_BITS + bit / 64);
  HIT_LOG(HIT_LOG_BITS + bit / 64) = bits | 1UL << bit % 64;
  return !(bits >> bit % 64 & 1);
}

/* Makes this hit the example, if no thread of a lower rank has offered one. */
void offer_example(volatile global ulong *record, uint rank, uint point, ulong4 details) {
  ulong high = (ulong)rank << 32;
  if (high > record[RECORD_EXAMPLE])
    return;
  atom_min(record + RECORD_EXAMPLE, high | point);
  for (uint i = 1; i < EXAMPLE_PIECES; i++) {
    ulong detail = i < 3 ? details.x : i < 5 ? details.y : i < 7 ? details.z : details.w;
    atom_min(record + RECORD_EXAMPLE + i, high | (uint)(i % 2 ? detail : detail >> 32));
  }
}

/* True if the thread is to fault. It reads the record through the device's caches, since a stale
 * value only costs a needless atomic. */
COLD bool record_hit(global ulong *check_buffer, global uchar *frame, uint rank, uint check_site,
                     uint point, ulong first, ulong second, ulong third) {
  global ulong *record = check_buffer + RECORD_AT(check_site);
  const ulong site = record[RECORD_SITE];
  const uint finding_site = (uint)(site >> SITE_FINDING_SHIFT);
  open_hit_log(check_buffer, frame, rank & ~RANK_POOR);
  if ((long)first < (long)record[RECORD_LOW])
    atom_min((volatile global long *)record + RECORD_LOW, (long)first);
  if ((long)first > (long)record[RECORD_HIGH])
    atom_max((volatile global long *)record + RECORD_HIGH, (long)first);
  if (log_first_hit(frame, check_site)) {
    atom_inc(record + RECORD_THREADS);
    offer_example(record, rank, point,
                  (ulong4)(first, second, third, HAS_KEPT_FUNCTIONS ? CALL_PATH : 0));
    if (log_first_hit(frame, CHECK_SITES + finding_site))
      atom_inc(check_buffer + FINDING_SITE_AT(CHECK_SITES, finding_site));
  }
  if (!(site & SITE_STOPS))
    return false;
  HIT_LOG(HIT_LOG_CHECK_SITE) = check_site;
  HIT_LOG(HIT_LOG_DETAILS) = first;
  HIT_LOG(HIT_LOG_DETAILS + 1) = second;
  HIT_LOG(HIT_LOG_DETAILS + 2) = third;
  return true;
}

#define RECORD_HIT(check_site, point, first, second, third)                                        \
  do {                                                                                             \
    if (record_hit(check_buffer, frame, (uint)THREAD_ID, check_site, point, first, second,         \
                   third) &&                                                                       \
        STOPS)                                                                                     \
      LEAVE(point, WORD_FAULTED);                                                                  \
  } while (0)
#define STRAY(check_site, point, pointer) RECORD_HIT(check_site, point, pointer, 0, 0)
#define GUARD(fits) (fits)
#define IN_PADDING(offset, bytes, size, alignment)                                                 \
  (FITS(offset, bytes, (size) + -(size) % LOCAL_ALIGNMENT) && (offset) % (alignment) == 0)

/* These test the bits, since the user's options may let the driver assume that there are no
 * NaNs. */
#define IS_NAN_2(bits) (((bits)&0x7fffUL) > 0x7c00UL)
#define IS_NAN_4(bits) (((bits)&0x7fffffffUL) > 0x7f800000UL)
#define IS_NAN_8(bits) (((bits)&0x7fffffffffffffffUL) > 0x7ff0000000000000UL)

/* The frame of another thread in the group. */
global uchar *frame_of_item(global uchar *frame, uint item, uint other) {
  global uchar *const frames = frame;
  return frame + (FRAME_OF(other) - FRAME_OF(item));
}

/* What a thread's word counts as when its group passes a barrier. One in a kept function is a
 * different barrier for each chain of calls, so the call path is hashed into the point. */
uint barrier_vote(global uchar *frame, uint word) {
  const bool has_path = HAS_KEPT_FUNCTIONS && (word & WORD_STATE) == WORD_BLOCKED;
  return has_path ? word ^ (uint)CALL_PATH * 0x9e3779b1U << WORD_POINT_SHIFT : word;
}

/* Each thread of a group whose `words` are not all at one barrier calls this, and gets its new
 * word. Only a thread that may become the example needs to count the others. */
COLD uint record_divergence(global ulong *check_buffer, global uchar *frame, uint thread,
                            uint word, volatile global const uint *words) {
  if ((word & WORD_STATE) != WORD_BLOCKED)
    return word;
  const uint point = WORD_POINT(word);
  const uint check_site = BARRIER_CHECK_SITE(point);
  uint here = 0, ended = 0, other_point = 0, i = 0;
  const bool shown =
      STOPS || (ulong)thread << 32 <= check_buffer[RECORD_AT(check_site) + RECORD_EXAMPLE];
  for (; shown && i < GROUP_SIZE && words[i] != WORD_ABSENT; i++) {
    const uint other = WORD_POINT(words[i]);
    const uint vote = barrier_vote(frame_of_item(frame, thread % GROUP_SIZE, i), words[i]);
    const bool is_here = WORD_POINT(vote) == WORD_POINT(barrier_vote(frame, word));
    here += is_here;
    ended += !other;
    other_point = other_point || is_here ? other_point : other;
  }
  return record_hit(check_buffer, frame, thread, check_site, point, (ulong)ended << 32 | here,
                    i - here - ended, other_point)
             ? point << WORD_POINT_SHIFT | WORD_FAULTED
             : word;
}
