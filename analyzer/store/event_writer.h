// Inserts the rows of every event table, on a second thread while the first makes more.
#pragma once

#include <algorithm>
#include <future>
#include <tuple>
#include <vector>

#include "analyzer/store/row_writer.h"

namespace ridgeline {

template <class... Rows>
class EventWriter {
 public:
  explicit EventWriter(const Database& database)
      : writers_{RowWriter(database, Rows::kTable, Fields<Rows>{}.size(), real_field_of<Rows>())...} {}

  template <class Row>
  void add(const Row& row) {
    std::get<std::vector<Row>>(gathered_).push_back(row);
    if (++gathered_rows_ < kRowsPerJob) return;
    hand_over();
    job_ = std::async(std::launch::async, &EventWriter::insert_handed_over, this);
  }

  // Call before any other use of the database. Throws what the other thread met.
  void wait() {
    if (job_.valid()) job_.get();
  }

  void flush() {
    hand_over();
    insert_handed_over();
  }

 private:
  static constexpr size_t kRowsPerJob = 16'384;

  // Neighbours in the table then follow each other. Stable, because a row may replace an earlier one.
  template <class Row>
  static void sort_by_lane(std::vector<Row>& rows) {
    if constexpr (requires { &Row::lane; }) std::ranges::stable_sort(rows, {}, &Row::lane);
  }

  void hand_over() {
    (sort_by_lane(std::get<std::vector<Rows>>(gathered_)), ...);
    wait();
    std::swap(gathered_, handed_over_);
    gathered_rows_ = 0;
  }

  void insert_handed_over() {
    size_t table = 0;
    const auto insert = [&](auto& rows) {
      writers_.at(table++).insert(std::as_bytes(std::span(rows)));
      rows.clear();
    };
    (insert(std::get<std::vector<Rows>>(handed_over_)), ...);
  }

  std::array<RowWriter, sizeof...(Rows)> writers_;
  std::tuple<std::vector<Rows>...> gathered_;
  std::tuple<std::vector<Rows>...> handed_over_;
  size_t gathered_rows_ = 0;
  std::future<void> job_;  // last, so that it ends before what it uses
};

}  // namespace ridgeline
