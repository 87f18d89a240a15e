/* The names of the kinds of findings, and the conversion of a launch's check options into a
 * message. */
#include "client/lib/launch/check.h"
#include "client/lib/link/error.h"
#include "client/lib/link/result.h"
#include "proto/messages/rules.h"

#include <assert.h>
#include <string.h>

static_assert(HEDDLE_KINDS_ALL == (1U << FINDING_KINDS) - 1, "every kind is public");

const char *heddle_finding_kind_name(heddle_finding_kind kind) {
  return (unsigned)kind < FINDING_KINDS ? finding_kind_names[kind] : "unknown";
}

heddle_status heddle_finding_kind_parse(const char *name, heddle_finding_kind *kind) {
  REQUIRE(name);
  REQUIRE(kind);
  for (unsigned i = 0; i < FINDING_KINDS; i++) {
    if (strcmp(name, finding_kind_names[i]) == 0) {
      *kind = (heddle_finding_kind)i;
      return HEDDLE_OK;
    }
  }
  error_set("'%.64s' is not a kind of finding\nthe kinds are %s", name, finding_kind_names[0]);
  for (unsigned i = 1; i < FINDING_KINDS; i++)
    error_set("%s, %s", heddle_error(), finding_kind_names[i]);
  return HEDDLE_INVALID;
}

static heddle_status export_kinds(const heddle_check_options *options, Hd__Checks *checks) {
  if (options->kinds & ~HEDDLE_KINDS_ALL)
    return fail(HEDDLE_UNSUPPORTED, "check.kinds has a kind that libheddle %s does not know",
                HEDDLE_VERSION);
  if (options->faults_only && options->kinds)
    return fail(HEDDLE_INVALID, "check.faults_only stands in place of check.kinds: set only one");
  if (!options->faults_only)
    checks->kinds = options->kinds ? options->kinds : HEDDLE_KINDS_DEFAULT;
  if (options->stop_on & ~checks->kinds)
    return fail(HEDDLE_INVALID, "check.stop_on has a kind that is not among check.kinds");
  if (options->same_value && !(checks->kinds & KIND_BIT(RACE)))
    return fail(HEDDLE_INVALID, "check.same_value needs races among check.kinds");
  checks->stop_on = options->stop_on;
  checks->same_value = options->same_value != 0;
  checks->assume_lockstep = options->assume_lockstep != 0;
  return HEDDLE_OK;
}

static heddle_status export_suppressions(const heddle_check_options *options, struct arena *arena,
                                         Hd__Checks *checks) {
  size_t count = options->suppression_count;
  if (!count)
    return HEDDLE_OK;
  if (!options->suppressions)
    return fail(HEDDLE_INVALID, "check.suppressions is NULL");
  if (count > MAX_SUPPRESSIONS)
    return fail(HEDDLE_LIMIT, "a launch can have %d suppressions", MAX_SUPPRESSIONS);
  checks->suppressions = item_pointers(arena, count, sizeof **checks->suppressions);
  if (!checks->suppressions)
    return fail_no_memory();
  checks->n_suppressions = count;
  size_t text_bytes = 0;
  for (size_t i = 0; i < count; i++) {
    const heddle_suppression *given = &options->suppressions[i];
    Hd__Suppression *message = checks->suppressions[i];
    if (!(given->kinds & HEDDLE_KINDS_ALL))
      return fail(HEDDLE_INVALID, "check.suppressions[%zu] has no kinds", i);
    hd__suppression__init(message);
    message->kinds = given->kinds & HEDDLE_KINDS_ALL;
    message->kernel = (char *)(given->kernel ? given->kernel : "");
    message->file = (char *)(given->file ? given->file : "");
    message->line = given->line;
    text_bytes += strlen(message->kernel) + strlen(message->file);
  }
  if (text_bytes > MAX_SUPPRESSION_TEXT)
    return fail(HEDDLE_LIMIT, "a launch's suppressions can have %d bytes of text",
                MAX_SUPPRESSION_TEXT);
  return HEDDLE_OK;
}

static heddle_status export_modes(const heddle_check_options *options,
                                  const heddle_kernel_info *kernel, struct arena *arena,
                                  Hd__Checks *checks) {
  if (!options->mode_count)
    return HEDDLE_OK;
  if (!options->modes)
    return fail(HEDDLE_INVALID, "check.modes is NULL");
  if (options->mode_count > kernel->argument_count)
    return fail(HEDDLE_INVALID, "check.modes has %zu entries, but %s has %u arguments",
                options->mode_count, kernel->name, kernel->argument_count);
  checks->modes = arena_array(arena, kernel->argument_count, sizeof *checks->modes);
  if (!checks->modes)
    return fail_no_memory();
  checks->n_modes = kernel->argument_count;
  for (size_t i = 0; i < options->mode_count; i++) {
    const heddle_argument_info *argument = kernel->arguments[i];
    heddle_buffer_mode mode = options->modes[i];
    if ((unsigned)mode > HEDDLE_MODE_WRITE_ONLY)
      return fail(HEDDLE_INVALID, "check.modes[%zu] is not a heddle_buffer_mode", i);
    if (mode && argument->kind != HEDDLE_ARGUMENT_GLOBAL &&
        argument->kind != HEDDLE_ARGUMENT_CONSTANT)
      return fail(HEDDLE_INVALID,
                  "argument '%s' is no buffer, so it cannot be read-only or write-only",
                  argument->name);
    checks->modes[i] = (Hd__Checks__Mode)mode;
  }
  return HEDDLE_OK;
}

heddle_status check_export(const heddle_check_options *given, const heddle_kernel_info *kernel,
                           struct arena *arena, Hd__Checks **message) {
  heddle_check_options options;
  TRY(OPTIONS_READ(heddle_check_options, &options, given));
  Hd__Checks checks = HD__CHECKS__INIT;
  TRY(export_kinds(&options, &checks));
  TRY(export_suppressions(&options, arena, &checks));
  TRY(export_modes(&options, kernel, arena, &checks));
  *message = arena_copy(arena, &checks, sizeof checks);
  return *message ? HEDDLE_OK : fail_no_memory();
}
