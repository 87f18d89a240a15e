/* The verb map. The daemon reduces a job's threads to a small picture, and map/ draws that. */
#include "inspect/inspection.h"
#include "map/png.h"
#include "map/terminal.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"

enum { OPTION_PNG = FIRST_FREE_OPTION };

static json_t *legend_document(const heddle_picture *picture, const struct look *looks) {
  json_t *legend = must(json_array());
  for (size_t i = 0; i < picture->shade_count; i++) {
    AUTO_FREE char *colour = look_hex(&looks[i]);
    json_array_append_new(
        legend,
        must(json_pack("{so so ss}", "label", document_text(picture->legend[i]->label), "threads",
                       document_count(picture->legend[i]->threads), "color", colour)));
  }
  return legend;
}

static json_t *cell_documents(const heddle_picture *picture) {
  json_t *rows = must(json_array());
  for (size_t y = 0; y < picture->height; y++) {
    json_t *row = must(json_array());
    for (size_t x = 0; x < picture->width; x++) {
      uint8_t shade = picture->cells[y * picture->width + x];
      json_array_append_new(row, shade == HEDDLE_NO_SHADE ? json_null() : json_integer(shade));
    }
    json_array_append_new(rows, row);
  }
  return rows;
}

static void print_json(const struct inspection *inspection, const heddle_picture *picture,
                       const struct look *looks, bool with_cells) {
  AUTO_JSON json_t *document = inspection_document(inspection);
  json_object_set_new(document, "width", document_count(picture->width));
  json_object_set_new(document, "height", document_count(picture->height));
  json_object_set_new(document, "cell_width", document_count(picture->cell_width));
  json_object_set_new(document, "cell_height", document_count(picture->cell_height));
  json_object_set_new(document, "row_threads", document_count(picture->row_threads));
  json_object_set_new(document, "legend", legend_document(picture, looks));
  if (with_cells)
    json_object_set_new(document, "cells", cell_documents(picture));
  document_print(document);
}

static void print_colours(const heddle_picture *picture, const struct look *looks) {
  for (size_t i = 0; i < picture->shade_count; i++) {
    AUTO_FREE char *colour = look_hex(&looks[i]);
    AUTO_FREE char *caption = shade_caption(picture->legend[i]);
    text_write_line(stdout, "%s  %s", colour, caption);
  }
}

static bool plan_file(const struct invocation *invocation, struct output_file *file) {
  const char *path = NULL;
  for (size_t i = 0; i < invocation->option_count; i++)
    path = invocation->options[i].value;
  if (path && !output_file_plan_document(file, path, DOCUMENT_PNG))
    return FAILED_IN("--png");
  return file->standard != stdout || invocation->format != OUTPUT_JSON ||
         REFUSE("--png: stdout holds the JSON document");
}

static bool inspect(struct inspection *inspection, const struct invocation *invocation) {
  AUTO(output_file_clear) struct output_file file = {0};
  if (!plan_file(invocation, &file))
    return false;
  bool for_json = invocation->format == OUTPUT_JSON;
  struct canvas canvas = canvas_measure();
  if (file.path || for_json)
    canvas.width = canvas.height = MAP_PNG_CELLS;
  AUTO_FREE char *expression = operand_text(invocation);
  heddle_picture_options options =
      HEDDLE_OPTIONS(heddle_picture_options, .expression = expression, .max_width = canvas.width,
                     .max_height = canvas.height);
  AUTO_RESULT const heddle_picture *picture = NULL;
  AUTO_RESULT const heddle_job_info *job = NULL;
  heddle_connection *connection = inspection->connection;
  if (!library_ok(heddle_threads_picture(connection, inspection->job, &options, &picture)) ||
      !library_ok(heddle_job_get(connection, inspection->job, &job)))
    return false;

  AUTO_FREE struct look *looks = palette_choose(picture);
  AUTO_FREE char *caption = picture_caption(picture, job->grid);
  if (file.path) {
    AUTO_FREE char *title = xformat("%s: %s", job->kernel, expression ? expression : "states");
    if (!output_file_open(&file))
      return false;
    map_write_png(file.stream, picture, looks, title, caption);
    if (!output_file_close(&file) || !output_file_commit(&file))
      return false;
  }
  if (for_json) {
    print_json(inspection, picture, looks, !file.path);
  } else if (!file.path) {
    map_draw(&canvas, picture, looks);
    putchar('\n');
    map_draw_legend(&canvas, picture, looks);
    if (*caption)
      puts(caption);
  } else if (file.standard != stdout) {
    print_colours(picture, looks);
  }
  inspection_note(picture->note);
  return true;
}

const struct verb map_verb = {
    .name = "map",
    .summary = "Draw the grid, coloured by state or by an expression",
    .usage = "JOB [EXPR] [--png FILE]",
    .help = "  --png FILE       write a picture, in place of drawing on the terminal\n"
            "\nWithout a terminal, or with NO_COLOR set, cells are plain characters.\n",
    .options = (const struct option[]){{"png", required_argument, NULL, OPTION_PNG}, {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = inspection_run,
    .inspect = inspect,
};
