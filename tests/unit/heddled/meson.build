from = '../../../daemon/heddled'
policy = files(from / 'policy/policy.c', from / 'policy/rates.c')
unit_tests = {
  'batches': policy + files('simulator.c'),
  'exposition': files(from / 'loop/counters.c', from / 'loop/log.c', from / 'service/exposition.c'),
  'offload': files(from / 'loop/log.c', from / 'loop/loop.c', from / 'loop/offload.c'),
  'placement': policy,
  'preference': files(from / 'policy/preference.c'),
  'rates': policy,
  'sharing': policy,
}
