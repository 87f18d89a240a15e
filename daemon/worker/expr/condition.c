/* Writes a bytecode as OpenCL C, one variable for each instruction. The text is made of the
 * instructions alone, so nothing that the user typed reaches the driver. The terms of `a && b`
 * become nested ifs, and a instruction is written where it is first needed, so a cheap first term
 * spares the rest. */
#include "daemon/worker/expr/condition.h"

#include "daemon/worker/expr/arithmetic.h"
#include "daemon/worker/expr/bind.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <inttypes.h>

struct writer {
  const Hd__Resumable *map;
  const struct bytecode *bytecode;
  struct arena *arena;
  const char **names; /* of the instructions that have been written */
  struct bytes text;
  unsigned open_blocks;
};

#define FORMAT(...) ((const char *)must(arena_format(writer->arena, __VA_ARGS__)))

static const char *type_name(enum scalar scalar) {
  return number_type(scalar, 1)->name;
}

static const char *literal(struct writer *writer, const struct instruction *instruction) {
  const char *type = type_name(instruction->scalar);
  if (is_real(instruction->scalar))
    return FORMAT("as_%s(0x%" PRIx64 "%s)", type, instruction->value,
                  instruction->scalar == F32 ? "U" : "UL");
  return FORMAT("((%s)0x%" PRIx64 "UL)", type, instruction->value);
}

static const char *column(struct writer *writer, const struct instruction *instruction) {
  static const char *const macros[] = {
      [COLUMN_GID] = "GLOBAL_ID", [COLUMN_LID] = "LOCAL_ID", [COLUMN_GROUP] = "GROUP_ID"};
  if (instruction->detail == COLUMN_THREAD || instruction->detail == COLUMN_FLAT_LID)
    return instruction->detail == COLUMN_THREAD ? "THREAD_ID" : "FLAT_LOCAL_ID";
  return FORMAT("%s(%" PRIu64 ")", macros[instruction->detail], instruction->value);
}

static const char *frame(struct writer *writer, const struct instruction *instruction) {
  const Hd__Object *object = writer->map->objects[instruction->detail];
  const char *type = type_name(instruction->scalar);
  unsigned size = scalar_size(instruction->scalar);
  if (!*object->held_in)
    return FORMAT("PRIVATE(%s, %" PRIu64 ")", type, object->offset + instruction->value);
  if (object->size == size)
    return FORMAT("as_%s(%s)", type, object->held_in);
  return FORMAT("as_%s((%s).s%" PRIx64 ")", type, object->held_in, instruction->value / size);
}

/* A member of a packed struct is read byte by byte. Elsewhere the driver drops that branch. */
static const char *peek(struct writer *writer, enum scalar scalar, const char *object,
                        const char *offset) {
  const char *type = type_name(scalar);
  unsigned size = scalar_size(scalar);
  const char *read = FORMAT("PEEK(%s, %s, (ulong)%s)", type, object, offset);
  if (size > 1) {
    struct bytes list = {0};
    for (unsigned i = 0; i < size; i++)
      text_format(&list, "%sPEEK(uchar, %s, ((ulong)%s + %u))", i ? ", " : "", object, offset, i);
    read = FORMAT("%s & %u ? as_%s((uchar%u)(%s)) : %s", offset, size - 1, type, size,
                  text_finish(&list, writer->arena), read);
  }
  return FORMAT("READABLE(%s, (ulong)%s, %u) ? (%s) : 0", object, offset, size, read);
}

/* Signed overflow is undefined on the device, and division may trap. */
static const char *on_integers(struct writer *writer, const struct instruction *instruction,
                               const char *sign, const char *a, const char *b) {
  const char *wide = instruction->scalar >= I64 ? "ulong" : "uint";
  unsigned mask = 8 * scalar_size(instruction->scalar) - 1;
  switch (instruction->code) {
  case OP_DIVIDE:
  case OP_REMAINDER:
    if (!is_signed(instruction->scalar))
      return FORMAT("%s ? %s %s (%s ? %s : 1) : 0", b, a, sign, b, b);
    return FORMAT(
        "%s == 0 || %s == -1 ? (%s)%s * (%s)%s : (%s)(%s %s (%s == 0 || %s == -1 ? 1 : %s))", b, b,
        wide, a, wide, instruction->code == OP_DIVIDE ? b : "0", wide, a, sign, b, b, b);
  case OP_SHIFT_LEFT:
    return FORMAT("(%s)%s << (%s & %u)", wide, a, b, mask);
  case OP_SHIFT_RIGHT:
    return FORMAT("%s >> (%s & %u)", a, b, mask);
  default:
    return FORMAT("(%s)%s %s (%s)%s", wide, a, sign, wide, b);
  }
}

static const char *conversion(struct writer *writer, const struct instruction *instruction,
                              const char *a) {
  if (instruction->detail == F16)
    return FORMAT("vload_half(0, (const half *)&%s)", a);
  if (is_real((enum scalar)instruction->detail) && !is_real(instruction->scalar))
    return FORMAT("isnan(%s) ? 0 : convert_%s_sat(%s)", a, type_name(instruction->scalar), a);
  return a;
}

static const char *formula(struct writer *writer, const struct instruction *instruction) {
  static const char *const signs[] = {
      [OP_ADD] = "+",       [OP_SUBTRACT] = "-", [OP_MULTIPLY] = "*", [OP_DIVIDE] = "/",
      [OP_REMAINDER] = "%", [OP_AND] = "&",      [OP_OR] = "|",       [OP_XOR] = "^",
      [OP_EQUAL] = "==",    [OP_UNEQUAL] = "!=", [OP_LESS] = "<",     [OP_AT_MOST] = "<=",
      [OP_BOTH] = "&",      [OP_EITHER] = "|"};
  const char *a = writer->names[instruction->a], *b = writer->names[instruction->b];
  bool real = is_real(instruction->scalar);
  switch (instruction->code) {
  case OP_COLUMN:
    return column(writer, instruction);
  case OP_FRAME:
    return frame(writer, instruction);
  case OP_READABLE:
    return FORMAT("!(READABLE(%s, (ulong)%s, %" PRIu64 "))", a, b, instruction->value);
  case OP_LOAD:
    return peek(writer, instruction->scalar, a, b);
  case OP_MIN:
  case OP_MAX:
    return FORMAT("%s%s(%s, %s)", real ? "f" : "", instruction->code == OP_MIN ? "min" : "max", a,
                  b);
  case OP_POPCOUNT:
  case OP_CLZ:
    return FORMAT("%s(%s)", instruction->code == OP_CLZ ? "clz" : "popcount", a);
  case OP_MATH:
    if (math_functions[instruction->detail].unary)
      return FORMAT("%s(%s)", math_functions[instruction->detail].name, a);
    return FORMAT("%s(%s, %s)", math_functions[instruction->detail].name, a, b);
  case OP_CONVERT:
    return conversion(writer, instruction, a);
  case OP_BITCAST:
    return FORMAT("as_%s(%s)", type_name(instruction->scalar), a);
  case OP_SELECT:
    return FORMAT("%s ? %s : %s", a, b, writer->names[instruction->c]);
  default:
    if (real || gives_truth(instruction))
      return FORMAT("%s %s %s", a, signs[instruction->code], b);
    return on_integers(writer, instruction, signs[instruction->code], a, b);
  }
}

/* Gives the text that stands for it. */
static const char *write_instruction(struct writer *writer, reg index) {
  const struct instruction *instruction = &writer->bytecode->instructions[index];
  if (writer->names[index])
    return writer->names[index];
  if (instruction->code == OP_CONSTANT)
    return writer->names[index] = literal(writer, instruction);
  write_instruction(writer, instruction->a);
  write_instruction(writer, instruction->b);
  write_instruction(writer, instruction->c);
  const char *type = type_name(gives_truth(instruction) ? I32 : instruction->scalar);
  text_format(&writer->text, "const %s when%u = (%s)(%s);\n", type, index, type,
              formula(writer, instruction));
  return writer->names[index] = FORMAT("when%u", index);
}

static void write_guard(struct writer *writer, reg index, const char *negation) {
  const struct instruction *instruction = &writer->bytecode->instructions[index];
  if (instruction->code == OP_BOTH && !*negation) {
    write_guard(writer, instruction->a, "");
    write_guard(writer, instruction->b, "");
    return;
  }
  const char *name = write_instruction(writer, index);
  text_format(&writer->text, "if (%s%s) {\n", negation, name);
  writer->open_blocks++;
}

static char *write_test(const struct context *context, const struct bytecode *bytecode,
                        uint32_t point, struct arena *arena) {
  struct writer writer = {context->symbols->map, bytecode, context->arena, .open_blocks = 1};
  writer.names = must(arena_array(context->arena, bytecode->count, sizeof *writer.names));
  text_add(&writer.text, "{\n");
  write_guard(&writer, bytecode->outputs[0], "");
  if (bytecode->status)
    write_guard(&writer, bytecode->status, "!");
  text_format(&writer.text, "BREAK(%u);\n", point);
  while (writer.open_blocks--)
    text_add(&writer.text, "}");
  text_add(&writer.text, "\n");
  return text_finish(&writer.text, arena);
}

static enum readiness write_tests(struct context *context, const char *condition,
                                  const uint32_t *points, size_t count, struct arena *arena,
                                  char **texts) {
  const struct node *root, *missing = NULL;
  context->place = place_of_point(context->symbols, count ? points[0] : 0);
  AWAIT(parse_one(context, condition, ONE_EXPRESSION, &root));
  bool any = !count;
  for (size_t i = 0; i < count; i++) {
    struct bytecode bytecode;
    struct bind_options options = {AS_TEST, .device_point = points[i]};
    AWAIT(bind_bytecode(context, root, place_of_point(context->symbols, points[i]), &options,
                        &bytecode));
    texts[i] = bytecode.missing ? NULL : write_test(context, &bytecode, points[i], arena);
    any |= !bytecode.missing;
    missing = missing ? missing : bytecode.missing;
  }
  if (any || !missing)
    return READY;
  return diagnose(context, missing->span, "'%s' is not in scope at line %u", missing->text,
                  context->symbols->locations[points[0]].line);
}

enum readiness condition_texts(const struct launch_facts *facts, const char *condition,
                               const uint32_t *points, size_t count, struct arena *arena,
                               char **texts, struct problem *problem) {
  struct arena scratch = {0};
  struct symbols symbols;
  symbols_init(&symbols, facts, &scratch);
  struct context context = {.symbols = &symbols, .arena = &scratch, .problem = problem};
  enum readiness result = write_tests(&context, condition, points, count, arena, texts);
  arena_free(&scratch);
  return result;
}
