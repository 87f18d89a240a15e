#include "daemon/compiler/ir/builtins.h"

#include "daemon/compiler/ir/ir.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/program.pb-c.h"

#include <ctype.h>
#include <stdlib.h>

struct rule {
  const char *names;
  uint32_t traits;
  enum pointer_use use;
};

/* In both tables, the first match counts. */
static const struct rule mangled_rules[] = {
    {"get_global_id get_work_dim get_image_* get_fence", HD__TRAIT__PLAIN, POINTERS_UNUSED},
    {"get_group_id", HD__TRAIT__GROUP_ID, POINTERS_UNUSED},
    {"get_global_size", HD__TRAIT__GRID_SIZE | HD__TRAIT__GLOBAL_SIZE, POINTERS_UNUSED},
    {"get_num_groups get_global_offset", HD__TRAIT__GRID_SIZE, POINTERS_UNUSED},
    {"get_local_id get_local_size", HD__TRAIT__LOCAL_ID, POINTERS_UNUSED},
    {"get_* sub_group_* intel_*", HD__TRAIT__UNTRACED, POINTERS_UNUSED},
    {"barrier wait_group_events work_group_*", HD__TRAIT__BARRIER, POINTERS_UNUSED},
    {"async_work_group_copy async_work_group_strided_copy", HD__TRAIT__BARRIER, POINTERS_COPY},
    {"mem_fence read_mem_fence write_mem_fence atomic_work_item_fence prefetch", HD__TRAIT__PLAIN,
     POINTERS_UNUSED},
    {"atomic_load*", HD__TRAIT__PLAIN, POINTERS_ATOMIC_LOAD},
    {"atomic_* atom_*", HD__TRAIT__PLAIN, POINTERS_ATOMIC},
    {"vload* read_image*", HD__TRAIT__PLAIN, POINTERS_READ},
    {"vstore* fract frexp lgamma_r modf remquo sincos", HD__TRAIT__PLAIN, POINTERS_WRITTEN},
    {"write_image*", HD__TRAIT__WRITES_IMAGE, POINTERS_WRITTEN},
};

static const struct rule plain_rules[] = {
    {"printf", HD__TRAIT__PRINTF, POINTERS_READ},
    {"llvm.memcpy.* llvm.memmove.* llvm.memset.*", HD__TRAIT__PLAIN, POINTERS_BYTE_COPY},
    {"__translate_sampler_initializer llvm.lifetime.* llvm.dbg.* llvm.assume llvm.prefetch* "
     "llvm.experimental.noalias.* llvm.stacksave* llvm.stackrestore* llvm.trap",
     HD__TRAIT__PLAIN, POINTERS_UNUSED},
    {"llvm.nvvm.* llvm.amdgcn.* llvm.r600.*", HD__TRAIT__UNTRACED, POINTERS_UNUSED},
};

static const struct rule *find_rule(const struct rule *rules, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++)
    if (matches(name, rules[i].names))
      return &rules[i];
  return NULL;
}

/* Steps over a length and that many characters, which start at `*name`. */
static const char *skip_name(const char *mangled, const char **name) {
  char *start;
  size_t length = strtoul(mangled, &start, 10);
  *name = start;
  return start + strnlen(start, length);
}

/* Reads Itanium parameter types, in which "Dv4_" is a vector's width, "S0_" a type seen before,
 * and "Dh" a half. */
static unsigned narrowest_scalar(const char *types) {
  unsigned sizes = 8;
  while (*types) {
    const char *name;
    if (isdigit((unsigned char)*types)) {
      types = skip_name(types, &name);
    } else if (starts_with(types, "Dv") || *types == 'S') {
      types = strchrnul(types, '_');
    } else if (starts_with(types, "Dh")) {
      sizes |= 2;
      types += 2;
    } else {
      sizes |= strchr("abch", *types)  ? 1
               : strchr("st", *types)  ? 2
               : strchr("ijf", *types) ? 4
                                       : 8;
      types++;
    }
  }
  return sizes & -sizes;
}

/* clang gives the mathematical built-ins, and LLVM its arithmetic intrinsics, `memory(none)`. */
static bool only_computes(LLVMValueRef function) {
  LLVMAttributeRef memory =
      LLVMGetEnumAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                  LLVMGetEnumAttributeKindForName("memory", strlen("memory")));
  return memory && LLVMGetEnumAttributeValue(memory) == 0;
}

struct builtin builtin_describe(LLVMValueRef function) {
  const char *symbol = ir_name(function);
  struct builtin builtin = {.unit = 1};
  const struct rule *rule;
  if (starts_with(symbol, "_Z")) {
    const char *start;
    const char *types = skip_name(symbol + 2, &start);
    AUTO_FREE char *name = xformat("%.*s", (int)(types - start), start);
    rule = find_rule(mangled_rules, COUNT(mangled_rules), name);
    builtin.unit = narrowest_scalar(types);
  } else {
    rule = find_rule(plain_rules, COUNT(plain_rules), symbol);
  }

  if (rule) {
    builtin.traits = rule->traits;
    builtin.use = rule->use;
  } else if (!matches(symbol, "_Z* llvm.*") || !only_computes(function)) {
    builtin.traits = HD__TRAIT__UNTRACED;
  }
  return builtin;
}
