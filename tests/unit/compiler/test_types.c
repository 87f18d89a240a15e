/* These also pin the operand positions in metadata.c: each one is needed to get here. */
#include "tests/unit/compiler/support.h"

#include "layouts.cl.h"

static const Hd__Reflection *layouts(void) {
  static const Hd__Reflection *reflection;
  if (!reflection)
    reflection = reflect_text(layouts_cl);
  return reflection;
}

static const Hd__Type *type_at(uint32_t index) {
  assert_true(index < layouts()->n_types);
  return layouts()->types[index];
}

static const Hd__Type *argument_type(const char *kernel, size_t index) {
  return type_at(kernel_named(layouts(), kernel)->arguments[index]->type);
}

static const Hd__Type *member_type(const Hd__Type *record, size_t index, const char *name) {
  assert_true(index < record->n_members);
  assert_string_equal(record->members[index]->name, name);
  return type_at(record->members[index]->type);
}

#define assert_type(type, expected_name, expected_kind, expected_scalar, bytes, elements)          \
  do {                                                                                             \
    assert_string_equal((type)->name, expected_name);                                              \
    assert_int_equal((type)->kind, HD__TYPE__KIND__##expected_kind);                               \
    assert_int_equal((type)->scalar, HD__SCALAR__##expected_scalar);                               \
    assert_int_equal((type)->size, bytes);                                                         \
    assert_int_equal((type)->count, elements);                                                     \
  } while (0)

static void offsets_match_the_driver(void **state) {
  (void)state;
  const uint64_t *measured = run_on_pocl(layouts_cl, "measure");
  assert_non_null(measured);
  const Hd__Type *mixed = argument_type("records", 0);
  assert_int_equal(mixed->n_members, 9);
  for (size_t i = 0; i < mixed->n_members; i++)
    assert_int_equal(mixed->members[i]->offset, measured[i]);
  assert_type(mixed, "mixed", STRUCT, NONE, measured[9], 0);
}

static void members_have_their_types(void **state) {
  (void)state;
  const Hd__Type *mixed = argument_type("records", 0);
  assert_type(member_type(mixed, 0, "first"), "char", SCALAR, CHAR, 1, 1);
  assert_type(member_type(mixed, 1, "position"), "float3", VECTOR, FLOAT, 16, 3);
  assert_type(member_type(mixed, 4, ""), "union (anonymous)", UNION, NONE, 8, 0);
  assert_type(member_type(member_type(mixed, 5, "nested"), 1, "y"), "double", SCALAR, DOUBLE, 8, 1);
  assert_type(member_type(mixed, 7, "mode"), "enum mode", SCALAR, UINT, 4, 1);
  assert_type(member_type(mixed, 8, "flag"), "bool", SCALAR, BOOL, 1, 1);

  const Hd__Type *grid = member_type(mixed, 3, "grid");
  assert_type(grid, "short[2][3]", ARRAY, NONE, 12, 2);
  assert_type(type_at(grid->element), "short[3]", ARRAY, NONE, 6, 3);
  assert_type(type_at(type_at(grid->element)->element), "short", SCALAR, SHORT, 2, 1);

  const Hd__Type *tight = argument_type("records", 2);
  assert_ptr_equal(tight, member_type(mixed, 2, "tight"));
  assert_type(tight, "struct tight", STRUCT, NONE, 9, 0);
  assert_int_equal(tight->members[1]->offset, 1);
  assert_type(member_type(argument_type("records", 1), 1, "next"), "struct node *", OPAQUE, NONE, 8,
              0);
}

static void types_refer_only_backwards(void **state) {
  (void)state;
  for (uint32_t i = 0; i < layouts()->n_types; i++) {
    const Hd__Type *type = type_at(i);
    assert_true(type->kind != HD__TYPE__KIND__ARRAY || type->element < i);
    for (size_t m = 0; m < type->n_members; m++)
      assert_true(type->members[m]->type < i);
  }
}

static void arguments_have_names_kinds_and_qualifiers(void **state) {
  (void)state;
  static const struct {
    const char *name;
    Hd__Argument__Kind kind;
    bool is_const, is_volatile, is_restrict;
  } expected[] = {
      {"a", HD__ARGUMENT__KIND__GLOBAL, true, false, false},
      {"b", HD__ARGUMENT__KIND__GLOBAL, false, true, true},
      {"c", HD__ARGUMENT__KIND__CONSTANT, true, false, false},
      {"d", HD__ARGUMENT__KIND__LOCAL, false, false, false},
      {"e", HD__ARGUMENT__KIND__GLOBAL, false, false, false},
      {"f", HD__ARGUMENT__KIND__GLOBAL, false, false, false},
      {"g", HD__ARGUMENT__KIND__VALUE, false, false, false},
      {"h", HD__ARGUMENT__KIND__IMAGE, true, false, false},
      {"i", HD__ARGUMENT__KIND__SAMPLER, false, false, false},
  };
  const Hd__Kernel *kernel = kernel_named(layouts(), "kinds");
  assert_int_equal(kernel->n_arguments, COUNT(expected));
  for (size_t i = 0; i < COUNT(expected); i++) {
    assert_string_equal(kernel->arguments[i]->name, expected[i].name);
    assert_int_equal(kernel->arguments[i]->kind, expected[i].kind);
    assert_int_equal(kernel->arguments[i]->is_const, expected[i].is_const);
    assert_int_equal(kernel->arguments[i]->is_volatile, expected[i].is_volatile);
    assert_int_equal(kernel->arguments[i]->is_restrict, expected[i].is_restrict);
  }
  assert_type(argument_type("kinds", 0), "fixed_real", SCALAR, FLOAT, 4, 1);
  assert_type(argument_type("kinds", 1), "uint", SCALAR, UINT, 4, 1);
  assert_type(argument_type("kinds", 2), "char3", VECTOR, CHAR, 4, 3);
  assert_type(argument_type("kinds", 3), "half", SCALAR, HALF, 2, 1);
  assert_type(argument_type("kinds", 4), "void", OPAQUE, NONE, 0, 0);
  assert_type(argument_type("kinds", 5), "struct hidden", OPAQUE, NONE, 0, 0);
  assert_type(argument_type("kinds", 6), "unsigned long", SCALAR, ULONG, 8, 1);
  assert_type(argument_type("kinds", 7), "image2d_t", OPAQUE, NONE, 0, 0);
  assert_type(argument_type("kinds", 8), "sampler_t", OPAQUE, NONE, 0, 0);
}

static void kernels_come_in_source_order_with_their_group_sizes(void **state) {
  (void)state;
  static const char *const names[] = {"records", "kinds", "later", "measure"};
  assert_int_equal(layouts()->n_kernels, COUNT(names));
  for (size_t i = 0; i < COUNT(names); i++) {
    assert_string_equal(layouts()->kernels[i]->name, names[i]);
    assert_int_equal(layouts()->kernels[i]->n_required_group_size, i == 1 ? 3 : 0);
  }
  const uint64_t size[] = {8, 4, 1};
  assert_memory_equal(layouts()->kernels[1]->required_group_size, size, sizeof size);
}

static void address_bits_set_the_size_of_size_t(void **state) {
  (void)state;
  struct program program = {.files = {{"k.cl", "kernel void k(global size_t *a) {}"}},
                            .address_bits = 32};
  const Hd__Reflection *reflection = reflection_of(run_compiler(&program));
  assert_type(reflection->types[reflection->kernels[0]->arguments[0]->type], "size_t", SCALAR, UINT,
              4, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(offsets_match_the_driver),
      cmocka_unit_test(members_have_their_types),
      cmocka_unit_test(types_refer_only_backwards),
      cmocka_unit_test(arguments_have_names_kinds_and_qualifiers),
      cmocka_unit_test(kernels_come_in_source_order_with_their_group_sizes),
      cmocka_unit_test(address_bits_set_the_size_of_size_t),
  };
  return cmocka_run_group_tests(tests, support_setup, support_teardown);
}
