sandbox = declare_dependency(dependencies: base)
