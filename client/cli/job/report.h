/* Describes a job: as a JSON document for programs, and as a summary on stderr for people. */
#pragma once

#include <heddle.h>
#include <jansson.h>

/* Refuses text that is not a job's number. */
bool job_id_parse(const char *text, uint64_t *job);

const char *job_state_name(heddle_job_state state);
const char *job_priority_name(heddle_priority priority);

json_t *job_document(const heddle_job_info *job);

/* Where there is a choice, tells stderr of the devices that ran it. */
void job_summarise(heddle_connection *connection, const heddle_job_info *job, bool split_was_asked);
