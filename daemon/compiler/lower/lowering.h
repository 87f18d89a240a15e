/* The state that all passes of the lowering share, and the helpers with which they write text.
 * lower.h explains the lowering as a whole.
 *
 * The passes fill in `map`, which is the result, and keep what they learn about LLVM's values in
 * `facts`. They build C expressions as strings in the arena, and append statements to `body`.
 * Unless a function says otherwise, the text that it returns for a value binds tightly and has no
 * side effect, so it may be used anywhere and repeated. */
#pragma once

#include "daemon/common/compiler.pb-c.h"
#include "daemon/common/frame_layout.h"
#include "daemon/common/resumable.pb-c.h"
#include "daemon/compiler/ir/builtins.h"
#include "daemon/compiler/ir/ir.h"
#include "daemon/compiler/reflect/types.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/messages/rules.h"

#include <llvm-c/Target.h>

/* A marker is a call that a pass plants in the IR, to find the place again later. Its function's
 * name starts with this, which no name in OpenCL C can. The call itself is never written out. */
#define MARKER_PREFIX "heddle."

/* The target of a pointer that may point into more than one object. */
#define ANY_OBJECT UINT32_MAX

/* What is known of an LLVM value or block. Every field starts as zero. */
struct facts {
  uint32_t order;          /* its place in the inlined kernel, from 1 */
  uint32_t points_before;  /* how many points precede it, or a block's first instruction */
  uint32_t object;         /* the object that it is the address of, or 0 */
  uint32_t target;         /* the object that it points into; 0 if it is only ever NULL */
  uint32_t loops;          /* of a block: how many loops lie around it */
  uint32_t visit;          /* of a block: the order of the last value whose search reached it */
  struct live_value *live; /* that an alloca stands for, or that carries a value across a point */
};

struct lowering {
  /* The input. */
  struct arena *arena;
  const Hd__CompileRequest *request;
  LLVMModuleRef module;
  LLVMTargetDataRef layout;
  LLVMValueRef kernel;
  const Hd__Kernel *signature;
  const char *source;
  struct table lines;
  struct open_instrument *instruments; /* those that the request asks for */
  size_t instrument_count;

  LLVMValueRef at; /* the instruction in hand, which new points and refusals refer to */
  char *refusal;

  /* What the passes have found. */
  struct table facts;
  struct types types;
  struct table scopes;
  struct table site_numbers;
  struct live_value **live_values;
  size_t live_count;
  uint32_t first_local;   /* the number of the first object in local memory */
  uint32_t first_private; /* and in private memory */
  bool takes_addresses;   /* the kernel casts a pointer to an integer */
  bool fuses_explicitly;  /* contraction is off, except where clang has allowed it */

  /* The output. The three texts are moved into the map at the end. */
  Hd__Resumable *map;
  struct bytes preamble;
  struct bytes declarations; /* of registers, and of values that are used in several blocks */
  struct bytes body;
  unsigned names; /* how many let() has made up */
};

/* Gives up on the kernel, with an error at the line of the instruction in hand. Only the first
 * refusal counts. The pass runs on to its end, and what it makes is thrown away. */
void refuse(struct lowering *lowering, const char *what, ...) __attribute__((format(printf, 2, 3)));

/* Makes a string in the arena, as printf would print it. */
#define format(lowering, ...) ((char *)must(arena_format((lowering)->arena, __VA_ARGS__)))

/* Adds a line to the kernel's body. */
#define emit(lowering, ...)                                                                        \
  (text_format(&(lowering)->body, __VA_ARGS__), text_add(&(lowering)->body, "\n"))

/* Declares a new variable with that value in the body, and returns its name. */
const char *let(struct lowering *lowering, const char *type, const char *value);

/* Adds an item to an array in the arena, whose room is the next power of two. */
#define APPEND(arena, array, count, item)                                                          \
  ((array) = array_grow(arena, array, count, sizeof *(array)), (array)[(count)++] = (item))
void *array_grow(struct arena *arena, void *items, size_t count, size_t size);

static inline struct facts *facts_of(struct lowering *lowering, const void *value_or_block) {
  return table_at(&lowering->facts, value_or_block);
}

static inline Hd__Object *object_at(const struct lowering *lowering, uint32_t number) {
  return lowering->map->objects[number];
}

static inline uint64_t size_of(const struct lowering *lowering, LLVMTypeRef type) {
  return LLVMABISizeOfType(lowering->layout, type);
}

/* A function's name for a message: "max" for _Z3maxii, and "sqrt" for llvm.sqrt.f32. */
const char *plain_name(struct lowering *lowering, const char *symbol);

static inline const char *called_name(struct lowering *lowering, LLVMValueRef call) {
  return plain_name(lowering, ir_callee_name(call));
}
