/* How a resumable job's pointers, threads and reports are encoded. The compiler, the worker and the
 * device code all rely on these, so this file is both C and OpenCL C.
 *
 * Each thread has a frame, which holds its private variables while it is stopped, and a 32-bit
 * word, which says what it is doing and at which point of the kernel. Nothing in either is an
 * address, so a thread can stop in one launch and go on in another. */
#ifndef HEDDLE_FRAME_LAYOUT_H
#define HEDDLE_FRAME_LAYOUT_H

/* A pointer is its object's number shifted left by this, plus a signed offset in bytes. */
#define POINTER_OBJECT_SHIFT 48
#define POINTER_OBJECT(pointer)                                                                    \
  (((pointer) + (1UL << (POINTER_OBJECT_SHIFT - 1))) >> POINTER_OBJECT_SHIFT)
#define POINTER_TO(object) ((1UL << POINTER_OBJECT_SHIFT) * (object))
#define POINTER_OFFSET(pointer) ((pointer)-POINTER_TO(POINTER_OBJECT(pointer)))

/* An offset must never carry into the object's number, or wrap around to a valid one. So a pointer
 * that moves POINTER_REACH bytes (32 TiB) or more from its object is given the offset POINTER_FAR,
 * or its negative, and keeps it however it is moved later. No distance that is taken at face value
 * is long enough to bring it back within reach. */
#define POINTER_REACH (1UL << 45)
#define POINTER_LONGEST_STEP (2 * POINTER_REACH)
#define POINTER_FAR (7 * POINTER_REACH / 2)

/* Whether a ulong, read as signed, is no more than `limit` away from zero, in one comparison. */
#define IS_WITHIN(value, limit) ((value) + (limit) <= 2UL * (limit))
#define IS_IN_REACH(offset) IS_WITHIN(offset, POINTER_REACH - 1)

/* The pointer, moved by `count` times `stride` bytes. All are ulongs; `count` is read as signed,
 * and `stride` is not 0. */
#define POINTER_ADVANCED(pointer, count, stride)                                                   \
  ((IS_WITHIN(count, POINTER_LONGEST_STEP / (stride)) &                                            \
    IS_IN_REACH(POINTER_OFFSET(pointer) + (count) * (stride)))                                     \
       ? (pointer) + (count) * (stride)                                                            \
       : POINTER_TO(POINTER_OBJECT(pointer)) +                                                     \
             ((IS_IN_REACH(POINTER_OFFSET(pointer)) ? (count) : POINTER_OFFSET(pointer)) >> 63     \
                  ? -POINTER_FAR                                                                   \
                  : POINTER_FAR))

/* What an access does. As sets, two actions clash unless both are READ or both are ATOMIC. */
#define ACTION_READ 1U
#define ACTION_ATOMIC 2U
#define ACTION_WRITE 4U

/* Neighbouring threads' frames may be interleaved, in pieces of this many bytes. */
#define FRAME_GRANULE 8

/* That of the widest type. A local argument is padded to a multiple of it. */
#define LOCAL_ALIGNMENT 128U

/* A thread's word: its state, three flags, the level at which it stops, and its point. */
#define WORD_STATE 3U
#define WORD_ACTIVE 0U
#define WORD_BLOCKED 1U
#define WORD_FAULTED 2U
#define WORD_COMPLETED 3U
#define WORD_STOPPED 4U /* at a breakpoint */
#define WORD_ARRIVED 8U /* at the end of its step */
#define WORD_HELD 16U   /* not to run; with WORD_FAULTED, not to be waited for either */
#define WORD_LEVEL_SHIFT 5
#define WORD_LEVEL_MAX 127U
#define WORD_POINT_SHIFT 12
#define WORD_POINT(word) ((word) >> WORD_POINT_SHIFT)

/* Each launch gives this word to the threads that a partial group lacks. */
#define WORD_ABSENT (WORD_COMPLETED | 1U << WORD_LEVEL_SHIFT)

/* The level of a thread that stops only at breakpoints, and that of a point with a breakpoint.
 * daemon/worker/engine/moves.h explains levels. */
#define LEVEL_RUN 1U
#define LEVEL_BREAKPOINT 0U

/* A group is summed up by its state set, which has a bit for each combination of state and flags
 * that one of its threads has. A thread has ended if it has completed, or has faulted and been
 * given up. A group passes a barrier once every thread is blocked or has ended, and one of those
 * that are blocked is free to run. */
#define STATE_BIT(word) (1U << ((word)&31U))
#define STATES_BLOCKED 0x22222222U
#define STATES_ENDED 0xcccc8888U
#define PASSES_BARRIER(states)                                                                     \
  (!((states) & ~(STATES_BLOCKED | STATES_ENDED)) && ((states)&STATE_BIT(WORD_BLOCKED)))

/* A launch's report: these words, then two for each group that has not finished. Those are its
 * place in the launch, with REPORT_UNTOUCHED if none of its threads has started, and its state
 * set. */
#define REPORT_COUNT 0
#define REPORT_BURNT 1     /* fuel, in units of 1 << BURNT_SHIFT */
#define REPORT_DIVERGED 2  /* the point of a barrier that not all threads reached, or 0 */
#define REPORT_CUT_SHORT 3 /* not 0 if the device has ended a loop by itself */
#define REPORT_HEADER 4
#define REPORT_UNTOUCHED 0x80000000U
#define BURNT_SHIFT 10

#endif
