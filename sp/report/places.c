// Where the ranks run. With a few ranks, each gets a line. With many, ranks that are placed alike
// share a line, so that a rank which differs from the rest stands out.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "common/simulation.h"
#include "common/team.h"
#include "sp/report/report.h"

enum { FEW_RANKS = 8, MOST_RANGES = 8, MOST_HOSTS = 4 };

static const char *thread_warning(const Place *place) {
  const int cpus = cpus_count(&place->cpus);
  return cpus && place->threads > cpus ? "; WARNING: more threads than cores" : "";
}

static void print_rank(const Place *place, int rank, bool works_on_cpu) {
  char cpus[1024];
  cpus_text(&place->cpus, cpus, sizeof cpus);
  printf(" Rank %d:     %s, cores %s, ", rank, place->host, *cpus ? cpus : "unknown");
  if (works_on_cpu) {
    printf("%d thread%s, %s%s\n", place->threads, plural(place->threads), place->device.isa,
           thread_warning(place));
  } else {
    printf("GPU %d (%s, %s)\n", place->device.index, place->device.gpu, place->device.gpu_id);
  }
}

// Ranks are alike if their descriptions are the same, so no two lines read alike.
typedef struct {
  char text[2 * TEXT_SIZE];
} Description;

static Description describe(const Place *place, bool works_on_cpu) {
  Description description = {""};
  char *text = description.text;
  const size_t size = sizeof description.text;
  const int cpus = cpus_count(&place->cpus), cores = cpus_count(&place->cores);
  append(text, size, "%d rank%s a host, each with ", place->ranks_on_node,
         plural(place->ranks_on_node));
  append(text, size, cpus ? "%d core%s" : "unknown cores", cpus, plural(cpus));
  if (cores != cpus) append(text, size, " (%d physical)", cores);
  if (!works_on_cpu) {
    append(text, size, ", GPU (%s, %s)", place->device.gpu,
           bytes_text((double)place->device.memory).text);
    if (place->ranks_on_gpu > 1) append(text, size, " shared by %d ranks", place->ranks_on_gpu);
    return description;
  }
  append(text, size, ", %d thread%s, %s", place->threads, plural(place->threads),
         place->device.isa);
  if (place->crowding.shares_cores) append(text, size, ", sharing cores");
  if (place->crowding.threads_over_quota) append(text, size, ", over a CPU quota");
  append(text, size, "%s", thread_warning(place));
  return description;
}

// As in "0-16,18-31".
static void print_ranges(const int *ranks, int count) {
  int n = 0;
  for (int ranges = 0; n < count && ranges < MOST_RANGES; ranges++) {
    const int first = ranks[n++];
    while (n < count && ranks[n] == ranks[n - 1] + 1) n++;
    printf("%s%d", ranges ? "," : "", first);
    if (ranks[n - 1] > first) printf("-%d", ranks[n - 1]);
  }
  if (n < count) printf(" and %d more", count - n);
}

static void print_hosts(const Place *places, const int *ranks, int count) {
  bool *is_counted = allocate_or_fail((size_t)team_size(), sizeof *is_counted);
  int hosts = 0;
  for (int n = 0; n < count; n++) {
    const Place *place = &places[ranks[n]];
    if (is_counted[place->node]) continue;
    is_counted[place->node] = true;
    if (hosts < MOST_HOSTS) printf("%s%s", hosts ? ", " : "", place->host);
    hosts++;
  }
  if (hosts > MOST_HOSTS) printf(" and %d more", hosts - MOST_HOSTS);
  free(is_counted);
}

static void print_groups(const Place *places, bool works_on_cpu) {
  Description *unprinted = allocate_or_fail((size_t)team_size(), sizeof *unprinted);
  int *group = allocate_or_fail((size_t)team_size(), sizeof *group);
  for (int rank = 0; rank < team_size(); rank++) {
    unprinted[rank] = describe(&places[rank], works_on_cpu);
  }
  for (int first = 0; first < team_size(); first++) {
    if (!*unprinted[first].text) continue;
    const Description shared = unprinted[first];
    int count = 0;
    for (int rank = first; rank < team_size(); rank++) {
      if (strcmp(unprinted[rank].text, shared.text) != 0) continue;
      group[count++] = rank;
      *unprinted[rank].text = '\0';
    }
    printf(" Rank%s ", plural(count));
    print_ranges(group, count);
    printf(": on ");
    if (IS_SIMULATED) {
      printf("simulated nodes that take turns on %s", places[first].host);
    } else {
      print_hosts(places, group, count);
    }
    printf("; %s\n", shared.text);
  }
  free(group);
  free(unprinted);
}

void report_places(const Run *run) {
  const Place *places = run->placement.places;
  const bool works_on_cpu = !placement_is_on_gpu(&run->placement);
  if (team_size() > FEW_RANKS) {
    print_groups(places, works_on_cpu);
  } else {
    for (int rank = 0; rank < team_size(); rank++) print_rank(&places[rank], rank, works_on_cpu);
  }
}
