#include "proto/transport/memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL };

int memfd_create_sealed(uint64_t bytes) {
  int descriptor = memfd_create("heddle-buffer", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (descriptor < 0)
    return -1;
  if (ftruncate(descriptor, (off_t)bytes) < 0 || fcntl(descriptor, F_ADD_SEALS, SEALS) < 0) {
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
  }
  return descriptor;
}

bool memfd_verify(int descriptor, uint64_t bytes) {
  struct stat status;
  int seals = fcntl(descriptor, F_GET_SEALS);
  return seals >= 0 && (seals & (SEALS | F_SEAL_WRITE | F_SEAL_FUTURE_WRITE)) == SEALS &&
         (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDWR && fstat(descriptor, &status) == 0 &&
         (uint64_t)status.st_size == bytes;
}
