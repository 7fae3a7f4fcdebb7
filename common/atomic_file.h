// A file that readers see whole or not at all. It is written under a temporary name in the same
// folder, and then renamed.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
  FILE *stream;
  char path[PATH_MAX], draft[PATH_MAX + 16];
} AtomicFile;

// Each of these fails, with the cause, if the file cannot be written.
void atomic_file_open(AtomicFile *file, const char *path);
void atomic_file_commit(AtomicFile *file);
void atomic_file_try(const char *path);                          // leaves nothing behind
bool atomic_files_collide(const char *path, const char *other);  // two names of one file
