executable('saxpy', 'saxpy.c', c_args: strict, dependencies: heddle_dep)
