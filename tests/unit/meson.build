subdir('core')
subdir('compiler')
subdir('sandbox')
subdir('cli')
