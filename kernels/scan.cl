/* Inclusive prefix sums, modulo 2^32: y[i] = x[0] + ... + x[i], for i below n.
 * Each group scans its own share of x, so with --groups 1 one launch of `scan` does it all. To use
 * G groups, of any size, launch three times:
 *
 *   scan      --groups G  leaves the sum of each share in `totals`
 *   scan      --groups 1  with n=G and those totals as x, and gives `running` as its y
 *   scan_add  --groups G  completes the first launch's y
 *
 * `scan` needs 'scratch=local:2*$local'. */

typedef struct {
  size_t first, end;
} range;

range share_of_group(uint n) {
  size_t length = (n + get_num_groups(0) - 1) / get_num_groups(0);
  size_t first = get_group_id(0) * length;
  return (range){first, min(first + length, (size_t)n)};
}

/* Hillis and Steele's scan of one value from each item. Returns the half of `scratch` that holds
 * the result. The halves take turns, so that a round needs only one barrier. */
local uint *scan_group(uint value, local uint *scratch) {
  uint item = get_local_id(0);
  uint size = get_local_size(0);
  local uint *from = scratch;
  local uint *to = scratch + size;
  from[item] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint distance = 1; distance < size; distance *= 2) {
    if (item >= distance)
      value += from[item - distance];
    to[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    local uint *written = to;
    to = from;
    from = written;
  }
  return from;
}

kernel void scan(uint n, global const uint *x, global uint *y, global uint *totals,
                 local uint *scratch) {
  uint item = get_local_id(0);
  uint size = get_local_size(0);
  range share = share_of_group(n);
  uint carry = 0;
  for (size_t first = share.first; first < share.end; first += size) {
    size_t i = first + item;
    local uint *sums = scan_group(i < share.end ? x[i] : 0, scratch);
    if (i < share.end)
      y[i] = carry + sums[item];
    carry += sums[size - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (item == 0)
    totals[get_group_id(0)] = carry;
}

kernel void scan_add(uint n, global const uint *running, global uint *y) {
  size_t group = get_group_id(0);
  if (group == 0)
    return;
  range share = share_of_group(n);
  for (size_t i = share.first + get_local_id(0); i < share.end; i += get_local_size(0))
    y[i] += running[group - 1];
}
