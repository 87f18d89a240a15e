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
  uint32_t order;            /* its place in the inlined kernel, from 1 */
  uint32_t points_before;    /* how many points precede it, or a block's first instruction */
  uint32_t object;           /* the object that it is the address of, or 0 */
  uint32_t target;           /* the object that it points into; 0 if it is only ever NULL */
  uint32_t loops;            /* of a block: how many loops lie around it, or around calls to it */
  uint32_t visit;            /* of a block: the order of the last value whose search reached it */
  uint32_t patience;         /* of a loop's head, if the loop spins: see spins.h */
  struct live_value *live;   /* that an alloca stands for, or that carries a value across a point */
  struct function *function; /* of the kernel, or of a kept function */
  struct region *opens;      /* of a block: the outermost region that begins at its branch */
  struct region *closes;     /* of a block: the region that ends at it */
  struct assembly *assembly; /* of a statement of inline PTX: see assembly.h */
  bool is_outlined;          /* of an access: see outline.h */
};

/* The kernel, or a function that is kept: see functions.h. */
struct function {
  LLVMValueRef value;
  uint32_t index;
  uint32_t loops; /* the most that lie around a call to it */
  uint32_t size;  /* in instructions */
  Hd__Function *map;
  struct bytes declarations; /* of registers, and of values that are used in several blocks */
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

  struct function *function; /* the one in hand */
  LLVMValueRef at;           /* the instruction in hand, which new points and refusals refer to */
  char *refusal;

  /* What the passes have found. */
  struct function **functions; /* the kernel first, and each before those that it calls */
  size_t function_count;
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

  /* The output. The texts are moved into the map. */
  Hd__Resumable *map;
  struct bytes preamble;
  struct bytes body;     /* of the function in hand */
  unsigned names;        /* how many let() has made up */
  struct region *region; /* the innermost around the end of the body: see joins.h */
  unsigned open_span;    /* its number, or 0: see spans.h */
  bool span_is_paused;
  struct outlines *outlines;
};

/* Gives up on the kernel, with an error at the line of the instruction in hand. Only the first
 * refusal counts. The pass runs on to its end, and what it makes is thrown away. */
void refuse(struct lowering *lowering, const char *what, ...) __attribute__((format(printf, 2, 3)));

/* Makes a string in the arena, as printf would print it. */
#define format(lowering, ...) ((char *)must(arena_format((lowering)->arena, __VA_ARGS__)))

/* Adds a line to the body. */
#define emit(lowering, ...)                                                                        \
  (text_format(&(lowering)->body, __VA_ARGS__), text_add(&(lowering)->body, "\n"))

/* Declares a variable at the top of the function in hand. */
#define declare(lowering, ...)                                                                     \
  (text_format(&(lowering)->function->declarations, __VA_ARGS__),                                  \
   text_add(&(lowering)->function->declarations, ";\n"))

/* Declares a new variable with that value in the body, and returns its name. */
const char *let(struct lowering *lowering, const char *type, const char *value);

/* Adds an item to an array in the arena, whose room is the next power of two. */
#define APPEND(arena, array, count, item)                                                          \
  ((array) = array_grow(arena, array, count, sizeof *(array)), (array)[(count)++] = (item))
void *array_grow(struct arena *arena, void *items, size_t count, size_t size);

static inline struct facts *facts_of(struct lowering *lowering, const void *value_or_block) {
  return table_at(&lowering->facts, value_or_block);
}

static inline struct function *function_of(struct lowering *lowering, LLVMValueRef instruction) {
  return facts_of(lowering, LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)))
      ->function;
}

/* These walk the instructions of the kernel and then of the kept functions. */
static inline LLVMValueRef first_instruction(const struct lowering *lowering) {
  return ir_first(lowering->kernel);
}
LLVMValueRef next_instruction(struct lowering *lowering, LLVMValueRef instruction);

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument
#define FOR_EACH_INSTRUCTION(at, lowering)                                                         \
  for (LLVMValueRef at = first_instruction(lowering); at; at = next_instruction(lowering, at))
// NOLINTEND(bugprone-macro-parentheses)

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
