short_lists = '-Wno-missing-field-initializers'
fake_machine = static_library(
  'fake_machine', 'asking.c', 'fake_machine.c',
  c_args: short_lists, dependencies: [inspect_queries, cmocka])

foreach name : ['expressions', 'orders', 'tables', 'values']
  test('inspect_' + name,
       executable('test_inspect_' + name, 'test_' + name + '.c', link_whole: fake_machine,
                  c_args: short_lists, dependencies: [inspect_queries, unit_support]),
       suite: 'unit')
endforeach
