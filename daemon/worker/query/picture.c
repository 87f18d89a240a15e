/* Draws the grid for `heddle map`. One scan chooses the legend, and a second adds each thread to
 * its pixel. A pixel that stands for several threads takes the shade that is rarest in the whole
 * grid, so that one faulted thread among millions still shows. The protocol calls pixels `cells`.
 */
#include "daemon/worker/query/legend.h"

#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MAX_SIDE = 2048, DEFAULT_WIDTH = 64, DEFAULT_HEIGHT = 32, PAST_THE_END = 255 };

struct pixel {
  uint64_t shades; /* a bit for each that one of its threads has */
  double sum;      /* of its numbers, on a scale */
  double count;
};

struct canvas {
  const struct symbols *symbols;
  struct legend legend;
  Hd__Picture *picture;
  struct pixel *pixels;
  uint64_t threads[MAX_SHADES];
};

/* A row is whole groups if one fits, and is about as long as the picture is tall, or longer. */
static void wrap_line(const struct grid *grid, uint64_t max_width, uint64_t max_height,
                      Hd__Picture *picture) {
  uint64_t threads = grid->global[0], width = grid->local[0] <= max_width ? grid->local[0] : 1;
  while (2 * width <= max_width &&
         (2 * width <= DEFAULT_WIDTH || width * MIN(width, max_height) < threads))
    width *= 2;
  picture->width = (uint32_t)MIN(width, threads);
  picture->cell_width = picture->cell_height = 1;
  while (picture->cell_width * picture->width * max_height < threads)
    picture->cell_width *= 2;
  picture->row_threads = picture->cell_width * picture->width;
  picture->height = (uint32_t)howmany(threads, picture->row_threads);
}

static void lay_out(const struct grid *grid, const Hd__Paint *paint, Hd__Picture *picture) {
  uint64_t max_width = paint->max_width ? MIN(paint->max_width, MAX_SIDE) : DEFAULT_WIDTH;
  uint64_t max_height = paint->max_height ? MIN(paint->max_height, MAX_SIDE) : DEFAULT_HEIGHT;
  if (grid->dimensions == 1) {
    wrap_line(grid, max_width, max_height, picture);
    return;
  }
  uint64_t rows = grid->global[1] * grid->global[2];
  picture->row_threads = grid->global[0];
  picture->cell_width = howmany(grid->global[0], max_width);
  picture->cell_height = howmany(rows, max_height);
  picture->width = (uint32_t)howmany(grid->global[0], picture->cell_width);
  picture->height = (uint32_t)howmany(rows, picture->cell_height);
}

/* What some threads have in common. */
struct shading {
  size_t shade;
  double number;
};

/* The numbers are summed scaled down, so that the largest doubles do not overflow. */
static const double SUM_SCALE = 0x1p-64;

static inline void add_to_pixel(struct canvas *canvas, uint64_t x, uint64_t y,
                                struct shading shading, uint64_t threads) {
  struct pixel *pixel = &canvas->pixels[y * canvas->picture->width + x];
  pixel->shades |= 1UL << shading.shade;
  if (canvas->legend.is_scale && shading.shade < canvas->legend.count) {
    pixel->sum += shading.number * SUM_SCALE * (double)threads;
    pixel->count += (double)threads;
  }
}

static uint64_t overlap(struct range threads, uint64_t pixel_index, uint64_t pixel_size) {
  return MIN(threads.end, (pixel_index + 1) * pixel_size) -
         MAX(threads.start, pixel_index * pixel_size);
}

static void fill(struct canvas *canvas, struct range xs, struct range rows,
                 struct shading shading) {
  uint64_t width = canvas->picture->cell_width, height = canvas->picture->cell_height;
  for (uint64_t y = rows.start / height; y * height < rows.end; y++)
    for (uint64_t x = xs.start / width; x * width < xs.end; x++)
      add_to_pixel(canvas, x, y, shading, overlap(xs, x, width) * overlap(rows, y, height));
}

static void fill_groups(struct canvas *canvas, struct range groups, struct shading shading) {
  struct grid grid = canvas->symbols->facts->grid;
  if (grid.dimensions == 1) {
    uint64_t row = canvas->picture->row_threads;
    struct range line = {groups.start * grid.local[0],
                         MIN(groups.end * grid.local[0], grid.global[0])};
    for (uint64_t y = line.start / row; y * row < line.end; y++)
      fill(canvas, (struct range){MAX(line.start, y * row) - y * row, MIN(line.end - y * row, row)},
           (struct range){y, y + 1}, shading);
    return;
  }
  grid.dimensions = 3;
  memset(grid.offset, 0, sizeof grid.offset);
  uint64_t words[MAX_BOXES * 6];
  size_t count = grid_boxes(&grid, groups, words);
  for (const uint64_t *at = words, *size = words + 3; at < words + count; at += 6, size += 6) {
    uint64_t planes = size[1] == grid.global[1] ? size[2] : 1; /* whole ones are adjacent */
    for (uint64_t z = at[2]; z < at[2] + size[2]; z += planes) {
      uint64_t row = z * grid.global[1] + at[1];
      fill(canvas, (struct range){at[0], at[0] + size[0]},
           (struct range){row, row + size[1] * planes}, shading);
    }
  }
}

static bool draw_batch(void *consumer, unsigned part, const struct batch *batch,
                       const struct results *results) {
  (void)part;
  struct canvas *canvas = consumer;
  const struct grid *grid = &canvas->symbols->facts->grid;
  const Hd__Picture *picture = canvas->picture;
  datum ids[3][BATCH_THREADS];
  for (unsigned axis = 0; axis < grid->dimensions; axis++)
    batch_column(batch, COLUMN_GID, axis, ids[axis]);
  for (size_t i = 0; i < batch->count; i++) {
    datum value = results->outputs[0][i];
    struct shading shading = {
        legend_shade(&canvas->legend, results->status[i], value),
        datum_to_double(canvas->legend.projection.formula.type->scalar, value)};
    if (batch->extra) {
      canvas->threads[shading.shade] += batch->extra + batch->count;
      fill_groups(canvas, (struct range){batch->group[0], batch->group[1] + 1}, shading);
      break;
    }
    canvas->threads[shading.shade]++;
    uint64_t at[3] = {0};
    for (unsigned axis = 0; axis < grid->dimensions; axis++)
      at[axis] = ids[axis][i] - grid->offset[axis];
    /* A line's pixels are numbered straight through its rows. */
    add_to_pixel(canvas, at[0] / picture->cell_width,
                 (at[2] * grid->global[1] + at[1]) / picture->cell_height, shading, 1);
  }
  return true;
}

/* All the bands of a scale compete as one shade. */
static size_t shade_of_pixel(const struct canvas *canvas, const struct pixel *pixel,
                             uint64_t numbers) {
  const struct legend *legend = &canvas->legend;
  size_t best = PAST_THE_END;
  uint64_t fewest = UINT64_MAX;
  for (uint64_t rest = pixel->shades; rest; rest &= rest - 1) {
    size_t shade = (size_t)__builtin_ctzl(rest);
    uint64_t threads = legend->is_scale && shade < legend->count ? numbers : canvas->threads[shade];
    if (threads < fewest) {
      best = shade;
      fewest = threads;
    }
  }
  bool has_several_bands = __builtin_popcountl(pixel->shades % (1U << BANDS)) > 1;
  if (legend->is_scale && best < legend->count && has_several_bands)
    return legend_band(legend, pixel->sum / pixel->count / SUM_SCALE);
  return best;
}

static void finish(const struct canvas *canvas, struct request *request) {
  const struct legend *legend = &canvas->legend;
  Hd__Picture *picture = canvas->picture;
  uint8_t entry_of[PAST_THE_END + 1] = {[PAST_THE_END] = PAST_THE_END};
  uint64_t numbers = 0;
  picture->legend = must(arena_array(request->arena, MAX_SHADES, sizeof *picture->legend));
  for (size_t shade = 0; shade < legend->count + 2; shade++) {
    if (shade < legend->count)
      numbers += canvas->threads[shade];
    else if (!canvas->threads[shade])
      continue;
    entry_of[shade] = (uint8_t)picture->n_legend++;
    picture->legend[entry_of[shade]] = legend_describe(legend, shade, request);
    picture->legend[entry_of[shade]]->threads = canvas->threads[shade];
  }
  picture->cells.len = (size_t)picture->width * picture->height;
  picture->cells.data = must(arena_alloc(request->arena, picture->cells.len));
  for (size_t i = 0; i < picture->cells.len; i++)
    picture->cells.data[i] = entry_of[shade_of_pixel(canvas, &canvas->pixels[i], numbers)];
  request->answer->body_case = HD__INSPECTED__BODY_PICTURE;
  request->answer->picture = picture;
}

enum readiness answer_paint(struct request *request, const Hd__Paint *paint) {
  struct canvas canvas = {.symbols = request->context.symbols,
                          .picture = NEW_MESSAGE(request->arena, Hd__Picture, HD__PICTURE__INIT)};
  const struct node *root;
  AWAIT(parse_one(&request->context, *paint->expression ? paint->expression : "$state",
                  ONE_EXPRESSION, &root));
  AWAIT(legend_choose(request, root, &canvas.legend));
  lay_out(&canvas.symbols->facts->grid, paint, canvas.picture);
  AUTO_FREE struct pixel *pixels =
      xalloc((size_t)canvas.picture->width * canvas.picture->height, sizeof *pixels);
  canvas.pixels = pixels;
  struct scan scan = {request,
                      .projections = &canvas.legend.projection,
                      .projection_count = 1,
                      .in_one_part = true,
                      .consume = draw_batch,
                      .consumer = &canvas};
  AWAIT(scan_select(&scan, NULL, false));
  AWAIT(scan_run(&scan));
  finish(&canvas, request);
  return READY;
}
