device = '../../../daemon/worker/device'
unit_tests = {
  'delta': files(device / 'delta.c'),
  'usage_log': files(device / 'usage_log.c'),
}
