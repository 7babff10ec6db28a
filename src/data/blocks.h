#pragma once

#include "data/data.h"
#include "linalg/multiply.h"

namespace neuroica {

// Walks the long side of the data in blocks that fit the cache, on all threads.
// A block has the short side as its rows, and is boosted (Data::boost()).
template <typename T>
class Blocks {
 public:
  // What one thread works with, on cache lines of its own.
  struct alignas(2 * kCacheLine) Worker {
    void multiply(simd::Product<T> product) {
      product.upcoming = &upcoming;
      multiplier(product);
    }

    Multiplier<T> multiplier;
    simd::Upcoming upcoming;
    Buffer<T> block;
    arma::Mat<T> scratch;
    arma::Mat<T> partial;
  };

  struct Block {
    View<const T> values;
    Range along;  // its place on the long side
  };

  Blocks(Team& team, const Data& data)
      : team_(team),
        data_(data),
        length_(block_length(data.short_side())),
        workers_(team.size()) {}

  // Calls visit(block, worker) for every block.
  template <typename Visit>
  void for_each(Visit visit) {
    team_.for_each(n_tasks(), [&](size_t task, size_t worker) {
      run_task(task, workers_[worker], visit);
    });
  }

  // As for_each(), where each visit adds to its worker's `partial`. Returns the
  // sum of all that was added.
  template <typename Visit>
  arma::mat sum(size_t rows, size_t cols, Visit visit) {
    require_memory(
        static_cast<double>(rows * cols) *
        static_cast<double>(sizeof(double) +
                            sizeof(T) * std::min(team_.size(), n_tasks())));
    arma::mat total(rows, cols);
    team_.reduce(
        n_tasks(),
        [&](size_t task, size_t worker) {
          workers_[worker].partial.zeros(rows, cols);
          run_task(task, workers_[worker], visit);
        },
        [&](size_t worker) {
          simd::kernels().of<T>().add_to(workers_[worker].partial.memptr(),
                                         total.n_elem, total.memptr());
        });
    return total;
  }

 private:
  static constexpr size_t kTasks = 32;
  // Bounds how many terms are summed in T before they reach the double total.
  static constexpr size_t kMaxTaskBlocks = 32;
  static constexpr size_t kLine = kCacheLine / sizeof(T);

  // A multiple of 48 fills the product kernel's tiles.
  static size_t block_length(size_t short_side) {
    constexpr size_t kBytes = size_t{100} * 1024;
    const size_t fitting = kBytes / (short_side * sizeof(T)) / 48 * 48;
    return std::clamp<size_t>(fitting, short_side > 512 ? 240 : 96, 768);
  }

  // An odd number of cache lines, so that columns spread over the cache's sets.
  static size_t padded(size_t n) { return (ceil_div(n, kLine) | 1U) * kLine; }

  size_t n_blocks() const { return ceil_div(data_.long_side(), length_); }

  // A round number of equal tasks keeps all threads busy to the end.
  size_t n_tasks() const {
    return std::min(n_blocks(),
                    round_up(ceil_div(n_blocks(), kMaxTaskBlocks), kTasks));
  }

  template <typename Visit>
  void run_task(size_t task, Worker& worker, Visit& visit) {
    const Range all{0, data_.long_side()};
    const Range blocks = Range{0, n_blocks()}.part(task, n_tasks());
    for (size_t i = blocks.begin; i < blocks.end; ++i) {
      team_.checkpoint();
      worker.upcoming.clear();
      if (data_.is_wide() && i + 1 < blocks.end) {
        data_.announce(all.block(i + 1, length_), worker.upcoming);
      }
      visit(load(all.block(i, length_), worker.block), worker);
    }
  }

  Block load(Range along, Buffer<T>& buffer) const {
    const Range across{0, data_.short_side()};
    const bool wide = data_.is_wide();
    const size_t step = padded(wide ? across.size() : length_);
    if (buffer.data() == nullptr) {
      buffer = Buffer<T>(step * (wide ? length_ : across.size()));
    }
    const Range rows = wide ? across : along;
    const Range cols = wide ? along : across;
    data_.load(rows, cols, buffer.data(), step);
    const View<const T> values{buffer.data(), rows.size(), cols.size(), 1,
                               step};
    return {wide ? values : values.t(), along};
  }

  Team& team_;
  const Data& data_;
  size_t length_;
  std::vector<Worker> workers_;
};

}  // namespace neuroica
