// The copy engine of Hopper and later GPUs, its barriers, and clusters of blocks. They need
// `features().bulk_copies`; a cluster needs `features().max_cluster_blocks`.
#pragma once

#include <vector>

#include <tessel/lang/view.hpp>

namespace tessel {

/// A barrier in shared memory that counts arrivals and bytes. When it has all that it expects, its
/// phase ends and the next begins. Phases are numbered from 0.
class TransactionBarrier {
 public:
  explicit TransactionBarrier(detail::Handle place) : place_(place) {}

  /// Counts this thread. Whoever waits for the phase then sees what it has done.
  void arrive() const;
  /// The same, and makes the phase wait for copies of so many more bytes.
  void arrive_expecting(const U32& bytes) const;
  /// Counts this thread at the same barrier of a block of the cluster, to say that it has finished
  /// reading. It publishes no writes.
  void arrive_in(const U32& block) const;
  /// Waits until the present phase is not of this parity. So at first `wait(1)` returns at once.
  void wait(const U32& parity) const;

  detail::Handle handle() const { return place_; }

 private:
  detail::Handle place_;
};

/// Barriers whose phases each expect so many arrivals. All threads of the cluster make them
/// together.
class TransactionBarriers {
 public:
  TransactionBarriers(unsigned count, unsigned arrivals,
                      SourceLocation where = SourceLocation::current());

  TransactionBarrier operator[](const detail::Index& index) const;

 private:
  Shared<std::uint64_t> words_;
};

namespace detail {

/// In braces, or as a vector.
struct Indices : std::vector<Index> {
  Indices(std::initializer_list<Index> list) : vector(list) {}
  template <Whole T>
  Indices(const std::vector<T>& list) {
    for (const T& index : list) emplace_back(index, SourceLocation{});
  }
};

void tensor_load(Handle tensor, const Plane& to, const Indices& at, Handle barrier,
                 const Operand& blocks, SourceLocation where);
void tensor_store(Handle tensor, const Plane& from, const Indices& at, SourceLocation where);
/// A store has no barrier.
void bulk_copy(Handle to, Handle from, const Handle* barrier, SourceLocation where);
Handle cluster_access(Handle place, const U32& block, const Operand* stored);

}  // namespace detail

/// Moves tiles between a tensor and shared memory, at the word of one thread. A tile is of swizzled
/// `SharedTiles`, or a `strided_view` with no gaps that starts at a multiple of 128 bytes. The
/// tensor has 2 to 5 dimensions, the last with a stride of 1; its start and its other strides are
/// multiples of 16 bytes. `at` is a tile's place, with an index for each dimension. What lies
/// outside the tensor is loaded as zeros, and is not stored. But a row is stored in whole pieces of
/// 16 bytes, so one that ends within a piece overwrites what follows it there.
template <MaybeConstElement T>
class TensorMap {
  using Type = std::remove_const_t<T>;

 public:
  explicit TensorMap(const Tensor<T>& tensor) : tensor_(tensor) {}

  /// Starts to fill a tile, or some eights of its rows. The barrier counts the bytes. If `blocks`
  /// is not the host's 0, each block of the cluster whose bit it has gets them, at its own barrier.
  template <detail::Whole B = int>
  void load(const View<Type>& to, const detail::Indices& at, const TransactionBarrier& barrier,
            const B& blocks = 0, SourceLocation where = SourceLocation::current()) const {
    detail::tensor_load(tensor_.handle(), to.plane(), at, barrier.handle(), blocks, where);
  }

  /// Starts to store a tile. The threads that wrote it must have passed `bulk_fence` and a barrier.
  void store(const View<const Type>& from, const detail::Indices& at,
             SourceLocation where = SourceLocation::current()) const
    requires(!std::is_const_v<T>)
  {
    detail::tensor_store(tensor_.handle(), from.plane(), at, where);
  }

 private:
  Tensor<T> tensor_;
};

/// Starts to fill a slice of shared memory from one of a buffer. Both have the same size, and their
/// starts and that size are multiples of 16 bytes. The barrier counts the bytes.
template <Storable T, MaybeConstStorable U>
  requires std::same_as<const T, const U>
void bulk_load(const Slice<T>& to, const Slice<U>& from, const TransactionBarrier& barrier,
               SourceLocation where = SourceLocation::current()) {
  const detail::Handle counter = barrier.handle();
  detail::bulk_copy(to.handle(), from.handle(), &counter, where);
}

/// The other way, as `TensorMap::store` does it.
template <Storable T, MaybeConstStorable U>
  requires std::same_as<const T, const U>
void bulk_store(const Slice<T>& to, const Slice<U>& from,
                SourceLocation where = SourceLocation::current()) {
  detail::bulk_copy(to.handle(), from.handle(), nullptr, where);
}

/// Shows this thread's writes of shared memory to the copy engine and to `group_multiply`.
void bulk_fence(SourceLocation where = SourceLocation::current());
/// Makes one group of the bulk stores that this thread has started since the last group.
void commit_bulk_stores(SourceLocation where = SourceLocation::current());
/// Waits until this thread's groups, but for the latest `pending`, have read their shared memory. A
/// block must not end before that. The buffer is written by the end of the launch.
void wait_for_bulk_stores(unsigned pending = 0, SourceLocation where = SourceLocation::current());

/// Makes neighbouring blocks along x run together, and reach each other's shared memory. The grid
/// must be whole clusters. A block must not end while another may still reach it.
class Cluster {
 public:
  explicit Cluster(unsigned blocks, SourceLocation where = SourceLocation::current());

  /// The number of blocks.
  unsigned size() const { return size_; }
  /// This block's position among them.
  U32 rank() const;
  /// Waits for the threads of all its blocks, and makes their writes visible.
  void barrier() const;

  /// What an element of shared memory holds in one of the blocks.
  template <Element T>
    requires(sizeof(T) == 4)
  Val<T> load(const Val<T>& element, const U32& block) const {
    return Val<T>(detail::cluster_access(element.handle(), block, nullptr));
  }

  /// Sets an element of shared memory in one of the blocks.
  template <Element T, Number V>
    requires(sizeof(T) == 4)
  void store(Val<T>& element, const U32& block, const V& value) const {
    const detail::Operand stored(value);
    detail::cluster_access(element.handle(), block, &stored);
  }

 private:
  unsigned size_;
};

}  // namespace tessel
