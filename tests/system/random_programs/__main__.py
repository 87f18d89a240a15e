import sys

from .program import generate

print(generate(int(sys.argv[1])), end="")
