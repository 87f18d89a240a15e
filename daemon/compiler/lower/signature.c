#include "daemon/compiler/lower/signature.h"

#include "daemon/compiler/lower/c_types.h"

/* clang's values for a sampler's parts. Drivers have their own, so they are written by name. */
enum { NORMALISED = 1, ADDRESSING = 0xe, LINEAR = 0x20 };

static char *declaration_of(struct lowering *lowering, unsigned index) {
  uint32_t object = lowering->map->parameters[index]->object;
  LLVMValueRef argument = LLVMGetParam(lowering->kernel, index);
  switch (lowering->map->parameters[index]->kind) {
  case HD__ARGUMENT__KIND__VALUE:
    facts_of(lowering, argument)->order = index;
    return ir_is_pointer(argument)
               ? ""
               : format(lowering, "%s argument%u", c_type(lowering, LLVMTypeOf(argument)), index);
  case HD__ARGUMENT__KIND__LOCAL:
    return format(lowering, "uint offset%u, ulong size%u", object, object);
  case HD__ARGUMENT__KIND__SAMPLER:
    return format(lowering, "sampler_t handle%u", object);
  case HD__ARGUMENT__KIND__IMAGE:
    return format(
        lowering, "%s %s handle%u",
        kernel_metadata_text(lowering->arena, lowering->kernel, "kernel_arg_access_qual", index),
        kernel_metadata_text(lowering->arena, lowering->kernel, "kernel_arg_base_type", index),
        object);
  default:
    return format(lowering, "global uchar *buffer%u, ulong size%u", object, object);
  }
}

static void declare_samplers(struct lowering *lowering) {
  static const char *const addressing[ADDRESSING / 2 + 1] = {
      "NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT", "NONE", "NONE", "NONE"};
  uint32_t declared = 0;
  FOR_EACH_INSTRUCTION (at, lowering) {
    uint32_t object = facts_of(lowering, at)->object;
    if (!LLVMIsACallInst(at) || object <= declared)
      continue;
    declared = object;
    uint64_t bits = LLVMConstIntGetZExtValue(LLVMGetOperand(at, 0));
    text_format(&lowering->preamble,
                "#define SAMPLER_%u (CLK_NORMALIZED_COORDS_%s | CLK_ADDRESS_%s | CLK_FILTER_%s)\n"
                "constant sampler_t handle%u = SAMPLER_%u;\n",
                object, bits & NORMALISED ? "TRUE" : "FALSE", addressing[(bits & ADDRESSING) / 2],
                bits & LINEAR ? "LINEAR" : "NEAREST", object, object);
  }
}

/* The parameters that other functions need, and so get through the context: see functions.cl. */
static void list_arguments(struct lowering *lowering) {
  text_add(&lowering->preamble, "#define ARGUMENTS(X)");
  for (unsigned i = 0; i < lowering->map->n_parameters; i++) {
    uint32_t object = lowering->map->parameters[i]->object;
    Hd__Object__Space space = object_at(lowering, object)->space;
    if (space == HD__OBJECT__SPACE__BUFFER || space == HD__OBJECT__SPACE__LOCAL)
      text_format(&lowering->preamble, " X(%s%u) X(ulong, size%u)",
                  space == HD__OBJECT__SPACE__LOCAL ? "uint, offset" : "global uchar *, buffer",
                  object, object);
  }
  text_add(&lowering->preamble, "\n");
}

void write_signature(struct lowering *lowering) {
  struct bytes *text = &lowering->preamble;
  /* A GPU's compiler fuses across statements, which the user may have forbidden somewhere. */
  lowering->fuses_explicitly = strstr(lowering->source, "FP_CONTRACT");
  if (lowering->fuses_explicitly)
    text_add(text, "#pragma OPENCL FP_CONTRACT OFF\n");
  text_format(text, "#define FIRST_LOCAL %u\n#define FIRST_PRIVATE %u\n#define OBJECTS %zu\n",
              lowering->first_local, lowering->first_private, lowering->map->n_objects);
  text_add(text, "#define GLOBAL_BASE(object) (");
  for (unsigned i = 0; i < lowering->map->n_parameters; i++) {
    Hd__Parameter *parameter = lowering->map->parameters[i];
    parameter->declaration = declaration_of(lowering, i);
    if (object_at(lowering, parameter->object)->space == HD__OBJECT__SPACE__BUFFER)
      text_format(text, "(object) == %u ? ARGUMENT(buffer%u) : ", parameter->object,
                  parameter->object);
  }
  text_add(text, "constants + OBJECT_OFFSET(object))\n");
  list_arguments(lowering);
  declare_samplers(lowering);
}
