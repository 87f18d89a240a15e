/* The hooks through which an instrument, such as the checker, adds code to a kernel as it is
 * lowered.
 *
 * An instrument has two halves. This one writes calls to macros into the kernel's text, and notes
 * in the map what they stand for. The other, in daemon/worker/instruments/, defines those macros
 * and reads what they record. The lowering knows no instrument by name: each is a folder under
 * lower/ and a line in the list in compile.c.
 *
 * An instrument that counts the accesses on each line needs one hook besides `open`:
 *
 *   static void count(struct lowering *lowering, const struct access *access) {
 *     emit(lowering, "COUNT_ACCESS(%s, %s);", point_text(lowering, add_access_point(lowering)),
 *          access->place.object);
 *   }
 *
 * The code that a hook emits must leave the kernel's own results as they are. A thread may stop at
 * any point and lose all its temporaries, so what has to last longer belongs in add_counter() or
 * add_private(). Hooks find the instruction in `lowering->at`, may refuse(), and are called in the
 * order of the list.
 *
 * The code at an access may end up in a function of its own, so it names the kernel's values as
 * outline.h says. Elsewhere, code that may part the lanes of a warp must follow span_open(). */
#pragma once

#include "daemon/compiler/lower/access.h"

/* Every hook but `open` may be NULL. */
struct instrument {
  /* Returns its state for this kernel, or NULL if the request does not ask for it. In that case no
   * other hook is called. `close` frees the state, whether or not the kernel was refused. */
  void *(*open)(struct lowering *lowering);
  void (*close)(struct lowering *lowering);

  /* After inlining. This is the last chance to change the IR, as by planting markers. */
  void (*mark)(struct lowering *lowering);
  /* When objects, live values and targets are known. This is the time to add counters. */
  void (*analyse)(struct lowering *lowering);
  /* About how much code it adds to an instruction that accesses memory, for each lane of a vector.
   * A test of bounds counts as 1. It must not be 0 if the code has a branch. */
  unsigned (*access_cost)(struct lowering *lowering, LLVMValueRef instruction);

  /* The hooks from here on are called while the body is written, and emit at their place in it. */

  /* At the kernel's entry: after a private object has been filled with an argument that is a
   * struct, and then once before the first instruction. The second is also called at the entry of
   * each kept function. */
  void (*at_struct_argument)(struct lowering *lowering, uint32_t object);
  void (*at_entry)(struct lowering *lowering);

  /* Before a point's label, and before the thread may leave there. It is not called for the entry
   * or for ACCESS points, at which no thread resumes. */
  void (*at_point)(struct lowering *lowering, uint32_t point);

  /* Before each instruction, markers and declarations included. A live value's loads and stores are
   * seen only here, since they are no accesses to memory. */
  void (*before_instruction)(struct lowering *lowering);
  /* After an instruction other than a load has computed a value. */
  void (*after_value)(struct lowering *lowering);
  /* On the way into a phi's block, with the value that the phi will have. */
  void (*at_edge)(struct lowering *lowering, LLVMValueRef phi, LLVMValueRef value);
  /* Before an integer division or remainder. Returns the text of the divisor to use instead. */
  const char *(*at_division)(struct lowering *lowering, LLVMValueRef division, const char *divisor);

  /* When a pointer has been resolved and its bounds have been checked. The hook may give the place
   * a point, and may emit code that clears its `in_bounds`, so that the access is not made. */
  void (*at_place)(struct lowering *lowering, const struct reference *reference,
                   struct place *place);
  /* After a load has read memory, and before any other access changes it. */
  void (*at_access)(struct lowering *lowering, const struct access *access);

  /* After the body. The frame's size is then final, and an instrument may add to its end. */
  void (*finish)(struct lowering *lowering);
};

struct open_instrument {
  const struct instrument *hooks;
  void *state;
};

/* Calls one hook of each open instrument that has it. */
#define CALL_INSTRUMENTS(lowering, hook, ...)                                                      \
  do {                                                                                             \
    for (size_t each = 0; each < (lowering)->instrument_count; each++)                             \
      if ((lowering)->instruments[each].hooks->hook)                                               \
        (lowering)->instruments[each].hooks->hook(__VA_ARGS__);                                    \
  } while (0)

/* What the `open` of an open instrument returned. */
static inline void *instrument_state(const struct lowering *lowering,
                                     const struct instrument *hooks) {
  const struct open_instrument *instrument = lowering->instruments;
  while (instrument->hooks != hooks)
    instrument++;
  return instrument->state;
}
