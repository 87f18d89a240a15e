#include "daemon/compiler/ir/metadata.h"

#include "daemon/compiler/ir/llvm_versions.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <llvm-c/DebugInfo.h>

/* From llvm/IR/DebugInfoMetadata.h. */
enum {
  RANGE_COUNT = 0,
  SUBPROGRAM_TYPE = 4,
  SUBPROGRAM_NAME = 2,
  BLOCK_PARENT = 1,
  VARIABLE_NAME = 1,
  VARIABLE_TYPE = 3,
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
    type.base = operand(arena, node, llvm_type_operands);
  if (kind == LLVMDICompositeTypeMetadataKind)
    type.elements =
        operands(arena, operand(arena, node, llvm_type_operands + 1), &type.element_count);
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
  LLVMValueRef *types =
      operands(arena, operand(arena, signature, llvm_type_operands), &with_result);
  *count = with_result ? with_result - 1 : 0;
  return types + 1;
}

bool debug_defined_before(LLVMValueRef a, LLVMValueRef b) {
  LLVMMetadataRef first = LLVMGetSubprogram(a);
  LLVMMetadataRef second = LLVMGetSubprogram(b);
  return LLVMDIScopeGetFile(first) == LLVMDIScopeGetFile(second) &&
         LLVMDISubprogramGetLine(first) < LLVMDISubprogramGetLine(second);
}

static char *text_of(struct arena *arena, LLVMValueRef string) {
  unsigned length = 0;
  const char *text = string ? LLVMGetMDString(string, &length) : NULL;
  return text_slice(arena, text, length);
}

struct debug_variable debug_variable_read(struct arena *arena, LLVMValueRef node) {
  return (struct debug_variable){.name = text_of(arena, operand(arena, node, VARIABLE_NAME)),
                                 .type = operand(arena, node, VARIABLE_TYPE),
                                 .scope = LLVMDIVariableGetScope(LLVMValueAsMetadata(node)),
                                 .function = ""};
}

/* LLVM-C shows this only in print. To print a value that an instruction uses, LLVM first numbers
 * all the metadata of its module. So the node is wrapped anew, in a context that has no module. */
bool debug_is_parameter(LLVMValueRef node) {
  static LLVMContextRef apart;
  apart = apart ? apart : LLVMContextCreate();
  char *printed = LLVMPrintValueToString(LLVMMetadataAsValue(apart, LLVMValueAsMetadata(node)));
  bool numbered = strstr(printed, "arg: ");
  LLVMDisposeMessage(printed);
  return numbered;
}

LLVMValueRef debug_declared_address(LLVMValueRef declaration) {
  LLVMValueRef wrapped = LLVMGetOperand(declaration, 0);
  LLVMValueRef address = NULL;
  if (LLVMGetMDNodeNumOperands(wrapped) == 1)
    LLVMGetMDNodeOperands(wrapped, &address);
  return address && !LLVMIsUndef(address) ? address : NULL;
}

LLVMMetadataRef debug_block_parent(LLVMContextRef context, LLVMMetadataRef block) {
  struct arena arena = {0};
  LLVMValueRef parent = operand(&arena, LLVMMetadataAsValue(context, block), BLOCK_PARENT);
  arena_free(&arena);
  return LLVMValueAsMetadata(parent);
}

char *debug_function_name(struct arena *arena, LLVMContextRef context, LLVMMetadataRef subprogram) {
  return text_of(arena, operand(arena, LLVMMetadataAsValue(context, subprogram), SUBPROGRAM_NAME));
}

static LLVMValueRef attached_node(LLVMValueRef global, const char *list) {
  LLVMContextRef context = context_of(global);
  unsigned kind = LLVMGetMDKindIDInContext(context, list, (unsigned)strlen(list));
  size_t count;
  LLVMValueMetadataEntry *attached = LLVMGlobalCopyAllMetadata(global, &count);
  LLVMValueRef node = NULL;
  for (unsigned i = 0; i < count; i++)
    if (LLVMValueMetadataEntriesGetKind(attached, i) == kind)
      node = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(attached, i));
  LLVMDisposeValueMetadataEntries(attached);
  return node;
}

bool debug_global_read(struct arena *arena, LLVMValueRef global, struct debug_variable *variable) {
  LLVMContextRef context = context_of(global);
  LLVMValueRef expression = attached_node(global, "dbg");
  if (!expression)
    return false;
  LLVMMetadataRef node = LLVMDIGlobalVariableExpressionGetVariable(LLVMValueAsMetadata(expression));
  *variable = debug_variable_read(arena, LLVMMetadataAsValue(context, node));
  if (variable->scope && LLVMGetMetadataKind(variable->scope) == LLVMDISubprogramMetadataKind)
    variable->function = debug_function_name(arena, context, variable->scope);
  return true;
}

LLVMValueRef kernel_metadata_value(struct arena *arena, LLVMValueRef kernel, const char *list,
                                   size_t index) {
  return operand(arena, attached_node(kernel, list), index);
}

char *kernel_metadata_text(struct arena *arena, LLVMValueRef kernel, const char *list,
                           size_t index) {
  return text_of(arena, kernel_metadata_value(arena, kernel, list, index));
}

uint64_t kernel_metadata_number(struct arena *arena, LLVMValueRef kernel, const char *list,
                                size_t index) {
  LLVMValueRef entry = kernel_metadata_value(arena, kernel, list, index);
  return entry && LLVMIsAConstantInt(entry) ? LLVMConstIntGetZExtValue(entry) : 0;
}
