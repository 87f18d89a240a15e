#include "daemon/compiler/lower/printf.h"

#include "daemon/compiler/lower/targets.h"
#include "daemon/compiler/lower/values.h"

static const char *string_in(struct lowering *lowering, uint32_t object, uint64_t offset) {
  const Hd__Object *home = object_at(lowering, object);
  if (home->space != HD__OBJECT__SPACE__CONSTANT || offset >= home->size)
    return NULL;
  const char *text = (const char *)lowering->map->constants.data + home->offset + offset;
  return memchr(text, '\0', home->size - offset) ? text : NULL;
}

static const char *quoted(struct lowering *lowering, const char *string) {
  struct bytes text = {0};
  text_add_quoted(&text, string);
  return text_finish(&text, lowering->arena);
}

/* Moves `global`, which starts as NULL, to the next string of the program that `pointer` may point
 * to. False after the last. */
static bool next_candidate(struct lowering *lowering, LLVMValueRef pointer, LLVMValueRef *global) {
  uint32_t target = target_of(lowering, pointer);
  *global = *global ? LLVMGetNextGlobal(*global) : LLVMGetFirstGlobal(lowering->module);
  for (; *global; *global = LLVMGetNextGlobal(*global)) {
    uint32_t object = facts_of(lowering, *global)->object;
    if ((target == ANY_OBJECT || target == object) && string_in(lowering, object, 0) &&
        LLVMIsAConstantDataArray(LLVMGetInitializer(*global)) &&
        LLVMIsConstantString(LLVMGetInitializer(*global)))
      return true;
  }
  return false;
}

static const char *known_string(struct lowering *lowering, LLVMValueRef pointer) {
  uint32_t object;
  uint64_t offset;
  return known_address(lowering, pointer, &object, &offset) ? string_in(lowering, object, offset)
                                                            : NULL;
}

static const char *string_argument(struct lowering *lowering, LLVMValueRef pointer) {
  const char *known = known_string(lowering, pointer);
  if (known)
    return quoted(lowering, known);
  const char *text = "(constant char *)\"(not a literal)\"";
  const char *value = value_text(lowering, pointer);
  for (LLVMValueRef global = NULL; next_candidate(lowering, pointer, &global);) {
    uint32_t object = facts_of(lowering, global)->object;
    const char *string = must((void *)string_in(lowering, object, 0));
    text = format(lowering,
                  "%s - POINTER_TO(%u) <= %zu ? (constant char *)%s + (%s - POINTER_TO(%u)) : %s",
                  value, object, strlen(string), quoted(lowering, string), value, object, text);
  }
  return text;
}

/* The letter of the next conversion, which is then passed over. */
static char next_conversion(const char **pattern) {
  for (const char *at = *pattern; (at = strchr(at, '%')); at += 2) {
    if (at[1] == '%')
      continue;
    at += strcspn(at, "diouxXfFeEgGaAcsp");
    *pattern = at;
    return *at;
  }
  return '\0';
}

static const char *call_with(struct lowering *lowering, LLVMValueRef call, const char *pattern) {
  struct bytes text = {0};
  text_format(&text, "printf(%s", quoted(lowering, pattern));
  for (unsigned i = 1; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    bool string = next_conversion(&pattern) == 's';
    if (ir_is_pointer(argument) && string)
      text_format(&text, ", %s", string_argument(lowering, argument));
    else if (ir_is_pointer(argument))
      text_format(&text, ", (global void *)%s", address_text(lowering, argument));
    else
      text_format(&text, ", %s", value_text(lowering, argument));
  }
  text_add(&text, ")");
  return text_finish(&text, lowering->arena);
}

const char *write_printf(struct lowering *lowering, LLVMValueRef call) {
  LLVMValueRef pointer = LLVMGetOperand(call, 0);
  const char *known = known_string(lowering, pointer);
  if (known)
    return call_with(lowering, call, known);
  const char *text = "-1";
  for (LLVMValueRef global = NULL; next_candidate(lowering, pointer, &global);) {
    uint32_t object = facts_of(lowering, global)->object;
    text = format(lowering, "%s == POINTER_TO(%u) ? %s : %s", value_text(lowering, pointer), object,
                  call_with(lowering, call, must((void *)string_in(lowering, object, 0))), text);
  }
  return text;
}
