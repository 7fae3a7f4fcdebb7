#include "common/atomic_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fail.h"

static _Noreturn void cannot_write(const char *path, const char *cause) {
  fail(EXIT_MACHINE, "cannot write %s: %s", path, cause);
}

static bool is_own_output(const struct stat *file) {
  for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
    struct stat output;
    if (fstat(descriptor, &output) != 0) continue;
    if (output.st_dev == file->st_dev && output.st_ino == file->st_ino) return true;
  }
  return false;
}

void atomic_file_open(AtomicFile *file, const char *path) {
  // A rename would replace a device or a link, and not write through it.
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (!exists && errno != ENOENT) cannot_write(path, strerror(errno));
  if (exists && !S_ISREG(status.st_mode)) cannot_write(path, "it is not a regular file");
  if (strcmp(path, "-") == 0 || (exists && is_own_output(&status))) {
    cannot_write(path, "the report and the messages go there; name a file of its own");
  }
  if (exists && access(path, W_OK) != 0) cannot_write(path, strerror(errno));
  if (!realpath(path, file->path)) snprintf(file->path, sizeof file->path, "%s", path);

  snprintf(file->draft, sizeof file->draft, "%s.XXXXXX", file->path);
  int descriptor = mkstemp(file->draft);
  file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  if (!file->stream) cannot_write(path, strerror(errno));
  mode_t mask = umask(0);
  umask(mask);
  fchmod(descriptor, exists ? status.st_mode & 0777 : 0666 & ~mask);  // mkstemp makes it private
}

void atomic_file_commit(AtomicFile *file) {
  if (fflush(file->stream) || ferror(file->stream) || fsync(fileno(file->stream)) ||
      fclose(file->stream) || rename(file->draft, file->path)) {
    int cause = errno;
    unlink(file->draft);
    cannot_write(file->path, strerror(cause));
  }
}

static void discard(AtomicFile *file) {
  fclose(file->stream);
  unlink(file->draft);
}

void atomic_file_try(const char *path) {
  AtomicFile file;
  atomic_file_open(&file, path);
  discard(&file);
}

// Neither file need exist yet. If both paths name one file, then the first path's draft can also be
// reached through the second path.
bool atomic_files_collide(const char *path, const char *other) {
  AtomicFile first, second;
  atomic_file_open(&second, other);
  discard(&second);
  atomic_file_open(&first, path);
  char twin[sizeof first.draft];
  snprintf(twin, sizeof twin, "%s%.8s", second.path, strrchr(first.draft, '.'));
  const bool collide = access(twin, F_OK) == 0;
  discard(&first);
  return collide;
}
