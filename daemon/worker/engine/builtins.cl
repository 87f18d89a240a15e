/* What lowered atomics, fences and inline PTX are written in terms of. The compiler's atomics.h and
 * assembly.h show the text that uses these macros. */

/* ---- Atomics and fences ---- */

#define GROUP_FENCE mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* OpenCL C 1.2 has no fence that reaches beyond a group. A CPU's driver may leave mem_fence out
 * altogether, but there any atomic is a full fence. */
#ifdef __NV_CL_C_VERSION
#define DEVICE_FENCE __asm__ volatile("membar.gl;" : : : "memory")
#else
#define DEVICE_FENCE (GROUP_FENCE, atomic_add((volatile global uint *)frame, 0), GROUP_FENCE)
#endif

/* An update that OpenCL C 1.2 lacks. `next` is an expression of `old`. The lanes of a warp succeed
 * one by one, so they wait for each other afterwards. */
#define ATOMIC_LOOP(type, compare_and_swap, pointer, old, next)                                    \
  do {                                                                                             \
    const uint contenders = WARP_MASK;                                                             \
    type seen = *(pointer);                                                                        \
    do {                                                                                           \
      old = seen;                                                                                  \
      seen = compare_and_swap(pointer, old, next);                                                 \
    } while (seen != old);                                                                         \
    WARP_SYNC(contenders);                                                                         \
  } while (0)

/* ---- Inline PTX ---- */

#define RUNNING_LANES (WARPS == HARDWARE_WARPS ? WARP_MASK : ~0U)

/* Of a LOCAL pointer. A global pointer is its own generic address. */
#if REAL_LOCAL_MEMORY
#define GENERIC_ADDRESS(pointer)                                                                   \
  ({                                                                                               \
    ulong converted;                                                                               \
    __asm__("cvta.shared.u64 %0, %1;" : "=l"(converted) : "l"((ulong)(pointer)));                  \
    converted;                                                                                     \
  })
#else
#define GENERIC_ADDRESS(pointer) ((ulong)(pointer))
#endif

/* The device's address for one of the lowering's pointers. A value that points into no object of
 * that space stays as it is, since it is NULL or already an address. */
#define REAL_GLOBAL_ADDRESS(value)                                                                 \
  ({                                                                                               \
    const uint pointee = object_among(value, 1, FIRST_LOCAL);                                      \
    pointee ? (ulong)(GLOBAL_BASE(pointee)) + POINTER_OFFSET(value) : (value);                     \
  })
#define REAL_LOCAL_ADDRESS(value, as_number)                                                       \
  ({                                                                                               \
    const uint pointee = object_among(value, FIRST_LOCAL, FIRST_PRIVATE);                          \
    pointee ? as_number(locals + OBJECT_OFFSET(pointee)) + POINTER_OFFSET(value) : (value);        \
  })
