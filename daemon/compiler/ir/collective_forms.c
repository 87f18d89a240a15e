#include "daemon/compiler/ir/collective_forms.h"

#include "proto/base/alloc.h"
#include "proto/base/array.h"

/* In the name of a fold, the '*' stands for its operation. */
static const struct form {
  const char *names; /* without the part that says who */
  enum collective_kind kind;
  unsigned arguments;
  unsigned offers;
  const char *text;
  const char *operation;
} forms[] = {
    {"get_sub_group_size", COLLECTIVE_ALONE, .text = "SUB_GROUP_SIZE"},
    {"get_max_sub_group_size", COLLECTIVE_ALONE, .text = "MAX_SUB_GROUP_SIZE"},
    {"get_num_sub_groups", COLLECTIVE_ALONE, .text = "SUB_GROUP_COUNT"},
    {"get_enqueued_num_sub_groups", COLLECTIVE_ALONE, .text = "ENQUEUED_SUB_GROUP_COUNT"},
    {"get_sub_group_id", COLLECTIVE_ALONE, .text = "SUB_GROUP_ID"},
    {"get_sub_group_local_id", COLLECTIVE_ALONE, .text = "SUB_GROUP_LANE"},
    {"get_sub_group_eq_mask", COLLECTIVE_ALONE, .text = "EQ_MASK"},
    {"get_sub_group_ge_mask", COLLECTIVE_ALONE, .text = "GE_MASK"},
    {"get_sub_group_gt_mask", COLLECTIVE_ALONE, .text = "GT_MASK"},
    {"get_sub_group_le_mask", COLLECTIVE_ALONE, .text = "LE_MASK"},
    {"get_sub_group_lt_mask", COLLECTIVE_ALONE, .text = "LT_MASK"},
    {"inverse_ballot", COLLECTIVE_ALONE, 1, .text = "BALLOT_OWN_BIT"},
    {"ballot_bit_extract", COLLECTIVE_ALONE, 2, .text = "BALLOT_BIT"},
    {"ballot_bit_count", COLLECTIVE_ALONE, 1, .text = "BALLOT_COUNT"},
    {"ballot_inclusive_scan", COLLECTIVE_ALONE, 1, .text = "BALLOT_INCLUSIVE_COUNT"},
    {"ballot_exclusive_scan", COLLECTIVE_ALONE, 1, .text = "BALLOT_EXCLUSIVE_COUNT"},
    {"ballot_find_lsb", COLLECTIVE_ALONE, 1, .text = "BALLOT_LOWEST"},
    {"ballot_find_msb", COLLECTIVE_ALONE, 1, .text = "BALLOT_HIGHEST"},

    {"all", COLLECTIVE_FOLD, 1, 1, "REDUCE", "logical_and"},
    {"any", COLLECTIVE_FOLD, 1, 1, "REDUCE", "logical_or"},
    {"reduce_*", COLLECTIVE_FOLD, 1, 1, .text = "REDUCE"},
    {"clustered_reduce_*", COLLECTIVE_FOLD, 2, 1, .text = "REDUCE"},
    {"scan_inclusive_*", COLLECTIVE_FOLD, 1, 1, .text = "INCLUSIVE_SCAN"},
    {"scan_exclusive_*", COLLECTIVE_FOLD, 1, 1, .text = "EXCLUSIVE_SCAN"},

    {"broadcast_first", COLLECTIVE_FETCH, 1, 1, .text = "FROM_FIRST"},
    {"broadcast shuffle", COLLECTIVE_FETCH, 2, 1, .text = "FROM_X"},
    {"broadcast", COLLECTIVE_FETCH, 3, 1, .text = "FROM_XY"},
    {"broadcast", COLLECTIVE_FETCH, 4, 1, .text = "FROM_XYZ"},
    {"shuffle_xor", COLLECTIVE_FETCH, 2, 1, .text = "FROM_XOR"},
    {"shuffle_up", COLLECTIVE_FETCH, 2, 1, .text = "FROM_BELOW"},
    {"shuffle_up", COLLECTIVE_FETCH, 3, 2, .text = "FROM_BELOW"},
    {"shuffle_down", COLLECTIVE_FETCH, 2, 1, .text = "FROM_ABOVE"},
    {"shuffle_down", COLLECTIVE_FETCH, 3, 2, .text = "FROM_ABOVE"},
    {"rotate", COLLECTIVE_FETCH, 2, 1, .text = "FROM_ROTATED"},
    {"clustered_rotate", COLLECTIVE_FETCH, 3, 1, .text = "FROM_ROTATED_CLUSTER"},

    {"all_equal", COLLECTIVE_ALL_EQUAL, 1, .offers = 1},
    {"ballot", COLLECTIVE_VOTE, 1, 1, .text = "serve_ballot"},
    {"elect", COLLECTIVE_VOTE, .text = "serve_election"},
    {"barrier", COLLECTIVE_BARRIER, .arguments = 1},
    {"barrier", COLLECTIVE_BARRIER, .arguments = 2},
    {"block_read*", COLLECTIVE_BLOCK_READ, .arguments = 1},
    {"block_write*", COLLECTIVE_BLOCK_WRITE, .arguments = 2},
};

static const char *without(const char *name, const char *prefix) {
  return starts_with(name, prefix) ? name + strlen(prefix) : name;
}

/* NULL if the text is none. */
static const char *operation_named(const char *text) {
  static const char *const operations[] = {
      "add", "mul", "min", "max", "and", "or", "logical_and", "logical_or", "logical_xor", "xor"};
  for (size_t i = 0; i < COUNT(operations); i++)
    if (equal(text, operations[i]))
      return operations[i];
  return NULL;
}

/* A program may declare a function of its own with such a name, and block reads also take images.
 */
static bool has_known_types(const struct collective *collective) {
  enum collective_kind kind = collective->kind;
  bool moves_block = kind == COLLECTIVE_BLOCK_READ || kind == COLLECTIVE_BLOCK_WRITE;
  bool takes_vectors = moves_block || kind == COLLECTIVE_ALONE || kind == COLLECTIVE_FETCH;
  for (unsigned i = 0; i < (kind == COLLECTIVE_BARRIER ? 1 : collective->prototype.count); i++) {
    const struct parameter *parameter = &collective->prototype.parameters[i];
    if (!parameter->scalar || parameter->is_pointer != (moves_block && !i) ||
        (parameter->lanes > 1 && !takes_vectors))
      return false;
  }
  return true;
}

bool collective_named(const char *symbol, struct collective *collective) {
  AUTO_FREE char *whole = demangle_name(symbol);
  const char *name = without(without(whole, "work_group_"), "intel_");
  name = without(without(name, "sub_group_"), "non_uniform_");
  collective->of_work_group = starts_with(whole, "work_group_");
  if (!demangle_parameters(symbol, &collective->prototype))
    return false;
  for (const struct form *form = forms; form < forms + COUNT(forms); form++) {
    if (!matches(name, form->names) || form->arguments != collective->prototype.count)
      continue;
    collective->kind = form->kind;
    collective->text = form->text;
    collective->offers = form->offers;
    collective->operation = form->operation;
    if (form->kind == COLLECTIVE_FOLD && !form->operation)
      collective->operation = operation_named(name + strcspn(form->names, "*"));
    return (form->kind != COLLECTIVE_FOLD || collective->operation) && has_known_types(collective);
  }
  return false;
}
