/* Writes a routine as OpenCL C, one variable for each step. The text is made of the steps alone, so
 * nothing that the user typed reaches the driver. The terms of `a && b` become nested ifs, and a
 * step is written where it is first needed, so a cheap first term spares the rest. */
#include "daemon/worker/expr/condition.h"

#include "daemon/worker/expr/arithmetic.h"
#include "daemon/worker/expr/bind.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <inttypes.h>

struct writer {
  const Hd__Resumable *map;
  const struct routine *routine;
  struct arena *arena;
  const char **names; /* of the steps that have been written */
  struct bytes text;
  unsigned open_blocks;
};

#define FORMAT(...) ((const char *)must(arena_format(writer->arena, __VA_ARGS__)))

static const char *type_name(enum scalar scalar) {
  return number_type(scalar, 1)->name;
}

static const char *literal(struct writer *writer, const struct step *step) {
  const char *type = type_name(step->scalar);
  if (is_real(step->scalar))
    return FORMAT("as_%s(0x%" PRIx64 "%s)", type, step->value, step->scalar == F32 ? "U" : "UL");
  return FORMAT("((%s)0x%" PRIx64 "UL)", type, step->value);
}

static const char *column(struct writer *writer, const struct step *step) {
  static const char *const macros[] = {
      [COLUMN_GID] = "GLOBAL_ID", [COLUMN_LID] = "LOCAL_ID", [COLUMN_GROUP] = "GROUP_ID"};
  if (step->detail == COLUMN_THREAD || step->detail == COLUMN_FLAT_LID)
    return step->detail == COLUMN_THREAD ? "THREAD_ID" : "FLAT_LOCAL_ID";
  return FORMAT("%s(%" PRIu64 ")", macros[step->detail], step->value);
}

static const char *frame(struct writer *writer, const struct step *step) {
  const Hd__Object *object = writer->map->objects[step->detail];
  const char *type = type_name(step->scalar);
  unsigned size = scalar_size(step->scalar);
  if (!*object->held_in)
    return FORMAT("PRIVATE(%s, %" PRIu64 ")", type, object->offset + step->value);
  if (object->size == size)
    return FORMAT("as_%s(%s)", type, object->held_in);
  return FORMAT("as_%s((%s).s%" PRIx64 ")", type, object->held_in, step->value / size);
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
static const char *on_integers(struct writer *writer, const struct step *step, const char *sign,
                               const char *a, const char *b) {
  const char *wide = step->scalar >= I64 ? "ulong" : "uint";
  unsigned mask = 8 * scalar_size(step->scalar) - 1;
  switch (step->code) {
  case OP_DIVIDE:
  case OP_REMAINDER:
    if (!is_signed(step->scalar))
      return FORMAT("%s ? %s %s (%s ? %s : 1) : 0", b, a, sign, b, b);
    return FORMAT(
        "%s == 0 || %s == -1 ? (%s)%s * (%s)%s : (%s)(%s %s (%s == 0 || %s == -1 ? 1 : %s))", b, b,
        wide, a, wide, step->code == OP_DIVIDE ? b : "0", wide, a, sign, b, b, b);
  case OP_SHIFT_LEFT:
    return FORMAT("(%s)%s << (%s & %u)", wide, a, b, mask);
  case OP_SHIFT_RIGHT:
    return FORMAT("%s >> (%s & %u)", a, b, mask);
  default:
    return FORMAT("(%s)%s %s (%s)%s", wide, a, sign, wide, b);
  }
}

static const char *conversion(struct writer *writer, const struct step *step, const char *a) {
  if (step->detail == F16)
    return FORMAT("vload_half(0, (const half *)&%s)", a);
  if (is_real((enum scalar)step->detail) && !is_real(step->scalar))
    return FORMAT("isnan(%s) ? 0 : convert_%s_sat(%s)", a, type_name(step->scalar), a);
  return a;
}

static const char *formula(struct writer *writer, const struct step *step) {
  static const char *const signs[] = {
      [OP_ADD] = "+",       [OP_SUBTRACT] = "-", [OP_MULTIPLY] = "*", [OP_DIVIDE] = "/",
      [OP_REMAINDER] = "%", [OP_AND] = "&",      [OP_OR] = "|",       [OP_XOR] = "^",
      [OP_EQUAL] = "==",    [OP_UNEQUAL] = "!=", [OP_LESS] = "<",     [OP_AT_MOST] = "<=",
      [OP_BOTH] = "&",      [OP_EITHER] = "|"};
  const char *a = writer->names[step->a], *b = writer->names[step->b];
  bool real = is_real(step->scalar);
  switch (step->code) {
  case OP_COLUMN:
    return column(writer, step);
  case OP_FRAME:
    return frame(writer, step);
  case OP_READABLE:
    return FORMAT("!(READABLE(%s, (ulong)%s, %" PRIu64 "))", a, b, step->value);
  case OP_LOAD:
    return peek(writer, step->scalar, a, b);
  case OP_MIN:
  case OP_MAX:
    return FORMAT("%s%s(%s, %s)", real ? "f" : "", step->code == OP_MIN ? "min" : "max", a, b);
  case OP_POPCOUNT:
  case OP_CLZ:
    return FORMAT("%s(%s)", step->code == OP_CLZ ? "clz" : "popcount", a);
  case OP_MATH:
    if (math_functions[step->detail].unary)
      return FORMAT("%s(%s)", math_functions[step->detail].name, a);
    return FORMAT("%s(%s, %s)", math_functions[step->detail].name, a, b);
  case OP_CONVERT:
    return conversion(writer, step, a);
  case OP_BITCAST:
    return FORMAT("as_%s(%s)", type_name(step->scalar), a);
  case OP_SELECT:
    return FORMAT("%s ? %s : %s", a, b, writer->names[step->c]);
  default:
    if (real || gives_truth(step))
      return FORMAT("%s %s %s", a, signs[step->code], b);
    return on_integers(writer, step, signs[step->code], a, b);
  }
}

/* Gives the text that stands for it. */
static const char *write_step(struct writer *writer, reg index) {
  const struct step *step = &writer->routine->steps[index];
  if (writer->names[index])
    return writer->names[index];
  if (step->code == OP_CONSTANT)
    return writer->names[index] = literal(writer, step);
  write_step(writer, step->a);
  write_step(writer, step->b);
  write_step(writer, step->c);
  const char *type = type_name(gives_truth(step) ? I32 : step->scalar);
  text_format(&writer->text, "const %s when%u = (%s)(%s);\n", type, index, type,
              formula(writer, step));
  return writer->names[index] = FORMAT("when%u", index);
}

static void write_guard(struct writer *writer, reg index, const char *negation) {
  const struct step *step = &writer->routine->steps[index];
  if (step->code == OP_BOTH && !*negation) {
    write_guard(writer, step->a, "");
    write_guard(writer, step->b, "");
    return;
  }
  const char *name = write_step(writer, index);
  text_format(&writer->text, "if (%s%s) {\n", negation, name);
  writer->open_blocks++;
}

static char *write_test(const struct context *context, const struct routine *routine,
                        uint32_t point, struct arena *arena) {
  struct writer writer = {context->symbols->map, routine, context->arena, .open_blocks = 1};
  writer.names = must(arena_array(context->arena, routine->count, sizeof *writer.names));
  text_add(&writer.text, "{\n");
  write_guard(&writer, routine->outputs[0], "");
  if (routine->status)
    write_guard(&writer, routine->status, "!");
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
    struct routine routine;
    struct binding binding = {AS_TEST, .device_point = points[i]};
    AWAIT(bind_routine(context, root, place_of_point(context->symbols, points[i]), &binding,
                       &routine));
    texts[i] = routine.missing ? NULL : write_test(context, &routine, points[i], arena);
    any |= !routine.missing;
    missing = missing ? missing : routine.missing;
  }
  if (any || !missing)
    return READY;
  return blame(context, missing->span, "'%s' is not in scope at line %u", missing->text,
               context->symbols->sites[points[0]].line);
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
