test('sandbox', executable('test_sandbox', 'test_sandbox.c', 'confined.c',
                           dependencies: [sandbox, cmocka, threads]), suite: 'unit')
test('sandboxed_tools', executable('test_sandboxed_tools', 'test_sandboxed_tools.c', 'confined.c',
                                   c_args: '-DCLANG_PROGRAM="@0@"'.format(clang.full_path()),
                                   dependencies: [sandbox, cmocka, opencl]),
     suite: 'unit', timeout: 120)
