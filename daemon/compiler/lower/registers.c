#include "daemon/compiler/lower/registers.h"

#include "daemon/compiler/lower/places.h"
#include "daemon/compiler/lower/values.h"

static const char *from_frame(struct lowering *lowering, const struct live_value *live) {
  return place_load(lowering, place_of_object(lowering, live->object), live->type);
}

static const char *to_frame(struct lowering *lowering, const struct live_value *live,
                            const char *value) {
  return place_store(lowering, place_of_object(lowering, live->object), live->type, value);
}

const char *live_load(struct lowering *lowering, const struct live_value *live, LLVMTypeRef type) {
  const char *value = from_frame(lowering, live);
  if (live->in_register)
    value = format(lowering, "IF_REGISTERS(r%u, %s)", live->object, value);
  if (live->argument)
    value = format(lowering, "IF_QUICK(%s, %s)", value_text(lowering, live->argument), value);
  if (type == live->type)
    return value;
  return format(lowering, "((%s)(%s, (%s)0))", c_type(lowering, type), value,
                c_type(lowering, lane_type(type)));
}

void live_store(struct lowering *lowering, const struct live_value *live, LLVMTypeRef type,
                const char *value) {
  value = type == live->type ? value : format(lowering, "%s.s012", value);
  const char *stores = to_frame(lowering, live, value);
  if (live->in_register)
    emit(lowering, "#if REGISTERS\nr%u = %s;\n#else\n%s#endif", live->object, value, stores);
  else if (live->argument)
    emit(lowering, "#if !QUICK\n%s#endif", stores);
  else
    text_add(&lowering->body, stores);
}

struct moves {
  struct bytes restore;
  struct bytes save;
  struct bytes park;
};

void write_registers(struct lowering *lowering) {
  struct moves *all = must(arena_array(lowering->arena, lowering->function_count, sizeof *all));
  for (size_t i = 0; i < lowering->live_count; i++) {
    const struct live_value *live = lowering->live_values[i];
    if (!live->in_register && !live->argument)
      continue;
    struct moves *moves = &all[live->function->index];
    const char *value = live_load(lowering, live, live->type);
    object_at(lowering, live->object)->held_in = (char *)value;
    text_add(live->argument ? &moves->park : &moves->save, to_frame(lowering, live, value));
    if (live->argument)
      continue;
    lowering->function = live->function;
    declare(lowering, "%s r%u = 0", c_type(lowering, live->type), live->object);
    text_format(&moves->restore, "r%u = %s;\n", live->object, from_frame(lowering, live));
  }
  for (size_t i = 0; i < lowering->function_count; i++) {
    lowering->map->functions[i]->restore = text_finish(&all[i].restore, lowering->arena);
    lowering->map->functions[i]->save = text_finish(&all[i].save, lowering->arena);
  }
  lowering->map->park = text_finish(&all->park, lowering->arena);
}
