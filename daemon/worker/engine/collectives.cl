/* The functions of work-groups and sub-groups. The compiler's collectives.h explains their
 * steps.
 *
 * The threads that compute one together are a *party*: a whole group, or those lanes of a warp
 * that are at the call. One member runs a *server*, which goes through the members' exchanges in
 * the order of their numbers. So reals are summed from the left, as PoCL does. */

#define SHARED(type, item, offset)                                                                 \
  (*(volatile global any_##type *)IN_FRAME_AT(FRAME_OF(item), offset))
#define OFFER_OF(type, item) SHARED(type, item, OFFER_AT)
#define RESULT_OF(type, item) SHARED(type, item, RESULT_AT)
/* Where a fetch is from, or the size of a fold's clusters. */
#define DETAIL_OF(item) SHARED(uint, item, EXCHANGE_AT)

/* What a lane is doing about its sub-group's functions. */
#define STATE_AT (EXCHANGE_AT + 4)
#define STATE_OF(item) SHARED(uint, item, STATE_AT)
#define IDLE 0
#define OFFERING 1
#define BEHIND 2

/* ---- Sub-groups ---- */

#define MAX_SUB_GROUP_SIZE() WARP_WIDTH
#define SUB_GROUP_ID() (item / WARP_WIDTH)
#define SUB_GROUP_LANE() (item % WARP_WIDTH)
#define FIRST_LANE (item - SUB_GROUP_LANE())
#define SUB_GROUP_SIZE() min((uint)OWN_GROUP_SIZE - FIRST_LANE, (uint)WARP_WIDTH)
#define SUB_GROUP_COUNT() (((uint)OWN_GROUP_SIZE + WARP_WIDTH - 1) / WARP_WIDTH)
#define ENQUEUED_SUB_GROUP_COUNT() ((GROUP_SIZE + WARP_WIDTH - 1) / WARP_WIDTH)

/* ---- Ballots, which have a bit for each of up to 128 lanes ---- */

uint low_bits(int count) {
  return count <= 0 ? 0 : count >= 32 ? ~0U : (1U << count) - 1;
}

uint4 lanes_below(int end) {
  return (uint4)(low_bits(end), low_bits(end - 32), low_bits(end - 64), low_bits(end - 96));
}

uint4 lane_bit(int lane) {
  return lanes_below(lane + 1) ^ lanes_below(lane);
}

uint count_lanes(uint4 ballot) {
  return popcount(ballot.x) + popcount(ballot.y) + popcount(ballot.z) + popcount(ballot.w);
}

uint highest_lane(uint4 ballot) {
  return ballot.w   ? 127 - clz(ballot.w)
         : ballot.z ? 95 - clz(ballot.z)
         : ballot.y ? 63 - clz(ballot.y)
                    : 31 - clz(ballot.x);
}

uint lowest_lane(uint4 ballot) {
  const uint4 below = (ballot & -ballot) - 1;
  return ballot.x   ? popcount(below.x)
         : ballot.y ? 32 + popcount(below.y)
         : ballot.z ? 64 + popcount(below.z)
                    : 96 + popcount(below.w);
}

#define ALL_LANES lanes_below(SUB_GROUP_SIZE())
#define EQ_MASK() lane_bit(SUB_GROUP_LANE())
#define LT_MASK() lanes_below(SUB_GROUP_LANE())
#define LE_MASK() lanes_below(SUB_GROUP_LANE() + 1)
#define GE_MASK() (ALL_LANES & ~LT_MASK())
#define GT_MASK() (ALL_LANES & ~LE_MASK())
#define BALLOT_BIT(ballot, lane) count_lanes((ballot)&lane_bit(lane))
#define BALLOT_OWN_BIT(ballot) BALLOT_BIT(ballot, SUB_GROUP_LANE())
#define BALLOT_COUNT(ballot) count_lanes((ballot)&ALL_LANES)
#define BALLOT_INCLUSIVE_COUNT(ballot) count_lanes((ballot)&LE_MASK())
#define BALLOT_EXCLUSIVE_COUNT(ballot) count_lanes((ballot)&LT_MASK())
#define BALLOT_LOWEST(ballot) lowest_lane((ballot)&ALL_LANES)
#define BALLOT_HIGHEST(ballot) highest_lane((ballot)&ALL_LANES)

/* ---- Parties ---- */

struct party {
  global uchar *frames; /* the group's */
  uint first, end;      /* all members are among these items */
  uint width;           /* how many those would be in a whole warp */
  uint server;
  bool is_warp;
  global uint *words;
  uint mask;
};

#define PARTY(first, size, width, is_warp, mask)                                                   \
  global uchar *const frames =                                                                     \
      frame - (item / INTERLEAVE * (ulong)(INTERLEAVE * FRAME_BYTES) +                             \
               item % INTERLEAVE * FRAME_GRANULE);                                                 \
  const struct party party = {frames, first, first + size, width, item, is_warp, words, mask}
#define WARP_PARTY(mask) PARTY(FIRST_LANE, SUB_GROUP_SIZE(), WARP_WIDTH, true, mask)
#define OWN(offset) (*(volatile global any_uint *)IN_FRAME(offset))

#define OFFER_TO_GROUP(detail) OWN(EXCHANGE_AT) = (uint)(detail)

/* Where a thread's trips are limited, the server's own must burn fuel. */
#define SERVE_GROUP(serve)                                                                         \
  if (item == 0) {                                                                                 \
    PARTY(0, (uint)OWN_GROUP_SIZE, (uint)OWN_GROUP_SIZE, false, 0);                                \
    fuel -= LIMITS_LOOPS ? GROUP_SIZE / 16 : 0;                                                    \
    serve;                                                                                         \
  }

#define OFFER_TO_WARP(detail) OFFER_TO_GROUP(detail), OWN(STATE_AT) = OFFERING
#define OPEN_EXCHANGE OWN(STATE_AT) = IDLE

/* A lane that steps aside from a spinning loop falls behind its warp, whose next function must not
 * do without it. Simulated lanes wait for it there. Real ones cannot, so they stay together. */
#if HAS_SUB_GROUPS
#undef STEP_ASIDE
#define STEP_ASIDE(point)                                                                          \
  if (WARPS != HARDWARE_WARPS) {                                                                   \
    OWN(STATE_AT) = BEHIND;                                                                        \
    LEAVE(point, WORD_ASIDE);                                                                      \
  }
#endif

#if WARPS == SIMULATED_WARPS
/* The lanes have yielded after their offers, and the first to resume serves all that are with
 * it. */
ulong rank_in(private const struct party *party, uint item) {
  const struct lockstep group = {party->words, party->frames};
  return rank_of(&group, item);
}

bool is_in_warp_party(private const struct party *party, uint item) {
  global uchar *const frames = party->frames;
  return WORD_POINT(party->words[item]) == WORD_POINT(party->words[party->server]) &&
         rank_in(party, item) == rank_in(party, party->server) && STATE_OF(item) == OFFERING;
}

/* The flag with which the server must leave to wait for other lanes, or 0. One that the user holds
 * may yet come. If no stop in the warp is the cause, it has been left behind on purpose. */
__attribute__((noinline)) uint reason_to_wait(private const struct party *party) {
  global uchar *const frames = party->frames;
  const ulong rank = rank_in(party, party->server);
  uint states = 0, reason = 0;
  for (uint i = party->first; i < party->end; i++)
    states |= STATE_BIT(party->words[i]);
  const bool has_stopped = states & (STATE_BIT(WORD_STOPPED) | STATE_BIT(WORD_ARRIVED));
  for (uint i = party->first; i < party->end; i++) {
    const uint word = party->words[i];
    if ((word & WORD_STATE) != WORD_ACTIVE || is_in_warp_party(party, i))
      continue;
    if (!RUNNABLE(word) && !IS_ASIDE(word)) {
      reason = WORD_HELD;
      if (!has_stopped && STATE_OF(i) == IDLE)
        STATE_OF(i) = BEHIND;
    } else if (!reason && (STATE_OF(i) == BEHIND || rank_in(party, i) < rank)) {
      reason = WORD_ASIDE;
    }
  }
  return reason;
}

__attribute__((noinline)) void dismiss(private const struct party *party) {
  global uchar *const frames = party->frames;
  for (uint i = party->first; i < party->end; i++) {
    if (is_in_warp_party(party, i)) {
      STATE_OF(i) = IDLE;
      party->words[i] ^= IS_ASIDE(party->words[i]) ? WORD_ASIDE : 0;
    }
  }
}

#define SERVE_WARP(serve)                                                                          \
  if (OWN(STATE_AT) == OFFERING) {                                                                 \
    WARP_PARTY(0);                                                                                 \
    const uint reason = reason_to_wait(&party);                                                    \
    if (reason)                                                                                    \
      LEAVE(WORD_POINT(words[item]), reason);                                                      \
    serve;                                                                                         \
    dismiss(&party);                                                                               \
  }

#elif WARPS == HARDWARE_WARPS && defined __NV_CL_C_VERSION
/* Waiting for the lanes of a mask also orders their accesses. */
bool is_in_warp_party(private const struct party *party, uint item) {
  return party->mask >> item % WARP_WIDTH & 1;
}

#define SERVE_WARP(serve)                                                                          \
  {                                                                                                \
    const uint members = WARP_MASK;                                                                \
    warp_sync(members);                                                                            \
    if (members >> SUB_GROUP_LANE() == 1) {                                                        \
      WARP_PARTY(members);                                                                         \
      serve;                                                                                       \
    }                                                                                              \
    warp_sync(members);                                                                            \
  }

#else
/* Lanes that share a program counter call the roll, and then all do the same work. This also
 * suits a warp of one lane. */
bool is_in_warp_party(private const struct party *party, uint item) {
  global uchar *const frames = party->frames;
  return STATE_OF(item) == OFFERING;
}

#define SERVE_WARP(serve)                                                                          \
  {                                                                                                \
    WARP_PARTY(0);                                                                                 \
    for (uint lane = 0; lane < WARP_WIDTH; lane++)                                                 \
      if (party.first + lane < party.end)                                                          \
        STATE_OF(party.first + lane) = IDLE;                                                       \
    STATE_OF(item) = OFFERING;                                                                     \
    mem_fence(CLK_GLOBAL_MEM_FENCE);                                                               \
    serve;                                                                                         \
  }
#endif

bool is_member(private const struct party *party, uint item) {
  return item < party->end && (!HAS_SUB_GROUPS || !party->is_warp || is_in_warp_party(party, item));
}

#define FOR_EACH_MEMBER(i, from, to)                                                               \
  for (uint i = from; i < (to); i++)                                                               \
    if (is_member(party, i))
#define FOR_ALL_MEMBERS(i) FOR_EACH_MEMBER(i, party->first, party->end)

uint first_member(private const struct party *party) {
  uint item = party->first;
  while (item < party->server && !is_member(party, item))
    item++;
  return item;
}

/* ---- Servers ---- */

#define SERVER __attribute__((noinline)) void

/* These say where a fetch is from. Intel's shuffles offer two values, and count on from the first
 * values of all lanes to their second. */
#define FROM_FIRST() 0
#define FROM_X(x) (x)
#define FROM_XY(x, y) ((x) + LOCAL_SIZE(0) * (y))
#define FROM_XYZ(x, y, z) FROM_XY(x, (y) + LOCAL_SIZE(1) * (z))
#define FROM_XOR(mask) (SUB_GROUP_LANE() ^ (mask))
#define FROM_BELOW(delta) (SUB_GROUP_LANE() + WARP_WIDTH - (delta))
#define FROM_ABOVE(delta) (SUB_GROUP_LANE() + (delta))
#define FROM_ROTATED(delta) FROM_ABOVE((delta) % WARP_WIDTH + WARP_WIDTH)
#define FROM_ROTATED_CLUSTER(delta, size) (SUB_GROUP_LANE() & -(size) | FROM_ABOVE(delta) & (size)-1)

/* A fetch from a thread that is not there gets the first member's value. */
SERVER serve_fetch(private const struct party *party, uint bytes, uint offers) {
  global uchar *const frames = party->frames;
  const uint fallback = first_member(party);
  FOR_ALL_MEMBERS (i) {
    const uint wanted = party->first + DETAIL_OF(i) % party->width;
    const uint source = is_member(party, wanted) ? wanted : fallback;
    const uint offer_at = OFFER_AT + DETAIL_OF(i) / party->width % offers * bytes;
    for (uint at = 0; at < bytes; at += FRAME_GRANULE)
      SHARED(ulong, i, RESULT_AT + at) = SHARED(ulong, source, offer_at + at);
  }
}

SERVER serve_ballot(private const struct party *party) {
  global uchar *const frames = party->frames;
  uint4 ballot = 0;
  FOR_ALL_MEMBERS (i)
    ballot |= OFFER_OF(uint, i) ? lane_bit(i - party->first) : (uint4)0;
  FOR_ALL_MEMBERS (i) {
    SHARED(ulong, i, RESULT_AT) = upsample(ballot.y, ballot.x);
    SHARED(ulong, i, RESULT_AT + FRAME_GRANULE) = upsample(ballot.w, ballot.z);
  }
}

SERVER serve_election(private const struct party *party) {
  global uchar *const frames = party->frames;
  const uint elected = first_member(party);
  FOR_ALL_MEMBERS (i)
    RESULT_OF(uint, i) = i == elected;
}

#define DEFINE_ALL_EQUAL(type)                                                                     \
  SERVER serve_all_equal_##type(private const struct party *party) {                               \
    global uchar *const frames = party->frames;                                                    \
    const type value = OFFER_OF(type, party->server);                                              \
    bool all_equal = true;                                                                         \
    FOR_ALL_MEMBERS (i)                                                                            \
      all_equal &= OFFER_OF(type, i) == value;                                                     \
    FOR_ALL_MEMBERS (i)                                                                            \
      RESULT_OF(uint, i) = all_equal;                                                              \
  }

#define IS_REAL(type) ((type)0.5f != 0)
#define HIGHEST_INTEGER(type) (ULONG_MAX >> 64 - 8 * sizeof(type) + ((type)-1 < 0))
#define HIGHEST(type) (IS_REAL(type) ? (type)INFINITY : (type)HIGHEST_INTEGER(type))
#define LOWEST(type) (IS_REAL(type) ? (type)-INFINITY : (type)~HIGHEST_INTEGER(type))

/* Each operation is what it makes of `a` and `b`, and its identity. Truths are offered as 0 or
 * 1. */
#define OPERATION_add(X, type) X(a + b, 0)
#define OPERATION_mul(X, type) X(1U * a * b, 1)
#define OPERATION_min(X, type) X(a > b ? b : a, HIGHEST(type))
#define OPERATION_max(X, type) X(a > b ? a : b, LOWEST(type))
#define OPERATION_and(X, type) X(a &b, -1)
#define OPERATION_or(X, type) X(a | b, 0)
#define OPERATION_xor(X, type) X(a ^ b, 0)
#define OPERATION_logical_and(X, type) X(a &b, 1)
#define OPERATION_logical_or OPERATION_or
#define OPERATION_logical_xor OPERATION_xor
#define COMBINED(combined, identity) (combined)
#define IDENTITY(combined, identity) (identity)

#define REDUCE 0
#define INCLUSIVE_SCAN 1
#define EXCLUSIVE_SCAN 2

/* The identity is never an operand, which would lose the sign of a zero. */
#define DEFINE_FOLD(operation, type)                                                               \
  SERVER serve_##operation##_##type(private const struct party *party, uint form) {                \
    global uchar *const frames = party->frames;                                                    \
    const uint asked = DETAIL_OF(party->server);                                                   \
    const uint cluster = asked ? min(asked, party->width) : party->width;                          \
    for (uint start = party->first; start < party->end; start += cluster) {                        \
      type a = (type)OPERATION_##operation(IDENTITY, type);                                        \
      bool has_begun = false;                                                                      \
      FOR_EACH_MEMBER (i, start, start + cluster) {                                                \
        const type before = a, b = OFFER_OF(type, i);                                              \
        a = has_begun ? (type)OPERATION_##operation(COMBINED, type) : b;                           \
        has_begun = true;                                                                          \
        if (form != REDUCE)                                                                        \
          RESULT_OF(type, i) = form == EXCLUSIVE_SCAN ? before : a;                                \
      }                                                                                            \
      FOR_EACH_MEMBER (i, start, form == REDUCE ? start + cluster : start)                         \
        RESULT_OF(type, i) = a;                                                                    \
    }                                                                                              \
  }

DEFINE_SERVERS
