// Makes a failing program small, by one edit after another. An edit may break the language's
// rules; such a program fails in another way, or the host refuses it.
#include "conformance/random/program.hpp"

namespace tessel::test::fuzz {
namespace {

/// Numbers all the edits of a program, from the largest on, and makes one of them.
class Editor {
 public:
  explicit Editor(std::size_t wanted) : skipped_(wanted) {}

  /// False if there are not so many.
  bool edit(Program& program) {
    if (program.blocks > 1 && is_next()) {
      program.blocks = 1;
      return true;
    }
    return edit_statements(program.body) || edit_expressions(program.body);
  }

 private:
  bool is_next() { return skipped_-- == 0; }

  bool edit_statements(Body& body) {
    for (auto s = body.end(); s != body.begin();) {
      --s;
      std::vector<Body> choices = {{}};
      for (const Body* part : {&s->body, &s->otherwise}) {
        if (!part->empty()) choices.push_back(*part);
      }
      for (const Body& instead : choices) {
        if (!is_next()) continue;
        body.insert(body.erase(s), instead.begin(), instead.end());
        return true;
      }
      if (edit_statements(s->body) || edit_statements(s->otherwise)) return true;
    }
    return false;
  }

  bool edit_expressions(Body& body) {
    return std::ranges::any_of(body, [&](Statement& s) {
      return edit_each(s.operands) || edit_expressions(s.body) || edit_expressions(s.otherwise);
    });
  }

  bool edit_each(std::vector<Expression>& all) {
    return std::ranges::any_of(all, [&](Expression& e) {
      for (const Expression& instead : e.is_pinned ? std::vector<Expression>() : simpler_than(e)) {
        if (!is_next()) continue;
        e = instead;
        return true;
      }
      return edit_each(e.operands);
    });
  }

  /// A constant, and the nearest parts that have its type.
  static std::vector<Expression> simpler_than(const Expression& e) {
    if (e.op == Op::constant || (e.op == Op::splat && e.operands[0].op == Op::constant)) return {};
    std::vector<Expression> all;
    for (const u64 bits : {u64{0}, one_of(e.type)}) {
      const Expression constant{Op::constant, e.type, bits};
      all.push_back(e.lanes == 0 ? constant
                                 : Expression{Op::splat, e.type, 0, {constant}, e.lanes});
    }
    add_parts(e, e, all);
    return all;
  }

  static u64 one_of(Type type) {
    return with_type(type, []<class T>(T) -> u64 { return detail::bits_of(static_cast<T>(1)); });
  }

  static void add_parts(const Expression& whole, const Expression& e,
                        std::vector<Expression>& all) {
    for (const Expression& part : e.operands) {
      if (part.type == whole.type && part.lanes == whole.lanes) {
        all.push_back(part);
      } else {
        add_parts(whole, part, all);
      }
    }
  }

  std::size_t skipped_;
};

}  // namespace

Program shrink(Program program, const std::function<bool(const Program&)>& still_fails) {
  for (std::string before; before != to_source(program);) {
    before = to_source(program);
    std::size_t number = 0;
    for (Program edited = program; Editor(number).edit(edited); edited = program)
      still_fails(edited) ? void(program = edited) : void(++number);
  }
  return program;
}

}  // namespace tessel::test::fuzz
