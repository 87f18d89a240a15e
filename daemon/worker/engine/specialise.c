/* Makes the text that the driver builds, for one group size and one set of breakpoints. All texts
 * of a kernel lay its frames out alike, so a thread that one has stopped can go on in another. */
#include "daemon/worker/instruments/check/checker.h"

#include "cells.cl.h"
#include "check_buffer.h.h"
#include "cpu_form.cl.h"
#include "frame_layout.h.h"
#include "gpu_form.cl.h"
#include "hits.cl.h"
#include "runtime.cl.h"

#include <inttypes.h>
#include <stdio.h>
#include <utlist.h>

/* Each way into the text multiplies the driver's work on registers. */
enum { MOST_STATEMENTS_WITH_REGISTERS = 100 };

static bool uses_registers(const struct machine *machine, bool quick) {
  return quick || machine->statements <= MOST_STATEMENTS_WITH_REGISTERS;
}

void constants_write(FILE *text, const struct constant *constants, size_t count) {
  for (size_t i = 0; i < count; i++)
    fprintf(text, "#define %s %" PRIu64 "\n", constants[i].name, constants[i].value);
}

static void write_constants(FILE *text, const struct machine *machine, bool quick) {
  const struct launch_facts *facts = &machine->facts;
  const struct constant constants[] = {
      {"CHECKED", machine->checker != NULL},
      {"QUICK", quick},
      {"REGISTERS", uses_registers(machine, quick)},
      {"DIMENSIONS", facts->grid.dimensions},
      {"LOCAL_X", facts->grid.local[0]},
      {"LOCAL_Y", facts->grid.local[1]},
      {"LOCAL_Z", facts->grid.local[2]},
      {"LANES", machine->lanes},
      {"SLOT_THREADS", machine->slot_threads},
      {"FRAME_BYTES", facts->map->frame_bytes},
      {"HAS_LOOPS", machine->has_loops},
      {"HAS_BARRIERS", machine->has_barriers},
      {"REAL_LOCAL_MEMORY", machine->real_local_memory},
  };
  constants_write(text, constants, sizeof constants / sizeof *constants);
  fprintf(text, "#define IF_QUICK(yes, no) (%s)\n", quick ? "yes" : "no");
  fprintf(text, "#define IF_REGISTERS(yes, no) (%s)\n",
          uses_registers(machine, quick) ? "yes" : "no");
  fprintf(text, "#define LOCAL %s\n", machine->real_local_memory ? "local" : "global");
  fprintf(text, "#define GROUP_NUMBER %s\n", facts->groups > UINT32_MAX ? "ulong" : "uint");
  for (size_t i = 0; i < facts->map->n_parameters; i++) {
    uint32_t object = facts->map->parameters[i]->object;
    bool null = facts->map->objects[object]->space == HD__OBJECT__SPACE__BUFFER &&
                !machine->bindings[i].buffer;
    fprintf(text, "#define ADDRESS_%u POINTER_TO(%u)\n", object, null ? 0 : object);
  }
}

static void write_parameters(FILE *text, const Hd__Resumable *map) {
  for (size_t i = 0; i < map->n_parameters; i++)
    if (*map->parameters[i]->declaration)
      fprintf(text, ", %s", map->parameters[i]->declaration);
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

static void write_tests(FILE *text, const struct machine *machine, uint32_t point, bool quick) {
  const struct breakpoint *breakpoint;
  LL_FOREACH (machine->breakpoints, breakpoint) {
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

static void write_body(FILE *text, const struct machine *machine, bool quick) {
  const Hd__Resumable *map = machine->facts.map;
  uint32_t written = 0;
  for (uint32_t i = 0; i < map->n_points; i++) {
    const Hd__Point *point = map->points[i];
    if (point->kind != HD__POINT__KIND__STATEMENT && point->kind != HD__POINT__KIND__RETURNED)
      continue;
    fprintf(text, "%.*s", (int)(point->splice - written), map->body + written);
    written = point->splice;
    write_tests(text, machine, i, quick);
  }
  fputs(map->body + written, text);
}

static void write_piece(FILE *text, const struct machine *machine, const char *name, bool quick) {
  const Hd__Resumable *map = machine->facts.map;
  if (strcmp(name, "parameters") == 0)
    write_parameters(text, map);
  else if (strcmp(name, "resume") == 0)
    write_resume(text, map, quick);
  else if (strcmp(name, "body") == 0)
    write_body(text, machine, quick);
  else if (strcmp(name, "declarations") == 0)
    fputs(map->declarations, text);
  else if (strcmp(name, "park") == 0)
    fputs(map->park, text);
  else if (uses_registers(machine, quick))
    fputs(strcmp(name, "save") == 0 ? map->save : map->restore, text);
}

char *specialise(const struct machine *machine, enum build_kind kind) {
  static const char opening[] = "/*@";
  char *result;
  size_t size;
  FILE *text = must(open_memstream(&result, &size));
  fputs(frame_layout_h, text);
  write_constants(text, machine, kind == QUICK_BUILD);
  fputs(machine->facts.map->preamble, text);
  if (machine->checker)
    checker_write_constants(text, machine);
  fputs(runtime_cl, text);
  if (machine->checker)
    fprintf(text, "%s%s%s", check_buffer_h, hits_cl, cells_cl);
  const char *form = machine->serial_groups ? cpu_form_cl : gpu_form_cl;
  for (const char *gap; (gap = strstr(form, opening)); form = strchr(gap + 1, '/') + 1) {
    const char *start = gap + strlen(opening);
    AUTO_FREE char *name = xformat("%.*s", (int)strcspn(start, "*"), start);
    fprintf(text, "%.*s", (int)(gap - form), form);
    write_piece(text, machine, name, kind == QUICK_BUILD);
  }
  fputs(form, text);
  must_succeed(fclose(text) == 0);
  return result;
}
