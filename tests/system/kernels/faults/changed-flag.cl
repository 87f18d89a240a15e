// Many threads raise one flag, which is a finding only on request.
// launch: --global 64 --local 16 --checks default,same-value in=iota:64 changed=zeros:1
// expect: race
// label: same-value
kernel void k(global const int *in, global int *changed) {
  if (in[get_global_id(0)] % 3 == 0)
#ifdef FIXED
    atomic_xchg(changed, 1);
#else
    *changed = 1; // FAULT
#endif
}
