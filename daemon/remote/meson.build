remote_sources = files('chunks.c', 'gate.c', 'tokens.c')
remote_dependencies = []
