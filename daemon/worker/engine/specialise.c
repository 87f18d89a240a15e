#include "daemon/worker/engine/specialise.h"

#include "daemon/worker/engine/engine.h"
#include "daemon/worker/engine/resume.h"
#include "proto/base/alloc.h"
#include "proto/base/array.h"

#include "builtins.cl.h"
#include "collectives.cl.h"
#include "cpu_form.cl.h"
#include "frame_layout.h.h"
#include "functions.cl.h"
#include "gpu_form.cl.h"
#include "kept_function.cl.h"
#include "lockstep.cl.h"
#include "runtime.cl.h"
#include "warps.cl.h"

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

/* A device that cannot simulate warps has sub-groups of one lane, which need no warps. */
static Hd__Warps warps_of(const struct engine *engine) {
  Hd__Warps warps = engine->facts.map->warps;
  return warps == HD__WARPS__SIMULATED_WARPS && !engine->device->is_cpu ? HD__WARPS__NO_WARPS
                                                                        : warps;
}

void constants_write(FILE *text, const struct constant *constants, size_t count) {
  for (size_t i = 0; i < count; i++)
    fprintf(text, "#define %s %" PRIu64 "\n", constants[i].name, constants[i].value);
}

static void list_instrument_parameters(FILE *text, const struct engine *engine) {
  fputs("#define INSTRUMENT_PARAMETERS(X)", text);
  for (const struct instrument_use *use = engine->instruments; use->hooks; use++) {
    const char *type = use->hooks->parameter;
    const char *name = strrchr(type, '*') + 1;
    fprintf(text, " X(%.*s, %s)", (int)(name - type), type, name);
  }
  fputs("\n", text);
}

static void write_constants(FILE *text, const struct engine *engine, bool quick) {
  const struct launch_facts *facts = &engine->facts;
  size_t spins = count_points(facts->map, HD__POINT__KIND__SPIN);
  const struct constant constants[] = {
      {"QUICK", quick},
      {"REGISTERS", uses_registers(engine, quick)},
      {"DIMENSIONS", facts->grid.dimensions},
      {"LOCAL_X", facts->grid.local[0]},
      {"LOCAL_Y", facts->grid.local[1]},
      {"LOCAL_Z", facts->grid.local[2]},
      {"PARTIAL_GROUPS", grid_has_partial_groups(&facts->grid)},
      {"INTERLEAVE", engine->layout.interleave},
      {"SLOT_THREADS", engine->layout.slot_threads},
      {"FRAME_BYTES", engine->layout.frame_bytes},
      {"HAS_LOOPS", count_points(facts->map, HD__POINT__KIND__LOOP) + spins > 0},
      {"HAS_SPINS", spins > 0},
      {"HAS_BREAKPOINTS", quick && engine->breakpoints.list},
      {"HAS_KEPT_FUNCTIONS", facts->map->n_functions > 1},
      {"HAS_FUNCTIONS", facts->map->n_functions > 1 || *facts->map->outlined},
      {"WARPS", warps_of(engine)},
      {"HAS_SUB_GROUPS", facts->map->has_sub_groups != 0},
      {"WARP_WIDTH", facts->vector_width},
      {"HAS_BARRIERS", count_points(facts->map, HD__POINT__KIND__BARRIER) > 0},
      {"REAL_LOCAL_MEMORY", engine->layout.real_local_memory},
      {"LIMITS_LOOPS", engine->device->limits_loops},
      {"FLAT_FLOW", engine->device->needs_flat_flow},
  };
  for (const struct instrument_use *use = engine->instruments; use->hooks; use++)
    fprintf(text, "#define %s %d\n", use->hooks->macro, use->self != NULL);
  list_instrument_parameters(text, engine);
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

/* One build's text, as it is written. */
struct writer {
  FILE *text;
  const struct engine *engine;
  enum build_kind kind;
  uint32_t function;
};

static void write_tests(const struct writer *writer, uint32_t point) {
  bool quick = writer->kind == QUICK_BUILD;
  bool any = false;
  const struct breakpoint *breakpoint;
  LL_FOREACH (writer->engine->breakpoints.list, breakpoint) {
    for (size_t i = 0; i < breakpoint->count; i++) {
      if (breakpoint->points[i] != point || (breakpoint->tests ? !breakpoint->tests[i] : !quick))
        continue;
      fputs(any ? "" : "{\nBEGIN_TESTS;\n", writer->text);
      any = true;
      if (breakpoint->tests)
        fprintf(writer->text, "{\n%s\n}\n", breakpoint->tests[i]);
      else
        fprintf(writer->text, "BREAK(%u);\n", point);
    }
  }
  if (any)
    fprintf(writer->text, "END_TESTS(%u);\n}\n", point);
  if (!quick)
    fprintf(writer->text, "STOP_IF_ASKED(%u);\n", point);
}

static void write_body(const struct writer *writer) {
  const Hd__Resumable *map = writer->engine->facts.map;
  const Hd__Function *function = map->functions[writer->function];
  uint32_t written = 0;
  for (uint32_t i = function->first_point; i < function->end_point; i++) {
    const Hd__Point *point = map->points[i];
    if (point->kind != HD__POINT__KIND__STATEMENT && point->kind != HD__POINT__KIND__RETURNED)
      continue;
    fwrite(function->body + written, 1, point->splice - written, writer->text);
    written = point->splice;
    FOR_EACH_HOOK(use, writer->engine, write_point) {
      use->hooks->write_point(use->self, writer->text, i);
    }
    write_tests(writer, i);
  }
  fputs(function->body + written, writer->text);
}

static void write_template(const struct writer *writer, const char *code);

/* Each comes before its callers. */
static void write_functions(const struct writer *writer) {
  const Hd__Resumable *map = writer->engine->facts.map;
  struct writer kept = *writer;
  fputs(map->outlined, writer->text);
  for (kept.function = (uint32_t)map->n_functions; --kept.function;)
    write_template(&kept, kept_function_cl);
}

static void write_piece(const struct writer *writer, const char *name) {
  FILE *text = writer->text;
  const Hd__Resumable *map = writer->engine->facts.map;
  const Hd__Function *function = map->functions[writer->function];
  if (strcmp(name, "parameters") == 0)
    write_parameters(text, map);
  else if (strcmp(name, "instrument_parameters") == 0)
    write_instrument_parameters(text, writer->engine);
  else if (strcmp(name, "functions") == 0)
    write_functions(writer);
  else if (strcmp(name, "head") == 0)
    fputs(function->head, text);
  else if (strcmp(name, "resume") == 0)
    resume_write(text, writer->engine, writer->function, writer->kind);
  else if (strcmp(name, "body") == 0)
    write_body(writer);
  else if (strcmp(name, "declarations") == 0)
    fputs(function->declarations, text);
  else if (strcmp(name, "park") == 0)
    fputs(map->park, text);
  else if (uses_registers(writer->engine, writer->kind == QUICK_BUILD))
    fputs(strcmp(name, "save") == 0 ? function->save : function->restore, text);
}

/* Copies device code, with each comment that starts with an @ replaced by the piece that it
 * names. */
static void write_template(const struct writer *writer, const char *code) {
  static const char opening[] = "/*@";
  for (const char *gap; (gap = strstr(code, opening)); code = strchr(gap + 1, '/') + 1) {
    const char *start = gap + strlen(opening);
    AUTO_FREE char *name = xformat("%.*s", (int)strcspn(start, "*"), start);
    fprintf(writer->text, "%.*s", (int)(gap - code), code);
    write_piece(writer, name);
  }
  fputs(code, writer->text);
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
  const struct writer writer = {text, engine, kind, 0};
  write_template(&writer, runtime_cl);
  fputs(warps_cl, text);
  fputs(builtins_cl, text);
  if (warps_of(engine) == HD__WARPS__SIMULATED_WARPS)
    fputs(lockstep_cl, text);
  if (engine->facts.map->has_collectives)
    fputs(collectives_cl, text);
  FOR_EACH_HOOK(use, engine, write_code) {
    use->hooks->write_code(use->self, text);
  }
  write_template(&writer, functions_cl);
  write_template(&writer, engine->layout.serial_groups ? cpu_form_cl : gpu_form_cl);
  must_succeed(fclose(text) == 0);
  return result;
}
