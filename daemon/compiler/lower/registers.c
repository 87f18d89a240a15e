/* Reads and writes cells, and moves those in registers to and from the frame.
 *
 * A parameter that is never assigned to takes no register. The quick build, whose threads nobody
 * has been able to change, reads the argument itself, and fills the frame only when it parks a
 * group. */
#include "daemon/compiler/lower/writing.h"

static const char *from_frame(struct lowering *lowering, const struct cell *cell) {
  return place_load(lowering, place_of_object(lowering, cell->object), cell->type);
}

static const char *to_frame(struct lowering *lowering, const struct cell *cell, const char *value) {
  return place_store(lowering, place_of_object(lowering, cell->object), cell->type, value);
}

const char *cell_load(struct lowering *lowering, const struct cell *cell, LLVMTypeRef type) {
  const char *value = from_frame(lowering, cell);
  if (cell->in_register)
    value = spell(lowering, "IF_REGISTERS(r%u, %s)", cell->object, value);
  if (cell->argument)
    value = spell(lowering, "IF_QUICK(%s, %s)", value_text(lowering, cell->argument), value);
  if (type == cell->type)
    return value;
  return spell(lowering, "((%s)(%s, (%s)0))", c_type(lowering, type), value,
               c_type(lowering, lane_type(type)));
}

void cell_store(struct lowering *lowering, const struct cell *cell, LLVMTypeRef type,
                const char *value) {
  value = type == cell->type ? value : spell(lowering, "%s.s012", value);
  const char *stores = to_frame(lowering, cell, value);
  if (cell->in_register)
    say(lowering, "#if REGISTERS\nr%u = %s;\n#else\n%s#endif", cell->object, value, stores);
  else if (cell->argument)
    say(lowering, "#if !QUICK\n%s#endif", stores);
  else
    text_add(&lowering->body, stores);
}

void write_registers(struct lowering *lowering) {
  struct bytes restore = {0};
  struct bytes save = {0};
  struct bytes park = {0};
  for (size_t i = 0; i < lowering->cell_count; i++) {
    const struct cell *cell = lowering->cells[i];
    if (!cell->in_register && !cell->argument)
      continue;
    const char *value = cell_load(lowering, cell, cell->type);
    object_at(lowering, cell->object)->held_in = (char *)value;
    text_add(cell->argument ? &park : &save, to_frame(lowering, cell, value));
    if (cell->argument)
      continue;
    text_format(&lowering->declarations, "%s r%u = 0;\n", c_type(lowering, cell->type),
                cell->object);
    text_format(&restore, "r%u = %s;\n", cell->object, from_frame(lowering, cell));
  }
  lowering->map->restore = text_finish(&restore, lowering->arena);
  lowering->map->save = text_finish(&save, lowering->arena);
  lowering->map->park = text_finish(&park, lowering->arena);
}
