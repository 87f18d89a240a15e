/* Brings the lanes of a hardware warp together again after an instrument's code, which has branches
 * and loops of its own, and may part them for good.
 *
 * A *span* is a stretch of straight code that begins by noting the lanes that run, and ends by
 * waiting for them. It opens at the first code that an instrument adds. It stays open until lanes
 * could tell that they are apart, or could leave, so one span serves most statements.
 *
 *     SPAN;
 *     if (UNLIKELY(unset)) RECORD_HIT(...);
 *   span3:
 *     REJOIN;
 *
 * These do nothing in a kernel that has no instruments or no hardware warps. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* Each may be called whether or not a span is open, but not within a block of C. */
void span_open(struct lowering *lowering);
void span_close(struct lowering *lowering);

/* Ends a statement. A build in which no lane can leave there lets the span go on into the next. */
void span_pause(struct lowering *lowering);

/* Closes the span before something that other lanes can see, and opens one for an access. */
void span_before_effect(struct lowering *lowering, LLVMValueRef instruction);
