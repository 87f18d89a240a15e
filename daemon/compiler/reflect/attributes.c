#include "daemon/compiler/reflect/attributes.h"

#include "daemon/compiler/ir/metadata.h"
#include "proto/base/scalar.h"
#include "proto/base/text.h"

#include <inttypes.h>
#include <llvm-c/Target.h>

static void begin_attribute(struct bytes *text, const char *name) {
  text_format(text, "%s%s(", bytes_length(text) ? " " : "", name);
}

static void add_sizes(struct bytes *text, struct arena *arena, LLVMValueRef kernel,
                      const char *name, size_t count) {
  if (!kernel_metadata_value(arena, kernel, name, 0))
    return;
  begin_attribute(text, name);
  for (size_t i = 0; i < count; i++)
    text_format(text, "%" PRIu64 "%s", kernel_metadata_number(arena, kernel, name, i),
                i + 1 < count ? "," : ")");
}

/* The metadata is a value of the type, and whether that is signed. */
static void add_type_hint(struct bytes *text, struct arena *arena, LLVMValueRef kernel) {
  static const char name[] = "vec_type_hint";
  LLVMValueRef sample = kernel_metadata_value(arena, kernel, name, 0);
  if (!sample)
    return;
  LLVMTypeRef type = LLVMTypeOf(sample);
  bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
  LLVMTypeRef lane = is_vector ? LLVMGetElementType(type) : type;
  const struct scalar_traits *scalar = scalar_traits(
      scalar_find(LLVMGetTypeKind(lane) != LLVMIntegerTypeKind     ? SCALAR_REAL
                  : kernel_metadata_number(arena, kernel, name, 1) ? SCALAR_SIGNED
                                                                   : SCALAR_UNSIGNED,
                  LLVMStoreSizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel)), lane)));
  if (!scalar)
    return;
  begin_attribute(text, name);
  text_add(text, scalar->name);
  if (is_vector)
    text_format(text, "%u", LLVMGetVectorSize(type));
  text_add(text, ")");
}

char *attributes_text(struct arena *arena, LLVMValueRef kernel) {
  struct bytes text = {0};
  add_sizes(&text, arena, kernel, "reqd_work_group_size", 3);
  add_sizes(&text, arena, kernel, "work_group_size_hint", 3);
  add_type_hint(&text, arena, kernel);
  add_sizes(&text, arena, kernel, "intel_reqd_sub_group_size", 1);
  return text_finish(&text, arena);
}
