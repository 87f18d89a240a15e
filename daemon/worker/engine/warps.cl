/* Keeps the lanes of a warp together. docs/internals/warps.md explains the rule, and the compiler's
 * routes.h and spans.h show the text that uses these macros. WARPS says which kind the job has.
 *
 * A lane that leaves must hold the rest of its warp, which wait for it at a join. It tells them
 * through its fuel: at a join, every lane takes the least that any has. If that is negative, they
 * all leave there. A lane that stops for the user takes HOLDING off its fuel, and the others then
 * leave as held, so that no launch resumes them before the user does. */
#define HARDWARE_WARPS 1
#define SIMULATED_WARPS 2

#define HOLDING (1 << 30)
#define IS_HOLDING(fuel) (WARPS && (fuel) < -HOLDING / 2)
#define WITHOUT_HOLDING(fuel) ((fuel) + (IS_HOLDING(fuel) ? HOLDING : 0))
#define START_HOLDING (fuel -= WARPS && !IS_HOLDING(fuel) ? HOLDING : 0)
#define LEAVE_WITH_WARP(point) LEAVE(point, IS_HOLDING(fuel) ? WORD_HELD : WORD_ACTIVE)

/* The most that a region holds, as in the compiler's joins.h. */
#define REGION_ARITHMETIC 0
#define REGION_STATEMENTS 1
#define REGION_EFFECTS 2
#define REGION_LOOPS 3
#define MAY_HOLD(content)                                                                          \
  ((content) >= (!QUICK || HAS_BREAKPOINTS ? REGION_STATEMENTS : REGION_LOOPS))

/* The preamble sets this for PTX shuffles and votes. Their masks are cut down to the lanes that are
 * there, because a lane that has returned waits at a join, and would never answer. */
#ifndef PTX_EXCHANGES
#define PTX_EXCHANGES 0
#endif
#define MUST_JOIN(content)                                                                         \
  (MAY_HOLD(content) || (content) >= REGION_EFFECTS || CHECKED || HAS_SUB_GROUPS || PTX_EXCHANGES)

#if WARPS == HARDWARE_WARPS && defined __NV_CL_C_VERSION
/* NVIDIA's lanes run apart until they are told to wait for each other. */
#define WARP_CONTEXT(X)

/* The driver would merge equal statements from the two ways of a branch into one before it, whose
 * mask has the lanes of both. So each gets a number of its own, in a comment. */
#define NUMBERED_MASK(number)                                                                      \
  ({                                                                                               \
    uint active;                                                                                   \
    asm volatile("activemask.b32 %0; // " #number "\n" : "=r"(active));                            \
    active;                                                                                        \
  })
#define MASK_NUMBER(number) NUMBERED_MASK(number)

/* It is a function so that lanes which have parted wait at one instruction, and leave it together.
 * Written in place, it made a checked OpenMM kernel hang on an H200. */
__attribute__((noinline)) void warp_sync(uint mask) {
  asm volatile("bar.warp.sync %0;" : : "r"(mask) : "memory");
}

/* Trip counts mostly grow with the lane, so this asks the highest of those that have less. */
__attribute__((always_inline)) int warp_least(uint mask, int value) {
  int least;
  uint lower = mask;
  do {
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
                 : "=r"(least)
                 : "r"(value), "r"(31 - clz(lower)), "r"(mask));
    asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, %2; vote.sync.ballot.b32 %0, p, %3; }"
                 : "=r"(lower)
                 : "r"(value), "r"(least), "r"(mask));
  } while (lower);
  return least;
}

__attribute__((always_inline)) bool warp_any_negative(uint mask, int value) {
  uint negative;
  asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
               : "=r"(negative)
               : "r"(value), "r"(mask));
  return negative;
}

__attribute__((noinline)) int rare_warp_least(uint mask, int value) {
  return warp_least(mask, value);
}

#define WARP_MASK MASK_NUMBER(__COUNTER__)
#define WARP_SYNC(mask) (UNLIKELY((mask) & ~WARP_MASK) ? warp_sync(mask) : (void)0)
#define SHARE_FUEL(mask) (WARP_SYNC(mask), fuel = warp_least(mask, fuel))
#define SHARE_LACK(mask)                                                                           \
  (WARP_SYNC(mask), fuel = UNLIKELY(warp_any_negative(mask, fuel)) ? rare_warp_least(mask, fuel) : fuel)
#define OWN_WARP (item < GROUP_SIZE / 32 * 32 ? ~0U : (1U << GROUP_SIZE % 32) - 1)
#define OPEN_WARP

#elif WARPS == HARDWARE_WARPS
/* Other GPUs have one program counter for a warp, so its lanes meet at a join by themselves. They
 * keep their least fuel in the frame of the first. */
#define WARP_CONTEXT(X) X(volatile global int *, warp_fuel)
#define WARP_MASK 0U
#define WARP_SYNC(mask) (void)0
#define SHARE_FUEL(mask) (fuel < *warp_fuel ? atomic_min(warp_fuel, fuel) : 0, fuel = *warp_fuel)
#define OWN_WARP 0U
#define OPEN_WARP                                                                                  \
  volatile global int *const warp_fuel = (volatile global int *)IN_FRAME_AT(                       \
      FRAME_OF(slot * SLOT_THREADS + item / WARP_WIDTH * WARP_WIDTH), WARP_WORD_AT);               \
  *warp_fuel = fuel

#else
#define WARP_CONTEXT(X)
#define WARP_MASK 0U
#define WARP_SYNC(mask) (void)0
#define SHARE_FUEL(mask) (void)0
#define OWN_WARP 0U
#define OPEN_WARP
#endif

/* Where no loop has burnt any, the lanes' fuel differs only if one is leaving. */
#ifndef SHARE_LACK
#define SHARE_LACK SHARE_FUEL
#endif

#define ENTER(mask, content) mask = MUST_JOIN(content) ? WARP_MASK : 0
#define JOIN(mask, content)                                                                        \
  if ((content) >= REGION_LOOPS)                                                                   \
    SHARE_FUEL(mask);                                                                              \
  else if (MAY_HOLD(content))                                                                      \
    SHARE_LACK(mask);                                                                              \
  else if (MUST_JOIN(content))                                                                     \
  WARP_SYNC(mask)
#define HOLD(point, content)                                                                       \
  if (MAY_HOLD(content) && UNLIKELY(fuel < 0))                                                     \
  LEAVE_WITH_WARP(point)

#define SPAN span_mask = WARP_MASK
#define REJOIN                                                                                     \
  WARP_SYNC(span_mask);                                                                            \
  if (MAY_FAULT && onward)                                                                         \
  goto EXIT

#define LONG_SPANS (QUICK && !HAS_BREAKPOINTS && !MAY_FAULT && !FLAT_FLOW)
#define PAUSE_SPAN                                                                                 \
  if (!LONG_SPANS) {                                                                               \
    REJOIN;                                                                                        \
  }
#define RESUME_SPAN span_mask = LONG_SPANS ? span_mask : WARP_MASK
#define END_PAUSED_SPAN (LONG_SPANS ? WARP_SYNC(span_mask) : (void)0)

/* No thread has both flags otherwise, and none keeps them past the end of a launch. */
#define WORD_ASIDE (WORD_STOPPED | WORD_ARRIVED)
#define IS_ASIDE(word) (STATE_BIT(word) == STATE_BIT(WORD_ASIDE))
#define STEP_ASIDE(point) LEAVE(point, WORD_ASIDE) /* collectives.cl may change this */
#define SPIN(point, trips, patience)                                                               \
  BURN_FUEL(point);                                                                                \
  if (UNLIKELY(++trips > (patience))) {                                                            \
    trips = 0;                                                                                     \
    STEP_ASIDE(point);                                                                             \
  }

#if WARPS == SIMULATED_WARPS
#define YIELD(point) LEAVE(point, WORD_ACTIVE)
#else
#define YIELD(point) (void)0
#endif

/* The tests of a point's breakpoints lie between these two. A lane that passes them must not run on
 * while another stops. */
#define BEGIN_TESTS                                                                                \
  const uint tested = WARP_MASK;                                                                   \
  bool is_hit = false
#define BREAK(point) is_hit = true
#define END_TESTS(point)                                                                           \
  if (is_hit)                                                                                      \
    START_HOLDING;                                                                                 \
  SHARE_LACK(tested);                                                                              \
  if (UNLIKELY(is_hit || WARPS == HARDWARE_WARPS && IS_HOLDING(fuel)))                             \
    LEAVE(point, is_hit ? WORD_STOPPED : WORD_HELD);                                               \
  if (WARPS == SIMULATED_WARPS) {                                                                  \
    STOP_IF_ASKED(point);                                                                          \
    YIELD(point);                                                                                  \
  }
