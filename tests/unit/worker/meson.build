device = '../../../daemon/worker/device'
unit_tests = {
  'delta': files(device / 'delta.c'),
  'usage_log': files(device / 'usage_log.c'),
}

foreach name : ['instruments', 'run_state']
  test('worker_' + name,
       executable('test_worker_' + name, 'test_' + name + '.c', device / 'last_error.c',
                  dependencies: [engine, unit_support]),
       suite: 'unit')
endforeach
