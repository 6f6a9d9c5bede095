// Indexing slices and tensors, with the checks that range analysis may later remove.
#include <algorithm>

#include <tessel/lang/memory.hpp>

#include "lang/values.hpp"

namespace tessel::detail {
namespace {

using namespace lang;
using ir::i32;
using ir::i64;

/// An index as the kernel gave it, and as an i32 that is right if it is in bounds.
struct Position {
  Position(Tracer& tracer, const Index& index)
      : given{promoted(index.value.kind), read(tracer, index.value, promoted(index.value.kind))},
        narrow(convert(tracer, given.value, given.kind, Kind::u32)) {}

  /// Whether it is not negative, and compares to an unsigned i32 in this way: `ult` or `ule`.
  Node* is(Tracer& tracer, Op comparison, Node* limit) const {
    if (given.kind == Kind::i32) {
      limit = tracer.binary(Op::umin, limit, i32.sign_bit() - (comparison == Op::ule ? 1 : 0));
    }
    if (given.value->type == i64) limit = tracer.emit(Op::zext, i64, {limit});
    return tracer.binary(comparison, given.value, limit);
  }

  Detail given;
  Node* narrow;
};

bool checks_bounds(const Tracer& tracer) { return tracer.settings().bounds == Bounds::checked; }

Node* address_at(Tracer& tracer, Node* first, Kind kind, Node* index) {
  const ir::Stride stride{static_cast<std::uint16_t>(byte_size(kind)), 0};
  return tracer.emit(Op::offset, first->type, {first, index}, ir::encode(stride));
}

const Run& run_of(const Entity& slice) { return std::get<Run>(slice.content); }

const Strided& tensor_with(Tracer& tracer, Handle tensor, unsigned dimension) {
  const auto& strided = std::get<Strided>(tracer.find(tensor).content);
  if (dimension >= strided.shape.size()) {
    tracer.refuse("a tensor of rank {} has no dimension {}", strided.shape.size(), dimension);
  }
  return strided;
}

}  // namespace

Reference::Reference(Handle handle) : handle_(handle) {
  const Tracer* tracer = Tracer::current_if_any();
  region_ = tracer != nullptr ? tracer->last_label() : 0;
}

Reference& Reference::operator=(const Reference& other) {
  if (this == &other) return *this;
  Tracer& tracer = Tracer::current();
  for (const lang::Scope& scope : tracer.scopes()) {
    if (scope.label <= region_ || (scope.is_inline && !scope.jumped_from)) continue;
    tracer.refuse(
        "a slice or tensor from outside the branch or loop at {} is reassigned in it, "
        "but what it refers to is fixed while tracing; keep a U32 offset instead",
        to_string(scope.where));
  }
  handle_ = other.handle_;
  return *this;
}

void* place_storage() {
  static_assert(sizeof(F32) == sizeof(Handle) && alignof(F32) == alignof(Handle));
  return &Tracer::current().references.emplace_back();
}

Handle element(Handle slice, const Index& index) {
  Tracer& tracer = Tracer::at(index.where);
  const Entity& entity = tracer.find(slice);
  const Run& run = run_of(entity);
  const Position position(tracer, index);
  Place place{address_at(tracer, run.address, entity.kind, position.narrow), run.alignment, {}};
  if (checks_bounds(tracer)) {
    place.checks.push_back(make_check(tracer, position.is(tracer, Op::ult, run.size),
                                      "index {} is out of bounds for {} elements",
                                      {position.given, {Kind::u32, run.size}}));
  }
  return tracer.add({entity.kind, std::move(place)});
}

Handle element_or(Handle slice, const Index& index, const Operand& fallback) {
  Tracer& tracer = Tracer::at(index.where);
  const Entity& entity = tracer.find(slice);
  const Run& run = run_of(entity);
  const Position position(tracer, index);
  const Handle result = declare(entity.kind, fallback);
  Node* branch = tracer.emit_structure(Op::branch, {position.is(tracer, Op::ult, run.size)});
  const std::uint32_t depth = tracer.open(lang::Scope::Role::arm, index.where, &branch->body());
  Node* address = address_at(tracer, run.address, entity.kind, position.narrow);
  assign(result, {entity.kind, tracer.add({entity.kind, Place{address, run.alignment, {}}})});
  tracer.close(depth);
  return result;
}

Handle slice_size(Handle slice) {
  Tracer& tracer = Tracer::current();
  return hold(tracer, Kind::u32, run_of(tracer.find(slice)).size);
}

Handle subslice(Handle slice, const Index& offset, const Index* count) {
  Tracer& tracer = Tracer::at(offset.where);
  const Entity& entity = tracer.find(slice);
  const Run& run = run_of(entity);
  const Detail whole{Kind::u32, run.size};
  const Position first(tracer, offset);
  if (checks_bounds(tracer)) {
    require(tracer, first.is(tracer, Op::ule, run.size),
            "a subslice from {} on does not lie within {} elements", {first.given, whole});
  }
  Node* size = tracer.binary(Op::sub, run.size, first.narrow);
  if (count != nullptr) {
    const Position length(tracer, *count);
    if (checks_bounds(tracer)) {
      require(tracer, length.is(tracer, Op::ule, size),
              "a subslice of {} from {} on does not lie within {} elements",
              {length.given, first.given, whole});
    }
    size = length.narrow;
  }
  Node* address = address_at(tracer, run.address, entity.kind, first.narrow);
  return tracer.add({entity.kind, Run{address, size, run.alignment}});
}

Handle retype(Handle slice, Kind kind, SourceLocation where) {
  Tracer& tracer = Tracer::at(where);
  const Entity& entity = tracer.find(slice);
  Run run = run_of(entity);
  const unsigned from = byte_size(entity.kind);
  const unsigned to = byte_size(kind);
  if (to < from) {
    require(tracer, tracer.binary(Op::ule, run.size, i32.mask() / (from / to)),
            fmt::format("{{}} elements of {} make more than the {} of {} that a slice can hold; "
                        "take a subslice first",
                        name_of(entity.kind), grouped(i32.mask()), name_of(kind)),
            {{Kind::u32, run.size}});
  }
  run.size = to < from ? tracer.binary(Op::mul, run.size, from / to)
                       : tracer.binary(Op::udiv, run.size, to / from);
  run.alignment = std::min(run.alignment, to);
  return tracer.add({kind, run});
}

Handle tensor_element(Handle tensor, std::initializer_list<Index> indices) {
  Tracer& tracer = Tracer::at(indices.begin()->where);
  const Entity& entity = tracer.find(tensor);
  const auto& [first, shape, strides] = std::get<Strided>(entity.content);
  if (indices.size() != shape.size()) {
    tracer.refuse("a tensor of rank {} takes as many indices, not {}", shape.size(),
                  indices.size());
  }
  Place place{nullptr, byte_size(entity.kind), {}};
  Node* sum = tracer.constant(i32, 0);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const Position position(tracer, indices.begin()[i]);
    sum = tracer.binary(Op::add, sum, tracer.binary(Op::mul, position.narrow, strides[i]));
    if (!checks_bounds(tracer)) continue;
    place.checks.push_back(make_check(
        tracer, position.is(tracer, Op::ult, shape[i]),
        fmt::format("index {{}} is out of bounds for dimension {}, whose extent is {{}}", i),
        {position.given, {Kind::u32, shape[i]}}));
  }
  place.address = address_at(tracer, first, entity.kind, sum);
  return tracer.add({entity.kind, std::move(place)});
}

unsigned tensor_rank(Handle tensor) {
  const auto& strided = std::get<Strided>(Tracer::current().find(tensor).content);
  return static_cast<unsigned>(strided.shape.size());
}

Handle tensor_shape(Handle tensor, unsigned dimension, SourceLocation where) {
  Tracer& tracer = Tracer::at(where);
  return hold(tracer, Kind::u32, tensor_with(tracer, tensor, dimension).shape[dimension]);
}

Handle tensor_stride(Handle tensor, unsigned dimension, SourceLocation where) {
  Tracer& tracer = Tracer::at(where);
  return hold(tracer, Kind::u32, tensor_with(tracer, tensor, dimension).strides[dimension]);
}

}  // namespace tessel::detail
