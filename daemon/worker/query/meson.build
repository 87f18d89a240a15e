query_sources = files(
  'aggregate.c', 'assign.c', 'format.c', 'legend.c', 'listing.c', 'mark.c', 'page.c', 'picture.c',
  'plan.c', 'prepare.c', 'queries.c', 'records.c', 'scan.c', 'summary.c', 'table.c', 'tensor.c',
  'thread.c', 'thread_set.c', 'tree.c', 'value.c',
)
