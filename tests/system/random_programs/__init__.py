"""Random OpenCL C programs whose results the language defines completely.

`python3 -m random_programs SEED`, run in tests/system, prints one. They follow the conventions of
kernels/language/slots.h.
"""
