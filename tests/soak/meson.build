executable('soak-client', 'client.c', 'rounds.c', embed.process('stir.cl'),
           include_directories: root, dependencies: heddle_dep)
