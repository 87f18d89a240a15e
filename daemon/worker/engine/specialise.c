#include "daemon/worker/engine/specialise.h"

#include "daemon/worker/engine/engine.h"
#include "proto/base/alloc.h"
#include "proto/base/array.h"

#include "cpu_form.cl.h"
#include "frame_layout.h.h"
#include "gpu_form.cl.h"
#include "runtime.cl.h"

#include <inttypes.h>
#include <string.h>
#include <utlist.h>

/* Each place where a thread can resume multiplies the driver's work on registers, so the full build
 * of a longer kernel keeps every variable in the frame. */
enum { MOST_STATEMENTS_WITH_REGISTERS = 100 };

static size_t count_points(const Hd__Resumable *map, Hd__Point__Kind kind) {
  size_t count = 0;
  for (size_t i = 0; i < map->n_points; i++)
    count += map->points[i]->kind == kind;
  return count;
}

static bool uses_registers(const struct engine *engine, bool quick) {
  return quick || count_points(engine->facts.map, HD__POINT__KIND__STATEMENT) <=
                      MOST_STATEMENTS_WITH_REGISTERS;
}

void constants_write(FILE *text, const struct constant *constants, size_t count) {
  for (size_t i = 0; i < count; i++)
    fprintf(text, "#define %s %" PRIu64 "\n", constants[i].name, constants[i].value);
}

static void write_constants(FILE *text, const struct engine *engine, bool quick) {
  const struct launch_facts *facts = &engine->facts;
  const struct constant constants[] = {
      {"QUICK", quick},
      {"REGISTERS", uses_registers(engine, quick)},
      {"DIMENSIONS", facts->grid.dimensions},
      {"LOCAL_X", facts->grid.local[0]},
      {"LOCAL_Y", facts->grid.local[1]},
      {"LOCAL_Z", facts->grid.local[2]},
      {"INTERLEAVE", engine->layout.interleave},
      {"SLOT_THREADS", engine->layout.slot_threads},
      {"FRAME_BYTES", engine->layout.frame_bytes},
      {"HAS_LOOPS", count_points(facts->map, HD__POINT__KIND__LOOP) > 0},
      {"HAS_BARRIERS", count_points(facts->map, HD__POINT__KIND__BARRIER) > 0},
      {"REAL_LOCAL_MEMORY", engine->layout.real_local_memory},
      {"LIMITS_LOOPS", engine->device->limits_loops},
      {"FLAT_FLOW", engine->device->needs_flat_flow},
  };
  for (const struct instrument_use *use = engine->instruments; use->hooks; use++)
    fprintf(text, "#define %s %d\n", use->hooks->macro, use->self != NULL);
  constants_write(text, constants, COUNT(constants));
  fprintf(text, "#define IF_QUICK(yes, no) (%s)\n", quick ? "yes" : "no");
  fprintf(text, "#define IF_REGISTERS(yes, no) (%s)\n",
          uses_registers(engine, quick) ? "yes" : "no");
  fprintf(text, "#define LOCAL %s\n", engine->layout.real_local_memory ? "local" : "global");
  fprintf(text, "#define GROUP_NUMBER %s\n", facts->groups > UINT32_MAX ? "ulong" : "uint");
  for (size_t i = 0; i < facts->map->n_parameters; i++) {
    uint32_t object = facts->map->parameters[i]->object;
    bool null = facts->map->objects[object]->space == HD__OBJECT__SPACE__BUFFER &&
                !engine->arguments.bindings[i].buffer;
    fprintf(text, "#define ADDRESS_%u POINTER_TO(%u)\n", object, null ? 0 : object);
  }
}

static void write_instrument_parameters(FILE *text, const struct engine *engine) {
  for (const struct instrument_use *use = engine->instruments; use->hooks; use++)
    fprintf(text, "%s, ", use->hooks->parameter);
}

static void write_parameters(FILE *text, const Hd__Resumable *map) {
  for (size_t i = 0; i < map->n_parameters; i++)
    if (*map->parameters[i]->declaration)
      fprintf(text, ", %s", map->parameters[i]->declaration);
}

/* Jumps to the thread's point, if it lies from `first` up to `end`, by bisection. A switch would
 * become a chain of conditions. So would statements that only the one before them leads to, which
 * is why even the quick build gets a jump to each. */
static void write_flat_resume(FILE *text, const Hd__Resumable *map, size_t first, size_t end) {
  if (end - first > 1) {
    size_t middle = (first + end) / 2;
    fprintf(text, "if (WORD_POINT(word) < %zu) {\n", middle);
    write_flat_resume(text, map, first, middle);
    fputs("} else {\n", text);
    write_flat_resume(text, map, middle, end);
    fputs("}\n", text);
  } else if (first && map->points[first]->kind != HD__POINT__KIND__ACCESS) {
    fprintf(text, "goto point%zu;\n", first);
  }
}

/* Without jumps into them, the quick build's loops stay loops that the driver can optimise. */
static void write_resume(FILE *text, const Hd__Resumable *map, bool quick) {
  fputs("switch (WORD_POINT(word)) {\n", text);
  for (size_t i = 1; i < map->n_points; i++) {
    Hd__Point__Kind kind = map->points[i]->kind;
    if (quick ? kind == HD__POINT__KIND__BARRIER : kind != HD__POINT__KIND__ACCESS)
      fprintf(text, "case %zu: goto point%zu;\n", i, i);
  }
  fputs("}\n", text);
}

static void write_tests(FILE *text, const struct engine *engine, uint32_t point, bool quick) {
  const struct breakpoint *breakpoint;
  LL_FOREACH (engine->breakpoints.list, breakpoint) {
    for (size_t i = 0; i < breakpoint->count; i++) {
      if (breakpoint->points[i] != point)
        continue;
      if (breakpoint->tests && breakpoint->tests[i])
        fprintf(text, "{\n%s\n}\n", breakpoint->tests[i]);
      else if (!breakpoint->tests && quick)
        fprintf(text, "BREAK(%u);\n", point);
    }
  }
  if (!quick)
    fprintf(text, "STOP_IF_ASKED(%u);\n", point);
}

static void write_body(FILE *text, const struct engine *engine, bool quick) {
  const Hd__Resumable *map = engine->facts.map;
  uint32_t written = 0;
  for (uint32_t i = 0; i < map->n_points; i++) {
    const Hd__Point *point = map->points[i];
    if (point->kind != HD__POINT__KIND__STATEMENT && point->kind != HD__POINT__KIND__RETURNED)
      continue;
    fprintf(text, "%.*s", (int)(point->splice - written), map->body + written);
    written = point->splice;
    FOR_EACH_HOOK(use, engine, write_point) {
      use->hooks->write_point(use->self, text, i);
    }
    write_tests(text, engine, i, quick);
  }
  fputs(map->body + written, text);
}

static void write_piece(FILE *text, const struct engine *engine, const char *name, bool quick) {
  const Hd__Resumable *map = engine->facts.map;
  if (strcmp(name, "parameters") == 0)
    write_parameters(text, map);
  else if (strcmp(name, "instrument_parameters") == 0)
    write_instrument_parameters(text, engine);
  else if (strcmp(name, "resume") == 0 && engine->device->needs_flat_flow)
    write_flat_resume(text, map, 0, map->n_points);
  else if (strcmp(name, "resume") == 0)
    write_resume(text, map, quick);
  else if (strcmp(name, "body") == 0)
    write_body(text, engine, quick);
  else if (strcmp(name, "declarations") == 0)
    fputs(map->declarations, text);
  else if (strcmp(name, "park") == 0)
    fputs(map->park, text);
  else if (uses_registers(engine, quick))
    fputs(strcmp(name, "save") == 0 ? map->save : map->restore, text);
}

/* Copies device code, with each comment that starts with an @ replaced by the piece that it
 * names. */
static void write_template(FILE *text, const struct engine *engine, const char *code, bool quick) {
  static const char opening[] = "/*@";
  for (const char *gap; (gap = strstr(code, opening)); code = strchr(gap + 1, '/') + 1) {
    const char *start = gap + strlen(opening);
    AUTO_FREE char *name = xformat("%.*s", (int)strcspn(start, "*"), start);
    fprintf(text, "%.*s", (int)(gap - code), code);
    write_piece(text, engine, name, quick);
  }
  fputs(code, text);
}

char *specialise(const struct engine *engine, enum build_kind kind) {
  bool quick = kind == QUICK_BUILD;
  char *result;
  size_t size;
  FILE *text = must(open_memstream(&result, &size));
  fputs(frame_layout_h, text);
  write_constants(text, engine, quick);
  fputs(engine->facts.map->preamble, text);
  FOR_EACH_HOOK(use, engine, write_constants) {
    use->hooks->write_constants(use->self, text);
  }
  write_template(text, engine, runtime_cl, quick);
  FOR_EACH_HOOK(use, engine, write_code) {
    use->hooks->write_code(use->self, text);
  }
  write_template(text, engine, engine->layout.serial_groups ? cpu_form_cl : gpu_form_cl, quick);
  must_succeed(fclose(text) == 0);
  return result;
}
