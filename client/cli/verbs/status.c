/* The verb status, which describes the daemon and the user's share of it. */
#include "proto/base/alloc.h"
#include "session.h"
#include "support/document.h"

static const struct table_column fields[] = {
    {"running", "running", COLUMN_PLAIN},
    {"version", "version", COLUMN_PLAIN},
    {"url", "url", COLUMN_PLAIN},
    {"pid", "pid", COLUMN_PLAIN},
    {"on_demand", "on demand", COLUMN_PLAIN},
    {"sandboxed", "sandboxed", COLUMN_PLAIN},
    {"uptime_seconds", "uptime", COLUMN_SECONDS},
    {"clients", "clients", COLUMN_PLAIN},
    {"jobs_queued", "jobs queued", COLUMN_PLAIN},
    {"jobs_running", "jobs running", COLUMN_PLAIN},
    {"jobs_ended", "jobs ended", COLUMN_PLAIN},
    {"buffers", "buffers", COLUMN_PLAIN},
    {"buffer_bytes", "in buffers", COLUMN_BYTES},
    {"uploaded_bytes", "uploaded", COLUMN_BYTES},
    {"downloaded_bytes", "downloaded", COLUMN_BYTES},
    {0},
};

static const struct table_column worker_columns[] = {
    {"pid", "WORKER", COLUMN_PLAIN},
    {"device", "DEVICE", COLUMN_PLAIN},
    {"state", "STATE", COLUMN_PLAIN},
    {0},
};

static json_t *describe_workers(const heddle_daemon_info *daemon) {
  json_t *rows = must(json_array());
  for (uint32_t i = 0; i < daemon->worker_count; i++) {
    json_t *row = must(json_object());
    json_object_set_new(row, "pid", document_count(daemon->workers[i]->pid));
    json_object_set_new(row, "device", document_count(daemon->workers[i]->device));
    json_object_set_new(row, "state", document_text(daemon->workers[i]->state));
    json_array_append_new(rows, row);
  }
  return rows;
}

static void describe(const heddle_daemon_info *daemon, json_t *document) {
  json_object_set_new(document, "version", document_text(daemon->version));
  json_object_set_new(document, "url", document_text(daemon->url));
  json_object_set_new(document, "pid", document_count(daemon->pid));
  json_object_set_new(document, "on_demand", json_boolean(daemon->on_demand));
  json_object_set_new(document, "sandboxed", json_boolean(daemon->sandboxed));
  json_object_set_new(document, "uptime_seconds", document_seconds(daemon->uptime_ns));
  json_object_set_new(document, "clients", document_count(daemon->clients));
  json_object_set_new(document, "jobs_queued", document_count(daemon->jobs_queued));
  json_object_set_new(document, "jobs_running", document_count(daemon->jobs_running));
  json_object_set_new(document, "jobs_ended", document_count(daemon->jobs_ended));
  json_object_set_new(document, "buffers", document_count(daemon->buffers));
  json_object_set_new(document, "buffer_bytes", document_count(daemon->buffer_bytes));
  json_object_set_new(document, "uploaded_bytes", document_count(daemon->uploaded_bytes));
  json_object_set_new(document, "downloaded_bytes", document_count(daemon->downloaded_bytes));
  json_object_set_new(document, "workers", describe_workers(daemon));
}

static void print(enum output_format format, json_t *document) {
  const json_t *workers = json_object_get(document, "workers");
  if (format == OUTPUT_JSON) {
    document_print(document);
  } else if (format == OUTPUT_CSV) {
    AUTO_JSON json_t *rows = must(json_pack("[O]", document));
    table_write_csv(stdout, fields, rows);
  } else if (!workers) {
    puts("No daemon is running. Yours starts when a command needs it.");
  } else {
    table_write_record(stdout, fields, document);
    putchar('\n');
    table_write_text(stdout, worker_columns, workers);
  }
}

static bool run(const struct invocation *invocation) {
  AUTO(session_close) struct session session = {0};
  AUTO_RESULT const heddle_daemon_info *daemon = NULL;
  if (!session_open_if_running(&session, invocation) ||
      (session.connection && !library_ok(heddle_daemon_query(session.connection, &daemon))))
    return false;
  AUTO_JSON json_t *document = must(json_pack("{sb}", "running", daemon != NULL));
  if (daemon)
    describe(daemon, document);
  print(invocation->format, document);
  return true;
}

const struct verb status_verb = {
    .name = "status",
    .summary = "Show the daemon, and your jobs, buffers and workers in it",
    .usage = "[--json | --csv]",
    .help = "It starts no daemon. If one named by --connect or $HEDDLE_URL does not answer, the\n"
            "exit status is 3.\n",
    .prints_table = true,
    .run = run,
};
