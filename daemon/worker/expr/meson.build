expr_sources = files(
  'access.c', 'arithmetic.c', 'batch.c', 'bind.c', 'calls.c', 'columns.c', 'complaint.c',
  'condition.c', 'evaluate.c', 'lexer.c', 'memory.c', 'names.c', 'operands.c', 'operators.c',
  'parser.c', 'routine.c', 'symbols.c', 'syntax.c', 'tensors.c', 'types.c', 'verdict.c',
)
