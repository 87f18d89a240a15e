#include "verb.h"

const struct verb *const all_verbs[] = {
    &run_verb,     &check_verb,    &exec_verb,       &wait_verb,  &cancel_verb,  &jobs_verb,
    &devices_verb, &info_verb,     &group_size_verb, &tune_verb,  &buffers_verb, &cache_verb,
    &status_verb,  &shutdown_verb, &token_verb,      &debug_verb, &attach_verb,  &threads_verb,
    &thread_verb,  &locals_verb,   &backtrace_verb,  &print_verb, &set_verb,     &map_verb,
    &groups_verb,  &kernel_verb,   &list_verb,       &break_verb, &delete_verb,  &continue_verb,
    &step_verb,    &next_verb,     &finish_verb,     &until_verb, &pause_verb,   &freeze_verb,
    &thaw_verb,    &flag_verb,     &unflag_verb,     NULL,
};
