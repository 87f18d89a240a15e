/* The kernel's own accesses to memory. Every load, store, copy and atomic that the source makes
 * passes through here, whether it is an instruction or a built-in, and is shown to the instruments.
 *
 *   v[i].y = x;      clang loads the vector, replaces a lane and stores the vector.
 *                    Instruments see no lane loaded, and one stored. See swizzles.h. */
#pragma once

#include "daemon/compiler/lower/places.h"

struct access {
  enum { ACCESS_LOAD, ACCESS_STORE, ACCESS_ATOMIC, ACCESS_COPY, ACCESS_FILL } kind;
  struct place place; /* of a copy: its target */
  const char *value;  /* what was loaded or will be stored; of a fill: the byte */

  /* Of a load, a store or an atomic. */
  LLVMTypeRef type;
  uint32_t lanes;      /* a mask of those that the source reads or writes */
  LLVMValueRef stored; /* the IR's value that is stored, or NULL if it is converted on the way */

  enum atomic_use { ATOMIC_UPDATES, ATOMIC_ONLY_READS, ATOMIC_ONLY_REPLACES } atomic_use;

  /* Of a copy or a fill. */
  bool is_piece; /* of a longer copy, so it may be nothing but a struct's padding */
  uint64_t bytes;
  const struct place *source; /* NULL for a fill */
};

/* Returns the name of a variable that holds the value. */
const char *access_load(struct lowering *lowering, struct place place, LLVMTypeRef type,
                        uint32_t lanes);
void access_store(struct lowering *lowering, struct place place, LLVMTypeRef type, uint32_t lanes,
                  const char *value, LLVMValueRef stored);
void access_copy(struct lowering *lowering, struct place target, struct place source,
                 uint64_t bytes);
/* One byte of a copy whose size varies. */
void access_copy_byte(struct lowering *lowering, struct place target, struct place source);
void access_fill(struct lowering *lowering, struct place target, const char *byte, uint64_t bytes);

/* These two only announce an access. The caller makes it, at the real address. */
void access_atomic(struct lowering *lowering, struct place place, LLVMTypeRef type,
                   enum atomic_use use);
void access_announce_store(struct lowering *lowering, struct place place, LLVMTypeRef type,
                           const char *value);

/* Pointers to a place's bytes, for each space that it may lie in. A frame is global memory. */
struct real_address {
  const char *local; /* these bind loosely, and are NULL where the place cannot lie */
  const char *global;
  const char *is_local; /* the test that chooses, if it has both */
};

struct real_address real_address_of(struct lowering *lowering, struct place place);
