query_sources = files(
  'aggregate.c', 'assign.c', 'chosen.c', 'format.c', 'legend.c', 'mark.c', 'page.c',
  'paint.c', 'plan.c', 'prepare.c', 'queries.c', 'records.c', 'scan.c', 'summary.c', 'table.c',
  'tensor.c', 'thread.c',
)
