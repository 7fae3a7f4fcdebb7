#include "sp/kernels/carrier.h"

static const Carrier mpi_carrier = {.start = team_start_messages, .finish = team_finish_messages};

const char *carrier_name(int index) {
  static const char *const names[] = {"mpi", "nccl", NULL};
  return names[index];
}

const Carrier *carrier_at(CarrierName name) {
  return name == NCCL_CARRIER ? &nccl_carrier : &mpi_carrier;
}
