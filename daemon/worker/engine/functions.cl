/* What a kernel needs if it is more than one function: see the compiler's functions.h and outline.h.
 *
 * The macros of the runtime name the kernel function's own variables, such as `frame`. The kernel
 * copies those into a *context*, and each other function begins by copying them out again, so the
 * same macros work everywhere. The driver drops the copies that are not used. */
#if HAS_FUNCTIONS

#define CONTEXT(X)                                                                                 \
  X(global uchar *, frame) X(LOCAL uchar *, locals) X(global uchar *, constants)                   \
  X(global const ulong *, objects) X(global const uchar *, levels) X(uint, item)                   \
  X(GROUP_NUMBER, group) X(GROUP_NUMBER, group_x) X(GROUP_NUMBER, group_y)                         \
  X(GROUP_NUMBER, group_z) X(ulong, groups_x) X(ulong, groups_y) X(ulong, groups_z)                \
  X(ulong, offset_x) X(ulong, offset_y) X(ulong, offset_z)                                         \
  X(global uint *, words) INSTRUMENT_PARAMETERS(X) WARP_CONTEXT(X)
#define AS_MEMBER(type, name) type name;
#define INTO_CONTEXT(type, name) context->name = name;
#define FROM_CONTEXT(type, name) type const name = context->name;

struct context {
  CONTEXT(AS_MEMBER)
  ARGUMENTS(AS_MEMBER)

  /* What a function gives back beside its result. */
  uint word; /* 0 unless the thread is leaving */
  int fuel;
  uint output;
  ulong rank; /* of the calls that the thread is leaving through: see lockstep.cl */
};

#define OPEN_CONTEXT                                                                               \
  struct context own_context;                                                                      \
  private struct context *const context = &own_context;                                            \
  CONTEXT(INTO_CONTEXT)                                                                            \
  ARGUMENTS(INTO_CONTEXT)                                                                          \
  context->rank = 0

#define OUT_OF_LINE __attribute__((noinline))
#define GO_ON_LEAVING                                                                              \
  word = context->word;                                                                            \
  onward = GONE;                                                                                   \
  goto EXIT

/* ---- Kept functions ---- */

/* A point's level counts from its own function, so the callee gets a lower one. */
#define KEPT_PARAMETERS private struct context *restrict context, uint word, uint level, int fuel
#define LEVEL_WITHIN(depth) (uint)max((int)level - 2 * (depth), (int)LEVEL_RUN)
#define CALL_AFRESH(depth) context, 0, LEVEL_WITHIN(depth), fuel
#define CALL_AGAIN(depth) context, word, LEVEL_WITHIN(depth), fuel

#if WARPS == SIMULATED_WARPS
#define ADD_RANK(point) context->rank += point_ranks[point]
#else
#define ADD_RANK(point)
#endif

#define RETURNED(point, call_at)                                                                   \
  fuel = context->fuel;                                                                            \
  if (UNLIKELY(context->word)) {                                                                   \
    PRIVATE(uint, call_at) = point;                                                                \
    ADD_RANK(point);                                                                               \
    GO_ON_LEAVING;                                                                                 \
  }

#define RETURN(value)                                                                              \
  result = value;                                                                                  \
  word = 0;                                                                                        \
  onward = GONE;                                                                                   \
  goto EXIT

/* ---- Outlined accesses ---- */

#define OUTLINED_PARAMETERS private struct context *restrict context, uint numbers_at
#define OUTLINED_BEGIN(type)                                                                       \
  CONTEXT(FROM_CONTEXT)                                                                            \
  global const uint *const numbers = (global const uint *)(constants + numbers_at);                \
  const uint span_mask = CHECKED ? WARP_MASK : 0;                                                  \
  uint word = 0, onward;                                                                           \
  type result = 0
#define OUTLINED_END                                                                               \
  leave:                                                                                           \
  if (CHECKED)                                                                                     \
    WARP_SYNC(span_mask);                                                                          \
  if (MAY_FAULT)                                                                                   \
    context->word = word;                                                                          \
  return result
#define OUTLINED_RETURNED                                                                          \
  if (MAY_FAULT && UNLIKELY(context->word)) {                                                      \
    GO_ON_LEAVING;                                                                                 \
  }

#undef ARGUMENT
#define ARGUMENT(name) context->name
/*@functions*/
#undef ARGUMENT
#define ARGUMENT(name) name

#else
#define OPEN_CONTEXT
#endif
