#include "daemon/compiler/lower/images.h"

#include "daemon/compiler/lower/targets.h"
#include "daemon/compiler/lower/values.h"

struct image_call {
  LLVMValueRef call;
  const struct prototype *prototype;
  const char *result; /* a variable, or NULL */
};

/* Whether the callee takes such an image. Its symbol has "ocl_image2d_ro" for a read_only
 * image2d_t. */
static bool takes_image(struct lowering *lowering, LLVMValueRef call, const char *declaration) {
  const char *type = strchr(declaration, ' ') + 1;
  const char *access = starts_with(declaration, "read_only")    ? "ro"
                       : starts_with(declaration, "write_only") ? "wo"
                                                                : "rw";
  int length = (int)(strcspn(type, " ") - strlen("t"));
  return strstr(ir_callee_name(call), format(lowering, "ocl_%.*s%s", length, type, access));
}

/* The text for an object that may be the call's image, or else its sampler. NULL if it cannot. PoCL
 * crashes if it merges calls that each make a constant sampler, so that is made beforehand. */
static const char *candidate(struct lowering *lowering, LLVMValueRef call, bool is_image,
                             uint32_t object) {
  for (unsigned i = 0; i < lowering->map->n_parameters; i++) {
    const Hd__Parameter *parameter = lowering->map->parameters[i];
    if (parameter->object != object)
      continue;
    bool fits = is_image ? parameter->kind == HD__ARGUMENT__KIND__IMAGE &&
                               takes_image(lowering, call, parameter->declaration)
                         : parameter->kind == HD__ARGUMENT__KIND__SAMPLER;
    return fits ? format(lowering, "handle%u", object) : NULL;
  }
  if (is_image || object_at(lowering, object)->space != HD__OBJECT__SPACE__NOWHERE)
    return NULL;
  return let(lowering, "const sampler_t", format(lowering, "SAMPLER_%u", object));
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
  const char **handles = must(arena_array(lowering->arena, lowering->first_local, sizeof *handles));
  for (uint32_t object = 1; object < lowering->first_local; object++)
    handles[object] = candidate(lowering, call, next == 0, object);
  for (uint32_t object = 1; object < lowering->first_local; object++) {
    if (!handles[object])
      continue;
    emit(lowering, "if (%s == POINTER_TO(%u)) {", operand_text(lowering, call, next), object);
    write_choices(lowering, image, next + 1, format(lowering, "%s%s", before, handles[object]));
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
