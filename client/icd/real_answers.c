#include "real_answers.h"

#include "proto/messages/lacking.h"

struct real {
  const void *value;
  size_t bytes;
};

static bool has_word(const char *list, const char *word) {
  size_t length = strlen(word);
  for (const char *at = list; length && (at = strstr(at, word)); at += length)
    if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
      return true;
  return false;
}

/* The list comes from the daemon, so it may be unaligned, and a name may lack its terminator. */
static cl_name_version entry_at(struct real list, size_t index) {
  cl_name_version entry;
  memcpy(&entry, (const char *)list.value + index * sizeof entry, sizeof entry);
  entry.name[sizeof entry.name - 1] = '\0';
  return entry;
}

static bool has_extension_or_feature(cl_device_id device, const char *name) {
  struct real features = {0};
  heddle_device_property(connection, device->info.id, CL_DEVICE_OPENCL_C_FEATURES, &features.value,
                         &features.bytes);
  for (size_t i = 0; i < features.bytes / sizeof(cl_name_version); i++)
    if (strcmp(entry_at(features, i).name, name) == 0)
      return true;
  return has_word(device->info.extensions, name);
}

/* `name` is in a list of the real driver's. `device` is NULL for a platform. */
static bool is_offered(cl_device_id device, const char *name) {
  for (size_t i = 0; device && device->member_count > 1 && i < device->member_count; i++)
    if (!has_extension_or_feature(&device->members[i], name))
      return false;
  return !lacking_name(name);
}

bool device_has(cl_device_id device, const char *name) {
  return has_extension_or_feature(device, name) && is_offered(device, name);
}

/* Each name keeps the spaces that follow it, since programs search for "name ". */
static cl_int give_offered_words(cl_device_id device, struct real list, struct answer answer) {
  char *text = strndup(list.bytes ? list.value : "", list.bytes);
  REQUIRE(text, CL_OUT_OF_HOST_MEMORY);
  for (char *word = text + strspn(text, " "); *word;) {
    char *end = strchrnul(word, ' ');
    char *next = end + strspn(end, " ");
    char after = *end;
    *end = '\0';
    bool offered = is_offered(device, word);
    *end = after;
    if (offered)
      word = next;
    else
      memmove(word, next, strlen(next) + 1);
  }
  cl_int error = give_text(answer, text);
  free(text);
  return error;
}

static cl_int give_offered_entries(cl_device_id device, struct real list, struct answer answer) {
  size_t count = list.bytes / sizeof(cl_name_version);
  size_t kept = 0;
  cl_name_version *entries = calloc(count + 1, sizeof *entries);
  REQUIRE(entries, CL_OUT_OF_HOST_MEMORY);
  for (size_t i = 0; i < count; i++) {
    entries[kept] = entry_at(list, i);
    kept += is_offered(device, entries[kept].name);
  }
  cl_int error = give(answer, entries, kept * sizeof *entries);
  free(entries);
  return error;
}

static cl_int give_real(cl_device_id device, cl_uint name, struct real real, struct answer answer) {
  static const cl_ulong zero;
  switch (name) {
  case CL_PLATFORM_EXTENSIONS:
  case CL_DEVICE_EXTENSIONS:
    return give_offered_words(device, real, answer);
  case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
  case CL_DEVICE_EXTENSIONS_WITH_VERSION:
  case CL_DEVICE_OPENCL_C_FEATURES:
    return give_offered_entries(device, real, answer);
  default:
    break;
  }
  const struct lacking_query *lacking = lacking_query(name);
  REQUIRE(lacking->absence != ABSENCE_UNKNOWN, CL_INVALID_VALUE);
  return lacking->absence == ABSENCE_NONE ? give(answer, real.value, real.bytes)
                                          : give(answer, &zero, lacking->bytes);
}

cl_int give_real_platform_answer(cl_platform_id platform, cl_platform_info name,
                                 struct answer answer) {
  struct real real;
  REQUIRE(!heddle_platform_property(connection, platform->id, name, &real.value, &real.bytes),
          CL_INVALID_VALUE);
  return give_real(NULL, name, real, answer);
}

cl_int give_real_device_answer(cl_device_id device, cl_device_info name, struct answer answer) {
  struct real real;
  REQUIRE(!heddle_device_property(connection, device->info.id, name, &real.value, &real.bytes),
          CL_INVALID_VALUE);
  return give_real(device, name, real, answer);
}
