// A library that cannot start ends the process itself, often with the status 1, which here means a
// wrong result. Between these two calls, such an exit prints `message` and has the status
// EXIT_MACHINE instead.
#pragma once

void exit_guard_begin(const char *message);
void exit_guard_end(void);
