#include "daemon/worker/engine/pages.h"

#include "proto/base/alloc.h"

#include <sys/mman.h>
#include <sys/param.h>

void *pages_reserve(size_t bytes) {
  void *pages = mmap(NULL, MAX(bytes, 1), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    out_of_memory();
  return pages;
}

void pages_release(void *pages, size_t bytes) {
  if (pages)
    munmap(pages, MAX(bytes, 1));
}

void *pages_reserve_dense(size_t bytes) {
  void *pages = pages_reserve(bytes);
  madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}
