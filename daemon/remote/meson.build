remote_sources = []
remote_dependencies = []
