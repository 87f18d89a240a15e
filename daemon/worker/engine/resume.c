#include "daemon/worker/engine/resume.h"

#include "daemon/worker/engine/engine.h"

#include <inttypes.h>

struct writer {
  FILE *text;
  const Hd__Resumable *map;
  const Hd__Function *function;
  bool quick;
};

/* Without jumps into them, the quick build's loops stay loops that the driver can optimise. */
static bool can_resume(const struct writer *writer, uint32_t number) {
  const Hd__Point *point = writer->map->points[number];
  if (!writer->quick)
    return point->kind != HD__POINT__KIND__ACCESS;
  return point->kind == HD__POINT__KIND__BARRIER || point->kind == HD__POINT__KIND__SPIN ||
         (point->kind == HD__POINT__KIND__CALL && writer->map->functions[point->callee]->waits);
}

static bool can_resume_in(const struct writer *writer, uint32_t first, uint32_t end) {
  while (first < end && !can_resume(writer, first))
    first++;
  return first < end;
}

static void write_cases(const struct writer *writer, uint32_t first, uint32_t end) {
  if (!can_resume_in(writer, first, end))
    return;
  fputs("switch (goal) {\n", writer->text);
  for (uint32_t i = first; i < end; i++)
    if (can_resume(writer, i))
      fprintf(writer->text, "case %u: goto point%u;\n", i, i);
  fputs("}\n", writer->text);
}

/* For the points from `first` up to `end`, whose regions begin with number `region`. */
static void write_choice(const struct writer *writer, size_t region, uint32_t first, uint32_t end) {
  for (; region < writer->function->n_regions; region++) {
    const Hd__Region *inner = writer->function->regions[region];
    if (inner->first_point >= end)
      break;
    if (inner->first_point < first)
      continue;
    write_cases(writer, first, inner->first_point);
    if (can_resume_in(writer, inner->first_point, inner->end_point))
      fprintf(writer->text, "if (goal < %u) goto region%zu;\n", inner->end_point, region);
    first = inner->end_point;
  }
  write_cases(writer, first, end);
  fputs("goto start;\n", writer->text);
}

static void write_regions(const struct writer *writer) {
  const Hd__Function *function = writer->function;
  fputs("if (!goal) goto start;\n", writer->text);
  write_choice(writer, 0, function->first_point, function->end_point);
  for (size_t i = 0; i < function->n_regions; i++) {
    const Hd__Region *region = function->regions[i];
    if (!can_resume_in(writer, region->first_point, region->end_point))
      continue;
    fprintf(writer->text, "region%zu: %s\n", i, region->entry);
    write_choice(writer, i + 1, region->first_point, region->end_point);
  }
  fputs("start:;\n", writer->text);
}

/* Finds the goal by bisection, for a driver that needs flat flow. A switch would become a chain of
 * conditions. So would statements that only the one before them leads to, which is why even the
 * quick build gets a jump to each. */
static void write_bisection(const struct writer *writer, uint32_t first, uint32_t end) {
  if (end - first > 1) {
    uint32_t middle = (first + end) / 2;
    fprintf(writer->text, "if (goal < %u) {\n", middle);
    write_bisection(writer, first, middle);
    fputs("} else {\n", writer->text);
    write_bisection(writer, middle, end);
    fputs("}\n", writer->text);
  } else if (first >= writer->function->first_point &&
             writer->map->points[first]->kind != HD__POINT__KIND__ACCESS) {
    fprintf(writer->text, "goto point%u;\n", first);
  }
}

void resume_write(FILE *text, const struct engine *engine, uint32_t number, enum build_kind kind) {
  const Hd__Resumable *map = engine->facts.map;
  const Hd__Function *function = map->functions[number];
  struct writer writer = {text, map, function, kind == QUICK_BUILD};
  fputs("resume:;\n{\nuint goal = WORD_POINT(word);\n", text);
  if (map->n_functions > 1)
    fprintf(text, "if (goal && goal - %uU >= %uU) goal = PRIVATE(uint, %" PRIu64 ");\n",
            function->first_point, function->end_point - function->first_point, function->call_at);
  if (engine->device->needs_flat_flow)
    write_bisection(&writer, function->first_point - 1, function->end_point);
  else
    write_regions(&writer);
  fputs("}\n", text);
}
