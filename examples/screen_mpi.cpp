// The job of screen.cpp across machines. Each rank maps a .npy table and touches only its share of
// the rows. MPI adds up the statistics, and brings the flagged cells to rank 0, which reports.

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>
#include <weft/io/npy.hpp>

#include "screen_report.hpp"

namespace {

using weft::Tensor;

/// MPI counts in `int`.
int count_of(std::int64_t size) {
  if (!std::in_range<int>(size)) throw std::length_error("there is too much for one MPI message");
  return static_cast<int>(size);
}

const auto sum_over_ranks = []<class T>(Tensor<T> totals) {
  static_assert(std::is_same_v<T, double> || std::is_same_v<T, std::int64_t>);
  MPI_Allreduce(MPI_IN_PLACE, totals.mutable_view().data(), count_of(totals.size()),
                std::is_same_v<T, double> ? MPI_DOUBLE : MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return totals;
};

/// On rank 0, the cells of all the ranks, in order.
Tensor<std::int64_t> gather_cells(const Tensor<std::int64_t>& own, int rank, int ranks) {
  const auto sizes =
      sum_over_ranks(scatter(weft::zeros<std::int64_t>({ranks}), 0, Tensor<int>{rank}, own.size()));
  const int total = count_of(sum(sizes).item());
  auto all = weft::empty<std::int64_t>({rank == 0 ? total / 2 : 0, 2});
  MPI_Gatherv(own.data(), count_of(own.size()), MPI_INT64_T, all.mutable_view().data(),
              cast<int>(sizes).data(), cast<int>(cumsum(sizes) - sizes).data(), MPI_INT64_T, 0,
              MPI_COMM_WORLD);
  return all;
}

void run(const example::Options& options, int rank, int ranks) {
  if (!options.table) throw std::invalid_argument("it needs a table that every rank can open");
  if (options.device != "cpu") throw std::invalid_argument("it runs only on the CPU");
  const example::Table table =
      example::open_table(options, [](const std::string& path) { return weft::map_npy(path); });
  const std::int64_t first = table.values.shape()[0] * rank / ranks;
  const std::int64_t last = table.values.shape()[0] * (rank + 1) / ranks;
  auto found = table.values.visit([&](const auto& all) {
    return example::screen(all.narrow(0, first, last - first), options.sigma, sum_over_ranks);
  });
  found.cells = gather_cells(found.cells + Tensor<std::int64_t>{first, 0}, rank, ranks);
  if (rank != 0) return;
  std::cout << "ranks: " << ranks << '\n';
  example::report(options, table, found);
}

}  // namespace

int main(int argc, char** argv) {
  // weft's threads never call MPI.
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    const example::Options options = example::parse_options({argv + 1, argv + argc});
    if (!options.wants_help) {
      run(options, rank, ranks);
    } else if (rank == 0) {
      std::cout << example::usage << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << "screen_mpi: rank " << rank << ": " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
