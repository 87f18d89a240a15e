/* Inspecting a job that the program launched itself, and did not detach. */
#include "fixture.h"
#include "tests/support/places.h"

#include <math.h>
#include <string.h>

enum { GROUP = 64, THREADS = 4 * GROUP };

#define CHOOSE(...) (&(heddle_selection)HEDDLE_OPTIONS(heddle_selection, __VA_ARGS__))
#define QUERY(...) (&(heddle_query)HEDDLE_OPTIONS(heddle_query, __VA_ARGS__))

struct tile {
  heddle_connection *connection;
  heddle_buffer *y;
  heddle_event *done;
  uint64_t job;
};

/* x[i] is i, and thread i is in group i / 64. */
static struct tile launch_tile(struct session *session, heddle_launch_options *options) {
  const struct path source = build_path("tests/system/kernels/inspect.cl");
  heddle_build_options build = HEDDLE_OPTIONS(heddle_build_options, .path = source.text,
                                              .devices = only_device(&session->device));
  float x[THREADS];
  for (int i = 0; i < THREADS; i++)
    x[i] = (float)i;
  struct tile tile = {session->connection, .y = new_buffer(session, sizeof x, NULL)};
  heddle_program *program;
  heddle_kernel *kernel;
  assert_ok(heddle_program_build(session->connection, &build, &program));
  assert_ok(heddle_kernel_create(program, "tile", &kernel));
  assert_ok(heddle_set_buffer(kernel, "x", new_buffer(session, sizeof x, x)));
  assert_ok(heddle_set_buffer(kernel, "y", tile.y));
  assert_ok(heddle_set_int(kernel, "shift", 0));
  options->extent[0] = THREADS;
  options->local[0] = GROUP;
  assert_ok(heddle_launch(session->queue, kernel, options, NULL, &tile.done));
  return tile;
}

static void expect_stop(struct tile *tile, heddle_stop_reason reason, const char *function) {
  const heddle_job_info *info;
  assert_ok(heddle_event_wait_stop(tile->done, &info));
  assert_int_equal(info->state, HEDDLE_JOB_STOPPED);
  assert_true(info->resumable);
  assert_int_equal(info->stop->reason, reason);
  assert_string_equal(info->stop->function, function);
  tile->job = info->id;
  heddle_free(info);
}

static struct tile stop_in_helper(struct session *session) {
  struct tile tile =
      launch_tile(session, GRID(.breakpoints = (const char *[]){"twice"}, .breakpoint_count = 1));
  expect_stop(&tile, HEDDLE_STOP_BREAKPOINT, "twice");
  return tile;
}

static void cells_carry_their_numbers(void **state) {
  struct tile tile = stop_in_helper(*state);
  const heddle_value_list *values;
  assert_ok(heddle_thread_evaluate(tile.connection, tile.job, 70, 1,
                                   "-l, ~0UL, v.x / 4, $stopped, t, x[-1], 1 / (x[i] - 70)",
                                   &values));
  const heddle_value *const *items = values->items;
  assert_int_equal(values->count, 7);
  assert_true(items[0]->cell->integer == -6 && items[0]->cell->real == -6);
  assert_true(items[1]->cell->unsigned_integer == UINT64_MAX && items[1]->cell->real > 1e19);
  assert_true(items[2]->cell->kind == HEDDLE_CELL_REAL && items[2]->cell->real == 17.5);
  assert_true(items[3]->cell->kind == HEDDLE_CELL_BOOL && items[3]->cell->integer == 1);
  assert_string_equal(items[4]->cell->text, "{id: 70, weight: 0.5}");
  assert_int_equal(items[5]->cell->kind, HEDDLE_CELL_ERROR);
  assert_true(isinf(items[6]->cell->real));
  heddle_free(values);

  assert_ok(heddle_thread_locals(tile.connection, tile.job, HEDDLE_STOP_THREAD, 0, &values));
  assert_int_equal(values->thread, 0);
  assert_string_equal(values->items[0]->name, "value");
  assert_string_equal(values->items[0]->type, "float");
  heddle_free(values);
}

static void children_come_a_page_at_a_time(void **state) {
  struct tile tile = stop_in_helper(*state);
  const heddle_value_list *roots, *page;
  assert_ok(heddle_thread_evaluate(tile.connection, tile.job, 70, 1, "x + 6, t", &roots));
  const heddle_value *x = roots->items[0], *t = roots->items[1];
  assert_true(roots->total_count == 2 && x->indexed && x->child_count == THREADS - 6);
  assert_true(!t->indexed && t->child_count == 2);

  assert_ok(heddle_thread_children(tile.connection, tile.job, 70, 1, x->expression,
                                   &(heddle_page){200, 2}, &page));
  assert_true(page->count == 2 && page->total_count == THREADS - 6);
  assert_true(page->items[1]->cell->real == 207 && !page->items[1]->child_count);
  assert_string_equal(page->items[1]->name, "[201]");
  assert_string_equal(page->items[1]->expression, "(x + 6)[201]");
  heddle_free(page);

  assert_ok(heddle_thread_children(tile.connection, tile.job, 70, 1, t->expression, NULL, &page));
  assert_true(page->count == 2 && page->items[0]->cell->integer == 70);
  assert_string_equal(page->items[1]->expression, "t.weight");
  assert_string_equal(page->items[1]->type, "float");
  heddle_free(page);
  heddle_free(roots);
}

static void tables_are_filtered_sorted_and_paged(void **state) {
  struct tile tile = stop_in_helper(*state);
  const heddle_thread_range ranges[] = {{3, 1}, {100, 10}};
  const heddle_table *table;
  assert_ok(heddle_threads_query(
      tile.connection, tile.job,
      QUERY(.selection = CHOOSE(.where = "$thread % 2", .ranges = ranges, .range_count = 2),
            .select = "$thread, value * 2", .order_by = "value desc", .page = {4, 3}),
      &table));
  assert_true(table->column_count == 2 && table->row_count == 2 && table->total_rows == 6);
  assert_string_equal(table->columns[1], "value * 2");
  assert_true(table->rows[0][0]->integer == 101 && table->rows[0][1]->real == 202);
  assert_true(table->rows[1][0]->integer == 3 && table->rows[1][1]->real == 6);
  heddle_free(table);

  assert_ok(heddle_threads_stopped(tile.connection, tile.job, &(heddle_page){9, 1}, &table));
  assert_true(table->total_rows == THREADS && table->rows[0][0]->integer == 9);
  heddle_free(table);

  const heddle_picture *picture;
  heddle_picture_options paint = HEDDLE_OPTIONS(heddle_picture_options, .expression = "value < 9");
  assert_ok(heddle_threads_picture(tile.connection, tile.job, &paint, &picture));
  assert_int_equal(picture->legend[picture->cells[8]]->threads, 9);
  assert_int_equal(picture->legend[picture->cells[9]]->threads, THREADS - 9);
  heddle_free(picture);
}

static void the_kernel_and_a_thread_are_described(void **state) {
  struct tile tile = stop_in_helper(*state);
  const heddle_job_kernel_info *kernel;
  const heddle_thread_info *thread;
  const heddle_table *groups;
  const heddle_source *source;
  assert_ok(heddle_job_kernel(tile.connection, tile.job, &kernel));
  assert_ok(heddle_thread_get(tile.connection, tile.job, 190, &thread));
  assert_ok(heddle_job_groups(tile.connection, tile.job, NULL, &groups));
  assert_ok(heddle_job_source(tile.connection, tile.job, NULL, &source));
  assert_true(kernel->model == HEDDLE_MODEL_TILED && kernel->properties->barriers);
  assert_true(kernel->threads == THREADS && kernel->group_size == GROUP && kernel->groups == 4);
  assert_true(thread->group_id[0] == 2 && thread->local_id[0] == 62 && thread->stopped);
  assert_int_equal(thread->vector * kernel->vector_width + thread->lane, 62);
  assert_int_equal(thread->frame_count, 2);
  assert_string_equal(thread->frames[1]->function, "tile");
  assert_int_equal(groups->row_count, 4);
  assert_int_equal(strlen(source->text), source->length);
  assert_contains(source->text, "kernel void tile");
  heddle_free(kernel);
  heddle_free(thread);
  heddle_free(groups);
  heddle_free(source);
}

static void threads_are_moved_changed_and_frozen(void **state) {
  struct session *session = *state;
  struct tile tile = launch_tile(session, GRID(.stop_at_entry = true));
  heddle_connection *connection = tile.connection;
  expect_stop(&tile, HEDDLE_STOP_ENTRY, "tile");
  assert_ok(heddle_threads_until(connection, tile.job, "twice", NULL, NULL));
  expect_stop(&tile, HEDDLE_STOP_STEP, "twice");

  const heddle_outcome *outcome;
  assert_ok(heddle_threads_assign(connection, tile.job, "value = 1",
                                  CHOOSE(.where = "value >= 200"), &outcome));
  assert_int_equal(outcome->threads, THREADS - 200);
  heddle_free(outcome);
  assert_ok(heddle_threads_mark(connection, tile.job, HEDDLE_FREEZE,
                                CHOOSE(.where = "$thread == 5"), NULL));
  assert_ok(heddle_threads_move(connection, tile.job, HEDDLE_CONTINUE, NULL, NULL));
  expect_stop(&tile, HEDDLE_STOP_HELD, "twice");
  assert_status(heddle_event_poll(tile.done), HEDDLE_PENDING);

  assert_ok(heddle_threads_mark(connection, tile.job, HEDDLE_THAW, NULL, NULL));
  assert_ok(heddle_threads_move(connection, tile.job, HEDDLE_CONTINUE, NULL, NULL));
  const heddle_job_info *info;
  assert_ok(heddle_job_wait_stop(connection, tile.job, &info));
  assert_true(info->state == HEDDLE_JOB_DONE && !info->stop);
  heddle_free(info);
  float y[THREADS];
  for (int i = 0; i < THREADS; i++) {
    int stored = 2 * (i < 200 ? i : 1) + i % 2 * (i % GROUP / 2);
    y[i ^ (GROUP - 1)] = (float)stored;
  }
  assert_holds(session->queue, tile.y, y);
}

static void breakpoints_are_added_listed_and_deleted(void **state) {
  struct tile tile = stop_in_helper(*state);
  const heddle_breakpoint_list *list;
  uint64_t deleted;
  assert_ok(heddle_breakpoint_add(tile.connection, tile.job, "tile", NULL));
  assert_ok(heddle_breakpoint_delete(tile.connection, tile.job, 1, &deleted));
  assert_ok(heddle_breakpoint_query(tile.connection, tile.job, &list));
  assert_true(deleted == 1 && list->count == 1 && list->items[0]->number == 2);
  assert_string_equal(list->items[0]->function, "tile");
  heddle_free(list);
}

static void mistakes_cost_nothing(void **state) {
  struct session *session = *state;
  struct tile tile = launch_tile(
      session, GRID(.breakpoints = (const char *[]){"twice if vlaue"}, .breakpoint_count = 1));
  assert_refused(heddle_event_wait_stop(tile.done, NULL), HEDDLE_INVALID, "^");

  tile = stop_in_helper(session);
  static char endless[(16 << 10) + 2];
  memset(endless, '1', sizeof endless - 1);
  const heddle_table *table;
  heddle_connection *connection = tile.connection;
  assert_refused(heddle_threads_query(connection, tile.job, QUERY(.select = "1 +"), &table),
                 HEDDLE_INVALID, "^");
  assert_refused(heddle_threads_query(connection, tile.job, QUERY(.select = endless), &table),
                 HEDDLE_LIMIT, "longer");
  assert_refused(
      heddle_threads_move(connection, tile.job, HEDDLE_STEP, CHOOSE(.range_count = 1), NULL),
      HEDDLE_INVALID, "ranges");
  assert_refused(heddle_threads_mark(connection, tile.job, (heddle_mark)9, NULL, NULL),
                 HEDDLE_INVALID, "heddle_mark");
  assert_status(heddle_job_pause(connection, tile.job + 1), HEDDLE_NOT_FOUND);
  expect_stop(&tile, HEDDLE_STOP_BREAKPOINT, "twice");
  assert_ok(heddle_event_cancel(tile.done));
  assert_status(heddle_event_wait(tile.done, HEDDLE_FOREVER), HEDDLE_CANCELLED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(cells_carry_their_numbers),
      TEST(children_come_a_page_at_a_time),
      TEST(tables_are_filtered_sorted_and_paged),
      TEST(the_kernel_and_a_thread_are_described),
      TEST(threads_are_moved_changed_and_frozen),
      TEST(breakpoints_are_added_listed_and_deleted),
      TEST(mistakes_cost_nothing),
  };
  return fixture_run(tests, COUNT(tests), NULL);
}
