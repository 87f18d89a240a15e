#include "check/options.h"

#include "check/kinds.h"
#include "support/failure.h"
#include "support/overwrite_guard.h"
#include "support/quantity.h"

enum {
  OPTION_CHECKS = OPTION_WRITE_ONLY + 1,
  OPTION_BREAK_ON,
  OPTION_REPORT,
  OPTION_SUPPRESS,
  OPTION_ERROR_EXITCODE,
  OPTION_ASSUME_LOCKSTEP
};

/* In the order of their ids. */
const struct option check_options[] = {
    {"checks", required_argument, NULL, OPTION_CHECKS},
    {"break-on", required_argument, NULL, OPTION_BREAK_ON},
    {"report", required_argument, NULL, OPTION_REPORT},
    {"suppress", required_argument, NULL, OPTION_SUPPRESS},
    {"error-exitcode", required_argument, NULL, OPTION_ERROR_EXITCODE},
    {"assume-lockstep", no_argument, NULL, OPTION_ASSUME_LOCKSTEP},
    {0},
};

const struct option mode_options[] = {
    {"read-only", required_argument, NULL, OPTION_READ_ONLY},
    {"write-only", required_argument, NULL, OPTION_WRITE_ONLY},
    {0},
};

static bool parse_status(const char *text, int *status) {
  uint64_t number = 0;
  if (!count_parse(text, &number) || number > UINT8_MAX)
    return REFUSE("give a status from 0 to %d", UINT8_MAX);
  *status = (int)number;
  return true;
}

static bool parse_option(struct check_settings *settings, const struct given_option *option,
                         struct kind_list *checked, struct kind_list *stopping) {
  const char *value = option->value;
  switch (option->id) {
  case OPTION_SUPPRESS:
    return guard_input(value, "the suppressions") &&
           suppressions_read(&settings->suppressions, value);
  case OPTION_REPORT:
    output_file_clear(&settings->report);
    return output_file_plan_document(&settings->report, value, DOCUMENT_JSON);
  case OPTION_ASSUME_LOCKSTEP:
    settings->options.assume_lockstep = true;
    return true;
  case OPTION_ERROR_EXITCODE:
    return parse_status(value, &settings->error_status) || FAILED_IN("--error-exitcode %s", value);
  default:
    return kind_list_parse(value, option->id == OPTION_CHECKS ? checked : stopping) ||
           FAILED_IN("--%s %s", check_options[option->id - OPTION_CHECKS].name, value);
  }
}

bool check_settings_parse(const struct invocation *invocation, struct check_settings *settings) {
  *settings = (struct check_settings){.error_status = STATUS_FAILED};
  struct kind_list checked = {0};
  struct kind_list stopping = {0};
  for (size_t i = 0; i < invocation->option_count; i++) {
    if (invocation->options[i].id < OPTION_CHECKS)
      continue;
    settings->given = true;
    if (!parse_option(settings, &invocation->options[i], &checked, &stopping))
      return false;
  }
  /* A check skips stray accesses whichever kinds it looks for, so it must always report them. */
  uint32_t kinds = (checked.kinds ? checked.kinds : HEDDLE_KINDS_DEFAULT) | stopping.named |
                   HEDDLE_KIND_BIT(HEDDLE_FINDING_OUT_OF_BOUNDS);
  settings->options = (heddle_check_options)HEDDLE_OPTIONS(
      heddle_check_options, .kinds = kinds, .stop_on = stopping.kinds & kinds,
      .same_value = checked.same_value || stopping.same_value,
      .suppressions = settings->suppressions.items,
      .suppression_count = settings->suppressions.count,
      .assume_lockstep = settings->options.assume_lockstep);
  return settings->report.standard != stdout || invocation->format == OUTPUT_TEXT ||
         REFUSE("--report: stdout holds the findings already");
}

void check_settings_clear(struct check_settings *settings) {
  suppressions_clear(&settings->suppressions);
  output_file_clear(&settings->report);
}
