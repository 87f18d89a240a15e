service_sources = []
service_dependencies = [systemd]
