executable('saxpy', 'saxpy.c', c_args: strict, dependencies: heddle_dep)
executable('inspect', 'inspect.c', c_args: strict, dependencies: heddle_dep)
