/* Values as trees, their children a page at a time, and the bounds on both. */
#include "asking.h"

#include "proto/base/text.h"
#include "proto/messages/value_tree.h"

static struct arena arena;

static int set_up(void **state) {
  (void)state;
  use_machine(line_grid(8, 4), (struct range){0, 1});
  machine->frames[0] = (struct frame){.v = {1, 2.5F, -3, 4},
                                      .s = {'x', {1.0F}, 0.1},
                                      .p = POINTER_TO(OUT_OBJECT) + 997 * sizeof(float),
                                      .a = {[68] = 5, 6}};
  return 0;
}

static int tear_down(void **state) {
  arena_free(&arena);
  return drop_machine(state);
}

static const Hd__Values *ask_trees(char *expressions) {
  Hd__Evaluate evaluate = {0};
  evaluate.expression = expressions;
  return ask((Hd__Inspect){
                 .body_case = HD__INSPECT__BODY_EVALUATE, .evaluate = &evaluate, .trees = true})
      ->values;
}

static const Hd__Inspected *ask_children(char *expression, uint64_t first, uint64_t count) {
  Hd__Children children = {.page = &(Hd__Page){.first = first, .count = count}};
  children.expression = expression;
  return ask((Hd__Inspect){.body_case = HD__INSPECT__BODY_CHILDREN, .children = &children});
}

static const char *formatted(const Hd__Value *value) {
  struct bytes text = {0};
  assert_int_equal(value_tree_format(value->tree, value->n_tree, &text), TREE_OK);
  return text_finish(&text, &arena);
}

TEST(a_tree_lists_each_node_before_its_parts) {
  const Hd__Value *value = ask_trees("s")->items[0];
  struct bytes nodes = {0};
  for (size_t i = 0; i < value->n_tree; i++)
    text_format(&nodes, "%s/%s/%u ", value->tree[i]->name, value->tree[i]->text,
                value->tree[i]->parts);
  assert_string_equal(text_finish(&nodes, &arena),
                      "//3 tag/120/0 //2 weight/1/0 bits/1065353216/0 wide/0.1/0 ");
  assert_int_equal(value->tree[1]->kind, HD__CELL_KIND__CELL_INTEGER);
  assert_int_equal(value->kind, HD__CELL_KIND__CELL_COMPOUND);
  assert_string_equal(value->text, "");
  assert_string_equal(formatted(value), "{tag: 120, {weight: 1, bits: 1065353216}, wide: 0.1}");
}

TEST(a_client_that_asks_for_no_trees_gets_the_same_text) {
  char *expressions = "s, v, a, primes, p, i, out[-1], $state";
  const Hd__Values *trees = ask_trees(expressions), *texts = ask_evaluate(expressions, 0)->values;
  for (size_t i = 0; i < texts->n_items; i++) {
    assert_int_equal(texts->items[i]->n_tree, 0);
    assert_int_equal(texts->items[i]->kind, trees->items[i]->kind);
    assert_string_equal(texts->items[i]->text, formatted(trees->items[i]));
  }
}

TEST(children_are_members_lanes_or_elements) {
  assert_answer(ask_children("s", 0, 0), "tag=120; weight=1; bits=1065353216; wide=0.1");
  assert_answer(ask_children("s", 2, 1), "bits=1065353216");
  assert_answer(ask_children("v", 1, 9), "y=2.5; z=-3; w=4");
  assert_answer(ask_children("(int8)(1, 2, 3, 4, 5, 6, 7, 8)", 7, 0), "s7=8");
  assert_answer(ask_children("a", 67, 0), "[67]=0; [68]=5; [69]=6");
  assert_answer(ask_children("p", 0, 0), "[0]=498.5; [1]=499; [2]=499.5");
  assert_answer(ask_children("a", UINT64_MAX, UINT64_MAX), "");
  assert_int_equal(ask_children("a", 70, 0)->values->total, 70);
  char *const childless[] = {"i", "(int *)0", "(void *)p", "p + 4", "*(float4 *)p", "$state"};
  for (size_t i = 0; i < COUNT(childless); i++) {
    assert_answer(ask_children(childless[i], 0, 0), "");
    assert_int_equal(ask_trees(childless[i])->items[0]->children, 0);
  }
  assert_refusal(ask_children("s, v", 0, 0), "expected an operator");
}

static void check_descendants(char *expression, uint64_t count, bool indexed) {
  const Hd__Values *children = ask_children(expression, 0, 0)->values;
  assert_int_equal(children->n_items, count);
  for (size_t i = 0; i < count; i++) {
    const Hd__Value *child = children->items[i];
    const Hd__Value *again = ask_evaluate(child->expression, 0)->values->items[0];
    assert_int_equal(*child->name == '[', indexed);
    assert_string_equal(again->text, child->text);
    assert_string_equal(again->type, child->type);
    check_descendants(child->expression, child->children, child->indexed);
  }
}

TEST(each_child_has_an_expression_that_gives_it) {
  const Hd__Values *roots =
      ask_trees("s, &s, *&s, &a, -v, v.zw, i ? p : p + 1, (uchar *)p, (float4 *)&v, max(v)");
  for (size_t i = 0; i < roots->n_items; i++) {
    assert_true(roots->items[i]->children);
    check_descendants(roots->items[i]->name, roots->items[i]->children, roots->items[i]->indexed);
  }
}

enum { MANY = 1 << 20 };
static float *many_floats;
static uint64_t bytes_read;

static uint64_t size_of_many(struct debuggee *debuggee, uint64_t object) {
  (void)debuggee;
  return object == OUT_OBJECT ? MANY * sizeof(float) : 0;
}

static const uint8_t *read_many(struct debuggee *debuggee, uint32_t slot, uint32_t object,
                                struct range wanted) {
  (void)debuggee;
  (void)slot;
  assert_int_equal(object, OUT_OBJECT);
  bytes_read += range_size(wanted);
  return (const uint8_t *)many_floats;
}

TEST(a_page_of_a_million_elements_reads_only_that_page) {
  many_floats = arena_array(&arena, MANY, sizeof(float));
  many_floats[900001] = 7;
  machine->debuggee.object_size = size_of_many;
  machine->debuggee.object = read_many;
  const Hd__Inspected *page = ask_children("out", 900000, 3);
  assert_answer(page, "[900000]=0; [900001]=7; [900002]=0");
  assert_int_equal(page->values->total, MANY);
  assert_int_equal(bytes_read, 3 * sizeof(float));
  assert_int_equal(ask_children("out", 0, 0)->values->n_items, 4096);
}

/* Copies the map, with room for more types, and gives its variable `a` for the caller to change. */
static Hd__Variable *redeclare_a(size_t new_types, Hd__Resumable **copy) {
  Hd__Resumable *map = *copy = arena_copy(&arena, machine->facts.map, sizeof *map);
  Hd__Type **types = arena_array(&arena, map->n_types + new_types, sizeof(Hd__Type *));
  map->types = memcpy(types, map->types, map->n_types * sizeof(Hd__Type *));
  map->variables = arena_copy(&arena, map->variables, map->n_variables * sizeof(Hd__Variable *));
  Hd__Variable **a = map->variables;
  while (!equal((*a)->name, "a"))
    a++;
  return *a = arena_copy(&arena, *a, sizeof **a);
}

static uint32_t add_type(Hd__Resumable *map, Hd__Type type) {
  map->types[map->n_types] = arena_copy(&arena, &type, sizeof type);
  return (uint32_t)map->n_types++;
}

static void use_map(const Hd__Resumable *map) {
  machine->facts.map = map;
  queries_free(machine->queries);
  machine->queries = queries_create(&machine->debuggee);
}

/* Makes `a` a short within so many levels of arrays, whose elements all lie in one place. */
static void nest_arrays(size_t levels, uint64_t length) {
  Hd__Resumable *map;
  Hd__Variable *a = redeclare_a(levels, &map);
  Hd__Type array = *map->types[a->type];
  array.count = length;
  array.size = 0;
  for (size_t i = 0; i < levels; i++)
    array.element = a->type = add_type(map, array);
  use_map(map);
}

TEST(the_children_of_a_tensor_start_at_its_offset) {
  Hd__Resumable *map;
  Hd__Variable *shape = redeclare_a(1, &map);
  Hd__Type type = {.kind = HD__TYPE__KIND__STRUCT, .name = "heddle_tensor_shape"};
  *shape = (Hd__Variable){.name = "out_shape",
                          .type = add_type(map, type),
                          .object = shape->object,
                          .is_parameter = true};
  use_map(map);
  const uint64_t members[] = {1, 2, 3, 4, 10};
  memcpy(machine->frames[0].a, members, sizeof members);
  assert_string_equal(formatted(ask_trees("out")->items[0]),
                      "1x2x3x4 at 10 [5, 5.5, 6, 6.5, 7, 7.5, 8, 8.5, ...]");
  const Hd__Inspected *page = ask_children("out", 22, 0);
  assert_answer(page, "[22]=16; [23]=16.5");
  assert_string_equal(page->values->items[1]->expression, "tensor_flat(out, 23)");
}

TEST(a_deep_type_is_cut_off_where_the_formatter_still_takes_it) {
  nest_arrays(5000, 1);
  const Hd__Value *value = ask_trees("a")->items[0];
  assert_int_equal(value->n_tree, 1024);
  const char *text = formatted(value);
  assert_int_equal(strspn(text, "["), 1024);
  assert_true(starts_with(text + 1024, "...]]"));
}

TEST(a_full_answer_goes_on_in_text_or_in_the_next_page) {
  nest_arrays(4, 100);
  char list[2 * 200] = "";
  for (size_t i = 0; i + 1 < sizeof list; i++)
    list[i] = "a,"[i % 2];
  const Hd__Values *values = ask_trees(list);
  assert_int_equal(values->n_items, 200);
  assert_int_equal(values->items[63]->n_tree, 1024);
  assert_int_equal(values->items[64]->n_tree, 0);
  assert_string_equal(values->items[199]->text, formatted(values->items[0]));

  Hd__Children children = {.expression = "a"};
  values = ask((Hd__Inspect){
                   .body_case = HD__INSPECT__BODY_CHILDREN, .children = &children, .trees = true})
               ->values;
  assert_int_equal(values->n_items, 64);
  assert_int_equal(values->total, 100);
}

/* ---- Trees that no honest worker sends ---- */

static Hd__ValueNode *node_of(unsigned shape, uint32_t parts) {
  Hd__ValueNode node = HD__VALUE_NODE__INIT;
  node.shape = (Hd__ValueNode__Shape)shape;
  node.parts = parts;
  return arena_copy(&arena, &node, sizeof node);
}

/* No node here has a name or a text, so each may add only its brackets, ", " and ", ...". */
static enum tree_result try_format(Hd__ValueNode *const *nodes, size_t count) {
  struct bytes text = {0};
  enum tree_result result = value_tree_format(nodes, count, &text);
  assert_true(bytes_length(&text) <= count * strlen("[, , ...]"));
  bytes_free(&text);
  return result;
}

TEST(a_tree_that_is_too_deep_is_refused) {
  Hd__ValueNode **nodes = arena_array(&arena, MANY, sizeof(Hd__ValueNode *));
  Hd__ValueNode *array = node_of(HD__VALUE_NODE__SHAPE__ARRAY, 1);
  for (size_t i = 0; i < MANY; i++)
    nodes[i] = array;
  nodes[MANY - 1] = node_of(HD__VALUE_NODE__SHAPE__LEAF, 0);
  assert_int_equal(try_format(nodes + MANY - MAX_TREE_DEPTH, MAX_TREE_DEPTH), TREE_OK);
  assert_int_equal(try_format(nodes + MANY - MAX_TREE_DEPTH - 1, MAX_TREE_DEPTH + 1),
                   TREE_MALFORMED);
  assert_int_equal(try_format(nodes, MANY), TREE_MALFORMED);
}

/* In the model, a list is one tree if the count of nodes still owed first reaches 0 at its end. */
TEST(any_list_of_nodes_is_formatted_or_refused) {
  static const unsigned shapes[] = {0, 0, 0, 0, 1, 2, 2, 3, 3, 4, UINT32_MAX};
  static const uint32_t parts[] = {0, 0, 0, 0, 1, 1, 2, 3, UINT32_MAX};
  size_t accepted = 0;
  for (int round = 0; round < 20000; round++) {
    Hd__ValueNode *nodes[6];
    size_t count = random_below(COUNT(nodes));
    uint64_t owed = 1;
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
      unsigned shape = shapes[random_below(COUNT(shapes))];
      nodes[i] = node_of(shape, parts[random_below(COUNT(parts))]);
      nodes[i]->truncated = (int)random_below(2);
      valid &= owed && shape <= 3 && (shape || !nodes[i]->parts);
      owed = owed - 1 + nodes[i]->parts;
    }
    accepted += valid && !owed;
    assert_int_equal(try_format(nodes, count), valid && !owed ? TREE_OK : TREE_MALFORMED);
  }
  assert_in_range(accepted, 1000, 19000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(a_tree_lists_each_node_before_its_parts, set_up),
      cmocka_unit_test_setup(a_client_that_asks_for_no_trees_gets_the_same_text, set_up),
      cmocka_unit_test_setup(children_are_members_lanes_or_elements, set_up),
      cmocka_unit_test_setup(each_child_has_an_expression_that_gives_it, set_up),
      cmocka_unit_test_setup(a_page_of_a_million_elements_reads_only_that_page, set_up),
      cmocka_unit_test_setup(the_children_of_a_tensor_start_at_its_offset, set_up),
      cmocka_unit_test_setup(a_deep_type_is_cut_off_where_the_formatter_still_takes_it, set_up),
      cmocka_unit_test_setup(a_full_answer_goes_on_in_text_or_in_the_next_page, set_up),
      cmocka_unit_test(a_tree_that_is_too_deep_is_refused),
      cmocka_unit_test(any_list_of_nodes_is_formatted_or_refused),
  };
  return cmocka_run_group_tests(tests, NULL, tear_down);
}
