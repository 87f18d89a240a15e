/* The public calls that find, list and forget stored tuning results, which users know as winners.
 * The daemon answers each request about them with the user's complete list, and that list brings
 * the connection's programs up to date. */
#include "client/lib/launch/grid.h"
#include "client/lib/launch/kernel.h"
#include "client/lib/launch/launch.h"
#include "client/lib/link/queue.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"

#include <string.h>

static heddle_winner import(const Hd__Winner *message) {
  heddle_winner winner = {.id = message->id,
                          .path = message->path,
                          .variants = message->variants,
                          .device = message->device,
                          .driver = message->driver,
                          .dimensions = message->n_extent < 3 ? (uint32_t)message->n_extent : 3,
                          .kernel = message->kernel,
                          .macros = (const char *const *)message->macros,
                          .macro_count = message->n_macros,
                          .median_ns = message->median_ns,
                          .time = message->time};
  axes_import(message->extent, message->n_extent, 1, winner.extent);
  axes_import(message->local, message->n_local, 1, winner.local);
  return winner;
}

heddle_status heddle_winner_find(heddle_queue *queue, const heddle_variants *variants,
                                 const heddle_launch_options *launch, const heddle_winner **winner,
                                 size_t *position) {
  heddle_launch_options known;
  REQUIRE(queue);
  REQUIRE(launch);
  REQUIRE(winner);
  REQUIRE(position);
  TRY(OPTIONS_READ(heddle_launch_options, &known, launch));
  ENTER(queue->object.connection);
  TRY(variants_check(entered, variants));
  const char *problem = variants->kernels[0]->program->tuning_results.problem;
  if (problem)
    return fail(HEDDLE_DAMAGED, "%s", problem);
  size_t at = 0;
  const Hd__Winner *found = tuning_results_find(queue, variants, &known, true, &at);
  if (!found)
    return fail(HEDDLE_NOT_FOUND, "no winner is stored for this launch");

  struct arena arena = {0};
  const Hd__Winner *copy = arena_clone(&arena, &found->base);
  heddle_winner *result = result_new(sizeof *result, &arena);
  if (!copy || !result)
    return result_abandon(result);
  *result = import(copy);
  if (tuning_result_fits_build(found, variants->kernels[at]))
    result->macro_count = 0;
  *winner = result;
  *position = at;
  return HEDDLE_OK;
}

static heddle_status ask(heddle_connection *connection, Hd__Request request, struct arena *arena,
                         Hd__Reply **reply) {
  ENTER(connection);
  TRY(request_call(connection, &request, HD__REPLY__BODY_WINNERS, arena, reply));
  tuning_results_refresh(connection, (*reply)->winners);
  return HEDDLE_OK;
}

heddle_status heddle_winner_query(heddle_connection *connection, const heddle_winner_list **list) {
  REQUIRE(connection);
  REQUIRE(list);
  struct arena arena = {0};
  Hd__Reply *reply;
  TRY(ask(connection, (Hd__Request)REQUEST(WINNER_QUERY, winner_query, &empty_message), &arena,
          &reply));
  const Hd__WinnerList *all = reply->winners;
  heddle_winner **items = item_pointers(&arena, all->n_items, sizeof **items);
  heddle_winner_list *result = result_new(sizeof *result, &arena);
  if (!items || !result)
    return result_abandon(result);
  for (size_t i = 0; i < all->n_items; i++)
    *items[i] = import(all->items[i]);
  *result = (heddle_winner_list){all->file, all->n_items, (const heddle_winner *const *)items};
  *list = result;
  return HEDDLE_OK;
}

static heddle_status forget(heddle_connection *connection, const char *id) {
  struct arena arena = {0};
  Hd__Reply *reply;
  TRY(ask(connection, (Hd__Request)REQUEST(WINNER_FORGET, winner_forget, (char *)id), &arena,
          &reply));
  arena_free(&arena);
  return HEDDLE_OK;
}

heddle_status heddle_winner_forget(heddle_connection *connection, const char *id) {
  enum { LONGEST_ID = 64 };
  REQUIRE(connection);
  REQUIRE(id);
  if (!*id || strlen(id) > LONGEST_ID)
    return fail(HEDDLE_NOT_FOUND, "there is no winner '%.60s'", id);
  return forget(connection, id);
}

heddle_status heddle_winner_forget_all(heddle_connection *connection) {
  REQUIRE(connection);
  return forget(connection, "");
}
