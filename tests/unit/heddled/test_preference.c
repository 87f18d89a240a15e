/* Which device `auto` prefers. The figures are those that the named devices report. */
#include "daemon/heddled/policy/preference.h"
#include "tests/unit/support.h"

#include <CL/cl_ext.h>

static Hd__Device device(Hd__Device__Type type, uint32_t units, uint32_t mhz, Hd__Property **flag) {
  Hd__Device made = HD__DEVICE__INIT;
  made.type = type;
  made.compute_units = units;
  made.clock_mhz = mhz;
  made.n_properties = flag != NULL;
  made.properties = flag;
  return made;
}

static void devices_are_ordered_by_class_and_then_by_cycles(void **state) {
  (void)state;
  cl_bool yes = CL_TRUE;
  cl_bool no = CL_FALSE;
  Hd__Property *unified = &(Hd__Property){.name = CL_DEVICE_HOST_UNIFIED_MEMORY,
                                          .value = {sizeof yes, (uint8_t *)&yes}};
  Hd__Property *separate =
      &(Hd__Property){.name = CL_DEVICE_HOST_UNIFIED_MEMORY, .value = {sizeof no, (uint8_t *)&no}};
  Hd__Property *integrated = &(Hd__Property){.name = CL_DEVICE_INTEGRATED_MEMORY_NV,
                                             .value = {sizeof yes, (uint8_t *)&yes}};
  const Hd__Device best_first[] = {
      device(HD__DEVICE__TYPE__GPU, 132, 1980, &separate), /* H100 */
      device(HD__DEVICE__TYPE__GPU, 20, 1500, NULL),       /* a laptop's RTX 3050 */
      device(HD__DEVICE__TYPE__GPU, 96, 1300, &unified),   /* Iris Xe */
      device(HD__DEVICE__TYPE__GPU, 8, 1300, &integrated),
      device(HD__DEVICE__TYPE__ACCELERATOR, 1, 0, NULL),
      device(HD__DEVICE__TYPE__CPU, 256, 3000, &unified),
      device(HD__DEVICE__TYPE__CPU, 8, 300, &unified),
      device(HD__DEVICE__TYPE__OTHER, 1000, 3000, NULL),
  };
  for (size_t a = 0; a < COUNT(best_first); a++)
    for (size_t b = 0; b < COUNT(best_first); b++)
      assert_int_equal(device_is_preferred(&best_first[a], &best_first[b]), a < b);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(devices_are_ordered_by_class_and_then_by_cycles),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
