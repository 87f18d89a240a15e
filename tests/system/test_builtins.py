"""clang's built-ins, C11's atomics, and read_write images, in instrumented builds."""

import numpy as np

import drivers
from differential import LANGUAGE, DifferentialTest, launches_in

THREADS = 16

ATOMICS = """
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
void multiply(volatile atomic_uint *product, uint factor) {
  uint old = atomic_load_explicit(product, memory_order_relaxed);
  while (!atomic_compare_exchange_weak(product, &old, old * factor))
    ;
}
kernel void k(global long *out) {
  local atomic_uint product, count;
  local atomic_flag lock;
  local atomic_float last;
  atomic_uint own;
  int id = get_global_id(0);
  atomic_init(&own, 5);
  if (id == 0) {
    atomic_init(&product, 1);
    atomic_store(&count, 0);
    atomic_store_explicit(&last, 1.5f, memory_order_release, memory_scope_work_group);
    atomic_flag_clear(&lock);
    out[2] = 1;
  }
  work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);
  atomic_uint *products[] = {&product, (global atomic_uint *)(out + 2), &own};
  multiply(products[id % 3], id + 2);
  atomic_fetch_min((global atomic_long *)out, (3L - id) << 33);
  atomic_fetch_max_explicit((global atomic_ulong *)out + 1, 3UL - id, memory_order_acq_rel);
  atomic_fetch_add((global atomic_long *)out + 3, atomic_load(&own) + ctz(8 * id + 8));
  while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire))
    ;
  atomic_store(&count, atomic_load(&count) + 1);
  atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_release, memory_scope_work_group);
  atomic_flag_clear_explicit(&lock, memory_order_relaxed);
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  if (id == 0) {
    out[4] = atomic_load(&product);
    out[5] = atomic_load(&count);
    out[6] = 2 * atomic_exchange(&last, 4.0f) + 10 * atomic_load(&last);
    out[7] = get_fence((void *)&count) == CLK_LOCAL_MEM_FENCE;
  }
}"""

CLANGS_ATOMICS = """
kernel void k(global int *out) {
  int id = get_global_id(0);
  __sync_fetch_and_add(out, id);
  __sync_fetch_and_nand(out + 1, -1);
  __sync_synchronize();
  while (__sync_lock_test_and_set(out + 2, 1))
    ;
  __atomic_store_n(out + 3, __atomic_load_n(out + 3, __ATOMIC_RELAXED) + 2, __ATOMIC_RELAXED);
  __sync_lock_release(out + 2);
  __atomic_fetch_add(out + 4, __sync_bool_compare_and_swap(out + 5, 0, 9), __ATOMIC_SEQ_CST);
  __atomic_fetch_min(out + 6, -id, __ATOMIC_RELAXED);
}"""

IMAGES = """
kernel void k(global int *out, read_write image2d_t both) {
  int2 at = (int2)(get_global_id(0), 0);
  write_imagei(both, at, read_imagei(both, at) + 3 * at.x);
  atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
  out[at.x] = 100 * get_image_width(both) + read_imagei(both, at).x;
}"""


class Builtins(DifferentialTest):
    def assert_gives(self, source, expected, *arguments):
        self.write("k.cl", source)
        warps = ["--vector-width=4"] if drivers.chosen() == "pocl" else []
        for way in (["run", "--resumable"], ["check", *warps]):
            with self.subTest(way=way):
                self.heddle(*way, "k.cl", "k", "--device", self.device, "--cl-option=-cl-std=CL2.0",
                            "--global", THREADS, "--local", THREADS, f"out=zeros:{len(expected)}",
                            *arguments, "--out=out=out.npy")
                self.assertEqual(np.load(self.directory / "out.npy").tolist(), expected)

    def test_intrinsics_give_their_native_results(self):
        launch, = launches_in(LANGUAGE / "intrinsics.cl", "intrinsics")
        pending = self.start(launch, "native"), self.start(launch, "plain", "--resumable")
        native, plain = (finish() for finish in pending)
        self.assert_same(launch, native, plain)
        self.assertEqual(launch.unwritten_lines(native.outputs["out"]), [])

    def test_c11_atomics_in_every_space(self):
        factors = np.arange(THREADS) + 2
        own = sum(5 * (i + 2 if i % 3 == 2 else 1) + ((i + 1) & -(i + 1)).bit_length() + 2
                  for i in range(THREADS))
        self.assert_gives(ATOMICS, [(4 - THREADS) << 33, -1, factors[1::3].prod(), own,
                                    factors[::3].prod(), THREADS, 43, 1])

    def test_an_atomic_load_races_only_with_a_plain_write(self):
        self.write("k.cl", """kernel void k(global int *read, global int *written,
                                            global int *out) {
              int id = get_global_id(0);
              out[id] = id ? read[0] : atomic_load((global atomic_int *)read);
              if (id)
                out[id] = atomic_load((global atomic_int *)written);
              else
                *written = 1;
            }""")
        report = self.heddle("check", "k.cl", "k", "--device", self.device, "--global", 2,
                             "--cl-option=-cl-std=CL2.0", "read=zeros:1", "written=zeros:1",
                             "out=zeros:2", status=1)
        self.assertIn("raced on written", report.stdout)
        self.assertNotIn("raced on read", report.stdout)

    def test_clangs_own_atomics(self):
        self.assert_gives(CLANGS_ATOMICS,
                          [sum(range(THREADS)), 0, 0, 2 * THREADS, 1, 9, 1 - THREADS])

    def test_an_image_that_is_read_and_written(self):
        self.assert_gives(IMAGES, [100 * THREADS + 3 * thread for thread in range(THREADS)],
                          f"both=image:{THREADS}x1:r32i")
