#include "targets/ptx/checks.hpp"

#include <cstddef>

namespace tessel::nvptx {

using namespace ir;

void Checks::write(const Node& check) {
  failures_.push_back({out_.new_label("failed"), &check});
  out_.emit("@!{} bra {}", out_.use(check.operand(0)), failures_.back().label);
}

void Checks::write_failures() {
  if (failures_.empty()) return;
  const std::string report = out_.new_label("report");
  const std::string site = out_.new_register(i32);
  Names details(std::extent_v<decltype(Report::details)>);
  for (std::string& detail : details) detail = out_.new_register(i64);

  for (const auto& [label, check] : failures_) {
    out_.place(label);
    out_.emit("mov.b32 {}, {}", site, check->attribute);
    for (std::size_t i = 0; i < details.size(); ++i) {
      const Node* value = i + 1 < check->operands.size() ? check->operand(i + 1) : nullptr;
      if (value == nullptr || value->is_constant()) {
        out_.emit("mov.b64 {}, {}", details[i],
                  literal(i64, value == nullptr ? 0 : value->attribute));
      } else {
        out_.emit("{} {}, {}", value->type == i64 ? "mov.b64" : "cvt.u64.u32", details[i],
                  out_.use(value));
      }
    }
    out_.emit("bra {}", report);
  }
  out_.place(report);
  write_report(site, details);
}

void Checks::write_report(const std::string& site, const Names& details) {
  const auto store = [&](unsigned bits, std::size_t offset, const std::string& value) {
    out_.emit("st.global.b{} [%td+{}], {}", bits, offset, value);
  };
  out_.emit("ld.param.b64 %td, [slots+{}]; cvta.to.global.u64 %td, %td", 8 * report_slot);
  out_.emit("atom.relaxed.gpu.global.cas.b32 %t, [%td+{}], 0, 1", offsetof(Report, claimed));
  out_.emit("setp.ne.b32 %q, %t, 0; @%q ret; ld.param.b32 %t, [slots+{}]", 8 * kernel_slot);
  store(32, offsetof(Report, kernel), "%t");
  store(32, offsetof(Report, site), site);
  store(32, offsetof(Report, thread), out_.linear_thread_id());
  for (std::size_t i = 0; i < details.size(); ++i) {
    store(64, offsetof(Report, details) + 8 * i, details[i]);
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    out_.emit("mov.b32 %t, %ctaid.{}", "xyz"[axis]);
    store(32, offsetof(Report, block) + 4 * axis, "%t");
  }
  out_.emit("ret");
}

}  // namespace tessel::nvptx
