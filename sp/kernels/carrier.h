// What carries messages between the ranks: MPI, or NCCL in a build with NCCL=1.
#pragma once

#include "common/team.h"

typedef enum { MPI_CARRIER, NCCL_CARRIER } CarrierName;

typedef struct {
  void (*start)(const Message *group, int count);  // with the rules of team_start_messages()
  void (*finish)(void);
  bool keeps_kernel_order;  // both calls queue up like kernels, so the host never waits

  // These are optional. All ranks call open() together before the first message, and close() after
  // the last.
  void (*open)(int most_ranks_on_a_gpu);
  void (*close)(void);
  const char *(*version)(void);
} Carrier;

C_LINKAGE const Carrier nccl_carrier __attribute__((weak));

C_LINKAGE const char *carrier_name(int index);          // null past the last
C_LINKAGE const Carrier *carrier_at(CarrierName name);  // null if this binary lacks it
