// Functions that abuse the process that they run in, each only when it is asked to. With
// $UNRULY_AT_LOAD set to crash, throw or exit, the library does that while it loads.
#pragma once

extern "C" {

void ur_abort(bool now);
void ur_exit(bool now);
void ur_hang(bool now);
// The copy returns too.
void ur_fork(bool now);
// Starts a process that leaves the group, and sleeps.
void ur_detach(bool now);
void ur_close_all(bool now);
void ur_close(signed char descriptor);
// Writes 80 MiB to both standard streams, and a forged sanitizer report.
void ur_flood(bool now);
void ur_eat_memory(bool now);
void ur_dereference_null(bool now);
// How many ways of changing the files in $UNRULY_FOLDER have worked.
int ur_vandalise();
bool ur_write_here();

}  // extern "C"
