// One launch of the harness, with its types erased.
#pragma once

#include <optional>

#include <tessel/runtime/device.hpp>
#include <tessel/testing/table.hpp>

namespace tessel::detail {

/// A device that stays open, so that its kernels stay compiled. With no name, the default one.
const Device& kept_device(const std::string& name = {});

class Trial {
 public:
  /// With no block, there is a thread for each input.
  Trial(Device device, Math math, std::optional<Extent> block, SourceLocation where);

  /// Adds an argument, and gives its number. One that is not `shared` has a row for each thread.
  std::size_t add_table(const Table& table, bool shared);
  std::size_t add_memory(const void* first, std::size_t count, ElementType type, bool writable);

  /// These make up `Call::record` and `Call::trace`, for each argument that was added.
  void record(Arguments& arguments, std::size_t number) const;
  Row row_of(std::size_t number) const;

  /// Runs a call whose `trace` ends with `finish`, and copies writable memory back.
  Table run(const Call& call);
  /// Lets `store` write the thread's result.
  void finish(Callback<Row&> store) const;
  /// Goes to what a thread has stored. Throws if it never came to that.
  void seek_result(Table& results, std::size_t thread) const;

 private:
  struct Input {
    /// For a table.
    std::vector<Column> columns = {};
    std::optional<std::size_t> rows = {};
    /// For host memory.
    const std::uint8_t* host = nullptr;
    bool is_memory = false;
    bool writable = false;
    Span span;
  };

  U32 thread_number() const;
  Grid grid(std::size_t threads) const;
  std::size_t thread_count() const;
  void upload_memory();

  Device device_;
  Math math_;
  std::optional<Extent> block_;
  SourceLocation where_;
  std::vector<Input> inputs_;
};

}  // namespace tessel::detail
