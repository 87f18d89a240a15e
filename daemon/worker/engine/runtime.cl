/* The macros and functions that a resumable kernel is written in terms of.
 *
 * The compiler turns a kernel into straight text with labels and gotos, in which most calls have
 * been inlined. That text knows nothing of the device or the launch. It reaches memory, learns its
 * coordinates and stops only through the macros here. In outline, `out[i] = x;` becomes:
 *
 *     if (UNLIKELY(!FITS(offset, 4, size_of_out)))
 *       STRAY(3, 8, pointer);         // fault at point 8
 *     *(global any_float *)(out + offset) = x;
 *
 * A thread stops with LEAVE, which puts the point and the reason into its word and jumps to the end
 * of the text, where its registers are saved in its frame. To resume, it restores them, and a
 * switch on its word jumps back to that point's label.
 *
 * specialise.c puts the whole together, in this order:
 *
 *   1. frame_layout.h
 *   2. the job's constants, such as QUICK, LOCAL_X and FRAME_BYTES
 *   3. the compiler's preamble, such as OBJECTS and FIRST_LOCAL
 *   4. the instruments' constants
 *   5. this file, warps.cl and builtins.cl; lockstep.cl and collectives.cl where they are needed
 *   6. the instruments' code
 *   7. functions.cl, with the functions that are not inlined
 *   8. cpu_form.cl or gpu_form.cl, which is the kernel function, with the compiler's text inside it
 *
 * A comment that starts with an @ is a gap for specialise.c to fill. The build drops all others.
 *
 * Code inside the kernel function can use LAUNCH_PARAMETERS, and the running thread's `frame`,
 * `locals`, `item` and `word`. An instrument that adds to local memory defines
 * HAS_INSTRUMENT_LOCALS and INSTRUMENT_LOCALS_AT, and those bytes are then zeroed whenever a group
 * starts. In a CHECKED job, the checker has its own GUARD, STRAY and FORBIDDEN, and its own way to
 * report barrier divergence. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif
#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif

/* ---- Memory ---- */

/* Bytes are copied and reinterpreted at will, so no access may be assumed apart by its type. */
#define ANY_TYPE(type)                                                                             \
  typedef type __attribute__((may_alias)) any_##type;                                              \
  typedef type __attribute__((may_alias, aligned(1))) loose_##type;
#define ANY_TYPES(t) ANY_TYPE(t) ANY_TYPE(t##2) ANY_TYPE(t##3) ANY_WIDE_TYPES(t)
#define ANY_WIDE_TYPES(t) ANY_TYPE(t##4) ANY_TYPE(t##8) ANY_TYPE(t##16)
#define ANY_INTEGERS(type) ANY_TYPES(type) ANY_TYPES(u##type)
ANY_INTEGERS(char) ANY_INTEGERS(short) ANY_INTEGERS(int) ANY_INTEGERS(long) ANY_TYPES(float)
#ifdef cl_khr_fp64
ANY_TYPES(double)
#endif
#ifdef cl_khr_fp16
ANY_TYPES(half)
#endif

/* The frames of INTERLEAVE threads form a block. It holds the first granule of each, then the
 * second of each, and so on. A vector in such a frame is not contiguous, and is accessed a lane at
 * a time. */
#define FRAME_OF(thread)                                                                           \
  (frames + (thread) / INTERLEAVE * (INTERLEAVE * FRAME_BYTES) +                                   \
   (thread) % INTERLEAVE * FRAME_GRANULE)
#if INTERLEAVE == 1
#define IN_FRAME_AT(frame, offset) ((frame) + (offset))
#else
#define IN_FRAME_AT(frame, offset)                                                                 \
  ((frame) + ((uint)(offset) / FRAME_GRANULE * (FRAME_GRANULE * INTERLEAVE) +                      \
              (uint)(offset) % FRAME_GRANULE))
#endif
#define IN_FRAME(offset) IN_FRAME_AT(frame, offset)

/* One of the user's arguments. Outside the kernel function it is in the context. */
#define ARGUMENT(name) name

/* In a long kernel that can resume at every statement, the driver would take minutes to look for
 * redundant loads. So in such a build they are volatile. */
#if REGISTERS
#define RESTRICT restrict
#define OPAQUE
#else
#define RESTRICT
#define OPAQUE volatile
#endif

#define PRIVATE(type, offset) (*(OPAQUE global any_##type *)IN_FRAME(offset))
#if INTERLEAVE == 1
#define PRIVATE_VECTOR(n, t, at) (*(OPAQUE global loose_##t##n *)IN_FRAME(at))
#define PRIVATE2(t, at) PRIVATE_VECTOR(2, t, at)
#define PRIVATE4(t, at) PRIVATE_VECTOR(4, t, at)
#define PRIVATE8(t, at) PRIVATE_VECTOR(8, t, at)
#define PRIVATE16(t, at) PRIVATE_VECTOR(16, t, at)
#define SET_PRIVATE2(t, at, v) PRIVATE2(t, at) = (v)
#define SET_PRIVATE4(t, at, v) PRIVATE4(t, at) = (v)
#define SET_PRIVATE8(t, at, v) PRIVATE8(t, at) = (v)
#define SET_PRIVATE16(t, at, v) PRIVATE16(t, at) = (v)
#else
#define PRIVATE2(t, at) ((t##2)(PRIVATE(t, at), PRIVATE(t, at + sizeof(t))))
#define PRIVATE4(t, at) ((t##4)(PRIVATE2(t, at), PRIVATE2(t, at + 2 * sizeof(t))))
#define PRIVATE8(t, at) ((t##8)(PRIVATE4(t, at), PRIVATE4(t, at + 4 * sizeof(t))))
#define PRIVATE16(t, at) ((t##16)(PRIVATE8(t, at), PRIVATE8(t, at + 8 * sizeof(t))))
#define SET_PRIVATE2(t, at, v) PRIVATE(t, at) = (v).lo, PRIVATE(t, at + sizeof(t)) = (v).hi
#define SET_PRIVATE4(t, at, v)                                                                     \
  SET_PRIVATE2(t, at, (v).lo), SET_PRIVATE2(t, at + 2 * sizeof(t), (v).hi)
#define SET_PRIVATE8(t, at, v)                                                                     \
  SET_PRIVATE4(t, at, (v).lo), SET_PRIVATE4(t, at + 4 * sizeof(t), (v).hi)
#define SET_PRIVATE16(t, at, v)                                                                    \
  SET_PRIVATE8(t, at, (v).lo), SET_PRIVATE8(t, at + 8 * sizeof(t), (v).hi)
#endif
#define PRIVATE3(t, at) ((t##3)(PRIVATE2(t, at), PRIVATE(t, at + 2 * sizeof(t))))
#define SET_PRIVATE3(t, at, v) SET_PRIVATE2(t, at, (v).xy), PRIVATE(t, at + 2 * sizeof(t)) = (v).z

/* `objects` has an offset and a size for each object, then a word for each that belongs to the
 * instruments, and then each one's displacement; see address_of(). The grid's sizes come last. */
#define OBJECT_OFFSET(object) objects[2 * (object)]
#define OBJECT_SIZE(object) objects[2 * (object) + 1]
#define OBJECT_DISPLACEMENT(object) objects[3 * OBJECTS + (object)]

#define CLAMPED(value, limit)                                                                      \
  ((value) > (limit) ? (limit) : (value) < -(limit) ? -(limit) : (value))

/* A long, as a ulong, whose high half is kept within `limit`. That takes a GPU two instructions. */
#define HIGH_HALF_CLAMPED(value, limit)                                                            \
  ((ulong)(uint)CLAMPED((int)((value) >> 32), limit) << 32 | (uint)(value))

/* The stride is a constant, so the compiler works out the limit on the count. */
__attribute__((always_inline)) ulong advanced(ulong pointer, long count, ulong stride) {
  return POINTER_ADVANCED(pointer, (ulong)count, stride);
}

/* The pointer's object if it is one of those, else 0, which has no bytes. */
uint object_among(ulong pointer, uint first, uint end) {
  uint object = (uint)POINTER_OBJECT(pointer);
  return object - first < end - first ? object : 0;
}

/* One comparison, once the compiler has moved what depends only on the size out of the way. */
#define FITS(offset, bytes, size) ((offset) < ((size) >= (bytes) ? (size) - (bytes) + 1 : 0))

/* What a pointer is worth in a comparison or as an integer. See `struct alias` in debuggee.h. */
ulong address_of(global const ulong *objects, ulong pointer) {
  return pointer + OBJECT_DISPLACEMENT(object_among(pointer, 1, FIRST_LOCAL));
}

#if !CHECKED
#define FORBIDDEN(object) 0U
#endif

/* The reverse, for an access through a pointer that was made from an integer. Of the arguments that
 * share the address, it prefers one that holds all the bytes, and then one that allows the
 * action. */
ulong pointer_at(global const ulong *objects, ulong address, ulong bytes, uint action) {
  ulong pointer = address;
  uint best = 0;
#pragma unroll 1
  for (uint object = 1; object < FIRST_LOCAL; object++) {
    const ulong candidate = address - OBJECT_DISPLACEMENT(object);
    const bool fits = FITS(candidate - POINTER_TO(object), bytes, OBJECT_SIZE(object));
    const uint merit = 1 + fits + (fits && !(FORBIDDEN(object) & action));
    if (POINTER_OBJECT(candidate) == object && merit > best) {
      pointer = candidate;
      best = merit;
    }
  }
  return pointer;
}

/* These reach an object whose address space is only known at run time. */
#define READABLE(object, offset, bytes)                                                            \
  ((object) < OBJECTS && FITS((ulong)(offset), bytes, OBJECT_SIZE(object)))
#define IN_PRIVATE(type, object, offset) PRIVATE(type, OBJECT_OFFSET(object) + (offset))
#define IN_LOCAL(type, object, offset)                                                             \
  (*(LOCAL any_##type *)(locals + OBJECT_OFFSET(object) + (offset)))
#define IN_GLOBAL(type, object, offset) (*(global any_##type *)(GLOBAL_BASE(object) + (offset)))
#define PEEK(type, object, offset)                                                                 \
  ((type)((object) >= FIRST_PRIVATE ? IN_PRIVATE(type, object, offset)                             \
          : (object) >= FIRST_LOCAL ? IN_LOCAL(type, object, offset)                               \
                                    : IN_GLOBAL(type, object, offset)))
#define POKE(type, object, offset, value)                                                          \
  ((object) >= FIRST_PRIVATE ? (IN_PRIVATE(type, object, offset) = (value))                        \
   : (object) >= FIRST_LOCAL ? (IN_LOCAL(type, object, offset) = (value))                          \
                             : (IN_GLOBAL(type, object, offset) = (value)))

/* ---- Coordinates ---- */

#define BY_AXIS(axis, x, y, z, other)                                                              \
  ((axis) == 0                     ? (ulong)(x)                                                    \
   : (axis) == 1 && DIMENSIONS > 1 ? (ulong)(y)                                                    \
   : (axis) == 2 && DIMENSIONS > 2 ? (ulong)(z)                                                    \
                                   : (ulong)(other))
#define GROUP_SIZE (LOCAL_X * LOCAL_Y * LOCAL_Z)
#define ENQUEUED_SIZE(axis) BY_AXIS(axis, LOCAL_X, LOCAL_Y, LOCAL_Z, 1)
#define GROUP_COUNT(axis) BY_AXIS(axis, groups_x, groups_y, groups_z, 1)
#define GROUP_ID(axis) BY_AXIS(axis, group_x, group_y, group_z, 0)
#define GLOBAL_OFFSET(axis) BY_AXIS(axis, offset_x, offset_y, offset_z, 0)

/* Every group has room for GROUP_SIZE threads. A partial one, at a far edge of the grid, numbers its
 * own without gaps, so that they form the same warps as they do natively. The rest are absent. */
#if PARTIAL_GROUPS
#define GRID_SIZE(axis) objects[4 * OBJECTS + (axis)]
#define GLOBAL_SIZE(axis) BY_AXIS(axis, GRID_SIZE(0), GRID_SIZE(1), GRID_SIZE(2), 1)
#define OWN_X ((uint)min(GRID_SIZE(0) - (ulong)group_x * LOCAL_X, (ulong)LOCAL_X))
#define OWN_Y ((uint)min(GRID_SIZE(1) - (ulong)group_y * LOCAL_Y, (ulong)LOCAL_Y))
#define OWN_Z ((uint)min(GRID_SIZE(2) - (ulong)group_z * LOCAL_Z, (ulong)LOCAL_Z))
#else
#define GLOBAL_SIZE(axis) (GROUP_COUNT(axis) * ENQUEUED_SIZE(axis))
#define OWN_X LOCAL_X
#define OWN_Y LOCAL_Y
#define OWN_Z LOCAL_Z
#endif
#define OWN_GROUP_SIZE (OWN_X * OWN_Y * OWN_Z)
#define IS_PRESENT(item) (!PARTIAL_GROUPS || (item) < OWN_GROUP_SIZE)

#define FLAT_LOCAL_ID item
#define LOCAL_SIZE(axis) BY_AXIS(axis, OWN_X, OWN_Y, OWN_Z, 1)
#define LOCAL_ID(axis)                                                                             \
  BY_AXIS(axis, DIMENSIONS == 1 ? item : item % OWN_X, item / OWN_X % OWN_Y,                       \
          item / (OWN_X * OWN_Y), 0)
#define IN_GRID(axis) (GROUP_ID(axis) * ENQUEUED_SIZE(axis) + LOCAL_ID(axis))
#define GLOBAL_ID(axis) (GLOBAL_OFFSET(axis) + IN_GRID(axis))
#define FLAT_GLOBAL_ID ((IN_GRID(2) * GLOBAL_SIZE(1) + IN_GRID(1)) * GLOBAL_SIZE(0) + IN_GRID(0))
#define THREAD_ID ((ulong)group * GROUP_SIZE + item)

/* ---- Leaving ---- */

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The compiler's text changes EXIT where a thread must first pass a join: see warps.cl. */
#define EXIT leave
#define GONE UINT_MAX
#define LEAVE(point, how)                                                                          \
  do {                                                                                             \
    word = (uint)(point) << WORD_POINT_SHIFT | (how);                                              \
    onward = GONE;                                                                                 \
    goto EXIT;                                                                                     \
  } while (0)

#define BARRIER(point) LEAVE(point, WORD_BLOCKED)
#if !FLAT_FLOW
#define BURN_FUEL(point)                                                                           \
  if (UNLIKELY(--fuel < 0))                                                                        \
  LEAVE_WITH_WARP(point)
#else
/* For a driver that cannot take jumps into loops, every trip goes by way of the jump that resumes a
 * thread. The text is then a single loop with one entry. */
#define BURN_FUEL(point)                                                                           \
  word = (uint)(point) << WORD_POINT_SHIFT | WORD_ACTIVE;                                          \
  if (--fuel < 0)                                                                                  \
    goto leave;                                                                                    \
  goto resume
#endif
#define STOP_IF_ASKED(point)                                                                       \
  if (UNLIKELY(((OPAQUE global const uchar *)levels)[point] <= level)) {                           \
    START_HOLDING;                                                                                 \
    LEAVE(point, WORD_ARRIVED);                                                                    \
  }
#if CHECKED
#define MAY_FAULT STOPS
#else
#define MAY_FAULT 1
#define GUARD(fits) 1
#define STRAY(check_site, point, pointer)                                                          \
  do {                                                                                             \
    PRIVATE(ulong, 0) = (pointer);                                                                 \
    LEAVE(point, WORD_FAULTED);                                                                    \
  } while (0)
#endif
#define COMPLETE                                                                                   \
  do {                                                                                             \
    word = WORD_COMPLETED;                                                                         \
    goto left;                                                                                     \
  } while (0)

#define RUNNABLE(word) (STATE_BIT(word) == STATE_BIT(WORD_ACTIVE))
#define LEVEL_OF(word) (QUICK ? LEVEL_RUN : (word) >> WORD_LEVEL_SHIFT & WORD_LEVEL_MAX)

/* Completes the word that LEAVE has made: it keeps the thread's level, and tells a breakpoint from
 * the end of a step. */
uint settled(uint word, uint level, global const uchar *levels) {
  if (!QUICK && (word & WORD_ARRIVED) && levels[WORD_POINT(word)] == LEVEL_BREAKPOINT)
    word ^= WORD_ARRIVED | WORD_STOPPED;
  return word == WORD_COMPLETED ? word : word | level << WORD_LEVEL_SHIFT;
}

uint past_barrier(uint word) {
  return (word & WORD_STATE) == WORD_BLOCKED ? word ^ WORD_BLOCKED : word;
}

/* ---- The launch ---- */

/* launch.c sets these, in this order. With `listed`, `work` has a slot and a group for each place
 * in the launch; otherwise they count up from the first. With `fresh_word`, the groups have not
 * started, and their threads all have that word. */
#define LAUNCH_PARAMETERS                                                                          \
  global uint *RESTRICT all_words, global uchar *RESTRICT frames, global uchar *all_locals,        \
      global uchar *constants, global const ulong *RESTRICT objects,                               \
      global const uchar *RESTRICT levels, global const ulong *RESTRICT work,                      \
      volatile global uint *RESTRICT report, /*@instrument_parameters*/ local uint4 *scratch,      \
      uint count, uint listed, uint first_slot, ulong first_group, uint fresh_word,                \
      int thread_fuel, uint launch_fuel, uint local_bytes, ulong groups_x, ulong groups_y,         \
      ulong groups_z, ulong offset_x, ulong offset_y, ulong offset_z

#define FIND_GROUP(place)                                                                          \
  const ulong slot = listed ? work[2 * place] : first_slot + place;                                \
  const GROUP_NUMBER group = (GROUP_NUMBER)(listed ? work[2 * place + 1] : first_group + place);   \
  const GROUP_NUMBER row = DIMENSIONS > 1 ? group / (GROUP_NUMBER)groups_x : 0;                    \
  const GROUP_NUMBER group_x = group - row * (GROUP_NUMBER)groups_x;                               \
  const GROUP_NUMBER group_z = DIMENSIONS > 2 ? row / (GROUP_NUMBER)groups_y : 0;                  \
  const GROUP_NUMBER group_y = row - group_z * (GROUP_NUMBER)groups_y;                             \
  global uint *const words = all_words + slot * SLOT_THREADS

/* A launch that has burnt its fuel starts no more groups, and so ends soon whatever its size. */
#define OUT_OF_TIME (HAS_LOOPS && report[REPORT_BURNT] >= launch_fuel)

void report_burnt(volatile global uint *report, uint burnt) {
  if (HAS_LOOPS && burnt >> BURNT_SHIFT)
    atomic_add(report + REPORT_BURNT, burnt >> BURNT_SHIFT);
}

#if FINDS_DIVERGENCE
#define VOTE(frame, word) barrier_vote(frame, word)
#else
#define VOTE(frame, word) (word)
#endif

/* Whether the threads of a group that passes a barrier are not all at the same one. `lowest` and
 * `highest` are the extremes of their votes. After a fault that is to be expected, and not
 * reported. */
bool has_diverged(uint states, uint lowest, uint highest) {
  return WORD_POINT(lowest) != WORD_POINT(highest) &&
         !(states & STATES_ENDED & ~STATE_BIT(WORD_COMPLETED));
}

void report_group(volatile global uint *report, uint place, uint states, bool untouched) {
  uint entry = REPORT_HEADER + 2 * atomic_inc(report + REPORT_COUNT);
  report[entry] = place | (untouched ? REPORT_UNTOUCHED : 0);
  report[entry + 1] = states;
}
