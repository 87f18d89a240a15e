/* Binds the `$` columns, such as `$gid` and `$line`. A column that is a text is held as an index
 * among the symbols' texts, so a comparison with a string is settled here, and becomes a comparison
 * of integers. */
#include "daemon/worker/expr/binder.h"

#include "proto/base/text.h"

static reg emit_column(struct binder *binder, enum scalar scalar, enum column_name column,
                       unsigned axis) {
  return builder_add(&binder->builder,
                     (struct instruction){OP_COLUMN, scalar, .detail = column, .value = axis});
}

static reg absent_unless(struct binder *binder, reg present) {
  binder->may_be_absent = true;
  return emit_select(binder, I32, present, 0, emit_constant(binder, I32, ABSENT));
}

/* Longs, not size_t, so that `$lid.x - 1 < 0` can hold. An unused lane has only its group's. */
static struct operand coordinates(struct binder *binder, enum column_name column, unsigned axis) {
  const struct launch_facts *facts = binder->symbols->facts;
  bool whole = axis == ALL_AXES;
  struct operand result = {.type = number_type(I64, whole ? facts->grid.dimensions : 1)};
  for (unsigned i = 0; i < result.type->lanes; i++)
    result.lanes[i] = whole || axis < facts->grid.dimensions
                          ? emit_column(binder, I64, column, whole ? i : axis)
                          : emit_constant(binder, I64, 0);
  uint32_t unused = binder->symbols->state_texts[HD__THREAD_FACTS__STATE__UNUSED];
  if (binder->options->padded && column != COLUMN_GROUP)
    result.status = absent_unless(binder, emit(binder, OP_UNEQUAL, I32,
                                               emit_column(binder, I32, COLUMN_STATE, 0),
                                               emit_constant(binder, I32, unused)));
  return result;
}

static struct operand location_column(struct binder *binder, enum column_name column) {
  struct operand result = {.type = column == COLUMN_LINE ? number_type(I32, 1) : &text_type};
  if (!binder->options->device_point) {
    result.lanes[0] = emit_column(binder, I32, column, 0);
    result.status = absent_unless(binder, emit_column(binder, I32, COLUMN_POINT, 0));
    return result;
  }
  const struct source_location *location =
      &binder->symbols->locations[binder->options->device_point];
  uint32_t text = column == COLUMN_FILE ? location->file : location->function;
  result.lanes[0] = emit_constant(binder, I32, column == COLUMN_LINE ? location->line : text);
  return result;
}

struct operand bind_column(struct binder *binder, const struct node *node, enum column_name column,
                           unsigned axis) {
  switch (column) {
  case COLUMN_THREAD:
    return coordinates(binder, column, 0);
  case COLUMN_GID:
  case COLUMN_LID:
  case COLUMN_GROUP:
    return coordinates(binder, column, axis);
  case COLUMN_VECTOR:
  case COLUMN_LANE:
    return scalar_operand(I32,
                          emit(binder, column == COLUMN_LANE ? OP_REMAINDER : OP_DIVIDE, I32,
                               emit_column(binder, I32, COLUMN_FLAT_LID, 0),
                               emit_constant(binder, I32, binder->symbols->vector_width)),
                          0);
  case COLUMN_FILE:
  case COLUMN_LINE:
  case COLUMN_FUNCTION:
    return location_column(binder, column);
  case COLUMN_DEVICE:
    return scalar_operand(I32, emit_constant(binder, I32, binder->symbols->facts->device), 0);
  default:
    if (binder->options->device_point)
      REFUSE(binder, node, "a breakpoint's condition cannot use %s: the device does not know it",
             column_names[column]);
    return (struct operand){column == COLUMN_STATE ? &text_type : number_type(BOOL, 1),
                            .lanes = {emit_column(binder, I32, column, 0)}};
  }
}

static void check_state(struct binder *binder, const struct node *string) {
  for (size_t i = 0; i < STATES; i++)
    if (equal(string->text, state_names[i]))
      return;
  struct bytes list = {0};
  for (size_t i = 0; i < STATES; i++)
    text_format(&list, "%s\"%s\"", i ? ", " : "", state_names[i]);
  REFUSE(binder, string, "there is no state \"%s\"; the states are %s", string->text,
         text_finish(&list, binder->context->arena));
}

static bool is_text_column(const struct node *node) {
  return node->kind == NODE_COLUMN &&
         (node->column == COLUMN_STATE || node->column == COLUMN_FILE ||
          node->column == COLUMN_FUNCTION);
}

bool bind_string_test(struct binder *binder, const struct node *node, struct operand *result) {
  size_t side = is_text_column(node->children[1]);
  const struct node *column = node->children[side], *string = node->children[1 - side];
  if (!matches(node->text, "== !=") || !is_text_column(column) ||
      (string->kind != NODE_STRING && !string->is_character))
    return false;
  if (column->column == COLUMN_STATE)
    check_state(binder, string);

  struct operand value = bind_node(binder, column);
  reg same = 0;
  for (size_t i = 0; i < binder->symbols->text_count; i++) {
    const char *text = binder->symbols->texts[i];
    if (column->column == COLUMN_FILE
            ? path_ends_with(text, string->text) ||
                  (*string->text == '/' && path_ends_with(string->text, text))
            : equal(text, string->text))
      same = emit(binder, OP_EITHER, I32, same,
                  emit(binder, OP_EQUAL, I32, value.lanes[0], emit_constant(binder, I32, i)));
  }
  if (equal(node->text, "!="))
    same = emit(binder, OP_EQUAL, I32, same, 0);
  *result = absorb_absence(binder, node, scalar_operand(I32, same, value.status));
  return true;
}
