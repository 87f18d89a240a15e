/* Fetches the picture of a stopped job's grid, and checks that each pixel has a shade in the
 * legend, so that a caller can index it safely. */
#include "client/lib/inspect/inspect.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"

enum { DEFAULT_PIXELS = 512 };

static bool picture_valid(const Hd__Picture *picture) {
  if ((uint64_t)picture->width * picture->height != picture->cells.len)
    return false;
  for (size_t i = 0; i < picture->cells.len; i++)
    if (picture->cells.data[i] != HEDDLE_NO_SHADE && picture->cells.data[i] >= picture->n_legend)
      return false;
  return picture->n_legend <= HEDDLE_NO_SHADE;
}

heddle_status heddle_threads_picture(heddle_connection *connection, uint64_t job,
                                     const heddle_picture_options *options,
                                     const heddle_picture **picture) {
  REQUIRE(connection);
  REQUIRE(picture);
  heddle_picture_options known;
  Hd__Paint paint = HD__PAINT__INIT;
  TRY(OPTIONS_READ(heddle_picture_options, &known, options));
  TRY(request_text(known.expression, "expression", &paint.expression));
  paint.max_width = known.max_width ? known.max_width : DEFAULT_PIXELS;
  paint.max_height = known.max_height ? known.max_height : DEFAULT_PIXELS;

  Hd__Inspect question = INSPECT(job, PAINT, paint, &paint);
  heddle_picture *result;
  const Hd__Inspected *answer;
  TRY(inspect_call(connection, &question, HD__INSPECTED__BODY_PICTURE, sizeof *result, &result,
                   &answer));
  const Hd__Picture *given = answer->picture;
  if (!picture_valid(given))
    return inspect_malformed(result);
  heddle_shade **legend = item_pointers(result_arena(result), given->n_legend, sizeof **legend);
  if (!legend)
    return result_abandon(result);
  for (size_t i = 0; i < given->n_legend; i++) {
    const Hd__Shade *shade = given->legend[i];
    *legend[i] = (heddle_shade){(heddle_shade_kind)shade->kind, shade->label, shade->threads};
  }
  *result = (heddle_picture){
      .width = given->width,
      .height = given->height,
      .cells = given->cells.data,
      .shade_count = given->n_legend,
      .legend = (const heddle_shade *const *)legend,
      .cell_width = given->cell_width,
      .cell_height = given->cell_height,
      .row_threads = given->row_threads,
      .note = answer->note,
  };
  *picture = result;
  return HEDDLE_OK;
}
