// How the harness carries values to a device and back: in a table with a row for each thread, and a
// column for each value or run of values.
#pragma once

#include <memory>
#include <vector>

#include <tessel/lang/language.hpp>
#include <tessel/runtime/arguments.hpp>

namespace tessel::detail {

struct Column {
  /// In one row.
  std::uint64_t count = 0;
  std::uint32_t element_bytes = 0;
  /// A value that is known while tracing, and so takes no room.
  std::shared_ptr<const void> constant = {};
  /// The elements of a slice, of which only the thread knows how many there are. `count` is then
  /// the most that an array of the kernel could give it.
  bool is_open = false;
};

/// A table on the host. It is written or read one row after another, from left to right.
class Table {
 public:
  Table() = default;
  /// From the bytes that a device has written. `room` is the size of a row's open column.
  Table(const std::vector<Column>& columns, std::size_t rows, std::size_t room,
        const std::vector<std::uint8_t>& bytes);

  /// Goes to the start of a row. When writing, it is the first or the next.
  void seek(std::size_t row);
  /// The place for the next column's elements. Throws if they are not as many as in the first row.
  std::uint8_t* put(std::size_t count, std::size_t element_bytes);
  /// The next column, and its bytes in this row.
  std::pair<const Column&, const std::uint8_t*> take();

  const std::vector<Column>& columns() const { return columns_; }
  std::size_t rows() const { return rows_; }
  /// All of it, as a `Row` expects it.
  std::vector<std::uint8_t> bytes() const;
  /// The size of that.
  static std::size_t bytes_of(const std::vector<Column>& columns, std::size_t rows,
                              std::size_t room);

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::uint8_t>> cells_;
  std::size_t rows_ = 0;
  std::size_t room_ = 0;
  std::size_t row_ = 0;
  std::size_t column_ = 0;
};

/// A thread's row, while tracing.
class Row {
 public:
  /// `given` has the columns of a table that is to be read.
  Row(const Slice<std::uint8_t>& table, const U32& rows, const U32& row, const U32& room,
      std::vector<Column> given = {});

  /// The number of elements in the next column of those given.
  unsigned next_count() const { return static_cast<unsigned>(columns_.at(position_).count); }

  /// Passes a given column that only counts something, and gives its count.
  unsigned skip() { return static_cast<unsigned>(columns_.at(position_++).count); }

  /// The next column.
  template <Storable T>
  Slice<T> next(unsigned count) {
    return cell({count, sizeof(T)}).template as<T>({});
  }
  /// The next column, with room for all of a slice.
  template <Storable T>
  Slice<T> next_open(const Slice<const T>& slice) {
    return cell({most_bytes(slice.handle()) / sizeof(T), sizeof(T), nullptr, true})
        .template as<T>({});
  }
  void add_constant(std::shared_ptr<const void> value) { cell({0, 0, std::move(value)}); }

  const std::vector<Column>& columns() const { return columns_; }

 private:
  static std::uint64_t most_bytes(Handle slice);
  Slice<std::uint8_t> cell(Column column);

  Slice<std::uint8_t> table_;
  U32 padded_rows_;
  U32 row_;
  U32 room_;
  U32 start_;
  std::vector<Column> columns_;
  std::size_t position_ = 0;
};

}  // namespace tessel::detail
