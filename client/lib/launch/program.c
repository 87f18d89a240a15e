#include "client/lib/launch/program.h"

#include "client/lib/link/request.h"
#include "proto/messages/source.h"

#include <string.h>

static void clear(struct object *object) {
  heddle_program *program = (heddle_program *)object;
  arena_free(&program->arena);
  arena_free(&program->sources.arena);
  arena_free(&program->tuning_results.arena);
}

const struct object_class program_class = {sizeof(heddle_program), NULL, clear};

/* An older daemon would pass over the fields that it does not know, and build something else. */
static heddle_status check_daemon_links(const heddle_connection *connection) {
  for (size_t i = 0; i < connection->welcome->n_features; i++)
    if (strcmp(connection->welcome->features[i], FEATURE_LINKING) == 0)
      return HEDDLE_OK;
  return fail(HEDDLE_UNSUPPORTED,
              "the daemon is older than this library, and cannot link programs\n"
              "restart it: 'heddle shutdown' ends one that was started on demand");
}

/* Asks until the daemon misses no header. */
static heddle_status request_build(heddle_program *program, struct sources *sources,
                                   uint32_t device) {
  Hd__Build build = HD__BUILD__INIT;
  Hd__Source source;
  build.source = &source;
  build.device = device;
  Hd__Request request = REQUEST(BUILD, build, &build);
  Hd__Reply *reply;
  for (;;) {
    TRY(sources_message(sources, &source));
    if (source_is_linked(&source))
      TRY(check_daemon_links(program->object.connection));
    TRY(request_call(program->object.connection, &request, HD__REPLY__BODY_BUILT, &program->arena,
                     &reply));
    if (!reply->built->missing)
      break;
    bool added;
    TRY(sources_add_missing(sources, reply->built->missing, &added));
    if (!added)
      return fail(HEDDLE_BUILD_FAILED, "%s", reply->built->log);
  }
  program->object.id = request.id;
  program->object.in_daemon = true;
  program->info.path = arena_string(&program->arena, source.files[0]->path);
  program->info.log = reply->built->log;
  program->info.files = sources->paths_read;
  program->info.file_count = sources->paths_read_count;
  program->info.cache_hit = reply->built->cache_hit;
  program->tuning_results = (struct tuning_results){
      .fingerprint = reply->built->fingerprint,
      .problem = *reply->built->winners_problem ? reply->built->winners_problem : NULL,
      .count = reply->built->n_winners,
      .items = reply->built->winners};
  if (!program->info.path)
    return fail_no_memory();
  TRY(sources_snapshot(sources, &program->info.snapshot));
  return reflection_import(&program->arena, reply->built->reflection, &program->info);
}

/* The program takes the sources over. */
static heddle_status create_program(heddle_connection *connection, struct sources *sources,
                                    const heddle_devices *selection, heddle_program **made) {
  ENTER(connection);
  struct device_set devices;
  heddle_program *program;
  TRY(devices_resolve(connection, selection, &devices));
  TRY(object_create(connection, &program_class, &program));
  heddle_status status = request_build(program, sources, devices.ids[0]);
  if (status) {
    object_drop(program);
    return status;
  }
  program->sources = *sources;
  *sources = (struct sources){0};
  *made = program;
  return HEDDLE_OK;
}

heddle_status program_rebuild(const heddle_program *model, const char *const *macros, size_t count,
                              heddle_connection *connection, uint32_t device,
                              heddle_program **program) {
  const heddle_devices devices = {HEDDLE_PLACE_LIST, 1, &device};
  struct sources sources = {0};
  heddle_status status = sources_redefine(&sources, &model->sources, macros, count);
  if (!status)
    status = create_program(connection, &sources, &devices, program);
  arena_free(&sources.arena);
  return status;
}

heddle_status heddle_program_build(heddle_connection *connection,
                                   const heddle_build_options *options, heddle_program **program) {
  heddle_build_options known;
  REQUIRE(connection);
  REQUIRE(options);
  REQUIRE(program);
  TRY(OPTIONS_READ(heddle_build_options, &known, options));
  struct sources sources = {0};
  heddle_status status = sources_gather(&sources, &known);
  if (!status)
    status = create_program(connection, &sources, &known.devices, program);
  arena_free(&sources.arena);
  return status;
}

heddle_status heddle_program_open(heddle_connection *connection, const char *path,
                                  heddle_program **program) {
  REQUIRE(path);
  heddle_build_options options = HEDDLE_OPTIONS(heddle_build_options, .path = path);
  return heddle_program_build(connection, &options, program);
}

heddle_status heddle_program_describe(heddle_program *program, const heddle_program_info **info) {
  REQUIRE(program);
  REQUIRE(info);
  ENTER(program->object.connection);
  *info = &program->info;
  return HEDDLE_OK;
}

void heddle_program_release(heddle_program *program) {
  object_release(program);
}
