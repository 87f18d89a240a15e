#include "daemon/compiler/lower/outline.h"

#include "daemon/compiler/lower/c_types.h"
#include "daemon/compiler/lower/instrument.h"
#include "daemon/compiler/lower/live_values.h"
#include "daemon/compiler/lower/targets.h"

#include <sys/param.h>

/* In units of a plain test of bounds. Outlined accesses take time to build too, so the budget
 * shrinks by as much as a kernel exceeds it. */
enum { IN_PLACE_BUDGET = 320, LEAST_BUDGET = 80, LOOP_DEPTHS = 8 };

struct input {
  const char *type;
  const char *text;
};

struct number {
  enum number_kind kind;
  uint32_t value;
};

struct outlines {
  struct table functions; /* each one's number, by its text */
  uint32_t function_count;
  struct bytes text;
  struct bytes table; /* of uints; it goes after the constants */

  /* The access in hand. */
  bool is_open;
  unsigned pauses;
  struct bytes caller; /* its body so far */
  struct bytes other;  /* what follows the call; while paused, the function's own text */
  unsigned names;      /* the caller's count */
  struct input *inputs;
  size_t input_count;
  struct number *numbers;
  size_t number_count;
};

/* The pointer of an instruction that can be outlined, or NULL. */
static LLVMValueRef accessed_pointer(struct lowering *lowering, LLVMValueRef at) {
  if (LLVMIsALoadInst(at) || LLVMIsAStoreInst(at)) {
    LLVMValueRef pointer = LLVMGetOperand(at, LLVMIsAStoreInst(at) != NULL);
    return variable_at(lowering, pointer) ? NULL : pointer;
  }
  switch (builtin_called(at)->lowering) {
  case LOWER_VECTOR_MOVE:
    return LLVMGetOperand(at, LLVMGetNumArgOperands(at) - 1);
  case LOWER_ATOMIC:
  case LOWER_COPY:
  case LOWER_FILL:
    return LLVMGetOperand(at, 0);
  default:
    return NULL;
  }
}

static unsigned cost_of(struct lowering *lowering, LLVMValueRef at) {
  LLVMValueRef pointer = accessed_pointer(lowering, at);
  uint32_t object;
  uint64_t offset;
  if (!pointer)
    return 0;
  LLVMTypeRef moved = LLVMTypeOf(at);
  if (LLVMGetTypeKind(moved) == LLVMVoidTypeKind)
    moved = LLVMTypeOf(LLVMGetOperand(at, 0));
  unsigned cost = !known_address(lowering, pointer, &object, &offset) ||
                  !range_fits(offset, size_of(lowering, moved), object_at(lowering, object)->size);
  for (size_t i = 0; i < lowering->instrument_count; i++)
    if (lowering->instruments[i].hooks->access_cost)
      cost += lanes_of(moved) * lowering->instruments[i].hooks->access_cost(lowering, at);
  return cost;
}

bool has_tests_in_place(struct lowering *lowering, LLVMValueRef instruction) {
  if (!accessed_pointer(lowering, instruction))
    return builtin_called(instruction)->pointers != POINTERS_UNUSED;
  return !facts_of(lowering, instruction)->is_outlined &&
         (LLVMIsACallInst(instruction) || cost_of(lowering, instruction));
}

static uint32_t depth_of(struct lowering *lowering, LLVMValueRef at) {
  return MIN(facts_of(lowering, LLVMGetInstructionParent(at))->loops, LOOP_DEPTHS - 1);
}

void choose_outlined(struct lowering *lowering) {
  lowering->outlines = must(arena_alloc(lowering->arena, sizeof *lowering->outlines));
  lowering->outlines->functions.record_size = sizeof(uint32_t);
  uint64_t budgets[LOOP_DEPTHS] = {0};
  int64_t total = 0;
  FOR_EACH_INSTRUCTION (at, lowering) {
    unsigned cost = cost_of(lowering, at);
    budgets[depth_of(lowering, at)] += cost;
    total += cost;
  }
  uint64_t left = (uint64_t)MAX(2L * IN_PLACE_BUDGET - total, LEAST_BUDGET);
  for (size_t depth = LOOP_DEPTHS; depth--; left -= budgets[depth])
    budgets[depth] = MIN(budgets[depth], left);
  FOR_EACH_INSTRUCTION (at, lowering) {
    uint64_t *budget = &budgets[depth_of(lowering, at)];
    unsigned cost = cost_of(lowering, at);
    if (cost > *budget)
      facts_of(lowering, at)->is_outlined = true;
    else
      *budget -= cost;
  }
}

bool is_outlining(const struct lowering *lowering) {
  return lowering->outlines && lowering->outlines->is_open && !lowering->outlines->pauses;
}

void outline_begin(struct lowering *lowering) {
  struct outlines *outlines = lowering->outlines;
  outlines->is_open = true;
  outlines->caller = lowering->body;
  outlines->names = lowering->names;
  outlines->input_count = outlines->number_count = 0;
  lowering->body = (struct bytes){0};
  lowering->names = 0;
}

static void swap_texts(struct lowering *lowering) {
  struct bytes body = lowering->body;
  lowering->body = lowering->outlines->other;
  lowering->outlines->other = body;
  unsigned names = lowering->names;
  lowering->names = lowering->outlines->names;
  lowering->outlines->names = names;
}

void outline_pause(struct lowering *lowering) {
  if (lowering->outlines->is_open && !lowering->outlines->pauses++)
    swap_texts(lowering);
}

void outline_resume(struct lowering *lowering) {
  if (lowering->outlines->is_open && !--lowering->outlines->pauses)
    swap_texts(lowering);
}

const char *outline_input(struct lowering *lowering, const char *type, const char *text) {
  struct outlines *outlines = lowering->outlines;
  if (!is_outlining(lowering))
    return text;
  size_t i = 0;
  while (i < outlines->input_count && !equal(outlines->inputs[i].text, text))
    i++;
  if (i == outlines->input_count)
    APPEND(lowering->arena, outlines->inputs, outlines->input_count, ((struct input){type, text}));
  return format(lowering, "input%zu", i);
}

const char *outline_output(struct lowering *lowering, const char *text) {
  if (!is_outlining(lowering))
    return text;
  emit(lowering, "context->output = %s;", text);
  return "context->output";
}

const char *outline_number(struct lowering *lowering, enum number_kind kind, uint32_t number) {
  struct outlines *outlines = lowering->outlines;
  if (!is_outlining(lowering))
    return format(lowering, "%u", number);
  size_t i = 0;
  while (i < outlines->number_count &&
         (outlines->numbers[i].kind != kind || outlines->numbers[i].value != number))
    i++;
  if (i == outlines->number_count)
    APPEND(lowering->arena, outlines->numbers, outlines->number_count,
           ((struct number){kind, number}));
  return format(lowering, "numbers[%zu]", i);
}

static size_t table_start(const struct lowering *lowering) {
  return roundup(lowering->map->constants.len, sizeof(uint32_t));
}

/* Returns the number of the function that has the access's text, which is in the body. */
static uint32_t find_function(struct lowering *lowering, const char *type, const char *value) {
  struct outlines *outlines = lowering->outlines;
  struct bytes text = {0};
  text_add(&text, "(OUTLINED_PARAMETERS");
  for (size_t i = 0; i < outlines->input_count; i++)
    text_format(&text, ", %s input%zu", outlines->inputs[i].type, i);
  text_format(&text, ") {\nOUTLINED_BEGIN(%s);\n", type);
  text_append(&text, (const char *)bytes_front(&lowering->body), bytes_length(&lowering->body));
  text_format(&text, "result = %s;\nOUTLINED_END;\n}\n", value ? value : "0");
  must_succeed(bytes_append(&text, "", 1));
  uint32_t *number = table_at_name(&outlines->functions, (const char *)bytes_front(&text));
  if (!*number) {
    *number = ++outlines->function_count;
    text_format(&outlines->text, "OUT_OF_LINE %s access%u%s", type, *number, bytes_front(&text));
  }
  bytes_free(&text);
  return *number;
}

const char *outline_end(struct lowering *lowering, LLVMTypeRef type, const char *value) {
  struct outlines *outlines = lowering->outlines;
  const char *name = value ? c_type(lowering, type) : "uint";
  struct bytes call = {0};
  text_format(&call, "access%u(context, %zu", find_function(lowering, name, value),
              table_start(lowering) + bytes_length(&outlines->table));
  for (size_t i = 0; i < outlines->input_count; i++)
    text_format(&call, ", %s", outlines->inputs[i].text);
  text_add(&call, ")");
  for (size_t i = 0; i < outlines->number_count; i++)
    must_succeed(bytes_append(&outlines->table, &outlines->numbers[i].value, sizeof(uint32_t)));

  bytes_free(&lowering->body);
  lowering->body = outlines->caller;
  lowering->names = outlines->names;
  outlines->is_open = false;
  const char *result = NULL;
  if (value)
    result = let(lowering, name, text_finish(&call, lowering->arena));
  else
    emit(lowering, "%s;", text_finish(&call, lowering->arena));
  emit(lowering, "OUTLINED_RETURNED;");
  text_add(&lowering->body, text_finish(&outlines->other, lowering->arena));
  return result;
}

void write_outlined(struct lowering *lowering) {
  struct outlines *outlines = lowering->outlines;
  ProtobufCBinaryData *constants = &lowering->map->constants;
  size_t added = bytes_length(&outlines->table);
  lowering->map->outlined = text_finish(&outlines->text, lowering->arena);
  if (!added)
    return;
  uint8_t *longer = must(arena_alloc(lowering->arena, table_start(lowering) + added));
  memcpy(longer, constants->data, constants->len);
  memcpy(longer + table_start(lowering), bytes_front(&outlines->table), added);
  *constants = (ProtobufCBinaryData){table_start(lowering) + added, longer};
}

void outlines_free(struct lowering *lowering) {
  if (!lowering->outlines)
    return;
  table_free(&lowering->outlines->functions);
  bytes_free(&lowering->outlines->text);
  bytes_free(&lowering->outlines->table);
}
