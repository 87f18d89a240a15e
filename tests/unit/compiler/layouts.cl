typedef float real;
typedef const real fixed_real;
typedef global fixed_real *reals;
enum mode { OFF, ON };

struct __attribute__((packed)) tight {
  char tag;
  long value;
};

typedef struct {
  char first;
  float3 position;
  struct tight tight;
  short grid[2][3];
  union {
    uchar bytes[5];
    int word;
  };
  struct {
    char x;
    double y;
  } nested;
  char spaced __attribute__((aligned(64)));
  enum mode mode;
  bool flag;
} mixed;

struct node {
  int value;
  global struct node *next;
};
struct hidden;

kernel void later(int n);

kernel void records(global mixed *all, global struct node *nodes, struct tight by_value) {
  later(1);
}

__attribute__((reqd_work_group_size(8, 4, 1))) kernel void
kinds(reals a, volatile global uint *restrict b, constant char3 *c, local half *d, global void *e,
      global struct hidden *f, unsigned long g, read_only image2d_t h, sampler_t i) {
}

kernel void later(int n) {
}

/* The layout of `mixed`, as the driver has it. */
kernel void measure(global ulong *out) {
  mixed m;
#define OFFSET(member) *out++ = (char *)&m.member - (char *)&m;
  OFFSET(first)
  OFFSET(position)
  OFFSET(tight)
  OFFSET(grid)
  OFFSET(word)
  OFFSET(nested)
  OFFSET(spaced)
  OFFSET(mode)
  OFFSET(flag)
  *out = sizeof m;
}
