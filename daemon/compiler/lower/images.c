#include "daemon/compiler/lower/images.h"

#include "daemon/compiler/lower/targets.h"
#include "daemon/compiler/lower/values.h"

struct image_call {
  LLVMValueRef call;
  const struct prototype *prototype;
  const char *result; /* a variable, or NULL */
};

/* Whether the object is a sampler, or else an image of the kind that the callee takes. Its symbol
 * has "ocl_image2d_ro" for a read_only image2d_t. */
static bool may_be(struct lowering *lowering, LLVMValueRef call, bool is_image, uint32_t object) {
  if (object_at(lowering, object)->space != HD__OBJECT__SPACE__NOWHERE)
    return false;
  for (unsigned i = 0; i < lowering->map->n_parameters; i++) {
    const Hd__Parameter *parameter = lowering->map->parameters[i];
    if (parameter->object != object || parameter->kind != HD__ARGUMENT__KIND__IMAGE)
      continue;
    const char *type = strchr(parameter->declaration, ' ') + 1;
    const char *access = starts_with(parameter->declaration, "read_only")    ? "ro"
                         : starts_with(parameter->declaration, "write_only") ? "wo"
                                                                             : "rw";
    int length = (int)(strcspn(type, " ") - strlen("t"));
    return is_image &&
           strstr(ir_callee_name(call), format(lowering, "ocl_%.*s%s", length, type, access));
  }
  return !is_image;
}

/* Writes a call for each choice of the handles from the argument `next` on. `arguments` is the text
 * of those before it. The image comes first. */
static void write_choices(struct lowering *lowering, const struct image_call *image, unsigned next,
                          const char *arguments) {
  LLVMValueRef call = image->call;
  if (next == image->prototype->count) {
    const char *text = format(lowering, "%s(%s)", called_name(lowering, call), arguments);
    if (image->result)
      emit(lowering, "%s = as_%s(%s);", image->result, c_type(lowering, LLVMTypeOf(call)), text);
    else
      emit(lowering, "%s;", text);
    return;
  }
  const char *before = next ? format(lowering, "%s, ", arguments) : "";
  if (image->prototype->parameters[next].scalar) {
    write_choices(lowering, image, next + 1,
                  format(lowering, "%s%s", before,
                         arguments_text(lowering, call, image->prototype, next, next + 1)));
    return;
  }
  uint32_t target = target_of(lowering, LLVMGetOperand(call, next));
  if (target && target != ANY_OBJECT) {
    write_choices(lowering, image, next + 1, format(lowering, "%shandle%u", before, target));
    return;
  }
  for (uint32_t object = 1; object < lowering->first_local; object++) {
    if (!may_be(lowering, call, next == 0, object))
      continue;
    emit(lowering, "if (%s == POINTER_TO(%u)) {", operand_text(lowering, call, next), object);
    write_choices(lowering, image, next + 1, format(lowering, "%shandle%u", before, object));
    emit(lowering, "}");
  }
}

const char *write_image_call(struct lowering *lowering, LLVMValueRef call,
                             const struct prototype *prototype) {
  struct image_call image = {call, prototype, NULL};
  if (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind)
    image.result = let(lowering, c_type(lowering, LLVMTypeOf(call)), "0");
  write_choices(lowering, &image, 0, "");
  return image.result;
}
