/* The state that the passes share, and the passes in the order in which they run. */
#pragma once

#include "daemon/common/frame_layout.h"
#include "daemon/common/resumable.pb-c.h"
#include "daemon/compiler/ir/builtins.h"
#include "daemon/compiler/ir/ir.h"
#include "daemon/compiler/reflect/types.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/messages/rules.h"

#include <llvm-c/Target.h>

/* A call to this marks a point. Its argument is the point's kind. */
#define MARKER "heddle.point"

/* A target that is no single object. */
#define ANY_OBJECT UINT32_MAX

/* A scalar, vector or pointer that outlasts a stop, and to which nothing points: a variable, or an
 * intermediate value that is carried across a point. */
struct cell {
  LLVMTypeRef type;
  uint32_t object;
  uint32_t target;       /* of a pointer; see `struct facts` */
  LLVMValueRef argument; /* the kernel's, if it never holds anything else */
  double weight;         /* how often it is used */
  bool in_register;
  struct cell *unset; /* a mask of its lanes that are not set, if any may be */
};

/* What is known of an LLVM value or block. */
struct facts {
  uint32_t order;    /* its place in the inlined kernel, from 1 */
  uint32_t points;   /* how many come before it, or before a block's first instruction */
  uint32_t object;   /* that it is the address of, or 0 */
  uint32_t target;   /* the object that it points into; 0 if it is only ever NULL */
  uint32_t loops;    /* of a block: how many lie around it */
  uint32_t visit;    /* of a block: the last search that reached it */
  struct cell *cell; /* that an alloca stands for, or in which a value is carried */

  bool may_be_unset;        /* of a vector, or of an alloca that stands for a cell */
  uint32_t origin;          /* of such a vector: an object that it was loaded from */
  LLVMValueRef declaration; /* of an alloca */
};

struct lowering {
  struct arena *arena;
  LLVMModuleRef module;
  LLVMTargetDataRef layout;
  LLVMValueRef kernel;
  const Hd__Kernel *signature;
  const char *source;
  struct table lines;
  uint32_t checks; /* the kinds of finding to look for */

  LLVMValueRef at; /* the instruction in hand, which a refusal blames */
  char *refusal;

  Hd__Resumable *map;
  struct table facts;
  struct types types;
  struct table scopes;
  struct cell **cells;
  size_t cell_count;
  /* Objects are numbered by space: buffers, constants and handles, then local, then private. */
  uint32_t first_local;
  uint32_t first_private;

  struct table numbers;   /* of check sites and suspects */
  struct cell *epochs[2]; /* the barriers passed that order global memory, and local */
  unsigned masks;
  bool shadows_frame;

  bool takes_addresses;  /* the kernel casts a pointer to an integer */
  bool fuses_explicitly; /* contraction is off, but where clang has allowed it */
  struct bytes preamble;
  struct bytes declarations; /* of registers, and of values that are used in several blocks */
  struct bytes body;
  unsigned names; /* made up so far */
};

void require_declarations(struct lowering *lowering);
void mark_points(struct lowering *lowering);
void inline_calls(struct lowering *lowering);
void mark_indices(struct lowering *lowering);
void number_instructions(struct lowering *lowering);
void find_objects(struct lowering *lowering);
void find_cells(struct lowering *lowering);
void find_targets(struct lowering *lowering);
void find_unset(struct lowering *lowering);
void add_epochs(struct lowering *lowering);
void name_variables(struct lowering *lowering);
void write_signature(struct lowering *lowering);
void write_registers(struct lowering *lowering);
void write_body(struct lowering *lowering);
void finish_frame(struct lowering *lowering);
void find_allowances(struct lowering *lowering);

/* The first refusal counts. The pass runs on to its end, and what it makes is thrown away. */
void refuse(struct lowering *lowering, const char *what, ...) __attribute__((format(printf, 2, 3)));

#define spell(lowering, ...) ((char *)must(arena_format((lowering)->arena, __VA_ARGS__)))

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

/* The cell that a pointer is the address of, or NULL. */
static inline struct cell *variable_at(struct lowering *lowering, LLVMValueRef pointer) {
  return LLVMIsAAllocaInst(pointer) ? facts_of(lowering, pointer)->cell : NULL;
}

/* A built-in's name without its mangling; any other name as it is. */
const char *plain_name(struct lowering *lowering, const char *symbol);

/* Whether a thread can leave and come back at this instruction, and as what kind of point. */
bool is_point(LLVMValueRef instruction, Hd__Point__Kind *kind);

/* Adds a private object. `alignment` may be more than frames give. */
uint32_t add_private(struct lowering *lowering, uint64_t size, uint64_t alignment);

/* Adds a cell for a uint that the source does not have. */
struct cell *add_counter(struct lowering *lowering, bool in_register);

/* Whether a value is an address that is known now. */
bool known_address(struct lowering *lowering, LLVMValueRef value, uint32_t *object,
                   uint64_t *offset);

/* Walks a getelementptr. Gives the sum of its constant steps, which may be POINTER_FAR, and
 * calls `varies` for the others. */
typedef void varying_step(struct lowering *lowering, void *context, LLVMValueRef index,
                          uint64_t stride);
uint64_t walk_indices(struct lowering *lowering, LLVMValueRef gep, varying_step *varies,
                      void *context);

/* The object that a pointer points into, or 0 or ANY_OBJECT. */
uint32_t target_of(struct lowering *lowering, LLVMValueRef pointer);

/* Adds a point for the instruction in hand. */
uint32_t add_point(struct lowering *lowering, Hd__Point__Kind kind);
