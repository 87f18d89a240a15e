/* What the resumable build's device code and the host agree on. This is both C and OpenCL C. */
#ifndef HEDDLE_LAYOUT_H
#define HEDDLE_LAYOUT_H

/* A pointer is its object's number shifted left by this, plus a signed offset in bytes. */
#define POINTER_OBJECT_SHIFT 48
#define POINTER_OBJECT(pointer)                                                                    \
  (((pointer) + (1UL << (POINTER_OBJECT_SHIFT - 1))) >> POINTER_OBJECT_SHIFT)
#define POINTER_TO(object) ((1UL << POINTER_OBJECT_SHIFT) * (object))

/* Neighbouring threads' frames may be interleaved, in pieces of this many bytes. */
#define FRAME_GRANULE 8

/* A thread's word: its state, three flags, the level down to which it steps, and its point. */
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

#endif
