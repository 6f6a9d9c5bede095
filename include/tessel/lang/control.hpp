// Control flow: guard classes, and the thin macros over them.
//
// Define TESSEL_NO_SHORT_MACROS to leave out If, For, While and Unroll. Their TESSEL_ spellings are
// always there.
#pragma once

#include <tessel/lang/val.hpp>

namespace tessel {
namespace detail {

/// Owns a construct that is open in the trace, and notices when native control flow leaves it.
class Construct {
 public:
  Construct(const Construct&) = delete;
  Construct& operator=(const Construct&) = delete;

 protected:
  Construct() = default;
  ~Construct();

  /// The tracer's depth with this construct open, or 0 while it is not.
  std::uint32_t depth_ = 0;
};

class CountedLoop : Construct {
 public:
  CountedLoop(Kind kind, const Operand& begin, const Operand& end, const Operand& step,
              SourceLocation where);
  void close();
  bool is_open() const { return depth_ != 0; }
  Handle index() const { return index_; }

 private:
  Handle index_;
};

class UnrolledLoop : Construct {
 public:
  UnrolledLoop(bool zero_step, SourceLocation where);
  ~UnrolledLoop();
  void next_iteration();
};

/// Where a `Return` puts its value: in a number or a Simd, or else in a struct of this type.
struct ReturnPlace {
  Handle numbers = {};
  void* record = nullptr;
  const char* record_type = nullptr;
};

/// Writable, so that no two of them share an address.
template <Any... T>
inline char type_tag = 0;

class ReturningBody : Construct {
 public:
  /// With null, it has no value.
  ReturningBody(const ReturnPlace* place, SourceLocation where);
  void close();
};

/// That of the innermost `Returning`, which must be for this type of struct, or for none.
const ReturnPlace& return_place(const char* record_type, SourceLocation where);
void leave_returning();

template <class T>
inline constexpr bool is_struct_value = false;
template <Storable S>
inline constexpr bool is_struct_value<Val<S>> = !Element<S>;

template <class T>
concept DeviceStruct = is_struct_value<T>;

/// Walks a loop guard, for a range-based `for`.
template <Any Loop>
struct LoopCursor {
  Loop* loop;

  decltype(auto) operator*() const { return loop->index(); }
  void operator++() { loop->advance(); }
  bool operator!=(const LoopCursor&) const { return loop->running(); }
};

}  // namespace detail

/// The guard behind `If`: `for (IfGuard g(c); g.next();) if (g.in_first_arm()) a; else b;`.
class IfGuard : detail::Construct {
 public:
  explicit IfGuard(const detail::Operand& condition,
                   SourceLocation where = SourceLocation::current());

  /// Moves to the first arm, then to the second, then ends the branch and returns false.
  bool next();
  /// Whether the arm for a true condition is being traced.
  bool in_first_arm() const { return arms_ == 1; }

 private:
  int arms_ = 0;
};

/// The guard behind `While`: `for (WhileGuard g; g.next() && g.test(c);) body;`.
class WhileGuard : detail::Construct {
 public:
  explicit WhileGuard(SourceLocation where = SourceLocation::current());

  /// Returns true the first time. The second time it ends the loop, and returns false.
  bool next();
  /// Leaves the loop where `condition` does not hold. Returns true.
  bool test(const detail::Operand& condition);

 private:
  bool entered_ = false;
};

/// The guard behind `For`: `for (const auto& i : ForGuard(begin, end, step)) body;`.
///
/// The index has the type of `begin + end`, made as wide as the step. It counts up to `end` when
/// the step is positive and down to it when negative, and never reaches it.
template <detail::Whole Begin, detail::Whole End, detail::Whole Step = int>
class ForGuard {
  static constexpr detail::Kind bounds = detail::arithmetic_kind<Begin, End>;
  static constexpr bool widened = detail::OnDevice<Step> && detail::byte_size(bounds) == 4 &&
                                  detail::byte_size(detail::type_of<Step>.kind) == 8;
  static constexpr detail::Kind kind = widened ? detail::Kind::i64 : bounds;

 public:
  ForGuard(const Begin& begin, const End& end, const Step& step = 1,
           SourceLocation where = SourceLocation::current())
      : loop_(kind, begin, end, step, where), index_(loop_.index()) {}

  detail::LoopCursor<ForGuard> begin() { return {this}; }
  detail::LoopCursor<ForGuard> end() { return {this}; }

 private:
  friend detail::LoopCursor<ForGuard>;
  const detail::ValOf<kind>& index() const { return index_; }
  void advance() { loop_.close(); }
  bool running() const { return loop_.is_open(); }

  detail::CountedLoop loop_;
  detail::ValOf<kind> index_;
};

/// The guard behind `Unroll`: a native loop with a host index, which `Break()` and `Continue()`
/// can leave too.
template <std::integral Begin, std::integral End>
class UnrollGuard {
  using Index = std::common_type_t<Begin, End, int>;

 public:
  UnrollGuard(Begin begin, End end, long long step = 1,
              SourceLocation where = SourceLocation::current())
      : loop_(step == 0, where),
        index_(static_cast<Index>(begin)),
        end_(static_cast<Index>(end)),
        step_(step) {}

  detail::LoopCursor<UnrollGuard> begin() { return {this}; }
  detail::LoopCursor<UnrollGuard> end() { return {this}; }

 private:
  friend detail::LoopCursor<UnrollGuard>;
  Index index() const { return index_; }
  void advance() {
    loop_.next_iteration();
    if (__builtin_add_overflow(index_, step_, &index_)) index_ = end_;
  }
  bool running() const { return step_ > 0 ? index_ < end_ : index_ > end_; }

  detail::UnrolledLoop loop_;
  Index index_;
  Index end_;
  long long step_;
};

/// Leaves the innermost `For`, `While` or `Unroll`.
void Break(SourceLocation where = SourceLocation::current());
/// Goes on with the next iteration of the innermost `For`, `While` or `Unroll`.
void Continue(SourceLocation where = SourceLocation::current());
/// Ends this thread.
void Exit(SourceLocation where = SourceLocation::current());

/// Leaves the innermost `Returning<void>`.
void Return(SourceLocation where = SourceLocation::current());

/// Leaves the innermost `Returning` with this value.
template <Numbers T>
void Return(const T& value, SourceLocation where = SourceLocation::current()) {
  detail::assign(detail::return_place(nullptr, where).numbers, detail::operand_of(value));
  detail::leave_returning();
}

template <detail::DeviceStruct T>
void Return(const T& value, SourceLocation where = SourceLocation::current()) {
  *static_cast<T*>(detail::return_place(&detail::type_tag<T>, where).record) = value;
  detail::leave_returning();
}

/// Runs `body`, which may leave early through `Return`. It may end with a native `return`.
template <class Result = void, std::invocable Body>
  requires std::is_void_v<Result> || detail::Lanewise<Result> || detail::DeviceStruct<Result>
Result Returning(Body&& body, SourceLocation where = SourceLocation::current()) {
  if constexpr (std::is_void_v<Result>) {
    detail::ReturningBody scope(nullptr, where);
    body();
    scope.close();
  } else {
    Result result;
    detail::ReturnPlace place;
    if constexpr (detail::Lanewise<Result>) place.numbers = result.handle();
    if constexpr (!detail::Lanewise<Result>) place = {{}, &result, &detail::type_tag<Result>};
    detail::ReturningBody scope(&place, where);
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
    } else {
      Return(Result(body()), where);
    }
    scope.close();
    return result;
  }
}

}  // namespace tessel

#define TESSEL_DETAIL_PASTE(a, b) a##b
#define TESSEL_DETAIL_GUARD(number) TESSEL_DETAIL_PASTE(tessel_guard_, number)
#define TESSEL_DETAIL_IF(guard, ...)                          \
  for (::tessel::IfGuard guard{(__VA_ARGS__)}; guard.next();) \
    if (guard.in_first_arm())
#define TESSEL_DETAIL_WHILE(guard, ...) \
  for (::tessel::WhileGuard guard; guard.next() && guard.test((__VA_ARGS__));)

#define TESSEL_IF(...) TESSEL_DETAIL_IF(TESSEL_DETAIL_GUARD(__COUNTER__), __VA_ARGS__)
#define TESSEL_WHILE(...) TESSEL_DETAIL_WHILE(TESSEL_DETAIL_GUARD(__COUNTER__), __VA_ARGS__)
#define TESSEL_FOR(index, ...) \
  for ([[maybe_unused]] const auto& index : ::tessel::ForGuard(__VA_ARGS__))
#define TESSEL_UNROLL(index, ...) \
  for ([[maybe_unused]] const auto index : ::tessel::UnrollGuard(__VA_ARGS__))

#ifndef TESSEL_NO_SHORT_MACROS
#define If(...) TESSEL_IF (__VA_ARGS__)
#define While(...) TESSEL_WHILE (__VA_ARGS__)
#define For(...) TESSEL_FOR (__VA_ARGS__)
#define Unroll(...) TESSEL_UNROLL (__VA_ARGS__)
#endif
