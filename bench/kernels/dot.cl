// Each workgroup leaves its part in out, and the host adds those up. A work
// item takes a stretch of its own, which a CPU runs far faster than a stride.
kernel void dot_product(long n, global double *restrict out,
                        global const double *restrict a,
                        global const double *restrict b) {
  local double parts[1024];
  size_t lane = get_local_id(0), items = get_global_size(0);
  size_t each = (n + items - 1) / items, begin = get_global_id(0) * each;
  size_t end = min(begin + each, (size_t)n);
  double sum = 0.0;
  for (size_t i = begin; i < end; i++)
    sum += a[i] * b[i];
  parts[lane] = sum;
  for (size_t reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach)
      parts[lane] += parts[lane + reach];
  }
  if (lane == 0)
    out[get_group_id(0)] = parts[0];
}
