executable('saxpy', 'saxpy.c', c_args: strict, dependencies: heddle_dep)
executable('inspect', 'inspect.c', c_args: strict, dependencies: heddle_dep)
executable('edges', 'edges.c', c_args: strict,
           dependencies: [heddle_dep, dependency('libpng', include_type: 'system')])
