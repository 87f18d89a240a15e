#include "daemon/compiler/metadata.h"

#include "daemon/base/alloc.h"
#include "daemon/compiler/text.h"

#include <llvm-c/DebugInfo.h>

/* From llvm/IR/DebugInfoMetadata.h. */
enum {
  TYPE_BASE = 3,
  TYPE_ELEMENTS = 4,
  RANGE_COUNT = 0,
  SUBPROGRAM_TYPE = 4,
  SIGNATURE_TYPES = 3,
};

static const struct {
  const char *printed;
  enum debug_tag tag;
} tags[] = {
    {"typedef", DEBUG_TYPEDEF},        {"const_type", DEBUG_CONST},
    {"volatile_type", DEBUG_VOLATILE}, {"restrict_type", DEBUG_RESTRICT},
    {"atomic_type", DEBUG_ATOMIC},     {"pointer_type", DEBUG_POINTER},
    {"enumeration_type", DEBUG_ENUM},  {"array_type", DEBUG_ARRAY},
    {"structure_type", DEBUG_STRUCT},  {"union_type", DEBUG_UNION},
    {"member", DEBUG_MEMBER},
};

static LLVMValueRef *operands(struct arena *arena, LLVMValueRef node, size_t *count) {
  *count = node ? LLVMGetMDNodeNumOperands(node) : 0;
  LLVMValueRef *all = must(arena_array(arena, *count + 1, sizeof(LLVMValueRef)));
  if (node)
    LLVMGetMDNodeOperands(node, all);
  return all;
}

static LLVMValueRef operand(struct arena *arena, LLVMValueRef node, size_t index) {
  size_t count;
  LLVMValueRef *all = operands(arena, node, &count);
  return index < count ? all[index] : NULL;
}

/* LLVM-C 16 shows a node's tag only in print, as its first field. */
static enum debug_tag printed_tag(LLVMValueRef node) {
  static const char field[] = "(tag: DW_TAG_";
  char *printed = LLVMPrintValueToString(node);
  const char *start = strstr(printed, field);
  enum debug_tag tag = DEBUG_OTHER;
  for (size_t i = 0; start && i < COUNT(tags); i++)
    if (starts_with(start + strlen(field), tags[i].printed))
      tag = tags[i].tag;
  LLVMDisposeMessage(printed);
  return tag;
}

struct debug_type debug_type_read(struct arena *arena, LLVMValueRef node) {
  LLVMMetadataRef metadata = LLVMValueAsMetadata(node);
  LLVMMetadataKind kind = LLVMGetMetadataKind(metadata);
  LLVMDIFlags flags = LLVMDITypeGetFlags(metadata);
  size_t length;
  const char *name = LLVMDITypeGetName(metadata, &length);
  struct debug_type type = {
      .tag = kind == LLVMDIBasicTypeMetadataKind ? DEBUG_BASIC : printed_tag(node),
      .name = text_slice(arena, name, length),
      .size = LLVMDITypeGetSizeInBits(metadata) / 8,
      .offset = LLVMDITypeGetOffsetInBits(metadata) / 8,
      .incomplete = flags & LLVMDIFlagFwdDecl,
  };
  if (flags & LLVMDIFlagVector)
    type.tag = DEBUG_VECTOR;
  if (kind == LLVMDIDerivedTypeMetadataKind || kind == LLVMDICompositeTypeMetadataKind)
    type.base = operand(arena, node, TYPE_BASE);
  if (kind == LLVMDICompositeTypeMetadataKind)
    type.elements = operands(arena, operand(arena, node, TYPE_ELEMENTS), &type.element_count);
  return type;
}

uint64_t debug_range_count(struct arena *arena, LLVMValueRef range) {
  LLVMValueRef count = operand(arena, range, RANGE_COUNT);
  long long value = count && LLVMIsAConstantInt(count) ? LLVMConstIntGetSExtValue(count) : 0;
  return value > 0 ? (uint64_t)value : 0;
}

static LLVMContextRef context_of(LLVMValueRef function) {
  return LLVMGetModuleContext(LLVMGetGlobalParent(function));
}

LLVMValueRef *debug_parameter_types(struct arena *arena, LLVMValueRef function, size_t *count) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  if (!subprogram)
    return NULL;
  LLVMValueRef signature =
      operand(arena, LLVMMetadataAsValue(context_of(function), subprogram), SUBPROGRAM_TYPE);
  size_t with_result;
  LLVMValueRef *types = operands(arena, operand(arena, signature, SIGNATURE_TYPES), &with_result);
  *count = with_result ? with_result - 1 : 0;
  return types + 1;
}

bool debug_defined_before(LLVMValueRef a, LLVMValueRef b) {
  LLVMMetadataRef first = LLVMGetSubprogram(a);
  LLVMMetadataRef second = LLVMGetSubprogram(b);
  return LLVMDIScopeGetFile(first) == LLVMDIScopeGetFile(second) &&
         LLVMDISubprogramGetLine(first) < LLVMDISubprogramGetLine(second);
}

static LLVMValueRef kernel_entry(struct arena *arena, LLVMValueRef kernel, const char *list,
                                 size_t index) {
  LLVMContextRef context = context_of(kernel);
  unsigned kind = LLVMGetMDKindIDInContext(context, list, (unsigned)strlen(list));
  size_t count;
  LLVMValueMetadataEntry *attached = LLVMGlobalCopyAllMetadata(kernel, &count);
  LLVMValueRef node = NULL;
  for (unsigned i = 0; i < count; i++)
    if (LLVMValueMetadataEntriesGetKind(attached, i) == kind)
      node = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(attached, i));
  LLVMDisposeValueMetadataEntries(attached);
  return operand(arena, node, index);
}

char *kernel_metadata_text(struct arena *arena, LLVMValueRef kernel, const char *list,
                           size_t index) {
  LLVMValueRef entry = kernel_entry(arena, kernel, list, index);
  unsigned length = 0;
  const char *text = entry ? LLVMGetMDString(entry, &length) : NULL;
  return text_slice(arena, text, length);
}

uint64_t kernel_metadata_number(struct arena *arena, LLVMValueRef kernel, const char *list,
                                size_t index) {
  LLVMValueRef entry = kernel_entry(arena, kernel, list, index);
  return entry && LLVMIsAConstantInt(entry) ? LLVMConstIntGetZExtValue(entry) : 0;
}
