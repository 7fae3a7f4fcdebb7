#include "sp/solver/messages.h"

#include <stdlib.h>

#include "common/fail.h"

static bool is_with_itself(const Solver *solver, const Swap *swap) {
  return swap->peer == solver->part.place[swap->axis];
}

static int rank_of_peer(const Decomposition *part, const Swap *swap) {
  int place[AXES] = {0, part->place[Y], part->place[Z]};
  place[swap->axis] = swap->peer;
  return place[Y] + part->ranks[Y] * place[Z];
}

// Returns the stretch that a swap sends, or the one that it receives. It is empty if the peer is
// this rank itself.
static Stretch travelling(const Solver *solver, const Swap *swap, bool is_sent) {
  if (is_with_itself(solver, swap)) return (Stretch){0};
  return is_sent ? swap->sent : swap->received;
}

static number *in_back_end(const Solver *solver, Stretch stretch) {
  return solver->arrays[stretch.array].data + stretch.start;
}

static number *for_carrier(const Solver *solver, Stretch stretch) {
  if (!solver->method.stages_messages) return in_back_end(solver, stretch);
  return solver->arrays[stretch.array].staging + stretch.start;
}

// Copies to the host what is sent, or from it what was received. Adjoining stretches go together.
static void stage(const Solver *solver, const Swap *swaps, int count, bool is_sent) {
  if (!solver->method.stages_messages) return;
  int n = 0;
  while (n < count) {
    Stretch joined = travelling(solver, &swaps[n], is_sent);
    for (n++; n < count; n++) {
      Stretch next = travelling(solver, &swaps[n], is_sent);
      if (next.array != joined.array || next.start != joined.start + joined.numbers) break;
      joined.numbers += next.numbers;
    }
    if (!joined.numbers) continue;
    number *host = for_carrier(solver, joined), *device = in_back_end(solver, joined);
    solver->backend.runtime->copy(is_sent ? host : device, is_sent ? device : host, joined.numbers);
  }
}

// Receives come first, so that MPI has a place for what arrives. Returns the number of messages.
static int list_messages(const Solver *solver, const Swap *swaps, int count, Message *group) {
  int messages = 0;
  for (int pass = 0; pass < 2; pass++) {
    const bool is_sent = pass == 1;
    for (const Swap *swap = swaps; swap < swaps + count; swap++) {
      Stretch stretch = travelling(solver, swap, is_sent);
      if (!stretch.numbers) continue;
      group[messages++] = (Message){rank_of_peer(&solver->part, swap), is_sent,
                                    for_carrier(solver, stretch), stretch.numbers};
    }
  }
  return messages;
}

static bool are_empty(const Swap *swaps, int count) {
  for (const Swap *swap = swaps; swap < swaps + count; swap++) {
    if (swap->sent.numbers || swap->received.numbers) return false;
  }
  return true;
}

void swaps_start(Solver *solver, const char *phase, const Swap *swaps, int count) {
  size_t sent = 0;
  for (int n = 0; n < count; n++) sent += travelling(solver, &swaps[n], true).numbers;
  if (!solver_phase(solver, phase, EXCHANGE, sent) || are_empty(swaps, count)) return;
  const Carrier *carrier = carrier_at(solver->method.carrier);
  stage(solver, swaps, count, true);
  if (!carrier->keeps_kernel_order) solver->backend.runtime->finish();
  Message *group = allocate_or_fail(2 * (size_t)count, sizeof *group);
  carrier->start(group, list_messages(solver, swaps, count, group));
  free(group);
  for (const Swap *swap = swaps; swap < swaps + count; swap++) {
    if (!is_with_itself(solver, swap) || !swap->sent.numbers) continue;
    solver->backend.runtime->copy(in_back_end(solver, swap->received),
                                  in_back_end(solver, swap->sent), swap->sent.numbers);
  }
}

void swaps_finish(Solver *solver, const char *phase, const Swap *swaps, int count) {
  if (!solver_phase(solver, phase, EXCHANGE, 0) || are_empty(swaps, count)) return;
  carrier_at(solver->method.carrier)->finish();
  stage(solver, swaps, count, false);
}

// Each rank's list starts at its own place, so that they do not all send to one rank first.
void list_all_to_all(const Solver *solver, int axis, Runs sent, Runs received, Swap *swaps) {
  const int peers = solver->part.ranks[axis], place = solver->part.place[axis];
  Stretch out = {.array = sent.array}, in = {.array = received.array};
  for (int peer = 0; peer < peers; peer++) {
    out = (Stretch){out.array, out.start + out.numbers, sent.numbers[peer]};
    in = (Stretch){in.array, in.start + in.numbers, received.numbers[peer]};
    swaps[(peer + peers - place) % peers] = (Swap){axis, peer, out, in};
  }
}
