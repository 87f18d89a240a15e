expr_sources = files(
  'access.c', 'arithmetic.c', 'batch.c', 'bind.c', 'bytecode.c', 'call_stack.c', 'calls.c', 'columns.c',
  'condition.c', 'diagnostic.c', 'evaluate.c', 'intervals.c', 'lexer.c', 'memory.c', 'names.c',
  'operands.c', 'operators.c', 'parser.c', 'symbols.c', 'syntax.c', 'tensors.c', 'types.c',
)
