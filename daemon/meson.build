subdir('base')
subdir('sandbox')
subdir('compiler')
