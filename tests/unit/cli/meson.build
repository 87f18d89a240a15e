cli_fixtures = static_library('cli_fixtures', 'fixtures.c', dependencies: [cli_core_dep, cmocka])
foreach name : ['delimited', 'npy', 'output_file', 'scalar', 'text', 'value', 'words']
  test('cli_' + name,
       executable('test_cli_' + name, 'test_' + name + '.c', link_with: cli_fixtures,
                  dependencies: [cli_core_dep, cmocka]),
       suite: 'unit')
endforeach
test('cli_suppressions',
     executable('test_cli_suppressions', 'test_suppressions.c',
                files('../../../client/cli/check/kinds.c',
                      '../../../client/cli/check/suppressions.c'),
                link_with: cli_fixtures, dependencies: [cli_core_dep, heddle_dep, cmocka]),
     suite: 'unit')
